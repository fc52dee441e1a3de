"""An iPhone or iPad, through Xcode's devicectl."""

import json
import subprocess
import tempfile
from pathlib import Path
from typing import Any

from device_bench.protocol import Case
from device_bench.results import Device
from device_bench.rounds import DeviceLostError
from device_bench.targets.phone import APP_ID, Attached, choose, require_format
from mobile_sod.errors import MobileSodError

FOLDER = "Documents/bench"
CONTAINER = ("--domain-type", "appDataContainer", "--domain-identifier", APP_ID)
ANSWER_SECONDS = 120


class DevicectlError(MobileSodError):
    """It ran, and reported a failure."""


def devicectl(command: str, *arguments: str | Path) -> dict[str, Any]:
    """The command's `result`. Its JSON file is the only output that Apple keeps stable."""
    with tempfile.TemporaryDirectory() as folder:
        answer = Path(folder, "answer.json")
        words = ["xcrun", "devicectl", *command.split(), "--json-output", answer, *arguments]
        try:
            finished = subprocess.run(words, capture_output=True, text=True, timeout=ANSWER_SECONDS)
        except FileNotFoundError as error:
            raise MobileSodError("--on ios needs a Mac with Xcode 15 or later.") from error
        except subprocess.TimeoutExpired as error:
            raise DeviceLostError(
                f"`devicectl {command}` hung. Unlock the device, plug it in again, and run again."
            ) from error
        if finished.returncode:
            cause = finished.stderr.strip().partition("\n")[0].removeprefix("ERROR: ")
            raise DevicectlError(f"`devicectl {command}` failed: {cause}")
        result: dict[str, Any] = json.loads(answer.read_bytes())["result"]
    return result


def _devices() -> dict[str, dict[str, Any]]:
    """The iOS devices within reach, by identifier, each with all its properties in one place."""
    groups = ("hardwareProperties", "deviceProperties", "connectionProperties")
    found = {
        entry["identifier"]: {
            key: value for group in groups for key, value in entry.get(group, {}).items()
        }
        for entry in devicectl("list devices")["devices"]
    }
    # Xcode also lists watches, and remembers every device that it has ever been paired with.
    return {
        identifier: facts
        for identifier, facts in found.items()
        if facts.get("platform") == "iOS" and facts.get("tunnelState") != "unavailable"
    }


def _describe(identifier: str, facts: dict[str, Any]) -> Attached:
    problem = ""
    if facts.get("pairingState") != "paired":
        problem = "is not authorised. Unlock it, tap Trust, and pair it in Xcode."
    elif facts.get("developerModeStatus") == "disabled":
        problem = "has Developer Mode off. Turn it on in Settings, under Privacy & Security."
    return Attached(identifier, facts.get("name", ""), problem)


def attached() -> list[Attached]:
    return [_describe(*entry) for entry in _devices().items()]


class IosPhone:
    def __init__(self, wanted: str | None = None) -> None:
        devices = _devices()
        # Xcode installs dozens of simulators, so one is used only when it is asked for.
        simulated = {key for key, facts in devices.items() if facts.get("reality") == "simulated"}
        candidates = [
            _describe(key, devices[key]) for key in devices if wanted or key not in simulated
        ]
        self._listed = choose(candidates, wanted, "Plug an iPhone in and unlock it.")
        facts = devices[self._listed.identifier]
        self.device = Device(
            facts.get("marketingName", self._listed.name),
            f"iOS {facts.get('osVersionNumber', '')}",
            physical=facts.get("reality", "physical") == "physical",
        )
        self._process: int | None = None

    def require_runnable(self, case: Case) -> None:
        require_format(case, "iOS")

    def require_app(self) -> None:
        if not self._ask("info apps", "--bundle-id", APP_ID)["apps"]:
            raise MobileSodError(
                f"The demo app ({APP_ID}) is not installed on {self._listed}. "
                "Run ios_demo on it from Xcode once."
            )

    def send(self, source: Path, name: str = "") -> None:
        destination = f"{FOLDER}/{name}".rstrip("/")
        self._ask("copy to", *CONTAINER, "--source", source, "--destination", destination)

    def launch(self, run_id: str) -> None:
        self._process = self._launch("--bench", run_id)

    def app_is_running(self) -> bool:
        running = self._ask("info processes")["runningProcesses"]
        return any(process["processIdentifier"] == self._process for process in running)

    def receive(self, run_id: str, name: str) -> bytes | None:
        with tempfile.TemporaryDirectory() as folder:
            copy = Path(folder, name)
            paths = ("--source", f"{FOLDER}/{run_id}/{name}", "--destination", copy)
            try:
                devicectl(
                    "device copy from", "--device", self._listed.identifier, *CONTAINER, *paths
                )
            except DevicectlError:
                self._require_attached()
                return None
            return copy.read_bytes()

    def battery_celsius(self) -> None:
        """iOS tells only its thermal state, which the app records."""

    def clean_up(self) -> None:
        self._launch("--bench-clean")

    def _launch(self, *arguments: str) -> int:
        launched = self._ask("process launch", "--terminate-existing", APP_ID, *arguments)
        return int(launched["process"]["processIdentifier"])

    def _ask(self, command: str, *arguments: str | Path) -> dict[str, Any]:
        try:
            return devicectl(f"device {command}", "--device", self._listed.identifier, *arguments)
        except DevicectlError as error:
            self._require_attached()
            raise DeviceLostError(
                f"{error} Keep {self._listed} unlocked, and run again."
            ) from error

    def _require_attached(self) -> None:
        if self._listed.identifier not in _devices():
            raise DeviceLostError(
                f"The device {self._listed} was unplugged. Check its cable, and run again."
            )
