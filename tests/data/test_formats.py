import json
import shutil

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from PIL import Image

import mobile_sod
from mobile_sod import MobileSodError
from mobile_sod.data.datasets import Reading, Split, open_data_sets, training_and_validation
from mobile_sod.data.masks import read_label
from mobile_sod.frames.decoding import TURNS
from tests import exports
from tests.exports import EXPORTS, SIZE, WITH_CLASSES, save, truth, write
from tests.scenes import scene, write_data_set

INDICES = range(5)
pytestmark = pytest.mark.filterwarnings("ignore::DeprecationWarning:pycocotools")


def opened(path, classes=None, use=Split.TEST, **options):
    return open_data_sets([path], use, Reading.of(classes), **options)[0]


def masks_of(found):
    return [read_label(each, SIZE).inside for each in found.samples]


def numbers_of(found):
    return [int(each.photo.stem) for each in found.samples]


@pytest.fixture(scope="module")
def plain_scores(tmp_path_factory):
    exports.folders(root := tmp_path_factory.mktemp("plain"), INDICES)
    return mobile_sod.evaluate(data=root)[0].scores


@pytest.mark.parametrize("name", EXPORTS)
def test_every_format_gives_the_same_masks_and_scores(tmp_path, name, plain_scores):
    EXPORTS[name](tmp_path, INDICES)
    assert np.array_equal(masks_of(opened(tmp_path)), list(map(truth, INDICES)))
    assert mobile_sod.evaluate(data=tmp_path)[0].scores == plain_scores


@pytest.mark.parametrize("name", WITH_CLASSES)
def test_classes_say_which_labels_are_the_subject(tmp_path, name):
    EXPORTS[name](tmp_path, INDICES)
    assert np.array_equal(masks_of(opened(tmp_path, "Dog")), [truth(i, ["dog"]) for i in INDICES])
    assert np.array_equal(masks_of(opened(tmp_path, "cat, dog")), list(map(truth, INDICES)))
    with pytest.raises(MobileSodError, match=r"no class 'dgo'.*cat.*dog"):
        opened(tmp_path, "dgo")


@pytest.mark.parametrize("row", ["{0};{1}", '"{0}","{1}",', "{1}\t{0}.0", "{0}, {1},checked"])
def test_a_table_of_classes_outlives_a_spreadsheet(tmp_path, row):
    exports.roboflow_masks(tmp_path, INDICES)
    rows = [("Pixel Value", "Class"), *enumerate(["background", "cat", "dog"])]
    write(tmp_path / "_classes.csv", "\r\n".join(row.format(*each) for each in rows))
    assert np.array_equal(masks_of(opened(tmp_path, "dog")), [truth(i, ["dog"]) for i in INDICES])


def test_classes_leave_plain_masks_alone(tmp_path):
    exports.yolo(tmp_path / "yolo", INDICES)
    exports.folders(tmp_path / "plain", INDICES)
    yolo, plain = open_data_sets([tmp_path / "yolo", tmp_path / "plain"], Split.TEST, Reading.of(0))
    assert np.array_equal(masks_of(yolo), [truth(index, ["cat"]) for index in INDICES])
    assert np.array_equal(masks_of(plain), list(map(truth, INDICES)))


def split_yolo(root, split, indices):
    exports.yolo(root, indices, f"images/{split}")
    write(root / "data.yaml", "train: images/train\nval: images/val\ntest: images/test\nnc: 2")


def split_by_lists(root, split, indices):
    exports.folders(root, indices)
    write(root / f"{split}.txt", "".join(f"{index}\n" for index in indices))


def split_pairs(root, split, indices):
    exports.folders(root, indices)
    write(root / f"{split}.lst", "".join(f"/RGB/{i}.jpg\t/GT/{i}.png\n" for i in indices))


def named(photos, masks):
    def export(root, split, indices):
        names = [
            each.replace("SPLIT", split) for each in (f"{photos}/{{}}.jpg", f"{masks}/{{}}.png")
        ]
        exports.folders(root, indices, names=names)

    return export


SPLITS = {
    "outside": named("SPLIT/images", "SPLIT/masks"),
    "inside": named("images/SPLIT", "annotations/SPLIT"),
    "in names": named("SPLIT_images", "SPLIT_masks"),
    "lists of names": split_by_lists,
    "lists of pairs": split_pairs,
    "YOLO": split_yolo,
    "COCO": lambda root, split, indices: exports.coco(
        root, indices, f"annotations/instances_{split}.json", f"images/{split}", "packed"
    ),
}


@pytest.mark.parametrize("name", SPLITS)
def test_each_job_takes_its_own_split(tmp_path, name):
    for split, indices in (("train", [0, 1]), ("val", [2]), ("test", [4])):
        SPLITS[name](tmp_path, split, indices)
    [training], [validation] = training_and_validation([tmp_path], [], Reading(), hold_out=0.1)
    assert (numbers_of(training), numbers_of(validation)) == ([0, 1], [2])
    assert numbers_of(opened(tmp_path)) == [4]
    assert numbers_of(opened(tmp_path / "val")) == [2]
    assert np.array_equal(masks_of(validation), [truth(2)])


