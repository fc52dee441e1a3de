package org.mobilesod.core

import kotlin.math.abs
import kotlin.random.Random
import org.junit.Assert.assertEquals
import org.junit.Assert.assertTrue
import org.junit.Test

class PropertyTest {
    private val random = Random(0)

    private fun side() = random.nextInt(1, 70)

    @Test
    fun resizingKeepsAFlatColourAtAnySize() =
        repeat(100) {
            val colour = listOf(-1, OPAQUE, random.nextInt() or OPAQUE).random(random)
            val source = Picture(side(), side()).apply { pixels.fill(colour) }
            val target = Picture(side(), side())
            Resizer(source.width, source.height, target.width, target.height).resize(source, target)
            assertEquals(setOf(colour), target.pixels.toSet())
        }

    @Test
    fun percentilesAgreeWithSorting() =
        repeat(200) {
            val values = FloatArray(101) { random.nextInt(1 + it % 20).toFloat() }
            val percent = random.nextInt(101)
            assertEquals(values.sorted()[percent].toDouble(), percentile(values, 101, percent), 0.0)
        }

    @Test
    fun everyHoleIsFilledFromWhatIsKnown() =
        repeat(100) {
            val filler = HoleFiller(side(), side())
            filler.values.fill(Float.NaN)
            repeat(random.nextInt(1, 9)) {
                filler.values[filler.values.indices.random(random)] = 10 + random.nextFloat()
            }
            filler.fill()
            assertTrue(filler.values.all { it in 9.99f..11.01f })
        }

    @Test
    fun exifOrientationsPutTheFirstRowWhereTheStandardSays() {
        // The upright places of a 3 x 2 picture's first two pixels, for orientations 1 to 8.
        val expected = listOf(0 to 1, 2 to 1, 5 to 4, 3 to 4, 0 to 2, 1 to 3, 5 to 3, 4 to 2)
        assertEquals(
            expected,
            (1..8).map { Turn.fromExif(3, 2, it).run { indexOf(0, 0) to indexOf(1, 0) } },
        )
    }

    @Test
    fun recentTimesIgnoreASpikeAndForgetThePast() {
        val times = RecentTimes(3)
        assertEquals(
            listOf(1.0, 2.0, 3.0, 5.0, 5.0),
            listOf(1.0, 3.0, 90.0, 5.0, 4.0).map(times::add),
        )
    }

    @Test
    fun smoothingCalmsFlickerAndFollowsMotion() {
        val smoother = MaskSmoother(Extent(16, 8), Extent(4, 4))
        val input = ModelInput(squares(8, 4).copy(image = Extent(16, 8)))
        val result = Grey(4, 4)
        fun step(probability: Float): Int {
            smoother.smooth(input, FloatArray(16) { probability }, result)
            return result.levels.level(15)
        }
        assertEquals(255, step(1f))
        val flicker = List(30) { step(it % 2f) }
        assertTrue(abs(flicker[29] - flicker[28]) < 255 / 5)
        input.image.fill(100, fromIndex = input.image.size / 2)
        assertEquals(0, step(0f))
        assertTrue("the still half is still averaged", result.levels.level(0) > 0)
    }
}
