package org.mobilesod.core

import java.io.File
import org.junit.Assert.assertEquals
import org.junit.Assert.assertNull
import org.junit.Assert.assertThrows
import org.junit.Assert.assertTrue
import org.junit.Rule
import org.junit.Test
import org.junit.rules.TemporaryFolder

class LoadingTest {
    @get:Rule val folder = TemporaryFolder()

    private val expectsHalf = SelfCheck(ByteArray(4 * 256 * 256 + 128 * 128) { 128.toByte() })

    private fun assertRefused(words: String, action: () -> Unit) {
        val message = assertThrows(MobileSodException::class.java, action).reason
        assertTrue(message, words in message)
    }

    @Test
    fun anAcceleratorThatRoundsDifferentlyIsKept() {
        val loaded = loadWithFallback(Accelerator.GPU, expectsHalf) { FlatEngine(0.51f, it) }
        assertEquals(Accelerator.GPU, loaded.engine.accelerator)
        assertNull(loaded.note)
    }

    @Test
    fun anAcceleratorWithAWrongMaskIsClosedAndReplaced() {
        for (wrong in listOf(0f, 0.53f, Float.NaN)) {
            val npu = FlatEngine(wrong, Accelerator.NPU)
            val loaded =
                loadWithFallback(Accelerator.NPU, expectsHalf) {
                    if (it == Accelerator.NPU) npu else FlatEngine()
                }
            assertEquals(Accelerator.CPU, loaded.engine.accelerator)
            assertTrue(npu.closed && "self-check failed" in loaded.note.orEmpty())
        }
    }

    @Test
    fun aWrongMaskOnTheCpuIsAnError() =
        assertRefused("self-check failed") {
            loadWithFallback(Accelerator.GPU, expectsHalf) { FlatEngine(0f) }
        }

    @Test
    fun anotherModelsSelfCheckIsNamed() =
        assertRefused("another model's") { SelfCheck(ByteArray(9)).verify(FlatEngine()) }

    @Test
    fun aFileThatDoesNotDescribeItselfIsRefused() {
        val real = Vector.all("model").first().bytes("model")
        for (content in
            listOf(ByteArray(0), ByteArray(64), "not a model".toByteArray(), real.copyOf(40))) {
            assertRefused("Convert") {
                Contract.fromTflite(folder.newFile().apply { writeBytes(content) })
            }
        }
        assertRefused("too new") {
            Contract.fromJson("""{"format_version": 3}""", File("next.pte"))
        }
    }

    @Test
    fun version1IsBroughtUpToDate() {
        for ((layout, precision, type) in
            listOf(
                Triple("NHWC", "int8", TensorType.UINT8),
                Triple("NHWC", "float", TensorType.FLOAT32),
                Triple("NCHW", "int8", TensorType.FLOAT32),
            )) {
            val text =
                """{"format_version": 1, "input_size": 8, "mask_size": 4, "layout": "$layout",
                    "precision": "$precision", "depth_optional": true}"""
            assertEquals(squares(8, 4).copy(tensorType = type), Contract.fromJson(text, File("a")))
        }
    }

    @Test
    fun eachInputIsPreparedAtItsOwnSize() {
        val map = DepthMap(Turn(4, 3)).readMillimetres(direct(ByteArray(24) { it.toByte() }), 8)
        for (depth in listOf(Extent(6, 2), null)) {
            val contract = squares(8, 4).copy(image = Extent(12, 4), depth = depth)
            val segmenter = Segmenter(FlatEngine(contract = contract))
            segmenter.setDepth(map)
            segmenter.segment(Picture(5, 5).apply { pixels.fill(-1) })
            assertEquals(List<Byte>(3 * 12 * 4) { -1 }, segmenter.input.image.toList())
            assertEquals(depth?.area ?: 0, segmenter.input.depth.levels.size)
            assertEquals(depth != null, segmenter.hasDepth)
        }
    }

    @Test
    fun aModelThatNeedsDepthRefusesAPictureWithoutIt() {
        val engine = FlatEngine(contract = squares(8, 8).copy(depthOptional = false))
        assertRefused("needs depth") { Segmenter(engine).segment(Picture(4, 4)) }
    }
}
