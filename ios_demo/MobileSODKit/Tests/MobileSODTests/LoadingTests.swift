import MobileSODCore
import XCTest

final class LoadingTests: XCTestCase {
    private let folder = try! Folder()

    /// Loads for the GPU, where a mask is off by `gpu` grey levels, as it is by `cpu` on the CPU.
    private func load(_ model: URL, gpu: Float, cpu: Float = 0) async throws -> CheckedEngine {
        try await CheckedEngine.load(model, on: .gpu) { _, accelerator in
            let engine = try RedEngine(on: accelerator)
            engine.error = (accelerator == .cpu ? cpu : gpu) / 255
            return engine
        }
    }

    func testAnAcceleratorWithinTheToleranceIsKept() async throws {
        let checked = try await load(folder.addModel("a.mlmodelc"), gpu: 4.9)
        let engine = try XCTUnwrap(checked.engine as? RedEngine)
        XCTAssertEqual(engine.accelerator, .gpu)
        XCTAssertEqual(engine.fed.depth?.pixels.first, 189)
        XCTAssertNil(checked.notice)
    }

    func testAWrongAcceleratorFallsBackAndSaysSo() async throws {
        for error: Float in [5.1, -40, .nan, .infinity] {
            let checked = try await load(folder.addModel("a.mlmodelc"), gpu: error)
            XCTAssertEqual((checked.engine as? RedEngine)?.accelerator, .cpu)
            assertContains(checked.notice, "Running on the CPU, because \"GPU\" failed.")
        }
    }

    func testAnAcceleratorThatCannotLoadFallsBack() async throws {
        let checked = try await CheckedEngine.load(folder.addModel("a.mlmodelc"), on: .npu) {
            guard $1 == .cpu else { throw SODError("No such unit.") }
            return try RedEngine()
        }
        assertContains(checked.notice, "No such unit.")
    }

    func testAWrongCPUIsAnError() async throws {
        let message = await failure {
            _ = try await load(folder.addModel("a.pte"), gpu: 9, cpu: 20)
        }
        assertContains(message, "a.pte is off by 20.0 grey levels")
    }

    func testAMissingOrForeignSelfCheckIsReported() async throws {
        assertContains(try await load(folder["a.pte"], gpu: 0).notice, "a.pte.check is missing")
        try Data([1, 2]).write(to: folder["a.pte.check"])
        assertContains(
            await failure { _ = try await load(folder["a.pte"], gpu: 0) }, "another model")
    }

    func testBadContractsAreRefusedByName() async {
        let fields = #""mask_size": 64, "depth_optional": true, "format_version": 1"#
        let cases: [(String?, String)] = [
            (nil, "does not describe itself"),
            ("[]", "does not describe itself"),
            (#"{"input_size": 0, \#(fields)}"#, "does not describe itself"),
            (#"{"input_size": 99999, \#(fields)}"#, "does not describe itself"),
            (#"{"format_version": 2, "image": {"width": 0, "height": 8}}"#, "does not describe"),
            (#"{"format_version": 3}"#, "has format version 3"),
        ]
        for (json, cause) in cases {
            let message = await failure { _ = try Contract(json: json, file: folder["a.pte"]) }
            assertContains(message, "a.pte \(cause)")
        }
    }

    func testEachInputHasItsOwnSizeAndDepthMayHaveNone() throws {
        let small = Extent(width: 3, height: 2)
        for (stated, extent) in [(#"{"width": 3, "height": 2}"#, small), ("null", nil)] {
            let engine = try RedEngine(
                json: """
                    {"format_version": 2, "image": {"width": 12, "height": 4}, "depth": \(stated),
                     "mask": {"width": 6, "height": 2}, "depth_optional": true}
                    """)
            // A quarter turn brings the lower half, which is white, to the left.
            let picture = Plane<BGRA>(Extent(width: 4, height: 12)) { _, y in
                BGRA(red: y < 6 ? 0 : 255, green: 0, blue: 0)
            }
            let depth = Depth(.distance(Plane<Float>(small) { x, _ in Float(x + 1) }))
            let segmenter = Segmenter(engine: engine)
            let report = try segmenter.still(
                picture, orientation: Orientation(.quarter), depth: depth)
            XCTAssertEqual(segmenter.mask.pixels.suffix(6), [255, 255, 255, 0, 0, 0])
            XCTAssertEqual(engine.fed.depth?.extent, extent)
            XCTAssertEqual(report.usedDepth, extent != nil)
        }
    }

    func testAFolderListsOnlyWhatRuns() throws {
        for name in ["a.pte", "b.mlmodelc", "c.tflite"] { try folder.addModel(name) }
        XCTAssertEqual(ModelFile.all(in: folder.url).map(\.title), ["Core ML: b", "ExecuTorch: a"])
        XCTAssertEqual(ModelFile.all(in: folder["absent"]), [])
    }

    func testPlacementFollowsTheOperators() {
        XCTAssertEqual(Placement(operators: []), Placement(on: nil))
        XCTAssertEqual(Placement(operators: [.npu, .npu]), Placement(on: .npu))
        let split = Placement(operators: [.npu, .cpu, .npu])
        XCTAssertEqual([split.used, split.note], ["mixed", "Operators: 1 on cpu, 2 on npu."])
    }
}
