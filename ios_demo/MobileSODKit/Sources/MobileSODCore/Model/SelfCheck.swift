import Foundation

/// An engine that was tried on a known input, since an accelerator can be wrong without failing.
public struct CheckedEngine {
    /// The largest mean difference from the expected mask, in grey levels.
    public static let tolerance = 5.0

    public let engine: any Engine
    /// What the user should know: that it fell back to the CPU, or could not be checked.
    public let notice: String?

    /// Falls back to the CPU if the accelerator fails, and throws if the CPU does.
    public static func load(
        _ model: URL, on accelerator: Accelerator, with loader: EngineLoader
    ) async throws -> CheckedEngine {
        do {
            return try check(await loader(model, accelerator), of: model)
        } catch  where accelerator != .cpu {
            let fallback = try check(await loader(model, .cpu), of: model)
            return CheckedEngine(
                engine: fallback.engine,
                notice: "Running on the CPU, because \"\(accelerator.title)\" failed. "
                    + error.localizedDescription)
        }
    }

    /// The file is scripts/demo_assets.py's: the image, the depth and the expected mask.
    private static func check(_ engine: any Engine, of model: URL) throws -> CheckedEngine {
        let file = URL(fileURLWithPath: model.path + ".check")
        let name = file.lastPathComponent
        guard let data = try? Data(contentsOf: file) else {
            return CheckedEngine(engine: engine, notice: "Not self-checked: \(name) is missing.")
        }
        let (contract, maskExtent) = (engine.contract, engine.contract.mask)
        let depthStart = 3 * contract.image.area
        let maskStart = depthStart + (contract.depth?.area ?? 0)
        guard data.count == maskStart + maskExtent.area else {
            throw SODError("\(name) belongs to another model. Run scripts/demo_assets.py again.")
        }
        let input = try ModelInput(
            rgb: data.prefix(depthStart), depth: data[depthStart..<maskStart], for: contract,
            name: name)
        let mask = Plane<Float>(maskExtent)
        try engine.run(input, into: mask)

        var total = 0.0
        for (index, expected) in data.suffix(maskExtent.area).enumerated() {
            total += abs(Double(mask.row(0)[index]) * 255 - Double(expected))
        }
        let difference = total / Double(maskExtent.area)
        guard difference <= tolerance else {
            let amount = String(
                format: "%.1f grey levels (the limit is %.0f)", difference, tolerance)
            throw SODError(
                "The self-check's mask for \(model.lastPathComponent) is off by \(amount).")
        }
        return CheckedEngine(engine: engine, notice: nil)
    }
}
