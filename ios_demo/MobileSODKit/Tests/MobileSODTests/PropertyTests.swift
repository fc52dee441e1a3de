import MobileSODCore
import XCTest

/// What must hold for any input, tried on seeded random ones.
final class PropertyTests: XCTestCase {
    private var random = SeededRandom()

    func testResizingKeepsAFlatPictureFlatAtAnySize() {
        for _ in 0..<300 {
            let resizer = Resizer(from: random.extent(), to: random.extent())
            let grey = [0, 255, UInt8.random(in: 0...255, using: &random)].randomElement(
                using: &random)!
            let target = Plane<BGRA>(resizer.to)
            resizer.resize(Plane(grey: grey, resizer.from), into: target)
            XCTAssertEqual(target.pixels, Plane(grey: grey, resizer.to).pixels)
        }
    }

    func testPercentilesAgreeWithSortingDespiteTies() {
        for _ in 0..<300 {
            let top = Int.random(in: 0...50, using: &random)
            let values = (0...100).map { _ in Double(Int.random(in: 0...top, using: &random)) }
            let rank = Int.random(in: 0...100, using: &random)
            XCTAssertEqual(percentile(Double(rank), of: values), values.sorted()[rank])
        }
    }

    func testEveryKindOfSampleGivesTheSameChannel() {
        let preparer = InputPreparer(size: 16)
        func channel(_ samples: Depth.Samples) -> [UInt8] {
            preparer.prepare(depth: Depth(samples))
            return preparer.input.depth!.pixels
        }
        for _ in 0..<50 {
            // Powers of two and their inverses are exact in every type. Zero is a hole.
            let whole = Plane<UInt16>(random.extent()) { _, _ in
                [0, 1, 2, 4, 8, 16].randomElement(using: &random)!
            }
            func plane<Value: BinaryFloatingPoint>(inverse: Bool) -> Plane<Value> {
                Plane(whole.extent) { x, y in
                    inverse ? 1 / Value(whole.row(y)[x]) : Value(whole.row(y)[x])
                }
            }
            let expected = channel(.millimetres(whole))
            XCTAssertEqual(channel(.distance(plane(inverse: false))), expected)
            XCTAssertEqual(channel(.halfDistance(plane(inverse: false))), expected)
            XCTAssertEqual(channel(.disparity(plane(inverse: true))), expected)
            XCTAssertEqual(channel(.halfDisparity(plane(inverse: true))), expected)
        }
    }

    func testAnyBitsAreSafeAsDepthAndLeaveNothingBehind() {
        let used = InputPreparer(size: 16)
        for _ in 0..<100 {
            let extent = random.extent()
            let noise = Plane<Float>(extent) { _, _ in
                Float(bitPattern: .random(in: 0...UInt32.max, using: &random))
            }
            used.prepare(depth: Depth(.disparity(noise)))
            used.prepare(depth: Depth(.distance(noise)))

            let ramp = Depth(.distance(Plane(extent) { x, y in Float((x + y) % 5) }))
            let fresh = InputPreparer(size: 16)
            XCTAssertEqual(used.prepare(depth: ramp), fresh.prepare(depth: ramp))
            XCTAssertEqual(used.input.depth!.pixels, fresh.input.depth!.pixels)
        }
    }

    func testEXIFOrientations() {
        // The stored rows are 1 2 3 and 4 5 6.
        let stored = Plane<UInt8>(Extent(width: 3, height: 2)) { x, y in UInt8(1 + x + 3 * y) }
        let upright = [
            "123456", "123456", "321654", "654321", "456123", "142536", "415263", "635241",
            "362514",
        ]
        for (exif, expected) in upright.enumerated() {
            let orientation = Orientation(exif: exif)
            let target = Plane<UInt8>(orientation.turn(stored.extent))
            orientation.turn(stored, into: target)
            XCTAssertEqual(target.pixels.map(String.init).joined(), expected, "EXIF \(exif)")
        }
    }
}
