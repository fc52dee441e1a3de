import MobileSODCore
import Vectors
import XCTest

/// The core against Python's own results.
final class VectorTests: XCTestCase {
    func testResizing() throws {
        for vector in try Vector.all("resize") {
            let resizer = Resizer(from: vector.extent(), to: vector.extent("out_"))
            let actual: [UInt8]
            if vector.int("channels") == 3 {
                let target = Plane<BGRA>(resizer.to, bytesPerRow: 4 * resizer.to.width + 12)
                resizer.resize(try vector.picture("input", resizer.from), into: target)
                actual = target.rgb
            } else {
                let source: Plane<UInt8> = try vector.plane("input", resizer.from)
                actual = Compositing.enlarge(source, to: resizer.to).pixels
            }
            assertWithinOneLevel(actual, try vector.data("expected"), vector["name"])
        }
    }

    func testTurning() throws {
        for vector in try Vector.all("orient") {
            let target = Plane<BGRA>(vector.extent("out_"))
            vector.orientation.turn(try vector.picture("input", vector.extent()), into: target)
            XCTAssertEqual(Data(target.rgb), try vector.data("expected"), vector["name"])
        }
    }

    func testYUV() throws {
        for vector in try Vector.all("yuv") {
            let (extent, step) = (vector.extent(), vector.int("uv_pixel_stride"))
            let chroma = Extent(
                width: (extent.width + 1) / 2 * step, height: (extent.height + 1) / 2)
            let picture = Plane<BGRA>(extent)
            picture.convert(
                from: try YUV(
                    y: vector.plane("y", extent), u: vector.plane("u", chroma),
                    v: vector.plane("v", chroma), chromaStep: step))
            assertWithinOneLevel(picture.rgb, try vector.data("expected"), vector["name"])
        }
    }

    func testBGRAToInterleavedAndStackedRGB() throws {
        for vector in try Vector.all("bgra") {
            let picture: Plane<BGRA> = try vector.plane("input", vector.extent())
            let expected = [UInt8](try vector.data("expected"))
            XCTAssertTrue(picture.rgb == expected, vector["name"])

            let extent = picture.extent
            let stacked = Plane<Float>(Extent(width: extent.width, height: 3 * extent.height))
            stacked.stackChannels(of: picture)
            let channels = (0..<3).flatMap { stride(from: $0, to: expected.count, by: 3) }
            XCTAssertTrue(stacked.pixels == channels.map { Float(expected[$0]) }, vector["name"])
        }
    }

    func testDepth() throws {
        let vectors = try Vector.all("depth")
        // One preparer for all, so that stale buffers would show. DEPTH16 is Android's alone.
        let preparer = InputPreparer(size: vectors[0].int("size"))
        for vector in vectors where vector["format"] != "depth16" {
            let samples: Depth.Samples =
                switch vector["format"] {
                case "millimetres": .millimetres(try vector.plane("input", vector.extent()))
                case "disparity": .disparity(try vector.plane("input", vector.extent()))
                default: .distance(try vector.plane("input", vector.extent()))
                }
            let usable = preparer.prepare(depth: Depth(samples, orientation: vector.orientation))
            let expected = try vector.data("expected")
            assertWithinOneLevel(preparer.input.depth!.pixels, expected, vector["name"])
            XCTAssertEqual(usable, expected.contains { $0 > 0 }, vector["name"])
        }
    }

    func testARealFrameToTheModelsInputs() throws {
        for vector in try Vector.all("model") {
            let preparer = InputPreparer(size: vector.int("size"))
            preparer.prepare(picture: try vector.picture("image", vector.extent()))
            preparer.prepare(
                depth: Depth(.distance(try vector.plane("depth", vector.extent("depth_")))))
            assertWithinOneLevel(preparer.input.image.rgb, try vector.data("image_input"), "image")
            assertWithinOneLevel(
                preparer.input.depth!.pixels, try vector.data("depth_input"), "depth")

            let sideways = Plane<BGRA>(Orientation(.quarter).turn(vector.extent()))
            Orientation(.threeQuarters).turn(
                try vector.picture("image", vector.extent()), into: sideways)
            preparer.prepare(picture: sideways, orientation: Orientation(.quarter))
            assertWithinOneLevel(preparer.input.image.rgb, try vector.data("image_input"), "turned")
        }
    }

    func testCompositing() throws {
        for vector in try Vector.all("composite") {
            let picture = try vector.picture("image", vector.extent())
            let small: Plane<UInt8> = try vector.plane("mask", vector.extent("mask_"))
            let mask: Plane<UInt8> = try vector.plane("full_mask", picture.extent)
            let cutout = Compositing.cutout(picture, mask: mask).pixels
            let results: [String: [UInt8]] = [
                "full_mask": Compositing.enlarge(small, to: picture.extent).pixels,
                "overlay": Compositing.overlay(picture, mask: mask).rgb,
                "cutout": cutout.flatMap { [$0.red, $0.green, $0.blue, $0.alpha] },
            ]
            for (key, actual) in results { assertWithinOneLevel(actual, try vector.data(key), key) }
        }
    }

    func testPercentiles() throws {
        for vector in try Vector.all("percentile") {
            let extent = Extent(width: vector.int("count"), height: 1)
            let values: Plane<Double> = try vector.plane("input", extent)
            XCTAssertEqual(
                percentile(vector.double("percentile"), of: values.pixels), vector.double("value"),
                accuracy: 1e-9, vector["name"])
        }
    }
}
