/// How one frame went.
public struct FrameReport: Equatable, Sendable {
    public let modelMilliseconds: Double
    /// From the camera's bytes to the mask.
    public let frameMilliseconds: Double
    public let usedDepth: Bool

    public init(modelMilliseconds: Double, frameMilliseconds: Double, usedDepth: Bool) {
        self.modelMilliseconds = modelMilliseconds
        self.frameMilliseconds = frameMilliseconds
        self.usedDepth = usedDepth
    }
}

/// From a picture and its depth to a mask. Use it from one queue at a time, and not the main one.
public final class Segmenter {
    /// Depth often comes at a lower rate than video, and a mask made with it on some frames and
    /// without it on others would flicker. So a video keeps its last depth for this many frames.
    public static let depthLifetime = 5

    /// The last result: the probability times 255, upright and squashed to the mask's size.
    public let mask: Plane<UInt8>

    private let engine: any Engine
    private let preparer: InputPreparer
    private let probabilities: Plane<Float>
    private let smoother: MaskSmoother
    private var depthFramesLeft = 0
    private var view: (Extent, Orientation)?

    public init(engine: any Engine) {
        self.engine = engine
        preparer = InputPreparer(image: engine.contract.image, depth: engine.contract.depth)
        probabilities = Plane(engine.contract.mask)
        smoother = MaskSmoother(engine.contract.mask)
        mask = Plane(engine.contract.mask)
    }

    /// Forgets the frames so far, as at a cut in a film.
    public func reset() {
        smoother.reset()
        depthFramesLeft = 0
    }

    /// A picture on its own.
    @discardableResult
    public func still(
        _ picture: Plane<BGRA>, orientation: Orientation = .upright, depth: Depth?
    ) throws -> FrameReport {
        reset()
        defer { reset() }
        return try next(picture, orientation: orientation, depth: depth)
    }

    /// The next frame of a video, smoothed with those before it.
    @discardableResult
    public func next(
        _ picture: Plane<BGRA>, orientation: Orientation = .upright, depth: Depth?
    ) throws -> FrameReport {
        let watch = Stopwatch()
        if let view, view != (picture.extent, orientation) { reset() }
        view = (picture.extent, orientation)

        preparer.prepare(picture: picture, orientation: orientation)
        var usedDepth = true
        if depth == nil && depthFramesLeft > 0 {
            depthFramesLeft -= 1
        } else {
            usedDepth = preparer.prepare(depth: depth)
            depthFramesLeft = usedDepth ? Self.depthLifetime : 0
        }
        guard usedDepth || engine.contract.depthOptional else {
            throw SODError("This model needs depth, and there is none. Choose another model.")
        }
        let model = try engine.run(preparer.input, into: probabilities)
        smoother.smooth(probabilities, into: mask)
        return FrameReport(
            modelMilliseconds: model, frameMilliseconds: watch.milliseconds, usedDepth: usedDepth)
    }
}
