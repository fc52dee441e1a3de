import subprocess
import sys

import pytest
from executorch.runtime import Runtime

from converters.audit import activation_grids, audit
from converters.formats import delegates
from mobile_sod.contract import Delegate, Precision
from mobile_sod.data.samples import bundled_samples
from mobile_sod.errors import MobileSodError, Unverifiable
from mobile_sod.runtimes import open_runner


@pytest.mark.parametrize(
    ("delegate", "precision", "backend"),
    [("coreml", "int8", "Core ML"), ("coreml", "float", "Core ML"), ("vulkan", "float", "Vulkan")],
)
def test_lowers_to_one_piece_that_only_a_device_can_run(lowered, delegate, precision, backend):
    path = lowered("executorch", precision, delegate=delegate)
    result = audit(path)

    assert (result.delegate, result.partitions, result.findings) == (backend, 1, ())
    assert result.delegated == result.total > 5
    if precision == "int8":
        assert set(activation_grids(path)) == set(activation_grids(lowered("coreml", "int8")))
    identifier = f"{backend.replace(' ', '')}Backend"
    if identifier not in Runtime.get().backend_registry.registered_backend_names:
        with pytest.raises(Unverifiable, match=identifier):
            open_runner(path)


@pytest.mark.parametrize("delegate", ["vulkan", "qualcomm"])
def test_int8_is_refused_where_it_cannot_be_kept(lowered, delegate):
    with pytest.raises(MobileSodError, match="--precision float"):
        lowered("executorch", "int8", delegate=delegate)


def test_qualcomm_needs_its_sdk_and_is_never_imported_without_it(lowered, monkeypatch, tmp_path):
    monkeypatch.delenv("QNN_SDK_ROOT", raising=False)
    with pytest.raises(MobileSodError, match="QNN_SDK_ROOT is not set"):
        lowered("executorch", delegate="qualcomm")
    monkeypatch.setenv("QNN_SDK_ROOT", str(tmp_path))
    with pytest.raises(MobileSodError, match="has no lib"):
        lowered("executorch", delegate="qualcomm")
    assert "executorch.backends.qualcomm" not in sys.modules

    (library := tmp_path / "lib/x86_64-linux-clang/libQnnHtp.so").parent.mkdir(parents=True)
    library.touch()
    delegates.require_usable(Delegate.QUALCOMM, Precision.FLOAT)


def test_a_new_process_says_which_backend_it_lacks(cli, lowered, tmp_path):
    path, photo = lowered("executorch", delegate="vulkan"), bundled_samples()[1].photo
    result = cli("predict", photo, "--model", path, "--out", tmp_path, fails=True)
    assert "lowered for VulkanBackend" in result.stderr


def test_a_second_file_gets_its_threads_or_is_refused(lowered):
    program = f"""
import mobile_sod, numpy, pytest
from executorch.extension.pybindings._C import _threadpool_get_thread_count as threads
path, photo = {str(lowered("executorch"))!r}, {str(bundled_samples()[0].photo)!r}
def mask(predictor):
    return predictor.predict(photo, numpy.indices((500, 741))[0] + 1)
first = mobile_sod.load(path, threads=2)
expected = mask(first)
assert (mask(mobile_sod.load(path)) == expected).all() and threads() == 2
with pytest.raises(mobile_sod.MobileSodError, match="one pool"):
    mobile_sod.load(path, threads=3)
del first
second = mobile_sod.load(path, threads=3)
assert threads() == 3 and abs(mask(second) - expected).max() < 1e-4
"""
    subprocess.run([sys.executable, "-c", program], check=True)
