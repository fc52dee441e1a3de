import Foundation

/// The model's inputs, upright and squashed to its sizes.
public struct ModelInput {
    public let image: Plane<BGRA>
    /// All zeros means no depth. Nil for a model that reads none.
    public let depth: Plane<UInt8>?

    public init(image: Extent, depth: Extent?) {
        self.image = Plane(image)
        self.depth = depth.map { Plane($0) }
    }

    /// From inputs that were prepared elsewhere: interleaved RGB, and one byte a pixel of depth.
    init(rgb: Data, depth: Data, for contract: Contract, name: String) throws {
        self.depth = try contract.depth.map { try Plane(depth, extent: $0, name: name) }
        image = Plane(contract.image)
        image.convert(from: try Plane<RGB>(rgb, extent: contract.image, name: name))
    }
}

/// Fills one `ModelInput` from frame after frame. It allocates only when their size changes.
public final class InputPreparer {
    public let input: ModelInput
    private var unturned: Plane<BGRA>
    private var resizer: Resizer?
    private var channel: DepthChannel?

    public init(image: Extent, depth: Extent?) {
        input = ModelInput(image: image, depth: depth)
        unturned = Plane(image)
    }

    public convenience init(size: Int) {
        self.init(image: Extent(square: size), depth: Extent(square: size))
    }

    public func prepare(picture: Plane<BGRA>, orientation: Orientation = .upright) {
        // It is turned after shrinking, when there is less to turn.
        let shrunk = orientation.turn(input.image.extent)
        if resizer?.from != picture.extent || unturned.extent != shrunk {
            resizer = Resizer(from: picture.extent, to: shrunk)
            unturned = Plane(shrunk)
        }
        resizer?.resize(picture, into: orientation == .upright ? input.image : unturned)
        if orientation != .upright { orientation.turn(unturned, into: input.image) }
    }

    /// Returns whether there is any depth to use.
    @discardableResult
    public func prepare(depth: Depth?) -> Bool {
        guard let depth, let target = input.depth else {
            input.depth?.clear()
            return false
        }
        if channel?.accepts(depth) != true {
            channel = DepthChannel(for: depth, to: target.extent)
        }
        return channel?.write(depth, into: target) == true
    }
}
