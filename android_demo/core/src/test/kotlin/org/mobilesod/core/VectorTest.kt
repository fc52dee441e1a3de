package org.mobilesod.core

import org.junit.Assert.assertArrayEquals
import org.junit.Assert.assertEquals
import org.junit.Test

/** Each step gives what the Python code gives, to within one grey level. */
class VectorTest {
    private fun each(kind: String, test: Vector.() -> Unit) = Vector.all(kind).forEach(test)

    @Test
    fun resizes() =
        each("resize") {
            val target = Grey(int("out_width"), int("out_height"))
            val resizer = Resizer(int("width"), int("height"), target.width, target.height)
            if (int("channels") == 1) {
                resizer.resize(Grey(int("width"), int("height"), bytes("input")), target)
                assertArrayEquals(name, bytes("expected"), target.levels)
            } else {
                val asBytes =
                    ByteArray(3 * target.levels.size).also { resizer.resize(picture("input"), it) }
                val asPicture =
                    Picture(target.width, target.height).also {
                        resizer.resize(picture("input"), it)
                    }
                assertArrayEquals(name, bytes("expected"), asBytes)
                assertArrayEquals(name, asBytes, asPicture.bytes())
            }
        }

    @Test
    fun turnsUpright() =
        each("orient") {
            // Without chroma, each channel is the luma.
            val width = int("width")
            val luma = direct(picture("input").bytes(listOf(16)))
            val grey = direct(ByteArray(luma.capacity()) { 128.toByte() })
            val upright = FrameReader(turn()).readYuv(luma, grey, grey, width, width, 1)
            val red = bytes("expected").filterIndexed { index, _ -> index % 3 == 0 }
            assertEquals(name, int("out_width"), upright.width)
            assertArrayEquals(name, red.toByteArray(), upright.bytes(listOf(16)))
        }

    @Test
    fun readsYuvWithPaddedRows() =
        each("yuv") {
            val stride = int("uv_row_stride")
            val step = int("uv_pixel_stride")
            // As on a phone, the planes end at their last sample.
            val length = (int("height") / 2 - 1) * stride + (int("width") / 2 - 1) * step + 1
            val (u, v) = listOf("u", "v").map { direct(bytes(it).copyOf(length)) }
            val picture =
                FrameReader(turn()).readYuv(buffer("y"), u, v, int("y_row_stride"), stride, step)
            assertWithinOneLevel("expected", picture.bytes())
        }

    @Test
    fun makesTheDepthChannel() =
        each("depth") {
            // Only an iPhone's camera gives disparity.
            if (fields.getString("format") == "disparity") return@each
            val map = DepthMap(turn())
            val readers =
                mapOf(
                    "depth16" to map::readDepth16,
                    "millimetres" to map::readMillimetres,
                    "metres" to map::readMetres,
                )
            readers.getValue(fields.getString("format"))(buffer("input"), int("row_stride"))
            val channel = Grey(int("size"), int("size")).apply { levels.fill(99) }
            val target = Extent(channel.width, channel.height)
            val found = DepthChannel(map.turn.width, map.turn.height, target).convert(map, channel)
            assertWithinOneLevel("expected", channel.levels)
            assertEquals(name, bytes("expected").any { it.toInt() != 0 }, found)
        }

    @Test
    fun composites() =
        each("composite") {
            val photo = picture("image")
            val mask = Grey(int("mask_width"), int("mask_height"), bytes("mask"))
            assertWithinOneLevel("overlay", overlay(photo, mask).bytes())
            // One level of alpha decides between black and the colour, so this takes Python's
            // alpha.
            val full = Grey(photo.width, photo.height, bytes("full_mask"))
            assertWithinOneLevel("cutout", cutOut(photo, full).bytes(listOf(16, 8, 0, 24)))
            assertWithinOneLevel("full_mask", cutOut(photo, mask).bytes(listOf(24)))
        }

    @Test
    fun takesPercentiles() =
        each("percentile") {
            val input = buffer("input")
            val values = FloatArray(int("count")) { input.getDouble(8 * it).toFloat() }
            val actual = percentile(values, values.size, int("percentile"))
            assertEquals(name, fields.getDouble("value"), actual, 1e-5)
        }

    @Test
    fun preparesARealFrameForTheRealModel() =
        each("model") {
            val contract = Contract.fromTflite(file("model"))
            assertEquals(squares(int("size"), int("mask_size")), contract)
            val segmenter = Segmenter(FlatEngine(contract = contract))
            val depth = DepthMap(Turn(int("depth_width"), int("depth_height")))
            segmenter.setDepth(depth.readMetres(buffer("depth"), 4 * int("depth_width")))
            segmenter.segment(picture("image"))
            assertWithinOneLevel("image_input", segmenter.input.image)
            assertWithinOneLevel("depth_input", segmenter.input.depth.levels)
        }
}
