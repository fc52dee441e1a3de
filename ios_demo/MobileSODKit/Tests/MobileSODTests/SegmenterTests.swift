import AllocationCounter
import MobileSODCore
import Vectors
import XCTest

final class SegmenterTests: XCTestCase {
    private let ramp = Depth(.distance(Plane(Extent(square: 9)) { x, _ in Float(x + 1) }))

    /// The mask's level after each frame of a video of flat greys.
    private func levels(_ greys: [UInt8], _ segmenter: Segmenter) throws -> [Int] {
        try greys.map {
            try segmenter.next(Plane(grey: $0), depth: nil)
            return Int(segmenter.mask.pixels[0])
        }
    }

    func testFlickerIsDamped() throws {
        let flicker = (0..<40).map { UInt8($0 % 2 == 0 ? 110 : 150) }
        let settled = try levels(flicker, Segmenter(engine: RedEngine())).suffix(10)
        XCTAssertLessThanOrEqual(settled.max()! - settled.min()!, 10)
    }

    func testMovementIsFollowedAtOnceAndInFull() throws {
        let seen = try levels(
            [0] + Array(repeating: 255, count: 30), Segmenter(engine: RedEngine()))
        XCTAssertEqual(seen[0], 0)
        XCTAssertGreaterThan(seen[1], 170)
        XCTAssertEqual(seen.last, 255)
    }

    func testAStillAndARotationOweNothingToEarlierFrames() throws {
        let segmenter = Segmenter(engine: try RedEngine())
        try segmenter.next(Plane(grey: 200), depth: ramp)
        XCTAssertFalse(try segmenter.still(Plane(grey: 50), depth: nil).usedDepth)
        XCTAssertEqual(segmenter.mask.pixels[0], 50)
        XCTAssertEqual(try levels([90], segmenter), [90])
        try segmenter.next(Plane(grey: 10, Extent(width: 12, height: 20)), depth: nil)
        XCTAssertEqual(segmenter.mask.pixels[0], 10)
    }

    func testAVideoRecoversFromANaNMask() throws {
        let engine = try RedEngine()
        let segmenter = Segmenter(engine: engine)
        engine.error = .nan
        XCTAssertEqual(try levels([255], segmenter), [0])
        engine.error = 0
        XCTAssertGreaterThan(try levels([255], segmenter)[0], 170)
    }

    func testDepthOutlivesAFewFramesWithoutIt() throws {
        let engine = try RedEngine()
        let segmenter = Segmenter(engine: engine)
        try segmenter.next(Plane(grey: 0), depth: ramp)
        let channel = engine.fed.depth!.pixels
        XCTAssertGreaterThan(channel[0], 128)
        for _ in 0..<Segmenter.depthLifetime {
            XCTAssertTrue(try segmenter.next(Plane(grey: 0), depth: nil).usedDepth)
            XCTAssertEqual(engine.fed.depth!.pixels, channel)
        }
        XCTAssertFalse(try segmenter.next(Plane(grey: 0), depth: nil).usedDepth)
        XCTAssertEqual(engine.fed.depth!.pixels.max(), 0)
    }

    func testAModelThatNeedsDepthRefusesAPictureWithout() async throws {
        let segmenter = Segmenter(engine: try RedEngine(depthOptional: false))
        try segmenter.still(Plane(grey: 0), depth: ramp)
        assertContains(
            await failure { try segmenter.still(Plane(grey: 0), depth: nil) }, "needs depth")
    }

    func testOnlyTheFirstFrameAllocates() throws {
        try XCTSkipIf(allocations_so_far() < 0, "Allocations are counted only with glibc.")
        #if DEBUG
            try XCTSkipIf(true, "Unoptimised Swift allocates in every loop.")
        #endif
        let vector = try Vector.all("timing")[0]
        let picture = try vector.picture("image", vector.extent())
        let samples = Depth.Samples.distance(try vector.plane("depth", vector.extent("depth_")))
        for orientation in [.upright, Orientation(.quarter, mirrored: true)] {
            let segmenter = Segmenter(engine: try RedEngine(size: vector.int("size")))
            func allocations(frames: Int) throws -> Int {
                let before = allocations_so_far()
                for _ in 0..<frames {
                    let depth = Depth(samples, orientation: orientation)
                    try segmenter.next(picture, orientation: orientation, depth: depth)
                }
                return allocations_so_far() - before
            }
            XCTAssertGreaterThan(try allocations(frames: 1), 0)
            XCTAssertEqual(try allocations(frames: 20), 0)
        }
    }
}
