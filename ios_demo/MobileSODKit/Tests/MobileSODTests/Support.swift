import Foundation
import MobileSODCore
import XCTest

extension Plane {
    var pixels: [Pixel] {
        (0..<extent.height).flatMap { UnsafeBufferPointer(start: row($0), count: extent.width) }
    }

    init(_ extent: Extent, _ pixel: (_ x: Int, _ y: Int) -> Pixel) {
        self.init(extent)
        for y in 0..<extent.height {
            for x in 0..<extent.width { row(y)[x] = pixel(x, y) }
        }
    }
}

extension Plane where Pixel == BGRA {
    var rgb: [UInt8] { pixels.flatMap { [$0.red, $0.green, $0.blue] } }

    init(grey: UInt8, _ extent: Extent = Extent(width: 20, height: 12)) {
        self.init(extent) { _, _ in BGRA(red: grey, green: grey, blue: grey) }
    }
}

func assertWithinOneLevel(
    _ actual: [UInt8], _ expected: Data, _ name: String,
    file: StaticString = #filePath, line: UInt = #line
) {
    XCTAssertEqual(actual.count, expected.count, name, file: file, line: line)
    let worst = zip(actual, [UInt8](expected)).lazy.map { abs(Int($0) - Int($1)) }.max() ?? .max
    XCTAssertLessThanOrEqual(worst, 1, name, file: file, line: line)
}

/// The message of the error that `work` must throw.
func failure(of work: () async throws -> Void) async -> String {
    do {
        try await work()
        return "It did not fail."
    } catch {
        return error.localizedDescription
    }
}

func assertContains(
    _ text: String?, _ part: String, file: StaticString = #filePath, line: UInt = #line
) {
    XCTAssertEqual(text?.contains(part), true, text ?? "nil", file: file, line: line)
}

/// SplitMix64, so that a failure repeats.
struct SeededRandom: RandomNumberGenerator {
    var state: UInt64 = 7

    mutating func next() -> UInt64 {
        state &+= 0x9E37_79B9_7F4A_7C15
        let first = (state ^ state >> 30) &* 0xBF58_476D_1CE4_E5B9
        let second = (first ^ first >> 27) &* 0x94D0_49BB_1331_11EB
        return second ^ second >> 31
    }

    mutating func extent() -> Extent {
        Extent(width: .random(in: 1...40, using: &self), height: .random(in: 1...40, using: &self))
    }
}

/// A model whose mask is its image's red channel, at half the size so that a mix-up shows.
final class RedEngine: Engine, @unchecked Sendable {
    static let size = 8

    let contract: Contract
    let runtime = "Red"
    let accelerator: Accelerator
    let fed: ModelInput
    var error: Float = 0
    var invocations = 0

    convenience init(
        on accelerator: Accelerator = .cpu, size: Int = size, depthOptional: Bool = true
    ) throws {
        let json = """
            {"input_size": \(size), "mask_size": \(size / 2), "depth_optional": \(depthOptional),
             "format_version": 1, "model": "red"}
            """
        try self.init(json: json, on: accelerator)
    }

    init(json: String, on accelerator: Accelerator = .cpu) throws {
        contract = try Contract(json: json, file: URL(fileURLWithPath: "red.pte"))
        self.accelerator = accelerator
        fed = ModelInput(image: contract.image, depth: contract.depth)
    }

    func feed(_ input: ModelInput) {
        fed.image.copy(from: input.image)
        if let depth = input.depth { fed.depth?.copy(from: depth) }
    }

    func invoke() { invocations += 1 }

    func fetch(into mask: Plane<Float>) {
        precondition(mask.extent == contract.mask)
        for y in 0..<contract.mask.height {
            let (input, output) = (fed.image.row(2 * y), mask.row(y))
            for x in 0..<mask.extent.width { output[x] = Float(input[2 * x].red) / 255 + error }
        }
    }

    func placement() -> Placement { Placement(on: accelerator) }
}

/// A folder that is deleted with this object.
final class Folder {
    let url = FileManager.default.temporaryDirectory.appendingPathComponent(UUID().uuidString)

    init() throws {
        try FileManager.default.createDirectory(at: url, withIntermediateDirectories: true)
    }

    deinit { try? FileManager.default.removeItem(at: url) }

    subscript(name: String) -> URL { url.appendingPathComponent(name) }

    /// An empty model, beside the self-check that a `RedEngine` passes.
    @discardableResult
    func addModel(_ name: String) throws -> URL {
        let side = RedEngine.size
        let reds = (0..<side * side).map { UInt8($0 * 3) }
        let mask = Plane<UInt8>(Extent(square: side / 2)) { x, y in reds[2 * (y * side + x)] }
        let image: [UInt8] = reds.flatMap { [$0, 1, 2] }
        let check: [UInt8] = image + reds.reversed() + mask.pixels
        try Data(check).write(to: self[name + ".check"])
        try Data().write(to: self[name])
        return self[name]
    }
}
