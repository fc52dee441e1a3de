package org.mobilesod.core

import java.io.File
import java.nio.ByteBuffer
import java.nio.ByteOrder
import kotlin.math.abs
import org.json.JSONArray
import org.json.JSONObject
import org.junit.Assert.assertEquals
import org.junit.Assert.assertTrue

/** One case that tests/demo_vectors.py wrote. Its docstring describes the fields. */
class Vector(val fields: JSONObject) {
    val name: String = fields.getString("name")

    fun int(key: String) = fields.getInt(key)

    fun file(key: String) = File(folder, fields.getString(key))

    fun bytes(key: String) = file(key).readBytes()

    fun buffer(key: String): ByteBuffer = direct(bytes(key))

    fun turn() =
        Turn(int("width"), int("height"), fields.optInt("rotation"), fields.optInt("mirror") == 1)

    fun picture(key: String): Picture {
        val bytes = bytes(key)
        val pixels =
            IntArray(bytes.size / 3) {
                rgb(bytes.level(3 * it), bytes.level(3 * it + 1), bytes.level(3 * it + 2))
            }
        return Picture(int("width"), int("height"), pixels)
    }

    fun assertWithinOneLevel(key: String, actual: ByteArray) {
        val expected = bytes(key)
        assertEquals("$name $key", expected.size, actual.size)
        val worst = expected.indices.maxOf { abs(expected.level(it) - actual.level(it)) }
        assertTrue("$name $key is off by $worst", worst <= 1)
    }

    companion object {
        private val folder = File(System.getProperty("reference"), "vectors")

        fun all(kind: String): List<Vector> {
            val manifest = File(folder, "manifest.json")
            check(manifest.exists()) {
                "There are no vectors. Run android_demo/check, which writes them."
            }
            val cases = JSONArray(manifest.readText()).map { Vector(it as JSONObject) }
            return cases
                .filter { it.fields.getString("kind") == kind }
                .also { check(it.isNotEmpty()) }
        }
    }
}

fun direct(bytes: ByteArray): ByteBuffer =
    ByteBuffer.allocateDirect(bytes.size).order(ByteOrder.LITTLE_ENDIAN).put(bytes)

fun Picture.bytes(shifts: List<Int> = listOf(16, 8, 0)) =
    ByteArray(pixels.size * shifts.size) {
        (pixels[it / shifts.size] shr shifts[it % shifts.size]).toByte()
    }

fun squares(side: Int, maskSide: Int) =
    Contract(
        Extent(side, side),
        Extent(side, side),
        Extent(maskSide, maskSide),
        TensorType.INT8,
        depthOptional = true,
    )

/** Gives one probability everywhere, at no cost. */
class FlatEngine(
    private val probability: Float = 0.5f,
    override val accelerator: Accelerator = Accelerator.CPU,
    override val contract: Contract = squares(256, 128),
) : Engine {
    override val runtime = "none"
    var closed = false

    override fun feed(input: ModelInput) = Unit

    override fun invoke() = Unit

    override fun fetch(mask: FloatArray) = mask.fill(probability)

    override fun close() {
        closed = true
    }
}
