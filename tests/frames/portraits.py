"""Photos with depth inside. Android's follow the GDepth and Dynamic Depth 1.0 specifications."""

import struct
from base64 import b64encode
from hashlib import md5
from io import BytesIO

import numpy as np
from PIL import Image

NEAR, FAR = 1.0, 6.0
DD = "http://ns.google.com/photos/dd/1.0"
DD_PARTS = "Device", "Container", "Item", "Camera", "DepthMap"
NAMESPACES = {
    "rdf": "http://www.w3.org/1999/02/22-rdf-syntax-ns#",
    "note": "http://ns.adobe.com/xmp/note/",
    "GDepth": "http://ns.google.com/photos/1.0/depthmap/",
    "apdi": "http://ns.apple.com/pixeldatainfo/1.0/",
    "GContainer": "http://ns.google.com/photos/1.0/container/",
    "GItem": "http://ns.google.com/photos/1.0/container/item/",
    **{name: f"{DD}/{name.lower()}/" for name in DD_PARTS},
}


def encoded(pixels, kind, **options):
    Image.fromarray(np.asarray(pixels)).save(content := BytesIO(), kind, **options)
    return content.getvalue()


def levels(metres, form, dtype=np.uint8):
    share = (metres - NEAR) / (FAR - NEAR) * (FAR / metres if form == "RangeInverse" else 1)
    return np.rint(share * np.iinfo(dtype).max).astype(dtype)


def node(tag, prefix, fields, as_elements=False):
    if as_elements:
        inner = "".join(f"<{prefix}:{k}>{v}</{prefix}:{k}>" for k, v in fields.items())
        return f"<{tag}>{inner}</{tag}>"
    return f"<{tag} " + " ".join(f'{prefix}:{k}="{v}"' for k, v in fields.items()) + "/>"


def packet(body):
    spaces = " ".join(f'xmlns:{prefix}="{uri}"' for prefix, uri in NAMESPACES.items())
    rdf = f"<rdf:RDF {spaces}>{body}</rdf:RDF>"
    return f'<x:xmpmeta xmlns:x="adobe:ns:meta/">{rdf}</x:xmpmeta>'.encode()


def jpeg(pixels, main, extended, orientation=1):
    """The extended XMP goes in small pieces, last first."""
    exif, extended = Image.Exif(), packet(extended)
    exif[0x0112], guid = orientation, md5(extended).hexdigest().upper()
    main += node("rdf:Description", "note", {"HasExtendedXMP": guid})
    content = encoded(pixels, "JPEG", exif=exif, xmp=packet(main))
    for offset in range(0, len(extended), 500):
        body = b"http://ns.adobe.com/xmp/extension/\0" + guid.encode()
        body += struct.pack(">II", len(extended), offset) + extended[offset : offset + 500]
        content = content[:2] + b"\xff\xe1" + struct.pack(">H", len(body) + 2) + body + content[2:]
    return content


def gdepth(pixels, metres, form="RangeLinear", as_elements=False, orientation=1, **changes):
    about = {"Format": form, "Near": NEAR, "Far": FAR, "Mime": "image/png"} | changes
    content = {"Data": b64encode(encoded(levels(metres, form, np.uint16), "PNG")).decode()}
    nodes = (node("rdf:Description", "GDepth", each, as_elements) for each in (about, content))
    return jpeg(pixels, *nodes, orientation)


def dynamic_depth(pixels, metres, form="RangeLinear", as_elements=False, orientation=1, **changes):
    files = {
        "android/original_image": encoded(pixels, "JPEG"),
        "android/depthmap": encoded(levels(metres, form), "JPEG", quality=100),
        "android/confidencemap": encoded(np.zeros_like(metres, np.uint8), "JPEG"),
    }
    items = [{"Mime": "image/jpeg", "Length": 0, "Padding": 5}]
    items += [{"Mime": "image/jpeg", "Length": len(v), "DataURI": k} for k, v in files.items()]
    directory = "".join(
        f"<rdf:li>{node('Container:Item', 'Item', item, as_elements)}</rdf:li>" for item in items
    )
    about = {"Format": form, "Near": NEAR, "Far": FAR, "DepthURI": "android/depthmap"} | changes
    device = f"""<rdf:Description>
        <Device:Container><Container:Directory><rdf:Seq>{directory}</rdf:Seq></Container:Directory>
        </Device:Container><Device:Cameras><rdf:Seq><rdf:li><Device:Camera>
        {node("Camera:DepthMap", "DepthMap", about, as_elements)}
        </Device:Camera></rdf:li></rdf:Seq></Device:Cameras></rdf:Description>"""
    return jpeg(pixels, "", device, orientation) + bytes(5) + b"".join(files.values())


def gcontainer(pixels, metres, orientation=1):
    """The directory alone says which item is depth."""
    files = {
        "GainMap": encoded(np.zeros_like(metres, np.uint8), "JPEG"),
        "Depth": encoded(levels(metres, "RangeInverse"), "JPEG", quality=100),
    }
    items = [
        {"Semantic": "Primary"},
        *({"Semantic": k, "Length": len(v)} for k, v in files.items()),
    ]
    rows = "".join(f"<rdf:li>{node('GContainer:Item', 'GItem', item)}</rdf:li>" for item in items)
    directory = f"<GContainer:Directory><rdf:Seq>{rows}</rdf:Seq></GContainer:Directory>"
    return jpeg(pixels, directory, "", orientation) + b"".join(files.values())


def iphone(pixels, metres, kind="disparity", orientation=1):
    """A matte comes before the depth, as it can in a real file."""
    exif, frames = Image.Exif(), []
    exif[0x0112] = orientation
    depth = levels(metres, "RangeLinear") if kind == "depth" else ~levels(metres, "RangeInverse")
    for name, values in [("matte", depth[::-1]), (kind, depth)]:
        about = {"AuxiliaryImageType": name, "FloatMinValue": NEAR, "FloatMaxValue": FAR}
        frames.append(Image.fromarray(values))
        frames[-1].encoderinfo = {"xmp": packet(node("rdf:Description", "apdi", about, True))}
    return encoded(pixels, "MPO", save_all=True, append_images=frames, exif=exif, quality=100)
