package org.mobilesod.demo

import org.mobilesod.core.Engine
import org.mobilesod.core.Grey
import org.mobilesod.core.MaskSmoother
import org.mobilesod.core.Picture
import org.mobilesod.core.RecentTimes
import org.mobilesod.core.Resizer
import org.mobilesod.core.Segmenter

/** What the screen shows. A live scene's [picture] changes in place, and [update] follows it. */
class Scene(val picture: Picture, private val segmenter: Segmenter) {
    val engine: Engine = segmenter.engine
    val mask = Grey(engine.contract.mask.width, engine.contract.mask.height)

    /** The picture, so small that the GPU's enlargement of it is the blurred background. */
    val backdrop = Picture(backdropSide(picture.width), backdropSide(picture.height))

    /** Where the depth came from, or why there is none. */
    var depthLabel = ""

    var modelMs = 0.0
        private set

    /** From the pixels' arrival to their mask. */
    var frameMs = 0.0
        private set

    private val smoother = MaskSmoother(engine.contract.image, engine.contract.mask)
    private val shrinker = Resizer(picture.width, picture.height, backdrop.width, backdrop.height)
    private val modelTimes = RecentTimes()
    private val frameTimes = RecentTimes()

    fun update(arrivalNanos: Long, withBackdrop: Boolean) {
        smoother.smooth(segmenter.input, segmenter.segment(picture), mask)
        modelMs = modelTimes.add(segmenter.modelMs)
        frameMs = frameTimes.add((System.nanoTime() - arrivalNanos) / 1e6)
        if (withBackdrop) shrinker.resize(picture, backdrop)
    }

    private fun backdropSide(side: Int) =
        maxOf(1, side * BACKDROP_SIDE / maxOf(picture.width, picture.height))

    private companion object {
        const val BACKDROP_SIDE = 48
    }
}
