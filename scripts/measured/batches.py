"""The tables of batched routines."""

from collections.abc import Iterable

from .cells import LU_FORM, NOT_MEASURED, SPECTRAL_FORM, Table
from .results import PRECISIONS, Row, Run, rounded


def batched_heev(run: Run) -> Table:
    def cell(row: Row) -> str:
        ns = rounded(
            1e6 * row.fields["real_time"] / row.fields["members"], (1, 3), (10, 2), (100, 1)
        )
        return f"{ns} ({row.ratio('cuSOLVER')}×)"

    yield ["heev, n", *(f"{precision}, ns a matrix" for precision in PRECISIONS)]
    for n in (3, 4, 8, 12, 16, 24, 32):
        yield [str(n), *map(cell, run.in_both("batched_heev", (n,), SPECTRAL_FORM))]


def batched_lu(run: Run, routine: str, orders: Iterable[int]) -> Table:
    yield [f"{routine}, n", *PRECISIONS]
    for n in orders:
        rows = run.in_both(f"batched_{routine}", (n,), LU_FORM)
        yield [str(n), *(row.of_ceiling("cuBLAS") for row in rows)]


def batched_getrf(run: Run) -> Table:
    return batched_lu(run, "getrf", [4, 5, 8, 12, 13, 16, 17, 24, 31, 32, 33, 64, 100, 128])


def batched_inverse(run: Run) -> Table:
    return batched_lu(run, "inverse", [3, 4, 5, 8, 12, 16, 17, 24, 32])


def batched_gesv(run: Run) -> Table:
    return batched_lu(run, "gesv", [4, 8, 16, 32, 64, 128])


def batched(run: Run, precision: str) -> Table:
    usual = [4, 8, 16, 32, 64, 128]
    columns = {
        "gemm": ("NN", "cuBLAS", [*usual, 96, 192, 256]),
        "gemv": ("N", "cuBLAS", [*usual, 256]),
        "potrf": ("lower", "cuSOLVER", [*usual, 256]),
        "potrs": ("lower", "cuSOLVER", usual),
        "trsm": ("lower", "cuBLAS", usual),
        "syrk": ("lower", "cuBLAS", usual),
    }

    def cell(routine: str, n: int) -> str:
        form, peer, orders = columns[routine]
        if n not in orders:
            return NOT_MEASURED
        return run(f"batched_{routine}", precision, (n,), form).of_ceiling(peer)

    yield [f"{precision}, n", *columns]
    for n in sorted({n for _, _, orders in columns.values() for n in orders}):
        yield [str(n), *(cell(routine, n) for routine in columns)]


def batched_float(run: Run) -> Table:
    return batched(run, "float")


def batched_double(run: Run) -> Table:
    return batched(run, "double")


def select_failed(run: Run) -> Table:
    yield ["Selected", "One atomic a warp", "One atomic an entry"]
    for share in ("0%", "1%", "10%", "50%", "100%"):
        by_warp = run("select_failed", "float", (2**26,), share)
        by_entry = run("select_failed", "float", (2**26,), share, "atomic each")
        yield [share, by_warp.against("CUB"), by_entry.against("CUB")]


TABLES = [
    batched_heev,
    batched_getrf,
    batched_inverse,
    batched_gesv,
    batched_float,
    batched_double,
    select_failed,
]
