"""The tables of what unmodified programs see."""

from collections.abc import Callable

from .cells import LU_FORM, NOT_MEASURED, QR_FORM, SPECTRAL_FORM, Table, cube, square
from .results import PRECISIONS, Row, Run, Shape, rounded


def host_gemm(run: Run) -> Table:
    yield ["", "Time, ms", "× NVBLAS at its best tile", "× OpenBLAS"]
    for precision in PRECISIONS:
        for n in (512, 1024, 2048, 4096, 8192):
            row = run("host_gemm", precision, cube(n), "NN")
            yield [f"{precision} {n}³", row.ms(), row.ratio("NVBLAS"), row.ratio("OpenBLAS")]


def complex_host(run: Run) -> Table:
    def line(label: str, row: Row, peer: str) -> list[str]:
        return [label, f"{row.ratio(peer)}× {peer}"]

    yield ["", "Against"]
    row = run("host_gemm", "cdouble", cube(8192), "NN")
    yield line("zgemm 8192³ from pageable memory", row, "NVBLAS")
    for routine, dimensions, form in [("gemm", 3, "NN"), ("potrf", 1, "lower")]:
        for n in (2, 8, 32, 128, 256, 512, 1024):
            row = run(f"drop_in_{routine}", "cdouble", (n,) * dimensions, form)
            yield line(f"z{routine} through `libblas.so.3`, n = {n}", row, "OpenBLAS")


def drop_in(run: Run) -> Table:
    columns = {"gemm": (3, "NN"), "syrk": (2, "LN"), "trsm": (2, "LLN"), "potrf": (1, "lower")}

    def cell(routine: str, n: int) -> str:
        dimensions, form = columns[routine]
        rows = run.in_both(f"drop_in_{routine}", (n,) * dimensions, form)
        return ", ".join(row.ratio("OpenBLAS") for row in rows)

    yield ["n", *columns]
    for n in (2, 8, 32, 128, 256, 384, 512, 1024, 2048, 4096, 8192):
        yield [str(n), *(cell(routine, n) for routine in columns)]


def drop_in_double(run: Run, form: str, shapes_of: Callable[[int], dict[str, Shape]]) -> Table:
    for n in (2, 4, 8, 16, 32, 64, 128, 256, 512, 1024, 2048, 4096, 8192):
        shapes = shapes_of(n).items()
        rows = (run(f"drop_in_{name}", "double", shape, form) for name, shape in shapes)
        yield [str(n), *(row.ratio("OpenBLAS") for row in rows)]


def drop_in_lu(run: Run) -> Table:
    yield ["n", "dgetrf", "dgesv, one column", "dgetrs, one column", "dgetri"]
    yield from drop_in_double(
        run, LU_FORM, lambda n: {"getrf": square(n), "gesv": (n, 1), "getrs": (n, 1), "getri": (n,)}
    )


def drop_in_qr(run: Run) -> Table:
    yield ["n", "dgeqrf", "dgels, n/2 unknowns, one column"]
    yield from drop_in_double(run, QR_FORM, lambda n: {"geqrf": square(n), "gels": (n, n // 2, 1)})


def drop_in_spectral(run: Run) -> Table:
    def cell(routine: str, shape: Shape) -> str:
        if shape[0] > {"syev": 1024, "gesvd": 512}.get(routine, 4096):
            return NOT_MEASURED
        return run(f"drop_in_{routine}", "double", shape, SPECTRAL_FORM).ratio("OpenBLAS")

    yield ["n", "dsyev", "dsyevd", "dsyevr", "dsygvd", "dgesdd", "dgesvd", "dgelsd, n/2 unknowns"]
    for n in (2, 4, 8, 16, 32, 64, 128, 256, 512, 1024, 2048, 4096):
        cells = [cell(routine, (n,)) for routine in ("syev", "syevd", "syevr", "sygvd")]
        cells += [cell(routine, square(n)) for routine in ("gesdd", "gesvd")]
        yield [str(n), *cells, cell("gelsd", (n, n // 2, 1))]


def numpy_calls(run: Run) -> Table:
    def duration(ms: float) -> str:
        return f"{ms / 1000:.2f} s" if round(ms) >= 1000 else f"{rounded(ms, (10, 2), (100, 1))} ms"

    def line(label: str, name: str, has_rewrite: bool = False) -> list[str]:
        row = run.named(name)
        ms = row.fields["real_time"]
        plain = duration(ms * row.fields["plain.ratio"])
        cupy = duration(ms * row.fields["CuPy.ratio"]) if has_rewrite else NOT_MEASURED
        ratios = row.ratio("plain"), row.ratio("CuPy") if has_rewrite else NOT_MEASURED
        return [label, name.split("/")[2], plain, duration(ms), cupy, *ratios]

    def in_linalg(package: str, size: str, *functions: str) -> list[str]:
        return [f"{package}.linalg.{function}/{size}" for function in functions]

    yield ["Call", "Size", "plain", "hyla", "CuPy", "× plain", "× CuPy"]
    for call in [
        "numpy.matmul/8000",
        *in_linalg("numpy", "8000", "cholesky", "solve", "inv"),
        *in_linalg("scipy", "8000", "solve", "inv", "cho_factor", "lu_factor"),
        "numpy.matmul/complex 4000",
        "numpy.linalg.solve/complex 4000",
        "numpy.linalg.qr/4000",
        *in_linalg("numpy", "1000000×4×4", "solve", "inv", "eigh"),
        *in_linalg("numpy", "4000", "eigh", "svd"),
        "numpy.linalg.lstsq/100000×1000",
        *in_linalg("scipy", "4000", "eigh", "svd"),
        "scipy.linalg.lstsq/100000×1000",
    ]:
        yield line(f"`{call.split('/')[0]}`", f"large/{call}", call.startswith("numpy"))
    yield line("scikit-learn's Gaussian process", "other/gaussian_process/8000")
    yield line("scikit-learn's PCA", "other/pca/8000×2000")
    yield line("scikit-learn's linear regression", "other/regression/100000×1000")


def cupy_arrays(run: Run) -> Table:
    def line(function: str, *forms: str) -> list[str]:
        def cell(n: int) -> str:
            rows = (run.named(f"device/hyla.linalg.{function}/{n}{form}") for form in ("", *forms))
            return ", ".join(row.ratio("C++") for row in rows)

        return [f"`{function}`", *map(cell, orders)]

    orders = 2048, 4096
    yield ["`hyla.linalg`", *(f"n = {n}" for n in orders)]
    for function in ("matmul", "cholesky", "solve", "inv", "slogdet"):
        yield line(function)
    for function in ("lu_factor", "lu_solve", "cho_solve", "solve_triangular"):
        yield line(function, " unchecked")


TABLES = [
    host_gemm,
    complex_host,
    drop_in,
    drop_in_lu,
    drop_in_qr,
    drop_in_spectral,
    numpy_calls,
    cupy_arrays,
]
