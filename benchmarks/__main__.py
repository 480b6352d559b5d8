"""The command that runs the benchmarks and prints their table."""

import multiprocessing
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import click

from .catalogue import BENCHMARKS, describe_machine, run
from .measuring import Options, Row


@click.command(epilog=f"NAMES: {', '.join(BENCHMARKS)}")
@click.argument("names", nargs=-1, type=click.Choice(list(BENCHMARKS)), metavar="[NAMES]...")
@click.option(
    "--baseline",
    type=click.Path(
        exists=True, dir_okay=False, executable=True, resolve_path=True, path_type=Path
    ),
    help="The built baseline solver, for the solver's rows.",
)
@click.option(
    "--scale",
    type=click.FloatRange(0, min_open=True),
    default=1.0,
    help="Multiply each workload by this, for a quicker or a steadier run.",
)
def main(names: tuple[str, ...], baseline: Path | None, scale: float) -> None:
    """Measure the named benchmarks, or all, and print a Markdown table."""
    click.echo(f"{describe_machine()}\n\n{Row.HEADER}")
    for name in names or BENCHMARKS:
        _print_rows(name, Options(baseline, scale))


def _print_rows(name: str, options: Options) -> None:
    # A new process for each, so that none inherits another's memory, threads or cores.
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process:
        rows, skipped = process.submit(run, name, options).result()
    for row in rows:
        click.echo(row)
    if skipped:
        click.echo(f"Skipped {'the rest of ' if rows else ''}{name}: {skipped}", err=True)


if __name__ == "__main__":
    main()
