package org.mobilesod.core

/** From a picture and its depth to a mask. It allocates only when their sizes change. */
class Segmenter(val engine: Engine) {
    private val contract = engine.contract
    private var resizer: Resizer? = null
    private var channel: DepthChannel? = null

    val input = ModelInput(contract)

    /** Probabilities, row by row, which each run overwrites. They cover the whole picture. */
    val mask = FloatArray(contract.mask.area)

    var hasDepth = false
        private set

    /** The time that the last run spent in the model alone. */
    var modelMs = 0.0
        private set

    /** Depth holds until it is set again, since a sensor may be slower than the camera. */
    fun setDepth(map: DepthMap?) {
        if (map == null || contract.depth == null) {
            input.depth.levels.fill(0)
            hasDepth = false
            return
        }
        val turn = map.turn
        val fitting =
            channel?.takeIf { it.width == turn.width && it.height == turn.height }
                ?: DepthChannel(turn.width, turn.height, contract.depth)
        channel = fitting
        hasDepth = fitting.convert(map, input.depth)
    }

    fun segment(picture: Picture): FloatArray {
        if (!hasDepth && !contract.depthOptional) {
            throw MobileSodException(
                "This model needs depth, and there is none. Use a shipped model."
            )
        }
        val fitting =
            resizer?.takeIf { it.fromWidth == picture.width && it.fromHeight == picture.height }
                ?: Resizer(picture.width, picture.height, contract.image.width, contract.image.height)
        resizer = fitting
        fitting.resize(picture, input.image)
        engine.feed(input)
        modelMs = millisecondsOf { engine.invoke() }
        engine.fetch(mask)
        return mask
    }
}

/** Runs the model on its exact inputs, with no preparation. */
fun Engine.maskOf(image: ByteArray, depth: ByteArray): FloatArray {
    val input = ModelInput(contract)
    require(image.size == input.image.size && depth.size == input.depth.levels.size) {
        "The inputs are not of the model's sizes, ${contract.image} and ${contract.depth}."
    }
    image.copyInto(input.image)
    depth.copyInto(input.depth.levels)
    feed(input)
    invoke()
    return FloatArray(contract.mask.area).also(::fetch)
}
