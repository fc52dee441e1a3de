package org.mobilesod.demo

import android.content.Context
import com.google.ai.edge.litert.Accelerator as Hardware
import com.google.ai.edge.litert.BuiltinNpuAcceleratorProvider
import com.google.ai.edge.litert.CompiledModel
import com.google.ai.edge.litert.Environment
import com.google.ai.edge.litert.LiteRtException
import com.google.ai.edge.litert.TensorBuffer
import java.io.File
import org.mobilesod.core.Accelerator
import org.mobilesod.core.Contract
import org.mobilesod.core.Engine
import org.mobilesod.core.MobileSodException
import org.mobilesod.core.ModelInput
import org.mobilesod.core.TensorType

fun openLiteRt(context: Context, file: File, asked: Accelerator, threads: Int): Engine {
    val contract = Contract.fromTflite(file)
    val name = context.getString(R.string.litert_name)
    val environment =
        if (asked == Accelerator.NPU) npuEnvironment(context) else Environment.create(context)

    fun compile(whole: Boolean): Engine {
        val options = CompiledModel.Options(Hardware.valueOf(asked.name))
        options.cpuOptions = CompiledModel.CpuOptions(numThreads = threads)
        // Without the CPU to fall back on, success proves where the model runs.
        if (whole) options.disableAutoFallbackToCpu()
        val model = CompiledModel.create(file.path, options, environment)
        return runCatching {
            LiteRtEngine(contract, name, asked.takeIf { whole }, environment, model)
        }
            .onFailure { model.close() }
            .getOrThrow()
    }

    return runCatching { compile(whole = true) }
        .recoverCatching {
            if (it !is LiteRtException) throw it
            when (asked) {
                // NPUs often leave an operator or two to the CPU, and are still worth having.
                Accelerator.NPU -> compile(whole = false)
                Accelerator.GPU -> {
                    val isFloat = contract.tensorType == TensorType.FLOAT32
                    val advice = if (isFloat) "" else " Try a float model."
                    throw MobileSodException("LiteRT cannot put the whole model on it.$advice", it)
                }
                Accelerator.CPU -> throw it
            }
        }
        .onFailure { environment.close() }
        .getOrThrow()
}

private fun npuEnvironment(context: Context): Environment {
    val provider = BuiltinNpuAcceleratorProvider(context)
    if (!provider.isDeviceSupported()) {
        throw MobileSodException("LiteRT does not support this phone's NPU.")
    }
    // Without its maker's libraries, LiteRT would quietly run everything on the CPU.
    if (
        File(provider.getLibraryDir()).list().orEmpty().none { it.startsWith("libLiteRtDispatch") }
    ) {
        throw MobileSodException(
            "This build has no NPU libraries. The README says how to add them."
        )
    }
    return Environment.create(context, provider)
}

private class LiteRtEngine(
    override val contract: Contract,
    override val runtime: String,
    override val accelerator: Accelerator?,
    private val environment: Environment,
    private val model: CompiledModel,
) : Engine {
    private val isFloat = contract.tensorType == TensorType.FLOAT32
    // A level minus 128 is the level with its top bit flipped.
    private val flip = if (contract.tensorType == TensorType.INT8) 0x80 else 0

    private val image = Input("image", 3 * contract.image.area)
    private val depth = contract.depth?.let { Input("depth", it.area) }
    // By name: the signature lists depth before image.
    private val inputs = listOfNotNull(image, depth).associate { it.name to it.buffer }
    private val output = model.createOutputBuffer("mask")
    private val outputs = mapOf("mask" to output)

    private var maskBytes = ByteArray(0)
    private var maskFloats = FloatArray(0)

    override fun feed(input: ModelInput) {
        image.write(input.image)
        depth?.write(input.depth.levels)
    }

    override fun invoke() {
        model.run(inputs, outputs)
        // Reading is what waits for a GPU. The API can only return a new array.
        if (isFloat) maskFloats = output.readFloat() else maskBytes = output.readInt8()
    }

    override fun fetch(mask: FloatArray) {
        for (index in mask.indices) {
            mask[index] =
                if (isFloat) maskFloats[index]
                else ((maskBytes[index].toInt() xor flip) and 0xFF) / 255f
        }
    }

    override fun close() {
        (inputs.values + output).forEach { it.close() }
        model.close()
        environment.close()
    }

    private inner class Input(val name: String, count: Int) {
        val buffer: TensorBuffer = model.createInputBuffer(name)
        private val floats = FloatArray(if (isFloat) count else 0)
        private val bytes = ByteArray(if (isFloat) 0 else count)

        fun write(levels: ByteArray) {
            for (index in floats.indices) floats[index] = levels[index].toUByte().toInt().toFloat()
            for (index in bytes.indices) bytes[index] = (levels[index].toInt() xor flip).toByte()
            // The API has no uint8, but it copies bytes as they are.
            if (isFloat) buffer.writeFloat(floats) else buffer.writeInt8(bytes)
        }
    }
}
