"""Learning curves as CSV: a column for each metric, and a row for each time that it was logged."""

import csv
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from scorpion_env._core import InputError

from .._support.text_files import unescape, write_csv

Row = dict[str, float]
Curves = dict[str, NDArray[np.float64]]


def read_curve(path: Path) -> Curves:
    """Return the curve by column, with NaN where a row lacks a metric."""
    try:
        names, *rows = filter(any, csv.reader(path.read_text("utf-8-sig").splitlines()))
        columns = zip(names, *rows, strict=True)
        curve = {
            unescape(name): np.array([float(x or "nan") for x in cells]) for name, *cells in columns
        }
    except (ValueError, csv.Error) as error:
        raise InputError(f"{path} is damaged ({error})") from None
    if "steps" not in curve:
        raise InputError(f"{path} is damaged: it has no column 'steps'")
    return curve


def write_curve(path: Path, rows: list[Row]) -> None:
    write_csv(path, rows)
