package org.mobilesod.core

import kotlin.math.abs

/**
 * Averages masks over time where the picture holds still, so that they do not flicker, and follows
 * the newest where it moves, so that they leave no trail.
 */
class MaskSmoother(image: Extent, mask: Extent) {
    /** For each pixel of the mask, the green byte of the input's pixel under it. */
    private val probes =
        IntArray(mask.area) {
            val x = it % mask.width * image.width / mask.width
            val y = it / mask.width * image.height / mask.height
            3 * (y * image.width + x) + 1
        }
    private val lastGreen = IntArray(probes.size)
    private val average = FloatArray(probes.size)
    private var started = false

    /** The first mask passes through unchanged. */
    fun smooth(input: ModelInput, mask: FloatArray, result: Grey) {
        for (index in probes.indices) {
            val green = input.image.level(probes[index])
            val motion = abs(green - lastGreen[index]) / FULL_MOTION_LEVELS
            val weight = if (started) minOf(1f, STILL_WEIGHT + motion * motion) else 1f
            lastGreen[index] = green
            average[index] += (mask[index] - average[index]) * weight
            result.levels[index] = average[index].toLevel().toByte()
        }
        started = true
    }

    private companion object {
        const val STILL_WEIGHT = 0.25f
        const val FULL_MOTION_LEVELS = 32f
    }
}
