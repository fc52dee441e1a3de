package org.mobilesod.core

import com.sun.management.ThreadMXBean
import java.lang.management.ManagementFactory

/** The core's work for each 640 x 480 frame, on the frame that Python was timed on. */
class Preparation {
    private val frame = Vector.all("timing").single()
    private val photo = frame.picture("image")
    private val metres = frame.buffer("depth")
    // Any planes will do for YUV, whose cost does not depend on the colours.
    private val planes = frame.buffer("image")
    private val stored = DepthMap(frame.turn())
    private val sideways = frame.turn().copy(degrees = 90)
    private val turned = DepthMap(sideways)
    private val reader = FrameReader(sideways)
    // Python prepares for the shipped model, whatever its size.
    private val contract = Contract.fromTflite(Vector.all("model").single().file("model"))
    private val fromRgb = Segmenter(FlatEngine(contract = contract))
    private val fromCamera = Segmenter(FlatEngine(contract = contract))
    private val smoother = MaskSmoother(contract.image, contract.mask)
    private val smoothed = Grey(contract.mask.width, contract.mask.height)
    private val times = RecentTimes()

    val pythonMs = frame.fields.getDouble("prepare_ms")

    /** From RGB and metres to the model's inputs. */
    fun asPythonDoes() {
        fromRgb.setDepth(stored.readMetres(metres, 4 * photo.width))
        fromRgb.segment(photo)
    }

    /** The same from YUV, with a quarter turn, and with the mask smoothed. */
    fun asTheAppDoes() {
        fromCamera.setDepth(turned.readMetres(metres, 4 * photo.width))
        val mask =
            fromCamera.segment(reader.readYuv(planes, planes, planes, photo.width, photo.width, 2))
        smoother.smooth(fromCamera.input, mask, smoothed)
        times.add(fromCamera.modelMs)
    }
}

/** The fewest bytes that any of a few runs allocates: the first ones load classes. */
fun bytesAllocatedBy(work: () -> Unit): Long {
    val threads = ManagementFactory.getThreadMXBean() as ThreadMXBean
    val thread = Thread.currentThread().id
    fun measure(job: () -> Unit): Long {
        val before = threads.getThreadAllocatedBytes(thread)
        job()
        return threads.getThreadAllocatedBytes(thread) - before
    }
    return (1..5).minOf { measure(work) } - (1..5).minOf { measure {} }
}

fun main() {
    val preparation = Preparation()
    println("Python: ${preparation.pythonMs} ms")
    for ((name, work) in
        listOf(
            "Same work" to preparation::asPythonDoes,
            "From the camera" to preparation::asTheAppDoes,
        )) {
        val samples = FloatArray(400) { millisecondsOf(work).toFloat() }
        val median = percentile(samples.copyOfRange(300, 400), 100, 50)
        println(
            "$name: %.2f ms, %.2f of Python's time, %d bytes a frame"
                .format(median, median / preparation.pythonMs, bytesAllocatedBy(work))
        )
    }
}
