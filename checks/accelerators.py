"""Check converted files on emulated Arm, an NPU compiler, a software GPU and in float16.

python -m checks.accelerators FOLDER...
"""

from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Annotated

import typer

from checks import processors
from converters.inputs import model_inputs
from mobile_sod.cli.options import JsonFile, Verbose
from mobile_sod.cli.terminal import print_table, working
from mobile_sod.contract import Format, Precision
from mobile_sod.data.samples import bundled_samples
from mobile_sod.errors import MobileSodError, exit_on_error
from mobile_sod.models.registry import ModelConfig
from mobile_sod.runtimes import open_runner
from mobile_sod.support.files import write_report
from mobile_sod.support.parallel import map_in_order

Check = tuple[Path, str, Callable[[], processors.Observation]]


def checks_of(path: Path, count: int) -> Iterator[Check]:
    contract = open_runner(path).contract
    config = ModelConfig(contract.model, contract.image.width, contract.depth_optional)
    pictures = [
        model_inputs(sample, config, contract.image) for sample in bundled_samples()[:count]
    ]
    if contract.precision == Precision.INT8:
        yield path, "Arm", partial(processors.same_on_arm, path, pictures)
        yield path, "NPU", partial(processors.whole_on_npu, path)
        return
    yield path, "GPU", partial(processors.whole_on_gpu, path, pictures)
    extremes = processors.extremes(pictures[0][0])
    for file in (path, path.with_suffix(Format.COREML.suffix)):
        if file.exists():
            yield file, "float16", partial(processors.safe_in_float16, file, path, extremes)


def main(
    folders: Annotated[list[Path], typer.Argument(help="Folders that `convert` wrote.")],
    pictures: Annotated[int, typer.Option(min=1, help="Sample photos for Arm and the GPU.")] = 2,
    json_file: JsonFile = None,
    verbose: Verbose = False,
) -> None:
    """Check converted files on emulated Arm, an NPU compiler, a software GPU and in float16."""
    files = {folder: sorted(folder.glob(f"*{Format.LITERT.suffix}")) for folder in folders}
    if empty := [folder for folder in folders if not files[folder]]:
        raise MobileSodError(f"{empty[0]} has no .tflite file. Fill it with `mobile-sod convert`.")
    results = []
    with working(verbose=verbose) as progress:
        paths = (path for found in files.values() for path in found)
        checks = [check for path in paths for check in checks_of(path, pictures)]
        progress("Checking", 0, len(checks))
        verdicts = map_in_order(lambda check: check[2](), checks)
        for (path, name, _), verdict in zip(checks, verdicts, strict=True):
            if isinstance(verdict, MobileSodError):
                verdict = processors.Observation(False, str(verdict))
            results.append((path, name, verdict))
            progress("Checking", len(results), len(checks))
    print_table(
        ["File", "Check", "Result", "Seen"],
        ([p.name, name, "pass" if v.passed else "FAIL", v.seen] for p, name, v in results),
    )
    if json_file:
        entries = [{"file": str(p), "check": name, **v._asdict()} for p, name, v in results]
        write_report(json_file, entries)
    if failed := sum(not verdict.passed for _, _, verdict in results):
        raise MobileSodError(f"{failed} of {len(results)} checks failed.")


if __name__ == "__main__":
    with exit_on_error():
        typer.run(main)
