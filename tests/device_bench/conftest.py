import json
import os
import socket
import threading
from contextlib import contextmanager
from types import SimpleNamespace

import pytest
import torch
from torch import nn

from benchmarks import baseline
from mobile_sod.cli import app as command_line
from mobile_sod.contract import Format, Precision
from mobile_sod.data.samples import bundled_samples
from mobile_sod.errors import MobileSodError
from mobile_sod.models import registry
from mobile_sod.models.blocks import (
    PIXEL_SCALE,
    ConvNorm,
    InvertedResidual,
    Prediction,
    start_as_identity,
)
from tests.device_bench.stand_ins.adb import AdbServer
from tests.device_bench.stand_ins.app import App
from tests.device_bench.stand_ins.devicectl import Devicectl


@pytest.fixture(autouse=True)
def no_real_device(monkeypatch, tmp_path):
    """adbutils gets a port of our own that refuses it, and no adb to start a server with."""
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        monkeypatch.setenv("ANDROID_ADB_SERVER_HOST", "127.0.0.1")
        monkeypatch.setenv("ANDROID_ADB_SERVER_PORT", str(closed.getsockname()[1]))
        monkeypatch.setenv("ADBUTILS_ADB_PATH", str(tmp_path / "no-adb"))
        yield


@pytest.fixture(autouse=True)
def one_check(monkeypatch):
    """Decoding and sending all the sample photos would be most of each test's time."""
    monkeypatch.setattr(
        "device_bench.targets.app_files.bundled_samples", lambda: bundled_samples()[:1]
    )


@contextmanager
def serving(server):
    with server:
        threading.Thread(target=server.serve_forever, args=(0.02,)).start()
        try:
            yield server
        finally:
            server.shutdown()
            server.app.stop()


@pytest.fixture
def android(no_real_device, monkeypatch, tmp_path):
    with serving(AdbServer(tmp_path / "phone", App())) as server:
        monkeypatch.setenv("ANDROID_ADB_SERVER_PORT", str(server.server_address[1]))
        yield server


@pytest.fixture
def iphone(monkeypatch, tmp_path):
    monkeypatch.setenv("PATH", str(tmp_path), prepend=os.pathsep)
    with serving(Devicectl(tmp_path / "phone", App(), tmp_path / "xcrun")) as server:
        yield server


@pytest.fixture
def bench(capfd, tmp_path):
    """`mobile-sod bench` in this process, with the shortest turns."""

    def run(*arguments, rounds=1):
        file, error = tmp_path / "results.json", ""
        settings = ["--rounds", rounds, "--seconds", 0, "--json", file]
        try:
            command_line(["bench", *map(str, [*settings, *arguments])], standalone_mode=False)
        except MobileSodError as problem:
            error = str(problem)
        report = json.loads(file.read_text()) if file.exists() else {"results": []}
        screen = capfd.readouterr().out
        return SimpleNamespace(error=error, screen=screen, report=report, results=report["results"])

    return run


class Tiny(nn.Module):
    """Quick to convert. Like the real networks, it has a branch that starts at zero."""

    def __init__(self, *, pretrained=False):
        super().__init__()
        self.stem = ConvNorm(4, 8, 3, stride=2)
        self.block = InvertedResidual(8, 8, 2)
        self.head = nn.Conv2d(8, 1, 1)
        start_as_identity(self)

    def forward(self, image, depth):
        features = self.block(self.stem(torch.cat([image, depth], 1) * PIXEL_SCALE))
        return Prediction((self.head(features),), (features,))


@pytest.fixture(scope="session")
def tiny(tmp_path_factory):
    """Registered only inside `with tiny.registered():`, so that no other test meets it."""

    @contextmanager
    def registered():
        with pytest.MonkeyPatch.context() as patch:
            patch.setitem(registry.ARCHITECTURES, "tiny", registry.Architecture(Tiny, 32, ""))
            yield

    folder = tmp_path_factory.mktemp("stock")
    with registered():
        checkpoint = baseline.untrained("tiny")

    def stock(kind, precision):
        with registered():
            return baseline.stock_files(checkpoint, Format(kind), folder)[Precision(precision)]

    return SimpleNamespace(checkpoint=checkpoint, registered=registered, stock=stock)


@pytest.fixture(scope="session")
def package(tiny, tmp_path_factory):
    from converters.formats import coreml

    path = tmp_path_factory.mktemp("coreml") / "tiny.mlpackage"
    with tiny.registered():
        coreml.lower(tiny.checkpoint, Precision.FLOAT, path)
    return path
