from typing import TYPE_CHECKING, Annotated

from typer import Argument

import mobile_sod
from mobile_sod.cli.options import MODEL_HELP, JsonFile, Verbose
from mobile_sod.cli.terminal import print_table
from mobile_sod.weights import locate

if TYPE_CHECKING:
    from converters.audit import Audit


def inspect(
    model: Annotated[str, Argument(metavar="MODEL", help=MODEL_HELP)],
    json_file: JsonFile = None,
    verbose: Verbose = False,
) -> None:
    """Show a model's contract and operators, and what would keep it off an accelerator."""
    from converters.audit import listing

    result = mobile_sod.inspect(model, json_file=json_file, verbose=verbose)
    print_table(["File", str(locate(model))], _summary(result))
    print()
    print_table(["Operator", "Count"], ([name, str(n)] for name, n in result.operators.items()))
    if result.accelerators:
        print()
        print_table(
            ["Accelerator", "Operators not in its table", "Table"],
            ([a.accelerator, listing(a.unlisted) or "none", a.source] for a in result.accelerators),
        )
    print("\nFindings:" if result.findings else "\nNo findings.")
    for finding in result.findings:
        print(f"- {finding}")


def _summary(result: "Audit") -> list[list[str]]:
    rows = [["Size", f"{result.size_bytes / 1e6:.2f} MB"]]
    if contract := result.contract:
        depth = "optional, either polarity" if contract.depth_optional else "required"
        rows += [
            ["Model", f"{contract.model}, {contract.precision}, {contract.layout} layout"],
            ["Checkpoint", contract.checkpoint],
            ["Format version", str(contract.format_version)],
            ["Depth", depth if contract.depth else "not read"],
        ]
    else:
        rows.append(["Contract", "none: mobile-sod did not write this file"])
    for side, ports in (("Input", result.inputs), ("Output", result.outputs)):
        rows += ([f"{side} {port.name}", f"{port.type} {list(port.shape)}"] for port in ports)
    rows.append(["Operators", str(result.total)])
    if result.delegated is not None:
        delegated = f"{result.delegated} to {result.delegate or 'any backend'}"
        if result.at_ends:
            delegated += f"; {result.at_ends} more only convert the inputs and outputs"
        rows.append(["Delegated", delegated])
        rows.append(["Partitions", str(result.partitions)])
    elif contract and contract.layout == "image":
        rows.append(["Delegated", "only Core ML can tell, on macOS"])
    return rows
