"""Fetch the emulators and compilers that the checks need, once, into a cache.

Nothing is installed on the system and root is not needed: apt gets a private state folder, and
packages are only unpacked.
"""

import os
import platform
import subprocess
import sys
import tempfile
import threading
from collections.abc import Callable, Mapping
from importlib.metadata import version
from pathlib import Path

from mobile_sod.errors import MobileSodError
from mobile_sod.support.files import atomic

CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "mobile-sod" / "checks"
VELA = "ethos-u-vela==5.2.0"
# Debian 12's QEMU 7.2 crashes on LiteRT.
ARM_SUITE, ARM_PYTHON = "trixie", "3.13"
KEYRING = "/usr/share/keyrings/debian-archive-keyring.gpg"
LIMIT_SECONDS = 1800

_fetching = threading.Lock()


def run(*command: str | Path, cwd: Path | None = None, env: Mapping[str, str] = {}) -> str:
    """Its standard output. A failure raises with the end of what it printed."""
    name = Path(command[0]).name
    try:
        result = subprocess.run(
            command,
            cwd=cwd,
            env={**os.environ, **env},
            capture_output=True,
            text=True,
            errors="replace",
            timeout=LIMIT_SECONDS,
        )
    except (OSError, subprocess.TimeoutExpired) as error:
        raise MobileSodError(f"Cannot run {name}: {error}. The checks need Debian.") from error
    if result.returncode:
        lines = (result.stdout + result.stderr).strip().splitlines()
        ending = " ".join([line for line in lines if not line.startswith("INFO")][-2:])
        raise MobileSodError(f"{name} ended with status {result.returncode}: {ending}")
    return result.stdout


def _cached(name: str, fill: Callable[[Path], object]) -> Path:
    with _fetching:
        if not (CACHE / name).exists():
            with atomic(CACHE / name) as draft:
                draft.mkdir()
                fill(draft)
    return CACHE / name


def _wheels(target: Path, *arguments: str) -> None:
    pip = sys.executable, "-m", "pip", "install", "--no-deps", "--only-binary=:all:"
    run(*pip, "--no-compile", "--target", target, *arguments)


def _debian(target: Path, suite: str, architecture: str, *request: str) -> None:
    """Unpack what `apt-get REQUEST` downloads from this machine's own mirror."""
    sources = run(
        "apt-get", "indextargets", "--no-release-info", "--format", "$(RELEASE) $(REPO_URI)"
    )
    mirrors = dict(line.split() for line in sources.splitlines())
    if not (mirror := mirrors.get(_own_suite())):
        raise MobileSodError("apt's sources name no Debian mirror. The checks need Debian.")
    with tempfile.TemporaryDirectory() as name:
        state = Path(name)
        for folder in ("lists/partial", "archives/partial", "none"):
            (state / folder).mkdir(parents=True)
        (state / "status").touch()
        (state / "sources.list").write_text(f"deb [signed-by={KEYRING}] {mirror} {suite} main\n")
        settings = {
            "Dir::State": state,
            "Dir::State::status": state / "status",
            "Dir::Cache": state,
            "Dir::Etc::SourceList": state / "sources.list",
            "Dir::Etc::SourceParts": state / "none",
            "APT::Architecture": architecture,
            "APT::Architectures": architecture,
            "APT::Install-Recommends": "false",
            "Acquire::Languages": "none",
        }
        # The system's hooks would clean and refresh its own caches.
        hooks = state / "hooks.conf"
        hooks.write_text("#clear APT::Update;\n")
        options = [f"-o{key}={value}" for key, value in settings.items()]
        apt = "apt-get", "--yes", "-c", str(hooks), *options
        run(*apt, "update", "--error-on=any")
        run(*apt, *request, cwd=state / "archives")
        for package in (state / "archives").glob("*.deb"):
            run("dpkg", "-x", package, target)


def _own_suite() -> str:
    return platform.freedesktop_os_release().get("VERSION_CODENAME", "")


def arm_python() -> list[str | Path]:
    """The command of a 64-bit Arm Python with this environment's version of LiteRT."""

    def fill_qemu(to: Path) -> None:
        _debian(to, ARM_SUITE, "amd64", "download", "qemu-user")
        for program in (to / "usr/bin").iterdir():
            if program.name != "qemu-aarch64":
                program.unlink()

    def fill_python(to: Path) -> None:
        packages = f"python{ARM_PYTHON}", "libstdc++6"
        _debian(to, ARM_SUITE, "arm64", "install", "--download-only", *packages)
        (to / "lib").symlink_to("usr/lib")

    qemu, root = _cached("qemu", fill_qemu), _cached("arm-python", fill_python)
    wanted = [f"{name}=={version(name)}" for name in ("ai-edge-litert", "ml_dtypes", "numpy")]
    platforms = [f"--platform=manylinux_2_{minor}_aarch64" for minor in (17, 27, 28)]
    wheels = _cached(
        f"arm-litert-{version('ai-edge-litert')}",
        lambda to: _wheels(to, f"--python-version={ARM_PYTHON}", *platforms, *wanted),
    )
    emulator = [str(qemu / "usr/bin/qemu-aarch64"), "-L", str(root), "-E", f"PYTHONPATH={wheels}"]
    # A Cortex-A76 has the int8 dot-product instructions of today's phones.
    return [*emulator, "-cpu", "cortex-a76", root / f"usr/bin/python{ARM_PYTHON}"]


def software_gpu() -> dict[str, str]:
    """The environment in which Vulkan means SwiftShader, which Debian ships inside Chromium."""
    root = _cached(
        "swiftshader",
        lambda to: _debian(to, _own_suite(), "amd64", "download", "chromium-common", "libvulkan1"),
    )
    return {
        "VK_ICD_FILENAMES": str(root / "usr/lib/chromium/vk_swiftshader_icd.json"),
        "LD_LIBRARY_PATH": str(root / "usr/lib/x86_64-linux-gnu"),
    }


def vela() -> dict[str, str]:
    """The environment in which `python -m ethosu.vela` runs."""
    return {"PYTHONPATH": str(_cached(VELA.replace("==", "-"), lambda to: _wheels(to, VELA)))}
