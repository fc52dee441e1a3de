/// What a picture and its mask make together, on the CPU: for stills. All planes have one extent.
public enum Compositing {
    public static let tint = BGRA(red: 255, green: 45, blue: 85)
    /// From this level up, a pixel is more object than background.
    private static let half: UInt8 = 128

    /// The object, half covered by the tint.
    public static func overlay(_ picture: Plane<BGRA>, mask: Plane<UInt8>) -> Plane<BGRA> {
        combine(picture, mask) { pixel, level in mix(pixel, tint, by: (Int(level) + 1) / 2) }
    }

    /// Not premultiplied. So that the background is really gone, what is fully transparent is
    /// black, and what is more than half transparent has the object's mean colour.
    public static func cutout(_ picture: Plane<BGRA>, mask: Plane<UInt8>) -> Plane<BGRA> {
        let mean = objectColour(picture, mask)
        return combine(picture, mask) { pixel, level in
            if level == 0 { return BGRA(red: 0, green: 0, blue: 0, alpha: 0) }
            let shown = level < half ? mean : pixel
            return BGRA(red: shown.red, green: shown.green, blue: shown.blue, alpha: level)
        }
    }

    /// The model's small mask at a picture's size.
    public static func enlarge(_ mask: Plane<UInt8>, to extent: Extent) -> Plane<UInt8> {
        let enlarged = Plane<UInt8>(extent)
        Resizer(from: mask.extent, to: extent).resize(mask, into: enlarged)
        return enlarged
    }

    private static func objectColour(_ picture: Plane<BGRA>, _ mask: Plane<UInt8>) -> BGRA {
        precondition(picture.extent == mask.extent)
        var (red, green, blue, count) = (0, 0, 0, 0)
        for y in 0..<picture.extent.height {
            let (pixels, levels) = (picture.row(y), mask.row(y))
            for x in 0..<picture.extent.width where levels[x] >= half {
                red += Int(pixels[x].red)
                green += Int(pixels[x].green)
                blue += Int(pixels[x].blue)
                count += 1
            }
        }
        count = max(count, 1)
        return BGRA(red: UInt8(red / count), green: UInt8(green / count), blue: UInt8(blue / count))
    }

    private static func combine(
        _ picture: Plane<BGRA>, _ mask: Plane<UInt8>, _ blend: (BGRA, UInt8) -> BGRA
    ) -> Plane<BGRA> {
        precondition(picture.extent == mask.extent)
        let result = Plane<BGRA>(picture.extent)
        for y in 0..<picture.extent.height {
            let (pixels, levels, output) = (picture.row(y), mask.row(y), result.row(y))
            for x in 0..<picture.extent.width { output[x] = blend(pixels[x], levels[x]) }
        }
        return result
    }

    private static func mix(_ under: BGRA, _ over: BGRA, by level: Int) -> BGRA {
        func channel(_ under: UInt8, _ over: UInt8) -> UInt8 {
            let total: Int = Int(under) * (255 - level) + Int(over) * level
            return UInt8((total + 127) / 255)
        }
        return BGRA(
            red: channel(under.red, over.red), green: channel(under.green, over.green),
            blue: channel(under.blue, over.blue))
    }
}
