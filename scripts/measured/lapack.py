"""The tables of factorizations and decompositions."""

from collections.abc import Iterable

from .cells import (
    COMPLEX_PRECISIONS,
    LU_FORM,
    MODE_HEADINGS,
    NOT_MEASURED,
    QR_FORM,
    SPECTRAL_FORM,
    Table,
    beside_cusolver,
    in_default_mode,
    mode_cells,
    size,
    square,
)
from .results import PRECISIONS, Row, Run, Shape

TALL_SHAPES = (1048576, 64), (1048576, 256), (131072, 2048)


def potrf(run: Run) -> Table:
    yield ["n", *MODE_HEADINGS, "double", "`accurate`, CPU panel", "double, CPU panel"]
    for n in (1024, 2048, 4096, 8192, 16384, 32768):
        cpu_panel = [
            run.in_mode("potrf", mode, (n,), "lower", "cpu_panel").against("cuSOLVER")
            for mode in ("accurate", "double")
        ]
        yield [f"{n} lower", *mode_cells(run, "potrf", (n,), "lower", "cuSOLVER"), *cpu_panel]
    for n in (1024, 4096, 16384, 32768):
        cells = mode_cells(run, "potrf", (n,), "upper", "cuSOLVER", ["accurate"])
        yield [f"{n} upper", *cells, NOT_MEASURED, NOT_MEASURED]


def solvers(run: Run) -> Table:
    def line(label: str, rows: list[Row], peer: str) -> list[str]:
        ratios = (f"{row.ratio('cuSOLVER')}×" for row in rows)
        return [label, ", ".join(row.ms() for row in rows), ", ".join(ratios), peer]

    yield ["Routine", "Time, ms", "Ratio", "Peer"]
    for n in (8192, 32768):
        row = run("posv_mixed", "double", (n,), "lower")
        yield line(f"`posv_mixed`, n = {n}, condition 10⁴", [row], "dpotrf and dpotrs")
    for precision, mode in [("float", "accurate"), ("double", "double")]:
        row = run.in_mode("potri", mode, (8192,), "lower")
        yield line(f"`potri`, n = 8192, {precision}", [row], "potri")
    for n, k in [(16384, 1), (16384, 8), (16384, 32), (32768, 1)]:
        label = f"`potrs`, n = {n}, {k} right-hand side{'s' if k > 1 else ''}; float, double"
        yield line(label, run.in_both("potrs", (n, k), "L"), "potrs")


def host_potrf(run: Run) -> Table:
    yield ["Matrix", "Time, ms", "× cuSOLVER", "× OpenBLAS"]
    for precision in PRECISIONS:
        for n in (2048, 4096, 16384):
            row = run("host_potrf", precision, (n,), "lower")
            label = f"{precision}, n = {n}, pageable"
            yield [label, row.ms(), row.ratio("cuSOLVER"), row.ratio("OpenBLAS")]
    for precision in PRECISIONS:
        row = run("host_potrf_pinned", precision, (16384,), "lower")
        yield [f"{precision}, n = 16384, pinned", row.ms(), row.ratio("cuSOLVER"), NOT_MEASURED]


def getrf(run: Run, precisions: Iterable[str], orders: Iterable[int]) -> Table:
    rows = {
        f"{precision}, n = {n}": in_default_mode(run, "getrf", precision, square(n), LU_FORM)
        for precision in precisions
        for n in orders
    }
    return beside_cusolver("getrf", rows)


def getrf_double(run: Run) -> Table:
    return getrf(run, ["double"], [256, 512, 1000, 1024, 2048, 4096, 4097, 8192, 16384, 32768])


def getrf_float(run: Run) -> Table:
    return getrf(run, ["float"], [4096, 8192, 16384, 32768])


def getrf_complex(run: Run) -> Table:
    return getrf(run, COMPLEX_PRECISIONS, [4096, 16384])


def from_factors(run: Run, routine: str, peer: str, shapes: dict[str, Shape]) -> Table:
    yield [routine, "Time, ms; float, double", f"× cuSOLVER's {peer}"]
    for label, shape in shapes.items():
        rows = [
            in_default_mode(run, routine, precision, shape, LU_FORM) for precision in PRECISIONS
        ]
        ratios = (row.ratio("cuSOLVER") for row in rows)
        yield [label, ", ".join(row.ms() for row in rows), ", ".join(ratios)]


def getrs(run: Run) -> Table:
    shapes = {"n = 16384, one column": (16384, 1), "n = 8192, 8192 columns": square(8192)}
    return from_factors(run, "getrs", "getrs", shapes)


def getri(run: Run) -> Table:
    shapes: dict[str, Shape] = {f"n = {n}": (n,) for n in (2048, 8192)}
    return from_factors(run, "getri", "getrs on an identity", shapes)


def gesv_mixed(run: Run) -> Table:
    residuals = "Residual, DSgesv's and `gesv`'s"
    yield ["`gesv_mixed`", "Time, ms", "× cuSOLVER's DSgesv", "× `gesv` in double", residuals]
    for n in (16384, 32768):
        row = run("gesv_mixed", "double", (n, 1), LU_FORM)
        residuals = f"{row.errors('cuSOLVER')}, {row.error('gesv')}"
        yield [f"n = {n}", row.ms(), row.ratio("cuSOLVER"), row.ratio("gesv"), residuals]


