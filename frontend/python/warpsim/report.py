"""Reports. docs/report.md gives the meaning of each field."""

import functools
import html
import json
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from . import _native
from .errors import InputError
from .options import PathLike


def inline_page(page: str) -> str:
    """A whole page for a notebook's cell, in a frame that keeps the two's styles and scripts apart."""
    frame = 'sandbox="allow-scripts" style="width:100%;height:44rem;border:0;resize:vertical"'
    return f'<iframe {frame} srcdoc="{html.escape(page)}"></iframe>'


@dataclass(frozen=True)
class Launch:
    """`data` is the launch's whole entry in the JSON report."""

    id: int
    kernel: str
    grid: tuple[int, ...]
    block: tuple[int, ...]
    bottleneck: str | None
    metrics: dict[str, float] = field(repr=False)
    data: dict[str, Any] = field(repr=False)

    @property
    def cycles(self) -> float:
        return self._timed("gpc__cycles_elapsed.max")

    @property
    def duration_ns(self) -> float:
        return self._timed("gpu__time_duration.sum")

    def _timed(self, metric: str) -> float:
        if metric not in self.metrics:
            raise InputError(f"error: {self.kernel} was not timed\nhint: functional mode gives outputs only")
        return self.metrics[metric]


class Report:
    """print() shows it as the terminal does, and a notebook shows its HTML page.

    `outputs` holds the outputs of a workload that `warpsim.run` ran, by name.
    """

    def __init__(self, json_text: str) -> None:
        self._json = json_text
        self.outputs: dict[str, np.ndarray] = {}

    @classmethod
    def load(cls, path: PathLike) -> "Report":
        """Reads what `save` or `warpsim run --json` wrote."""
        return cls(_native.Report.from_json(Path(path).read_text(encoding="utf-8")).json())

    def save(self, path: PathLike) -> None:
        """As a page if the name ends in .html, and otherwise as JSON."""
        Path(path).write_text(self.html() if Path(path).suffix == ".html" else self._json, encoding="utf-8")

    @functools.cached_property
    def data(self) -> dict[str, Any]:
        """The whole JSON report."""
        data: dict[str, Any] = json.loads(self._json)
        return data

    @functools.cached_property
    def launches(self) -> list[Launch]:
        return [
            Launch(x["id"], x["kernel"], tuple(x["grid"]), tuple(x["block"]), x.get("bottleneck"), x["metrics"], x)
            for x in self.data["launches"]
        ]

    @property
    def cycles(self) -> float:
        """Summed over the launches."""
        return sum(launch.cycles for launch in self.launches)

    @property
    def duration_ns(self) -> float:
        """Summed over the launches."""
        return sum(launch.duration_ns for launch in self.launches)

    @property
    def total_ns(self) -> float:
        """With copies, allocations and the driver's overheads."""
        return float(self.data["total_ns"])

    @property
    def metrics(self) -> dict[str, float]:
        """Of the only launch."""
        return self._only().metrics

    @property
    def bottleneck(self) -> str | None:
        """Of the only launch."""
        return self._only().bottleneck

    def table(self) -> list[dict[str, Any]]:
        """A row for each launch and a column for each metric, as `pandas.DataFrame` takes them."""
        return [
            {"launch": x.id, "kernel": x.kernel, "grid": x.grid, "block": x.block, "bottleneck": x.bottleneck}
            | x.metrics
            for x in self.launches
        ]

    def html(self) -> str:
        return _native.Report.from_json(self._json).html()

    def _only(self) -> Launch:
        if len(self.launches) != 1:
            raise InputError(f"error: the report has {len(self.launches)} launches\nhint: pick one from .launches")
        return self.launches[0]

    def _repr_html_(self) -> str:
        return inline_page(self.html())

    def __repr__(self) -> str:
        return _native.Report.from_json(self._json).text()
