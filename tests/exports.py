"""The same masks, as each labelling tool would export them. None uses our readers' libraries."""

import base64
import io
import json
import shutil
from itertools import groupby

import numpy as np
from PIL import Image, ImageDraw
from scipy.ndimage import binary_dilation

from tests.scenes import scene

SIZE = WIDTH, HEIGHT = 96, 72
VOC_PALETTE = [0, 0, 0, 128, 0, 0, *[0, 128, 0] * 253, 224, 224, 192]


def boxes(index):
    """Left, top, right and bottom, the last two just outside. Picture 3 has no object."""
    if index == 3:
        return {}
    cat = {"cat": (10 + index, 12, 40 + index, 50 - index)}
    return cat | ({"dog": (55, 20 + index, 85, 60)} if index % 2 == 0 else {})


def truth(index, classes=("cat", "dog")):
    mask = np.zeros((HEIGHT, WIDTH), bool)
    for name, (left, top, right, bottom) in boxes(index).items():
        mask[top:bottom, left:right] |= name in classes
    return mask


def photo(index):
    picture = scene(index, SIZE)[0].point(lambda level: level // 2)
    for left, top, right, bottom in boxes(index).values():
        ImageDraw.Draw(picture).rectangle((left, top, right - 1, bottom - 1), (240, 200, 40))
    return picture


def save(picture, path, **options):
    path.parent.mkdir(parents=True, exist_ok=True)
    (picture if isinstance(picture, Image.Image) else Image.fromarray(picture)).save(
        path, **options
    )


def write(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text if isinstance(text, str) else json.dumps(text), encoding="utf-8")


def corners(box, inset=0):
    left, top, right, bottom = box
    right, bottom = right - inset, bottom - inset
    return [[left, top], [right, top], [right, bottom], [left, bottom]]


def runs(mask):
    """Down the columns, beginning with background."""
    lengths = [len(list(run)) for _, run in groupby(mask.T.ravel())]
    return [0] * bool(mask[0, 0]) + lengths


def packed(lengths):
    """COCO's text: five bits a letter, and from the fourth on as a change from two before."""
    text = ""
    for place, length in enumerate(lengths):
        value, more = length - (lengths[place - 2] if place > 2 else 0), True
        while more:
            bits, value = value & 31, value >> 5
            more = value != (-1 if bits & 16 else 0)
            text += chr(48 + bits + 32 * more)
    return text


def coco_content(indices, kind="polygons", name="{}.jpg"):
    def segmentation(index, label):
        if kind == "polygons":
            return [np.ravel(corners(boxes(index)[label])).tolist()]
        lengths = runs(truth(index, [label]))
        return {"size": [HEIGHT, WIDTH], "counts": lengths if kind == "runs" else packed(lengths)}

    return {
        "info": {},
        "categories": [{"id": 1, "name": "cat"}, {"id": 2, "name": "dog"}],
        "images": [
            {"id": index + 7, "file_name": name.format(index), "width": WIDTH, "height": HEIGHT}
            for index in indices
        ],
        "annotations": [
            {
                "image_id": index + 7,
                "category_id": 1 + (label == "dog"),
                "segmentation": segmentation(index, label),
                "iscrowd": int(kind == "runs"),
            }
            for index in indices
            for label in boxes(index)
        ],
    }


def photos(folder, indices, name="{}.jpg"):
    for index in indices:
        save(photo(index), folder / name.format(index))


def coco(root, indices, file, folder, kind, name="{}.jpg"):
    photos(root / folder, indices)
    write(root / file, coco_content(indices, kind, name))


def png_text(picture):
    picture.save(content := io.BytesIO(), "PNG")
    return base64.b64encode(content.getvalue()).decode()


def labelme(root, indices, *, embedded=False):
    photos(root, indices)
    for index in indices:
        shapes = []
        for label, box in boxes(index).items():
            points = corners(box, inset=1)
            patch = Image.new("L", (box[2] - box[0], box[3] - box[1]), 1)
            shape = [
                {"shape_type": "polygon", "points": points},
                {"shape_type": "rectangle", "points": points[2::-2]},
                {"shape_type": "mask", "points": points[::2], "mask": png_text(patch)},
            ][index % 3]
            shapes.append({"label": label, "group_id": None, **shape})
        data = png_text(Image.open(root / f"{index}.jpg")) if embedded else None
        about = {"imagePath": f"..\\old\\{index}.jpg", "imageData": data}
        size = {"imageWidth": WIDTH, "imageHeight": HEIGHT}
        write(root / f"{index}.json", {"version": "5.4.1", "shapes": shapes, **about, **size})
        if embedded:
            (root / f"{index}.jpg").unlink()


def labelme_xml(root, indices):
    photos(root / "default", indices)
    for index in indices:
        objects = "".join(
            f"<object><name>{label}</name><deleted>0</deleted><polygon>"
            + "".join(f"<pt><x>{x}</x><y>{y}</y></pt>" for x, y in corners(box, inset=1))
            + "<username/></polygon></object>"
            for label, box in boxes(index).items()
        )
        text = f"<annotation><filename>{index}.jpg</filename>{objects}</annotation>"
        write(root / "default" / f"{index}.xml", text)


def yolo(root, indices, images="images/train", entry=None):
    photos(root / images, indices)
    for index in filter(boxes, indices):
        lines = [
            f"{int(label == 'dog')} "
            + " ".join(f"{x / WIDTH:.6f} {y / HEIGHT:.6f}" for x, y in corners(box, inset=1))
            for label, box in boxes(index).items()
        ]
        write(root / images.replace("images", "labels") / f"{index}.txt", "\n".join(lines) + "\n")
    write(root / "train.txt", "".join(f"data/{images}/{index}.jpg\n" for index in indices))
    write(
        root / "data.yaml", f"path: /away\ntrain: {entry or images}\nnames:\n  0: cat\n  1: dog\n"
    )


def numbered(index, cat, dog, background=0, dtype=np.uint8):
    options = [truth(index, [label]) for label in ("cat", "dog")]
    if isinstance(cat, tuple):
        options = [each[..., None] for each in options]
    return np.select(options, [np.array(cat), np.array(dog)], np.array(background)).astype(dtype)


def border(index):
    return binary_dilation(truth(index), np.ones((3, 3)), iterations=2) & ~truth(index)


def with_palette(values):
    picture = Image.fromarray(values.astype(np.uint8))
    picture.putpalette(VOC_PALETTE)
    return picture


def folders(root, indices, mask=truth, names=("RGB/{}.jpg", "GT/{}.png")):
    for index in indices:
        save(photo(index), root / names[0].format(index))
        save(mask(index), root / names[1].format(index))


def voc(root, indices):
    names = "VOC2012/JPEGImages/{}.jpg", "VOC2012/SegmentationClass/{}.png"
    folders(root, indices, lambda index: with_palette(numbered(index, 8, 12)), names)
    photos(root / "VOC2012/JPEGImages", [20])
    write(root / "VOC2012/ImageSets/Segmentation/val.txt", "".join(f"{i}\n" for i in indices))


def cvat_masks(root, indices):
    def mask(index):
        return numbered(index, (250, 50, 83), (51, 221, 255), (0, 128, 0))

    folders(root, indices, mask, ("JPEGImages/{}.jpg", "SegmentationClass/{}.png"))
    rows = "background:0,128,0::\ncat:250,50,83::\ndog:51,221,255::\n"
    write(root / "labelmap.txt", f"# label:color_rgb:parts:actions\n{rows}")


def roboflow_masks(root, indices):
    folders(root, indices, lambda index: numbered(index, 1, 2), ("{}.jpg", "{}_mask.png"))
    write(root / "_classes.csv", "Pixel Value, Class\n0, background\n1, cat\n2, dog\n")


def pairs(root, indices, line, header=""):
    folders(root, indices, names=("my shots/{}.jpg", "drawn/m{}x.png"))
    write(root / "pairs.txt", header + "".join(line.format(index) for index in indices))


def cut_outs(root, indices):
    photos(root / "whole", indices)
    for index in indices:
        picture = Image.open(root / "whole" / f"{index}.jpg")
        picture.putalpha(Image.fromarray(truth(index)).convert("L"))
        save(picture, root / f"{index}.png")
    shutil.rmtree(root / "whole")


def with_notes(root, indices, names, notes):
    """Instances, beside a folder of text that is also named as labels are."""
    folders(root, indices, lambda index: numbered(index, 1, 2), names)
    write(root / notes / "0.txt", "Objects with ground truth: 2")


WITH_CLASSES = {
    "COCO from CVAT": lambda *a: coco(
        *a, "annotations/instances_default.json", "images/default", "runs"
    ),
    "COCO from Roboflow": lambda *a: coco(*a, "train/_annotations.coco.json", "train", "packed"),
    "COCO from Label Studio": lambda *a: coco(
        *a, "result.json", "images", "polygons", "..\\..\\media\\upload\\1\\{}.jpg"
    ),
    "COCO's own": lambda *a: coco(*a, "annotations/instances_val2017.json", "val2017", "polygons"),
    "LabelMe": labelme,
    "LabelMe with photos inside": lambda *a: labelme(*a, embedded=True),
    "LabelMe from CVAT": labelme_xml,
    "YOLO": yolo,
    "YOLO from Roboflow": lambda *a: yolo(*a, "train/images", "../train/images"),
    "YOLO from CVAT": lambda *a: yolo(*a, entry="train.txt"),
    "Pascal VOC": voc,
    "CVAT's masks": cvat_masks,
    "Roboflow's masks": roboflow_masks,
}
EXPORTS = WITH_CLASSES | {
    "folders": folders,
    "subfolders": lambda *a: folders(*a, names=("images/{0}/{0}.jpg", "masks/{0}/{0}.png")),
    "flat, by ending": lambda *a: folders(*a, names=("{}.jpg", "{}_mask.png")),
    "flat, by beginning": lambda *a: folders(*a, names=("img_{}.jpg", "mask_{}.png")),
    "flat, by suffix": lambda *a: folders(*a, names=("{}.jpg", "{}.png")),
    "as Oxford's pets": lambda *a: with_notes(
        *a, ("images/{}.jpg", "annotations/trimaps/{}.png"), "annotations/xmls"
    ),
    "as Penn-Fudan": lambda *a: with_notes(
        *a, ("PNGImages/{}.jpg", "PedMasks/{}_mask.png"), "Annotation"
    ),
    "masks beside boxes": lambda *a: with_notes(*a, ("images/{}.jpg", "masks/{}.png"), "labels"),
    "cut-outs": cut_outs,
    "pairs": lambda *a: pairs(*a, "my shots/{0}.jpg drawn/m{0}x.png\n"),
    "pairs from a spreadsheet": lambda *a: pairs(
        *a,
        '{0};"drawn\\m{0}x.png";"my shots\\{0}.JPG"\r\n;;\r\n',
        "\ufeffMine\r\nNo;Mask;Image\r\n",
    ),
}
