package org.mobilesod.core

import kotlin.math.abs

/** An input and the mask that a desktop gave for it, as scripts/demo_assets.py writes them. */
class SelfCheck(private val bytes: ByteArray) {
    /**
     * Throws unless the engine gives that mask. Drivers can return a wrong one without an error.
     */
    fun verify(engine: Engine) {
        val contract = engine.contract
        val depthStart = 3 * contract.image.area
        val maskStart = depthStart + (contract.depth?.area ?: 0)
        if (bytes.size != maskStart + contract.mask.area) {
            throw MobileSodException("The self-check is another model's. Run demo_assets.py again.")
        }
        val mask = engine.maskOf(bytes.copyOf(depthStart), bytes.copyOfRange(depthStart, maskStart))
        val error =
            mask.indices.sumOf { abs(mask[it] * 255.0 - bytes.level(maskStart + it)) } / mask.size
        if (error.isNaN() || error > TOLERANCE) {
            throw MobileSodException(
                "The self-check failed: the mask is off by ${"%.0f".format(error)} grey levels."
            )
        }
    }

    private companion object {
        /** The mean difference, in grey levels. */
        const val TOLERANCE = 5
    }
}

/** [note] says why the engine is not on the accelerator that was asked for. */
class Loaded(val engine: Engine, val note: String? = null)

/** Opens a model on the accelerator, or on the CPU if that fails to load it or fails [check]. */
fun loadWithFallback(asked: Accelerator, check: SelfCheck?, open: (Accelerator) -> Engine): Loaded {
    fun checked(accelerator: Accelerator): Engine {
        val engine = open(accelerator)
        runCatching { check?.verify(engine) }.onFailure { engine.close() }.getOrThrow()
        return engine
    }
    if (asked == Accelerator.CPU) return Loaded(checked(asked))
    return runCatching { Loaded(checked(asked)) }
        .getOrElse {
            Loaded(checked(Accelerator.CPU), "Running on the CPU, not the $asked. ${it.reason}")
        }
}

val Throwable.reason: String
    get() = message ?: toString()
