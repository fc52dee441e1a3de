import Foundation

/// What only the platform can tell about the phone.
public protocol DeviceGauges {
    var cpuFeatures: [String] { get }
    var peakMemoryBytes: Int? { get }
    var thermalState: String? { get }
}

/// The app's side of `mobile-sod bench --on ios` (docs/bench-protocol.md).
public struct Benchmark {
    public enum Command: Equatable, Sendable {
        case run(id: String)
        case clean

        /// Nil for an ordinary launch.
        public init?(arguments: [String]) {
            if let flag = arguments.firstIndex(of: "--bench") {
                self = .run(id: arguments.dropFirst(flag + 1).first ?? "")
            } else if arguments.contains("--bench-clean") {
                self = .clean
            } else {
                return nil
            }
        }
    }

    private let folder: URL
    private let gauges: any DeviceGauges
    private let loader: EngineLoader

    public init(folder: URL, gauges: any DeviceGauges, loader: @escaping EngineLoader) {
        (self.folder, self.gauges, self.loader) = (folder, gauges, loader)
    }

    /// Throws only when it cannot write a result. Any other failure is reported in the result.
    public func perform(_ command: Command) async throws {
        switch command {
        case .run(let id): try await run(id)
        case .clean where FileManager.default.fileExists(atPath: folder.path):
            try FileManager.default.removeItem(at: folder)
        case .clean: break
        }
    }

    private func run(_ id: String) async throws {
        guard (1...64).contains(id.count),
            id.allSatisfy("abcdefghijklmnopqrstuvwxyz0123456789-".contains)
        else { throw SODError("--bench takes an ID of 1 to 64 characters from a-z, 0-9 and -.") }
        let output = folder.appendingPathComponent(id)
        try FileManager.default.createDirectory(at: output, withIntermediateDirectories: true)
        var result = BenchResult(id: id)
        do {
            let masks = try await measure(request(id), into: &result)
            try masks.write(to: output.appendingPathComponent("masks.f32"))
        } catch {
            result = BenchResult(id: id, error: error.localizedDescription)
        }
        let encoder = JSONEncoder()
        encoder.keyEncodingStrategy = .convertToSnakeCase
        try encoder.encode(result)
            .write(to: output.appendingPathComponent("result.json"), options: .atomic)
    }

    private func request(_ id: String) throws -> BenchRequest {
        struct Version: Decodable { let `protocol`: Int }

        let data = try read("\(id).json")
        guard
            (try? JSONDecoder().decode(Version.self, from: data))?.protocol
                == BenchRequest.knownProtocol,
            let request = try? JSONDecoder.snakeCase.decode(BenchRequest.self, from: data)
        else {
            throw SODError(
                "\(id).json is not a request of protocol \(BenchRequest.knownProtocol). "
                    + "Build the app from the same release as mobile-sod.")
        }
        return request
    }

    /// Returns the checks' masks.
    private func measure(_ request: BenchRequest, into result: inout BenchResult) async throws
        -> Data
    {
        let frame = request.frame
        let picture: Plane<BGRA> = try plane(frame.bgra, frame.width, frame.height)
        let depth = Depth(.millimetres(try plane(frame.depth, frame.depthWidth, frame.depthHeight)))
        result.thermalBefore = gauges.thermalState

        let (engine, fallback, loadMs) = try await load(
            file(request.model), on: request.accelerator)
        result.loadMs = loadMs
        let contract = engine.contract
        guard (contract.image, contract.mask) == (request.image, request.mask) else {
            throw SODError("\(request.model) does not have the sizes that the request gives.")
        }
        let preparer = InputPreparer(image: contract.image, depth: contract.depth)
        let mask = Plane<Float>(contract.mask)
        func wholeFrame() throws -> Double {
            preparer.prepare(picture: picture)
            preparer.prepare(depth: depth)
            return try engine.run(preparer.input, into: mask)
        }
        result.firstRunMs = try wholeFrame()
        for _ in 0..<max(request.warmupRuns, 0) { try engine.invoke() }
        result.modelMs = try request.modelOnly.samples(of: engine.invoke)
        result.frameMs = try request.wholeFrame.samples { _ = try wholeFrame() }
        result.thermalAfter = gauges.thermalState

        var masks = Data()
        for check in request.checks {
            let input = try ModelInput(
                rgb: read(check.image), depth: read(check.depth), for: contract,
                name: "\(check.image) or its depth")
            try engine.run(input, into: mask)
            masks += mask.data
        }
        // Asking for the placement can load the model again, so the peak is read before it.
        result.peakMemoryBytes = gauges.peakMemoryBytes
        let placement = await engine.placement()
        result.runtime = engine.runtime
        result.acceleratorAsked = request.accelerator
        result.acceleratorUsed = placement.used
        result.note = fallback ?? placement.note
        // Neither runtime takes a number of threads from Swift.
        result.threads = 0
        result.cpuFeatures = gauges.cpuFeatures
        return masks
    }

    private func load(_ model: URL, on accelerator: Accelerator) async throws
        -> (any Engine, fallback: String?, milliseconds: Double)
    {
        let watch = Stopwatch()
        do {
            return (try await loader(model, accelerator), nil, watch.milliseconds)
        } catch  where accelerator != .cpu {
            let (engine, _, elapsed) = try await load(model, on: .cpu)
            return (engine, error.localizedDescription, elapsed)
        }
    }

    private func file(_ name: String) throws -> URL {
        let url = folder.appendingPathComponent(name)
        guard !name.split(separator: "/").contains(".."),
            FileManager.default.fileExists(atPath: url.path)
        else { throw SODError("\(name) is not in the benchmark's folder.") }
        return url
    }

    private func read(_ name: String) throws -> Data {
        try Data(contentsOf: file(name))
    }

    private func plane<Pixel>(_ name: String, _ width: Int, _ height: Int) throws -> Plane<Pixel> {
        guard Contract.sides.contains(width), Contract.sides.contains(height) else {
            throw SODError(
                "\(name) is \(width)x\(height), but a side has 1 to \(Contract.sides.upperBound) pixels."
            )
        }
        return try Plane(read(name), extent: Extent(width: width, height: height), name: name)
    }
}

extension BenchRequest.Loop {
    fileprivate func samples(of work: () throws -> Void) rethrows -> [Double] {
        var samples: [Double] = []
        let watch = Stopwatch()
        while samples.count < minRuns || watch.milliseconds < minSeconds * 1000 {
            samples.append(try milliseconds(work))
        }
        return samples
    }
}
