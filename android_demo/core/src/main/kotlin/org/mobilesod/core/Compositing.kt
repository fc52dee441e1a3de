package org.mobilesod.core

// For pictures that are saved. A live view should leave this to the GPU, as the app's MaskView
// does.
// Each function scales its mask to the photo.

const val TINT = 0xFFFF2D55.toInt()

/** From this level up, a pixel is more object than background. */
private const val HALF = 128

/** The object, half covered by [TINT]. */
fun overlay(photo: Picture, mask: Grey) =
    combine(photo, enlarge(mask, photo)) { colour, level -> mix(colour, TINT, (level + 1) / 2) }

/**
 * So that the background is really gone, what is fully transparent is black, and what is more than
 * half transparent has the object's mean colour.
 */
fun cutOut(photo: Picture, mask: Grey): Picture {
    val full = enlarge(mask, photo)
    val mean = objectColour(photo, full)
    return combine(photo, full) { colour, level ->
        val shown = if (level < HALF) mean else colour
        if (level == 0) 0 else (level shl 24) or (shown and OPAQUE.inv())
    }
}

private fun objectColour(photo: Picture, full: Grey): Int {
    val sums = LongArray(3)
    var count = 0
    for (index in photo.pixels.indices) {
        if (full.levels.level(index) < HALF) continue
        val colour = photo.pixels[index]
        for (byte in sums.indices) sums[byte] += (colour shr 8 * byte and 0xFF).toLong()
        count++
    }
    val (blue, green, red) = sums.map { (it / maxOf(count, 1)).toInt() }
    return rgb(red, green, blue)
}

private fun enlarge(mask: Grey, photo: Picture): Grey {
    val full = Grey(photo.width, photo.height)
    Resizer(mask.width, mask.height, full.width, full.height).resize(mask, full)
    return full
}

private inline fun combine(photo: Picture, full: Grey, pixel: (Int, Int) -> Int): Picture {
    val pixels = IntArray(photo.pixels.size) { pixel(photo.pixels[it], full.levels.level(it)) }
    return Picture(photo.width, photo.height, pixels)
}

private fun mix(under: Int, over: Int, alpha: Int): Int {
    fun channel(shift: Int) =
        ((under shr shift and 0xFF) * (255 - alpha) + (over shr shift and 0xFF) * alpha + 127) / 255
    return rgb(channel(16), channel(8), channel(0))
}
