"""The rows that the JSON files hold, and their figures as the pages write them."""

import json
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

PRECISIONS = ("float", "double")
# What the parts of one run must agree on.
SHARED_FACTS = ("GPU", "cuBLAS", "cuSOLVER", "OpenBLAS", "numpy", "scipy", "CuPy")

Shape = tuple[int, ...]


class Unusable(Exception):
    """The results or the pages lack something that a table needs."""


class Fields(dict[str, Any]):
    def __missing__(self, key: str) -> None:
        raise Unusable(f"{self.get('name', 'the context')} has no {key}")


def rounded(value: float, *steps: tuple[float, int]) -> str:
    """A step is (limit, decimals), and the first whose limit exceeds the rounded value applies."""
    decimals = next((places for limit, places in steps if round(value, places) < limit), 0)
    return f"{value:.{decimals}f}"


@dataclass(frozen=True)
class Row:
    """A verified row, and its figures as the pages write them."""

    fields: dict[str, Any]

    @property
    def name(self) -> str:
        return str(self.fields["name"])

    @property
    def shape(self) -> Shape:
        return tuple(map(int, self.name.split("/")[2].split("x")))

    def rate(self) -> str:
        """In Tflop/s or GB/s."""
        if "gflops" in self.fields:
            return rounded(self.fields["gflops"] / 1000, (1, 2), (100, 1))
        return rounded(self.fields["gbytes_per_second"])

    def ms(self) -> str:
        return rounded(self.fields["real_time"], (10, 2), (100, 1))

    def ratio(self, peer: str) -> str:
        return rounded(self.fields[f"{peer}.ratio"], (10, 2))

    def against(self, peer: str) -> str:
        return f"{self.rate()} ({self.ratio(peer)}×)"

    def percent(self, key: str) -> str:
        return f"{self.fields[key]:.0f}%"

    def of_ceiling(self, peer: str) -> str:
        return f"{self.percent('percent_of_ceiling')} ({self.ratio(peer)}×)"

    def error(self, peer: str = "") -> str:
        return f"{self.fields[f'{peer}.error' if peer else 'error']:.1e}".replace("e-0", "e-")

    def errors(self, peer: str) -> str:
        return f"{self.error()}, {self.error(peer)}"

    def ns_behind(self, peer: str) -> float:
        return float(1e6 * self.fields["real_time"] * (1 - self.fields[f"{peer}.ratio"]))


def bench_rows(document: dict[str, Any]) -> Iterator[Fields]:
    """A skipped row counts as not measured."""
    for fields in document["benchmarks"]:
        if not fields.get("error_message", "").startswith("skipped"):
            yield Fields(fields, name=fields["name"].split("/iterations:")[0])


def python_rows(document: dict[str, Any]) -> Iterator[Fields]:
    """In hyla-bench's terms, with the other sides as peers."""
    for call in document["calls"]:
        fields = Fields(name=call["name"], everyday=call["everyday"])
        if call["failures"]:
            fields.update(error_occurred=True, error_message=call["failures"])
        else:
            seconds = call["seconds"].pop("hyla")
            fields["real_time"] = 1000 * seconds
            fields.update({f"{side}.ratio": its / seconds for side, its in call["seconds"].items()})
        yield fields


class Run:
    """What the files hold. Call it with the parts of a row's name to get the row."""

    def __init__(self) -> None:
        self.context: dict[str, Any] = Fields()
        self.rows: dict[str, Row] = {}
        self.missing: set[str] = set()

    def add(self, file: Path) -> None:
        """Its rows replace those of the same name."""
        try:
            document = json.loads(file.read_text("utf-8"))
            facts = dict(document["context"])
            rows = python_rows(document) if "calls" in document else bench_rows(document)
            self.rows |= {fields["name"]: Row(fields) for fields in rows}
        except (ValueError, KeyError, TypeError) as error:
            raise Unusable(f"{file} is not hyla-bench's JSON ({error})") from error
        for key in SHARED_FACTS:
            if key in facts and self.context.get(key, facts[key]) != facts[key]:
                raise Unusable(f"{file}'s {key} is {facts[key]}, and not {self.context[key]}")
        self.context |= facts

    def expect_results(self) -> None:
        if failures := [
            f"{name} has no result: {row.fields['error_message']}"
            for name, row in self.rows.items()
            if row.fields.get("error_occurred")
        ]:
            raise Unusable("\n".join(failures))

    def expect_nothing_missing(self) -> None:
        if self.missing:
            raise Unusable("\n".join(f"there is no row {name}" for name in sorted(self.missing)))

    def has(self, name: str) -> bool:
        return name in self.rows

    def version(self, peer: str) -> str:
        """NVBLAS comes with cuBLAS."""
        return str(self.context["cuBLAS" if peer == "NVBLAS" else peer]).partition(",")[0]

    def named(self, name: str) -> Row:
        """A missing row is noted and invented, so that one pass finds all that are missing."""
        if name in self.rows:
            return self.rows[name]
        self.missing.add(name)
        return Row(defaultdict(lambda: 1.0, name=name))

    def __call__(self, routine: str, precision: str, shape: Shape, *tags: str) -> Row:
        return self.named("/".join([routine, precision, "x".join(map(str, shape)), *tags]))

    def in_mode(self, routine: str, mode: str, shape: Shape, *tags: str) -> Row:
        """The row in a math mode of float, or in "double"."""
        if mode == "double":
            return self(routine, "double", shape, *tags)
        return self(routine, "float", shape, *tags, mode)

    def in_both(self, routine: str, shape: Shape, *tags: str) -> list[Row]:
        return [self(routine, precision, shape, *tags) for precision in PRECISIONS]


class Rehearsal(Run):
    """Misses whatever it is asked for, and so learns which rows a table needs."""

    def __init__(self) -> None:
        super().__init__()
        self.context = defaultdict(str)

    def has(self, name: str) -> bool:
        return True


def has_rows_for(run: Run, reader: Callable[[Run], Iterator[object]]) -> bool:
    rehearsal = Rehearsal()
    list(reader(rehearsal))
    return not run.rows.keys().isdisjoint(rehearsal.missing)
