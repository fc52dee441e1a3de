import json
import os

import pytest

from mobile_sod import MobileSodError
from mobile_sod.support.files import write_report
from mobile_sod.support.guard import Guard
from mobile_sod.weights import DEFAULT_FILE
from tests.scenes import write_data_set


@pytest.mark.parametrize(
    "command",
    [
        ["inspect", DEFAULT_FILE],
        ["bench", "--rounds", 1, "--seconds", 0],
        ["evaluate", "--data", "set"],
        ["parity", DEFAULT_FILE],
    ],
    ids=lambda command: command[0],
)
def test_every_report_has_its_version_and_results(cli, tmp_path, command):
    write_data_set(tmp_path / "set", 2)
    cli(*command, "--json", "report.json", cwd=tmp_path)
    report = json.loads((tmp_path / "report.json").read_bytes())
    assert (report["format_version"], len(report["results"])) == (1, 1)


def test_no_report_replaces_a_file_inside_a_package(tmp_path):
    (package := tmp_path / "model.mlpackage").mkdir()
    (package / "Manifest.json").touch()
    with pytest.raises(MobileSodError, match="also an input"):
        Guard([package]).check_named(package / "Manifest.json")


def test_no_report_replaces_a_pipe(tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe")
    with pytest.raises(MobileSodError, match="device or a pipe"):
        write_report(pipe, [])
    assert pipe.is_fifo()
