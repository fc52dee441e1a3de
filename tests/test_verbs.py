"""`inspect` and `bench` from Python, and what any command may send to a terminal."""

import io
import logging
import os
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import redirect_stdout

import pytest

import mobile_sod
from mobile_sod.support.logs import quietly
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


def test_calls_that_overlap_give_the_output_back_and_keep_their_remarks_apart(capfd):
    heard = {"first": [], "second": []}
    calls = {name: quietly(lambda *told, to=to: to.append(told[3])) for name, to in heard.items()}
    log = logging.getLogger("mobile_sod")
    with ThreadPoolExecutor(1) as other:
        calls["first"].__enter__()
        other.submit(calls["second"].__enter__).result()
        log.info("one")
        calls["first"].__exit__(None, None, None)
        os.write(1, b"chatter")
        other.submit(log.info, "two").result()
        other.submit(calls["second"].__exit__, None, None, None).result()
    os.write(1, b"mine")
    assert capfd.readouterr() == ("mine", "")
    assert heard == {"first": ["one"], "second": ["two"]}
    assert log.propagate


def test_a_notebooks_stream_gets_the_progress_and_no_chatter():
    with redirect_stdout(io.StringIO()) as cell:
        with quietly(lambda task, *_: print(task)) as progress:
            print("chatter")
            progress("Working", 1, 2)
        print("mine")
    assert cell.getvalue() == "Working\nmine\n"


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
