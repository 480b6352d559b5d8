"""Where commands put their results."""

import functools
import json
import os
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

from scorpion_env._core import InputError

from .._support.figures import check_plot_path

FILE = click.Path(path_type=Path)
json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON, for programs.")


def show(as_json: bool, figures: dict[str, Any], words: object) -> None:
    """Print a result, for programs or for people."""
    click.echo(json.dumps(figures, indent=2) if as_json else words)


def prints_and_saves(command: Callable[..., Any]) -> Callable[..., None]:
    """Print the results that `command` returns, and add the options that save and draw them."""

    @json_option
    @click.option("--out", type=FILE, metavar="FILE", help="Also save the results, as JSON or CSV.")
    @click.option(
        "--plot", type=FILE, metavar="FILE", help="Also save a chart: PNG, SVG, PDF or JPG."
    )
    @functools.wraps(command)
    def with_output(as_json: bool, out: Path | None, plot: Path | None, **options: Any) -> None:
        if plot:
            check_plot_path(plot)
        for path in filter(None, (out, plot)):
            prepare_file(path)
        results = command(**options)
        try:
            for file, write, what in (out, results.save, "results"), (plot, results.plot, "plot"):
                if file:
                    write(file)
                    click.echo(f"Saved the {what} to {file}", err=True)
        finally:  # A full disk must not cost the results as well.
            show(as_json, results.to_dict(), results)

    return with_output


def prepare_file(path: Path) -> None:
    """Make the folder for `path`, and fail now, not after a long job, if it cannot be written."""
    if path.is_dir():
        raise InputError(f"{path} is a folder; give a file's name")
    path.parent.mkdir(parents=True, exist_ok=True)
    try:
        tempfile.TemporaryFile(dir=path.parent).close()
    except OSError as error:
        raise OSError(error.errno, error.strerror, os.fspath(path)) from error
