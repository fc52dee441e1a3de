import os
import resource
import signal
import subprocess
import sys

import numpy as np
import pytest
from PIL import Image

from mobile_sod import MobileSodError
from mobile_sod.frames.saving import save
from mobile_sod.support.files import atomic, prepare_folder, scratch_folder, write_report
from mobile_sod.support.guard import Guard
from mobile_sod.support.marks import is_own_result
from mobile_sod.weights import DEFAULT_FILE, locate
from tests.scenes import write_data_set

NOISE = Image.fromarray(np.random.default_rng(0).integers(256, size=(96, 96, 3), dtype=np.uint8))
SUFFIXES = [".png", ".jpg", ".webp", ".tif"]


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def test_predict_keeps_a_users_masks_and_replaces_its_own(cli, tmp_path):
    write_data_set(tmp_path / "set", 2)
    before = contents(tmp_path)
    command = ("predict", tmp_path / "set/RGB", "--out", tmp_path / "set/GT")
    assert "--force" in cli(*command, fails=True).stderr
    assert contents(tmp_path) == before
    cli(*command, "--force")
    assert contents(tmp_path) != before
    cli(*command)


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_a_result_is_ours_until_it_is_edited(tmp_path, suffix):
    save(NOISE, path := tmp_path / f"a{suffix}")
    Guard().check_derived(path)
    with Image.open(path) as picture:
        edited = picture.copy()
    assert edited.size == NOISE.size
    edited.putpixel((0, 0), 0)
    edited.save(path)
    with pytest.raises(MobileSodError, match="--force"):
        Guard().check_derived(path)
    Guard(force=True).check_derived(path)


def test_models_and_reports_are_known_by_what_they_say(tmp_path):
    write_report(report := tmp_path / "report.json", [])
    assert all(map(is_own_result, (report, DEFAULT_FILE, locate("pocketsal"))))
    for name in ("report.json", "report.html", "a.tflite", "a.safetensors", "empty.png"):
        (tmp_path / name).write_text('{"results": []}' * (name != "empty.png"))
        assert not is_own_result(tmp_path / name)


def test_not_even_force_replaces_a_read_only_file_or_one_of_a_data_set(tmp_path):
    for folder in ("set", "elsewhere"):
        (tmp_path / folder).mkdir()
    (tmp_path / "set/depth").symlink_to(tmp_path / "elsewhere")
    (tmp_path / "set/loop").symlink_to(tmp_path / "set")
    NOISE.save(tmp_path / "elsewhere/1.png")
    save(NOISE, locked := tmp_path / "locked.png")
    locked.chmod(0o444)
    guard = Guard([tmp_path / "set"], force=True)
    for check in (guard.check_named, guard.check_derived):
        with pytest.raises(MobileSodError, match="also an input"):
            check(tmp_path / "elsewhere/1.png")
        with pytest.raises(MobileSodError, match="read-only"):
            check(locked)
    with pytest.raises(MobileSodError, match="read-only"):
        save(NOISE, locked)
    write_report(tmp_path / "set/scores.json", [])
    Guard([tmp_path / "set"]).check_named(tmp_path / "set/scores.json")


def write_unchecked(picture, target):
    with atomic(target) as draft, draft.open("wb") as file:
        os.write(file.fileno(), picture.tobytes())


@pytest.mark.parametrize("suffix", [*SUFFIXES, ".bin"])
@pytest.mark.parametrize("missing", [1, 40, 2000])
def test_a_write_that_is_cut_short_keeps_the_old_file(tmp_path, suffix, missing):
    write = write_unchecked if suffix == ".bin" else save
    write(NOISE, path := tmp_path / f"a{suffix}")
    before, limits = contents(tmp_path), resource.getrlimit(resource.RLIMIT_FSIZE)
    with pytest.raises(MobileSodError, match="Cannot write"):
        resource.setrlimit(resource.RLIMIT_FSIZE, (len(before[path]) - missing, limits[1]))
        try:
            write(NOISE, path)
        finally:
            resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert contents(tmp_path) == before


def test_a_private_result_stays_private(tmp_path):
    save(NOISE, path := tmp_path / "a.png")
    path.chmod(0o600)
    save(NOISE, path)
    assert path.stat().st_mode & 0o777 == 0o600


@pytest.mark.parametrize(("kill", "left"), [(signal.SIGTERM, 0), (signal.SIGKILL, 1)])
def test_what_a_kill_leaves_is_cleared_and_live_work_is_not(tmp_path, kill, left):
    program = f"""
import os, pathlib
from mobile_sod.errors import exit_on_error
from mobile_sod.support.files import atomic
with exit_on_error(), atomic(pathlib.Path({str(tmp_path)!r}, "a.bin")) as draft:
    draft.write_text("half")
    os.kill(os.getpid(), {int(kill)})
"""
    assert subprocess.run([sys.executable, "-c", program]).returncode
    assert len(list(tmp_path.iterdir())) == left
    (theirs := tmp_path / ".partial-download").mkdir()
    with scratch_folder(tmp_path) as live:
        prepare_folder(tmp_path)
        assert set(tmp_path.iterdir()) == {live, theirs}
