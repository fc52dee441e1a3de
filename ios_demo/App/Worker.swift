import CoreImage
import CoreVideo
import Foundation
import MobileSODCore

/// A picture and its mask, ready for the GPU. A `CIImage` is immutable.
struct MaskedFrame: @unchecked Sendable {
    let picture: CIImage
    let mask: CIImage
    let report: FrameReport
}

/// Runs the model. Its state belongs to `queue`, where the camera's frames also arrive.
final class Worker: @unchecked Sendable {
    let queue = DispatchQueue(
        label: "org.mobilesod.demo.frames", qos: .userInitiated, autoreleaseFrequency: .workItem)
    private var loaded: (segmenter: Segmenter, masks: MaskPool)?

    func use(_ engine: any Engine) {
        queue.async { [self] in
            loaded = (Segmenter(engine: engine), MaskPool(engine.contract.mask))
        }
    }

    func reset() {
        queue.async { [self] in loaded?.segmenter.reset() }
    }

    func segment(frame: CVPixelBuffer, depthMap: CVPixelBuffer?) throws -> MaskedFrame {
        dispatchPrecondition(condition: .onQueue(queue))
        let (segmenter, masks) = try model()
        let report = try frame.withPlane(of: BGRA.self) { picture in
            try withDepth(depthMap) { try segmenter.next(picture, depth: $0) }
        }
        let mask = CIImage(cvPixelBuffer: try masks.buffer(holding: segmenter.mask))
        return MaskedFrame(picture: CIImage(cvPixelBuffer: frame), mask: mask, report: report)
    }

    func segment(photo data: Data, cutout: URL) async throws -> MaskedFrame {
        try await withCheckedThrowingContinuation { continuation in
            queue.async { [self] in
                continuation.resume(
                    with: Result { try segmentOnQueue(Photo(data), cutout: cutout) })
            }
        }
    }

    private func segmentOnQueue(_ photo: Photo, cutout: URL) throws -> MaskedFrame {
        let (segmenter, masks) = try model()
        let report = try withDepth(photo.depthMap, orientation: photo.depthOrientation) {
            try segmenter.still(photo.picture, depth: $0)
        }
        let fullMask = Compositing.enlarge(segmenter.mask, to: photo.picture.extent)
        try Compositing.cutout(photo.picture, mask: fullMask).writePNG(to: cutout)
        return MaskedFrame(
            picture: CIImage(cgImage: try photo.picture.cgImage(alpha: .noneSkipFirst)),
            mask: CIImage(cvPixelBuffer: try masks.buffer(holding: segmenter.mask)), report: report)
    }

    private func model() throws -> (segmenter: Segmenter, masks: MaskPool) {
        guard let loaded else { throw SODError("No model is loaded yet.") }
        return loaded
    }
}
