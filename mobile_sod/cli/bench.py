from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from device_bench.protocol import QUICK, SUSTAINED, Accelerator, Platform
from mobile_sod.cli import options
from mobile_sod.cli.terminal import print_table, working
from mobile_sod.support.guard import Guard
from mobile_sod.weights import locate


def bench(
    files: Annotated[
        list[str] | None,
        Argument(metavar="FILE...", help=f"{options.MODEL_HELP} By default the shipped int8 file."),
    ] = None,
    on: Annotated[Platform, Option(help="Where to measure.")] = Platform.HOST,
    device: Annotated[
        str | None, Option(metavar="ID", help="Which phone, if several are connected.")
    ] = None,
    list_devices: Annotated[
        bool, Option("--list-devices", help="Only list the connected phones.")
    ] = False,
    accelerator: Annotated[
        list[Accelerator] | None,
        Option(
            help="Repeatable. By default cpu, and for Core ML on iOS all four. "
            "For a checkpoint on the host, gpu means CUDA."
        ),
    ] = None,
    threads: Annotated[int, Option(min=1, max=256, help="For the runtime on the CPU.")] = 1,
    batch_size: Annotated[int, Option(min=1, max=1024, help="For a checkpoint.")] = 1,
    sustained: Annotated[
        bool,
        Option("--sustained", help="At least 1,024 runs and 60 s a file, to show throttling."),
    ] = False,
    rounds: Annotated[
        int | None, Option(min=1, max=1000, help="Turns for each file: 9, or 1 if sustained.")
    ] = None,
    seconds: Annotated[
        float | None, Option(min=0, help="The least time in a turn: 0.2, or 60 if sustained.")
    ] = None,
    cool_down: Annotated[
        float | None, Option(min=0, help="Seconds of rest between turns: 0, or 120 if sustained.")
    ] = None,
    timeout: Annotated[
        float | None,
        Option(min=0, help="Extra seconds before a turn counts as hung: 120, or 900 if sustained."),
    ] = None,
    benchmark_model: Annotated[
        Path | None,
        Option(metavar="FILE", help="LiteRT's own tool for Android, in place of the demo app."),
    ] = None,
    reference: Annotated[
        str | None,
        Option(metavar="MODEL", help="The checkpoint of a file that only the phone can run."),
    ] = None,
    json_file: options.JsonFile = None,
    verbose: options.Verbose = False,
) -> None:
    """Measure speed and memory, on this computer or a phone."""
    from device_bench import report
    from device_bench.targets import choice

    if list_devices:
        found = choice.attached(on)
        rows = ([each.identifier, each.name, each.problem or "is ready."] for each in found)
        print_table(["Device", "Name", "State"], rows)
        return

    paths = [locate(file) for file in files] if files else [locate(None)]
    plan = (SUSTAINED if sustained else QUICK).changed(
        threads=threads,
        batch_size=batch_size,
        rounds=rounds,
        seconds=seconds,
        cool_down_seconds=cool_down,
        timeout_seconds=timeout,
    )
    others = [Path(each) for each in (benchmark_model, reference) if each]
    Guard([*paths, *others]).check_named(json_file)
    target = choice.Target(on, device, accelerator or (), benchmark_model, reference)
    with working(verbose=verbose) as progress:
        outcome = choice.measure(paths, target, plan, progress)

    if outcome.measurements:
        print_table(*report.summary_table(outcome))
        if sustained and not benchmark_model:
            print()
            print_table(*report.timeline_table(outcome))
        print("", *report.notes(outcome), sep="\n")
        if json_file:
            report.write_json(json_file, outcome)
    outcome.require_success()