def test_the_hold_out_outlives_a_move_and_more_photos_and_is_never_the_test_split(tmp_path):
    def held_out(root):
        [training], [validation] = training_and_validation([root], [], Reading(), hold_out=0.1)
        assert not {*numbers_of(training)} & {*numbers_of(validation)}
        assert training.summary.pictures + validation.summary.pictures == len(
            list((root / "train/GT").iterdir())
        )
        return set(numbers_of(validation))

    write_data_set(tmp_path / "a/train", 30)
    write_data_set(tmp_path / "a/test", 2)
    write_data_set(tmp_path / "b/train", 40)
    first = held_out(tmp_path / "a")
    assert len(first) == 3
    assert held_out((tmp_path / "a").rename(tmp_path / "moved")) == first
    assert len(held_out(tmp_path / "b") & first) >= 2


def test_says_what_it_found_and_skipped_before_it_starts(cli, tmp_path):
    content = exports.coco_content(range(7))
    content["annotations"][0]["segmentation"] = []
    write(tmp_path / "result.json", content)
    exports.photos(tmp_path / "images", range(6))
    save(scene(0, SIZE)[1], tmp_path / "depth/1.png")
    said = cli("evaluate", "--data", tmp_path / "result.json").stderr
    assert said.splitlines() == [
        "result.json: COCO. 5 pictures, 1 with depth, 1 with no object.",
        "  Classes: cat, dog.",
        "  Skipped 1 with a box but no outline: 0.jpg.",
        "  Skipped 1 named but not found: 6.jpg.",
    ]


def test_boxes_alone_are_not_taken_for_pictures_with_no_object(tmp_path):
    exports.yolo(tmp_path, [0])
    write(tmp_path / "labels/train/0.txt", "0 0.5 0.5 0.2 0.2\n")
    with pytest.raises(MobileSodError, match="box but no outline"):
        opened(tmp_path)


def test_negatives_come_from_their_folder_or_a_line_of_their_own(tmp_path):
    exports.folders(tmp_path, [0])
    exports.photos(tmp_path / "negatives", [3])
    write(tmp_path / "mine.csv", "RGB/0.jpg,GT/0.png\nnegatives/3.jpg,\n")
    for path in (tmp_path, tmp_path / "mine.csv"):
        assert np.array_equal(masks_of(opened(path)), [truth(0), truth(3)])
        assert opened(path).summary.negatives == 1


@pytest.mark.parametrize(
    "name", ["{}_depth.png", "{}.Depth.tif", "depth_{}.png", "{}-disparity.png", "{}_d.png"]
)
def test_depth_beside_a_photo_is_its_depth_and_no_photo(tmp_path, name):
    exports.folders(tmp_path, INDICES)
    for index in INDICES:
        save(scene(index, SIZE)[1], tmp_path / "RGB" / name.format(index))
    for found in (opened(tmp_path), opened(tmp_path / "RGB", needs_masks=False)):
        assert [each.depth.name for each in found.samples] == list(map(name.format, INDICES))


def test_results_among_the_photos_are_not_photos_or_masks(cli, tmp_path):
    root = write_data_set(tmp_path / "set", 3)
    cli("predict", root / "RGB", "--out", root / "RGB")
    for found in (opened(root), opened(root / "RGB", needs_masks=False)):
        assert [each.photo.name for each in found.samples] == ["0.jpg", "1.jpg", "2.jpg"]
        assert len(found.summary.skipped["written by mobile-sod"]) == 3
    with pytest.raises(MobileSodError, match="no mask folder"):
        opened(root / "RGB")


def test_depth_inside_portraits_is_counted(data, tmp_path):
    for name in ("iphone-portrait.heic", "android-gdepth.jpg", "arkit.jpg"):
        shutil.copy(data / "phone" / name, tmp_path)
    assert opened(tmp_path, needs_masks=False).summary.with_depth == 2


def test_the_depth_format_reaches_the_model(tmp_path):
    root = write_data_set(tmp_path, 2, folders=("RGB", None, "GT"))
    (root / "depth").mkdir()
    for index in range(2):
        np.save(root / f"depth/{index}.npy", np.asarray(scene(index)[1], np.float32) + 1)
    for form, near in (("disparity", True), ("distance", False)):
        [found] = open_data_sets([root], Split.TRAIN, Reading.of(None, form))
        depth = found.samples[0].frame(64, depth_optional=True).depth
        inside = np.asarray(scene(0)[2].resize((64, 64))) > 128
        assert (depth[inside].mean() > depth[~inside].mean()) == near


def test_a_model_labelled_set_says_so_and_leaves_out_its_doubts(cli, tmp_path):
    root = write_data_set(tmp_path / "NLPR", 2)
    write_data_set(root / "doubtful", 3)
    faint = np.asarray(scene(0)[2]) // 3
    save(faint, root / "GT/0.png")
    write(root / "labels.json", {"labelled_by": "studiosal", "results": []})
    write(root / "review.html", "<!doctype html>")
    found, result = opened(root), cli("evaluate", "--data", root)
    assert len(found.samples) == 2
    assert np.array_equal(read_label(found.samples[0], (64, 48)).levels, faint)
    assert "Model-labelled, by studiosal" in result.stderr
    assert "model-labelled" in result.stdout
    assert "quoted" not in result.stdout


