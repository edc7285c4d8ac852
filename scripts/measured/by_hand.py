"""What the pages state by hand: the figures in their prose, and the slower rows."""

import re
import statistics
from collections.abc import Iterator

from .cells import cube
from .programs import numpy_calls
from .results import Row, Run, has_rows_for

# hyla counts as slower below this ratio. In a call that may stay on the CPU, it must be behind by
# both the share and the nanoseconds that the start of the row's name allows.
LEAST_RATIO = 0.985
CPU_MARGIN = 0.1
CPU_MARGINS_NS = {"drop_in": 20, "sweep/numpy": 1000, "sweep/scipy": 1000}


def sgemm_error(run: Run) -> Iterator[str]:
    sgemm = run.in_mode("gemm", "accurate", cube(8192), "NN").fields
    yield f"sgemm 8192³ has {sgemm['error'] / sgemm['cuBLAS.error']:.2f} of cuBLAS's error"


def cholesky_figures(run: Run) -> Iterator[str]:
    for routine in ("potrf", "posv_mixed"):
        row = run(routine, "double", (32768,), "lower")
        yield f"{row.name}: error {row.error()} against cuSOLVER's {row.error('cuSOLVER')}"

    for mode in ("accurate", "double"):
        row = run.in_mode("potrf", mode, (32768,), "lower")
        yield f"{row.name}: the workspace is {row.percent('workspace_percent')} of the matrix"

    row = run("host_potrf_capped", "double", (32768,), "lower")
    held = row.percent("workspace_percent")
    yield f"{row.name}: {row.ms()} ms, {row.ratio('uncapped')} of the uncapped rate, holding {held}"


def batched_figures(run: Run) -> Iterator[str]:
    for routine, form in [("batched_gemm", "NN"), ("batched_gemv", "N")]:
        rows = [row for n in range(4, 33) for row in run.in_both(routine, (n,), form)]
        least = min(row.fields["percent_of_ceiling"] for row in rows)
        yield f"{routine}, n = 4 to 32: at least {least:.0f}% of the copy bandwidth"


def drop_in_figures(run: Run) -> Iterator[str]:
    level3 = [row for name, row in run.rows.items() if re.match("drop_in_(gemm|syrk|trsm)/", name)]
    if skinny := [row.fields["OpenBLAS.ratio"] for row in level3 if len(set(row.shape)) > 1]:
        yield f"drop_in, skinny shapes: {min(skinny):.2f}–{max(skinny):.2f}×"

    rows = [row for n in (2, 4, 8) for row in run.in_both("drop_in_gemm", cube(n), "NN")]
    costs = [row.ns_behind("OpenBLAS") for row in rows]
    yield f"drop_in_gemm, n ≤ 8: {min(costs):.0f} to {max(costs):.0f} ns more than OpenBLAS"


def python_figures(run: Run) -> Iterator[str]:
    list(numpy_calls(run))  # which has every call that counts
    packages = (name for name in ("numpy", "scipy", "CuPy", "scikit-learn") if name in run.context)
    yield ", ".join(f"{name} {run.version(name)}" for name in packages)
    everyday = [row.fields for row in run.rows.values() if row.fields.get("everyday")]
    for side in ("plain", "CuPy"):
        if ratios := [fields[f"{side}.ratio"] for fields in everyday if f"{side}.ratio" in fields]:
            mean = statistics.geometric_mean(ratios)
            yield f"{len(ratios)} everyday calls: a geometric mean of {mean:.1f}× {side}"


def prose_figures(run: Run) -> Iterator[str]:
    for figures in (
        sgemm_error,
        cholesky_figures,
        batched_figures,
        drop_in_figures,
        python_figures,
    ):
        if has_rows_for(run, figures):
            yield from figures(run)


def is_slower(row: Row, peer: str) -> bool:
    ratio = row.fields[f"{peer}.ratio"]
    for start, margin_ns in CPU_MARGINS_NS.items():
        if row.name.startswith(start):
            return bool(ratio < 1 / (1 + CPU_MARGIN) and row.ns_behind(peer) > margin_ns)
    return bool(ratio < LEAST_RATIO)


def slower_rows(run: Run) -> Iterator[str]:
    # These rows time a yardstick, a kernel that hyla does not choose, or hyla against itself.
    no_contest = re.compile(
        r"(copy|ladder|sweep/c?(float|double)|host_potrf_capped|device)/.*|.*/atomic each"
    )
    for name, row in run.rows.items():
        for key, ratio in row.fields.items():
            peer, _, figure = key.rpartition(".")
            if figure == "ratio" and not no_contest.fullmatch(name) and is_slower(row, peer):
                yield f"{ratio:.3f}× {peer:8}  {name}"
