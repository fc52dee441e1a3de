"""`inspect` and `bench` from Python, and what any command may send to a terminal."""

import shutil
import subprocess
import sys

import pytest

import mobile_sod
from mobile_sod.weights import DEFAULT_FILE

HOSTILE = "a\x1b]0;title\x07\x9b2J\u202eb"


def test_importing_the_package_imports_no_library():
    program = (
        "import sys, mobile_sod as m; m.convert, m.parity, m.bench, m.inspect;"
        "assert not {'numpy', 'PIL', 'torch', 'typer'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", program], check=True)


def test_the_verbs_return_data_and_print_nothing(capfd):
    assert mobile_sod.inspect(str(DEFAULT_FILE)).contract.precision == "int8"
    [measurement] = mobile_sod.bench(str(DEFAULT_FILE), rounds=1, seconds=0).measurements
    assert measurement.runs == 10
    assert capfd.readouterr() == ("", "")


@pytest.mark.parametrize("options", [{"on": "watch"}, {"rounds": 0}, {"accelerator": "tpu"}])
def test_a_wrong_choice_is_one_clear_error(options):
    with pytest.raises(mobile_sod.MobileSodError):
        mobile_sod.bench(**options)


def test_control_characters_in_a_name_never_reach_the_terminal(cli, tmp_path):
    model = shutil.copy(DEFAULT_FILE, tmp_path / f"{HOSTILE}.tflite")
    results = [
        cli("inspect", model),
        cli("bench", model, "--rounds", 1, "--seconds", 0),
        cli("predict", tmp_path / f"{HOSTILE}.jpg", "--out", tmp_path, fails=True),
    ]
    for result in results:
        shown = result.stdout + result.stderr
        assert "a\\x1b]0;title\\x07" in shown
        assert set(shown).isdisjoint("\x1b\x07\x9b\u202e")
