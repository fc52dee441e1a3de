import CoreML
import CoreVideo
import Foundation
import MobileSODCore

final class CoreMLEngine: Engine {
    let contract: Contract
    let runtime = "Core ML"

    private let compiled: URL
    private let model: MLModel
    private let image: CVPixelBuffer
    private let depth: CVPixelBuffer?
    private let inputs: MLDictionaryFeatureProvider
    private let options: MLPredictionOptions
    private var output: CVPixelBuffer?

    /// The app's own models were compiled when it was built. The benchmark's come as packages.
    static func load(_ url: URL, on accelerator: Accelerator) async throws -> CoreMLEngine {
        var compiled = url
        if url.pathExtension == "mlpackage" {
            // Moved beside the package, where it is deleted with the benchmark's other files.
            compiled = url.deletingPathExtension().appendingPathExtension("mlmodelc")
            let temporary = try await MLModel.compileModel(at: url)
            try? FileManager.default.removeItem(at: compiled)
            try FileManager.default.moveItem(at: temporary, to: compiled)
        }
        let configuration = MLModelConfiguration()
        switch accelerator {
        case .cpu: configuration.computeUnits = .cpuOnly
        case .gpu: configuration.computeUnits = .cpuAndGPU
        case .npu: configuration.computeUnits = .cpuAndNeuralEngine
        case .all: configuration.computeUnits = .all
        }
        let model = try await MLModel.load(contentsOf: compiled, configuration: configuration)
        return try CoreMLEngine(model, compiled: compiled)
    }

    private init(_ model: MLModel, compiled: URL) throws {
        let description = model.modelDescription
        let metadata = description.metadata[.creatorDefinedKey] as? [String: String]
        let contract = try Contract(json: metadata?[Contract.key], file: compiled)
        guard let mask = description.outputDescriptionsByName["mask"]?.imageConstraint,
            mask.pixelsWide == contract.mask.width, mask.pixelsHigh == contract.mask.height
        else { throw SODError("\(compiled.lastPathComponent) has no mask of its stated size.") }

        let image = try CVPixelBuffer.make(contract.image, format: kCVPixelFormatType_32BGRA)
        let depth = try contract.depth.map {
            try CVPixelBuffer.make($0, format: kCVPixelFormatType_OneComponent8)
        }
        let backing = try CVPixelBuffer.make(contract.mask, format: mask.pixelFormatType)
        let options = MLPredictionOptions()
        options.outputBackings = ["mask": backing]
        var features = ["image": MLFeatureValue(pixelBuffer: image)]
        if let depth { features["depth"] = MLFeatureValue(pixelBuffer: depth) }
        inputs = try MLDictionaryFeatureProvider(dictionary: features)
        self.contract = contract
        self.compiled = compiled
        self.model = model
        self.image = image
        self.depth = depth
        self.options = options
    }

    func feed(_ input: ModelInput) throws {
        try image.write(input.image)
        if let levels = input.depth { try depth?.write(levels) }
    }

    func invoke() throws {
        // Core ML may decline the backing, so the result is taken from what it returns.
        output = try autoreleasepool { () throws -> CVPixelBuffer? in
            let features = try model.prediction(from: inputs, options: options)
            return features.featureValue(for: "mask")?.imageBufferValue
        }
    }

    func fetch(into mask: Plane<Float>) throws {
        guard let output else { throw SODError("Core ML returned no mask.") }
        guard CVPixelBufferGetPixelFormatType(output) == kCVPixelFormatType_OneComponent8 else {
            throw SODError("The mask of \(compiled.lastPathComponent) is not an 8-bit grey image.")
        }
        try output.withPlane(of: UInt8.self) { mask.fill(from: $0) { Float($0) / 255 } }
    }

    func placement() async -> Placement {
        if model.configuration.computeUnits == .cpuOnly { return Placement(on: .cpu) }
        guard #available(iOS 17.4, *) else {
            return Placement(on: nil, note: "Core ML tells where a model runs from iOS 17.4 on.")
        }
        guard
            let plan = try? await MLComputePlan.load(
                contentsOf: compiled, configuration: model.configuration),
            case .program(let program) = plan.modelStructure,
            let main = program.functions["main"]
        else { return Placement(on: nil, note: "Core ML gave no compute plan.") }

        var operators: [Accelerator] = []
        for operation in main.block.operations {
            // Constants run nowhere.
            guard let device = plan.deviceUsage(for: operation)?.preferred else { continue }
            switch device {
            case .cpu: operators.append(.cpu)
            case .gpu: operators.append(.gpu)
            case .neuralEngine: operators.append(.npu)
            @unknown default: return Placement(on: nil)
            }
        }
        return Placement(operators: operators)
    }
}
