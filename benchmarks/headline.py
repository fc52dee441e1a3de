"""Every model's latency beside its stock files', and the README's table."""

from collections.abc import Iterator
from importlib.metadata import version

from benchmarks import latency
from benchmarks.accuracy import VALIDATION, title
from benchmarks.figures import Table
from benchmarks.latency import LITERT_INT8, OURS, TARGETS, YARDSTICK, Build, Race
from benchmarks.materials import TITLES, Materials
from converters.audit import audit
from converters.lowering import Export
from device_bench.machine import cpu_features, this_machine
from mobile_sod.contract import Format
from mobile_sod.support.parallel import usable_cores
from mobile_sod.support.progress import silent

COLUMNS = ["LiteRT int8", "LiteRT float", "ExecuTorch int8", "ExecuTorch float"]


def _machine() -> Table:
    features = (each for each in cpu_features() if each.endswith(("vnni", "asimddp", "DotProd")))
    runtimes = f"LiteRT {version('ai-edge-litert')}, ExecuTorch {version('executorch')}"
    row = [str(this_machine()), str(usable_cores()), ", ".join(features) or "None", runtimes]
    return Table("machine", ["Processor", "Cores", "int8 dot products", "Runtimes"], [row])


def _times(race: Race) -> Table:
    def cell(model: str, target: Export) -> str:
        ours, stock = (race.measured[Build(model, target, stock)] for stock in (False, True))
        return f"{ours.p50_ms:.2f} ({stock.p50_ms:.2f})"

    rows = [[TITLES[model], *(cell(model, each) for each in TARGETS)] for model in TITLES]
    return Table("latency", ["Median ms: ours (stock)", *COLUMNS], rows)


def _ratios(race: Race) -> Table:
    def ratio(slower: Build, faster: Build) -> str:
        return str(race.ratio(slower, faster))

    def row(label: str, model: str, stock: str) -> list[str]:
        return [label, *(ratio(Build(stock, each, True), Build(model, each)) for each in TARGETS)]

    across = (
        ratio(Build(OURS, Export(Format.EXECUTORCH, each.precision)), Build(OURS, each))
        for each in TARGETS[:2]
    )
    rows = [
        row("**PocketSal than stock MobileSal**", OURS, YARDSTICK),
        *(row(f"{name} than its stock file", model, model) for model, name in TITLES.items()),
        ["PocketSal in LiteRT than in ExecuTorch", *across, "", ""],
    ]
    return Table("speed-ups", ["Times faster, with 95% intervals", *COLUMNS], rows)


def _headline(materials: Materials, race: Race) -> Table:
    rows = []
    for model, name in TITLES.items():
        file, measured = materials.int8_file(model), race.measured[Build(model, LITERT_INT8)]
        scores = (materials.scores(file, each, use_depth=depth) for each, depth in VALIDATION[:2])
        speed = race.ratio(Build(YARDSTICK, LITERT_INT8, True), Build(model, LITERT_INT8)).value
        size = f"{audit(file).size_bytes / 1e6:.1f} MB"
        accuracy = (f"{each.s_measure:.3f}" for each in scores)
        rows.append([name, size, *accuracy, f"{measured.p50_ms:.1f} ms", f"{speed:.1f}x"])
    sets = (f"S-measure, {title(*each)}" for each in VALIDATION[:2])
    headings = ["int8 `.tflite`", "Size", *sets, "Latency", "Speed against stock MobileSal"]
    return Table("headline", headings, rows)


def tables(materials: Materials) -> Iterator[Table]:
    paths = latency.stock_paths(list(TITLES), latency.STOCK_FOLDER, silent)
    paths |= latency.our_paths({model: materials.converted(model) for model in TITLES})
    race = latency.race(paths, latency.ROUNDS, silent)
    race.outcome.require_success()
    yield from (_machine(), _times(race), _ratios(race), _headline(materials, race))