def test_a_cut_out_with_no_background_left_is_not_shown_on_a_flat_one(tmp_path):
    pixels = np.dstack([exports.photo(0), np.full(SIZE[::-1], 255, np.uint8)]) * truth(0)[..., None]
    save(pixels, tmp_path / "0.png")
    [sample] = opened(tmp_path).samples
    shown = np.asarray(sample.source)
    assert np.array_equal(shown[truth(0)], pixels[truth(0)][:, :3])
    assert shown[~truth(0)].std(0).min() > 5


@pytest.mark.parametrize("tool", ["as stored", "upright", "Label Studio"])
def test_coco_follows_a_rotated_photo(tmp_path, tool):
    (exif := Image.Exif())[274] = 6
    stored, content = exports.photo(0), exports.coco_content([0])
    expected = np.asarray(Image.fromarray(truth(0)).transpose(TURNS[6]))
    if tool != "as stored":
        stored, expected = stored.transpose(TURNS[8]), truth(0)
    if tool == "Label Studio":
        content["images"][0] |= {"width": 72, "height": 96}
        for each in content["annotations"]:
            points = np.reshape(each["segmentation"], (-1, 2)) * (72 / 96, 96 / 72)
            each["segmentation"] = [points.ravel().tolist()]
    save(stored, tmp_path / "0.jpg", exif=exif)
    write(tmp_path / ("result.json" if tool == "Label Studio" else "coco.json"), content)
    label = read_label(opened(tmp_path).samples[0], expected.shape[::-1])
    assert np.array_equal(label.inside, expected)


def one_annotation(folder, segmentation):
    content = exports.coco_content([1])
    content["annotations"][0]["segmentation"] = segmentation
    write(folder / "coco.json", content)
    exports.photos(folder, [1])
    return opened(folder).samples[0]


@given(mask=arrays(bool, (6, 8)), compressed=st.booleans())
def test_any_run_lengths_are_read_exactly(tmp_path_factory, mask, compressed):
    lengths = exports.runs(mask)
    runs = {"size": [6, 8], "counts": exports.packed(lengths) if compressed else lengths}
    sample = one_annotation(tmp_path_factory.mktemp("runs"), runs)
    assert np.array_equal(read_label(sample, SIZE).inside, mask)


@pytest.mark.parametrize(
    "segmentation",
    [
        {"size": [72, 96], "counts": [5, 5]},
        {"size": [72, 96], "counts": exports.packed([5, 5])},
        {"size": [72, 96], "counts": exports.packed([5, 50_000])},
        {"size": [72, 96], "counts": "5o"},
        {"size": [10**6, 10**6], "counts": [10**12]},
        [[0, 0, 1e12, 0, 5, 5]],
        [[0, 0, 9, 0, 5]],
        "a circle",
    ],
)
def test_a_broken_outline_is_named(tmp_path, segmentation):
    with pytest.raises(MobileSodError, match=r"1\.jpg in .*coco\.json"):
        read_label(one_annotation(tmp_path, segmentation), SIZE)


def test_labelme_cuts_holes_and_ignores_what_it_is_told_to(tmp_path):
    exports.labelme(tmp_path, [1])
    content = json.loads((tmp_path / "1.json").read_text())
    for label, points in (("_background_", [[20, 20], [24, 24]]), ("__ignore__", [[0, 0], [3, 3]])):
        content["shapes"].append({"label": label, "shape_type": "rectangle", "points": points})
    write(tmp_path / "1.json", content)
    label, expected = read_label(opened(tmp_path).samples[0], SIZE), truth(1)
    expected[20:25, 20:25] = False
    assert np.array_equal(label.inside, expected)
    assert label.void.sum() == label.void[:4, :4].sum() == 16


TEXTS = {
    "COCO from Label Studio": "result.json",
    "LabelMe": "0.json",
    "LabelMe from CVAT": "default/0.xml",
    "YOLO": "labels/train/0.txt",
    "YOLO from CVAT": "data.yaml",
    "CVAT's masks": "labelmap.txt",
    "pairs": "pairs.txt",
}


@pytest.mark.parametrize("name", TEXTS)
def test_a_damaged_text_gives_a_result_or_one_clear_error(tmp_path, name):
    EXPORTS[name](tmp_path, [0, 2])
    sound = (path := tmp_path / TEXTS[name]).read_bytes()
    pieces = [b"", b"-", b"9" * 12, b"[", b'"', b"\n", b"\0", b"\xff", b"null", b":", b"nan", b","]

    @given(st.integers(0, len(sound)), st.integers(0, 9), st.sampled_from(pieces))
    def check(start, length, piece):
        path.write_bytes(sound[:start] + piece + sound[start + length :])
        try:
            assert all(mask.dtype == bool for mask in masks_of(opened(tmp_path)))
        except MobileSodError as error:
            assert str(tmp_path) in str(error) or "mask" in str(error)

    check()
