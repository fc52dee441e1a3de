package org.mobilesod.core

enum class Accelerator {
    CPU,
    GPU,
    NPU,
}

/** Raw pixels, 0 to 255, upright and squashed to the model's sizes. It normalises them itself. */
class ModelInput(contract: Contract) {
    /** Interleaved RGB. */
    val image = ByteArray(contract.image.area * 3)

    /** Nearness. All zeros means no depth. It has no pixels if the model reads none. */
    val depth = Grey(contract.depth?.width ?: 0, contract.depth?.height ?: 0)
}

/** A model, loaded in one runtime. Create, use and close it on one thread, as a GPU requires. */
interface Engine : AutoCloseable {
    val contract: Contract

    /** Its name and version. */
    val runtime: String

    /** What runs the whole model, or null if the runtime may have split it and does not tell. */
    val accelerator: Accelerator?

    fun feed(input: ModelInput)

    /** Runs the model on what was fed, and waits for it. */
    fun invoke()

    /** Writes the mask's probabilities, 0 to 1, row by row. */
    fun fetch(mask: FloatArray)
}
