"""Plots of a `Result`, or of what `cairn solve --json` printed."""

import argparse
import dataclasses
import json
import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any, TypeAlias

from matplotlib import pyplot
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from ._result import Result

Report: TypeAlias = Result | Mapping[str, Any] | str | os.PathLike[str]


def _field(report: Report, name: str) -> Any:
    if isinstance(report, Result):
        fields = dataclasses.asdict(report)
    else:
        fields = dict(report) if isinstance(report, Mapping) else json.loads(Path(report).read_text())
    if not isinstance(fields, dict) or name not in fields:
        raise ValueError(f"the report has no {name}; it must come from a `cairn solve --json` that did not fail")
    return fields[name]


def convergence(report: Report, ax: Axes | None = None, label: str | None = None) -> Axes:
    """Draws the relative residual of each iteration. Pass the same `ax` again to compare solves."""
    history = _field(report, "history")
    ax = ax or pyplot.subplots()[1]
    ax.semilogy(history, marker=".", label=label)
    ax.set(xlabel="Iteration", ylabel="Relative residual")
    ax.xaxis.set_major_locator(MaxNLocator(integer=True))
    if label:
        ax.legend()
    return ax


def hierarchy(report: Report, ax: Axes | None = None) -> Axes:
    """Draws the rows and nonzeros of each level."""
    levels = _field(report, "levels")
    ax = ax or pyplot.subplots()[1]
    for name, shift in (("rows", -0.2), ("nonzeros", 0.2)):
        places = [depth + shift for depth in range(len(levels))]
        ax.bar(places, [level[name] for level in levels], width=0.4, log=bool(levels), label=name.capitalize())
    ax.set(xlabel="Level", xticks=range(len(levels)))
    ax.legend()
    return ax


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m cairn.plot", description="Plots the convergence and hierarchy.")
    parser.add_argument("report", type=Path, help="the output of `cairn solve --json`")
    parser.add_argument("picture", type=Path, help="the file to write: .png, .svg or .pdf")
    arguments = parser.parse_args()
    figure, (left, right) = pyplot.subplots(1, 2, figsize=(10, 4), layout="constrained")
    try:
        report = json.loads(arguments.report.read_text())
        convergence(report if isinstance(report, dict) else {}, left)
        hierarchy(report, right)
        figure.savefig(arguments.picture)
    except (OSError, ValueError) as error:
        parser.error(f"cannot plot {arguments.report}: {error}")


if __name__ == "__main__":
    main()