def host_gesv(run: Run) -> Table:
    yield ["dgesv in pageable memory", "Time, ms", "× OpenBLAS"]
    for n in (4096, 16384):
        row = run("host_gesv", "double", (n, 1), LU_FORM)
        yield [f"n = {n}", row.ms(), row.ratio("OpenBLAS")]


def geqrf(run: Run, problems: Iterable[tuple[str, Shape]]) -> Table:
    rows = {
        f"{precision}, {size(shape)}": in_default_mode(run, "geqrf", precision, shape, QR_FORM)
        for precision, shape in problems
    }
    return beside_cusolver("geqrf", rows)


def geqrf_real(run: Run) -> Table:
    shapes = [*map(square, (512, 1024, 2048, 4096, 8192, 16384, 32768)), *TALL_SHAPES]
    return geqrf(run, [*(("double", shape) for shape in shapes), ("float", square(16384))])


def geqrf_complex(run: Run) -> Table:
    return geqrf(run, [("cfloat", square(4096)), ("cdouble", square(16384))])


def geqrf_data(run: Run) -> Table:
    yield ["dgeqrf; ms, against cuSOLVER", "Noise", "Condition number 10¹⁵", "Half rank"]
    for shape in [square(2048), square(8192), *TALL_SHAPES]:
        rows = [run("geqrf", "double", shape, QR_FORM)]
        for name in ("ill_conditioned", "half_rank"):
            rows.append(run("data_geqrf", "double", shape, QR_FORM, name))
        yield [size(shape), *(f"{row.ms()} ({row.ratio('cuSOLVER')}×)" for row in rows)]


def using_q(run: Run) -> Table:
    rows = {
        f"`{routine}`, {label}": run(routine, "double", shape, QR_FORM)
        for routine, label, shape in [
            ("ungqr", "8192²", square(8192)),
            ("ungqr", "16384²", square(16384)),
            ("unmqr", "8192², 8192 columns", square(8192)),
            ("gels", "1048576×256, one column", (1048576, 256, 1)),
        ]
    }
    return beside_cusolver("In double", rows)


def timed_beside_cusolver(heading: str, rows: dict[str, Row]) -> Table:
    """For methods that differ in their flops."""
    yield [heading, "Time, ms", "× cuSOLVER", "Error, and cuSOLVER's"]
    for label, row in rows.items():
        yield [label, row.ms(), row.ratio("cuSOLVER"), row.errors("cuSOLVER")]


def heev(run: Run, precision: str, orders: Iterable[int], values: Iterable[int]) -> dict[str, Row]:
    """The rows with vectors at `orders`, and those without at `values`."""

    def row(n: int, *tags: str) -> Row:
        return in_default_mode(run, "heev", precision, (n,), SPECTRAL_FORM, *tags)

    rows = {f"{precision}, n = {n}": row(n) for n in orders}
    return rows | {f"{precision}, n = {n}, values only": row(n, "values") for n in values}


def heev_real(run: Run) -> Table:
    rows = heev(run, "double", [256, 1024, 2048, 4096, 8192, 16384], [4096, 8192, 16384])
    rows |= heev(run, "float", [4096, 16384], [4096])
    for label, name in [("exp(−d²/0.02)", "gaussian"), ("eight clusters", "clustered")]:
        row = run("data_heev", "double", (8192,), SPECTRAL_FORM, name)
        rows[f"double, n = 8192, {label}"] = row
    for n in (4096, 8192):
        rows[f"`hegv`, double, n = {n}"] = run("hegv", "double", (n,), SPECTRAL_FORM)
    return timed_beside_cusolver("heev", rows)


def heev_complex(run: Run) -> Table:
    rows = heev(run, "cfloat", [8192], [4096]) | heev(run, "cdouble", [8192], [4096])
    return timed_beside_cusolver("heev", rows)


def svd(run: Run) -> Table:
    shapes = [*map(square, (256, 1024, 2048, 4096, 8192)), (100000, 1000)]
    rows = {size(shape): run("svd", "double", shape, SPECTRAL_FORM) for shape in shapes}
    for routine, n, label, name in [
        ("data_svd", 4096, "condition number 10¹⁵", "ill_conditioned"),
        ("data_svd", 4096, "half rank", "half_rank"),
        ("svd", 4096, "values only", "values"),
        ("svd", 8192, "values only", "values"),
    ]:
        rows[f"{n}², {label}"] = run(routine, "double", square(n), SPECTRAL_FORM, name)
    yield from timed_beside_cusolver("Thin SVD, in double", rows)
    fit = run("lstsq", "double", (100000, 1000, 1), SPECTRAL_FORM)
    yield ["`lstsq`, 100000×1000, one column", fit.ms(), NOT_MEASURED, fit.error()]


def emulated_factorizations(run: Run) -> Table:
    orders = 8192, 16384, 32768
    rows = {f"dpotrf, n = {n}": run("emulated_potrf", "double", (n,), "lower") for n in orders}
    rows |= {f"dgetrf, n = {n}": run("emulated_getrf", "double", square(n)) for n in orders}
    return beside_cusolver("", rows)


TABLES = [
    potrf,
    solvers,
    host_potrf,
    getrf_double,
    getrf_float,
    getrf_complex,
    getrs,
    getri,
    gesv_mixed,
    host_gesv,
    geqrf_real,
    geqrf_complex,
    geqrf_data,
    using_q,
    heev_real,
    heev_complex,
    svd,
    emulated_factorizations,
]
