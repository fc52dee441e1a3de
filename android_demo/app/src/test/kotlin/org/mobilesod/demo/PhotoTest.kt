package org.mobilesod.demo

import android.content.Intent
import android.graphics.BitmapFactory
import android.net.Uri
import androidx.core.content.FileProvider
import androidx.core.content.IntentCompat
import java.io.File
import kotlin.math.sqrt
import org.junit.Assert.assertEquals
import org.junit.Assert.assertTrue
import org.junit.Test
import org.mobilesod.core.Contract
import org.mobilesod.core.DepthChannel
import org.mobilesod.core.Extent
import org.mobilesod.core.Grey
import org.mobilesod.core.ModelInput
import org.mobilesod.core.Picture
import org.mobilesod.core.Resizer
import org.mobilesod.core.TensorType
import org.mobilesod.core.overlay
import org.robolectric.Shadows.shadowOf
import org.robolectric.util.ReflectionHelpers

class PhotoTest : AppTest() {
    private fun sharedCutOut(): Picture {
        // FileProvider remembers the first test's folders, and each test has its own.
        ReflectionHelpers.getStaticField<MutableMap<*, *>>(FileProvider::class.java, "sCache")
            .clear()
        tap(R.id.share)
        val chooser = shadowOf(activity).nextStartedActivity
        shadowOf(activity).clearNextStartedActivities()
        val send =
            checkNotNull(
                IntentCompat.getParcelableExtra(chooser, Intent.EXTRA_INTENT, Intent::class.java)
            )
        val uri =
            checkNotNull(
                IntentCompat.getParcelableExtra(send, Intent.EXTRA_STREAM, Uri::class.java)
            )
        assertEquals("content", uri.scheme)
        return BitmapFactory.decodeFile(File(app.cacheDir, "shared/${uri.lastPathSegment}").path)
            .toPicture()
    }

    @Test
    fun theSharedCutOutHasTheMaskThatPredictGives() {
        launch()
        for (name in listOf("plain.png", "gdepth.jpg", "dynamic-depth.jpg", "portrait.jpg")) {
            pickPhoto(photo(name))
            assertSays(R.id.status, if (name == "plain.png") "no depth" else "embedded depth")
            val difference =
                meanDifference(photo("$name.mask").readBytes(), sharedCutOut().channel(24))
            println("$name: the mask is %.2f levels from predict's".format(difference))
            // Depth can differ by one level in places, which stirs all of an int8 model's rounding.
            assertTrue("$name: $difference", difference < if (name == "plain.png") 0.5 else 6.0)
        }
    }

    @Test
    fun photosAndTheirDepthAreWhatPythonReads() {
        val names =
            photo("")
                .list()
                .orEmpty()
                .filter { it.endsWith(".image") }
                .map { it.removeSuffix(".image") }
        assertTrue(names.size >= 6)
        for (name in names) {
            val read = readPhoto(app, Uri.fromFile(photo(name)))
            val expectedDepth = photo("$name.depth").readBytes()
            val size = sqrt(expectedDepth.size.toDouble()).toInt()
            val square = Extent(size, size)
            val input = ModelInput(Contract(square, square, square, TensorType.INT8, true))
            Resizer(read.picture.width, read.picture.height, size, size)
                .resize(read.picture, input.image)
            read.depth?.let {
                DepthChannel(it.turn.width, it.turn.height, square).convert(it, input.depth)
            }
            val image = meanDifference(photo("$name.image").readBytes(), input.image)
            val depth = meanDifference(expectedDepth, input.depth.levels)
            println(
                "$name: the image is %.2f levels from Python's, and the depth %.2f"
                    .format(image, depth)
            )
            // Each shrinks a large photo in its own way, and only Android converts it to sRGB.
            assertTrue("$name: $image, $depth", image < 3 && depth < 1)
        }
    }

    @Test
    fun theViewDrawsWhatTheCoreComposites() {
        launch()
        pickPhoto(photo("plain.png"))
        val picture = readPhoto(app, Uri.fromFile(photo("plain.png"))).picture
        val alpha = sharedCutOut().channel(24)
        val (overlaid, cutOut, blurred) =
            Style.entries.map {
                select(R.id.style, it.ordinal)
                screenshot(picture.width, picture.height)
            }
        val expected = overlay(picture, Grey(picture.width, picture.height, alpha))
        assertTrue(meanDifference(expected.channel(8), overlaid.channel(8)) < 1)
        assertTrue(meanDifference(alpha, cutOut.channel(24)) < 1)
        fun blurWhere(levels: IntRange): Double {
            val places = alpha.indices.filter { alpha[it].toUByte().toInt() in levels }
            return meanDifference(
                picture.channel(8).sliceArray(places),
                blurred.channel(8).sliceArray(places),
            )
        }
        assertTrue(blurWhere(240..255) < 1 && blurWhere(0..15) in 3.0..30.0)
    }

    @Test
    fun damagedDepthCostsOnlyTheDepth() {
        launch()
        for ((name, cause) in
            listOf("cut-short.jpg" to "XMP is damaged.)", "doctype.jpg" to "DOCTYPE)")) {
            pickPhoto(photo(name))
            assertSays(R.id.status, "no depth (the map inside the photo cannot be used")
            assertSays(R.id.status, cause)
        }
    }

    @Test
    fun aFileThatIsNoPhotoIsRefused() {
        launch()
        val huge = File(app.cacheDir, "huge.jpg").apply { writeBytes(ByteArray(51_000_000)) }
        for ((file, words) in
            listOf(
                photo("plain.png.mask") to "cannot be read",
                photo("absent.jpg") to "cannot be read",
                huge to "50 MB",
            )) {
            pickPhoto(photo("plain.png"))
            pickPhoto(file)
            assertSays(R.id.problem, words)
        }
    }
}
