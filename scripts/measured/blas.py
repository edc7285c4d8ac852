"""The tables of products and vector routines."""

from collections.abc import Iterable

from .cells import (
    COMPLEX_PRECISIONS,
    MODE_HEADINGS,
    MODES,
    NOT_MEASURED,
    Table,
    cube,
    mode_cells,
    size,
    square,
)
from .results import PRECISIONS, Run, Shape


def gemm(run: Run) -> Table:
    orders = 256, 384, 512, 640, 768, 896, 1024, 1280, 1536, 2048, 3072, 4096, 4097, 8192, 16384
    yield ["m×n×k", *MODE_HEADINGS, "double"]
    for shape in [*map(cube, orders), (16384, 16384, 256), (1048576, 32, 32), (64, 64, 1048576)]:
        yield [size(shape), *mode_cells(run, "gemm", shape, "NN", "cuBLAS")]
    for shape in map(cube, (4096, 4097, 8192)):
        for form in ("NT", "TN", "TT"):
            cells = mode_cells(run, "gemm", shape, form, "cuBLAS", ["ieee", "accurate"])
            yield [f"{size(shape)} {form}", *cells]


def thin(run: Run) -> Table:
    yield ["n", "`accurate`", "double"]
    for n in (2, 4, 8, 16, 24, 32, 48, 64, 96, 128, 192, 256, 384, 512):
        shape = 16384, n, 16384
        rows = (run.in_mode("thin_gemm", mode, shape, "NN") for mode in ("accurate", "double"))
        yield [str(n), *(row.against("cuBLAS") for row in rows)]


def data(run: Run) -> Table:
    def gemm_on(name: str) -> str:
        return run.in_mode("data_gemm", "accurate", cube(8192), "NN", name).against("cuBLAS")

    yield ["Data", "sgemm 8192³", "spotrf 16384"]
    for label, name in [("exp(−d²/0.02)", "gaussian"), ("exp(−d/0.02)", "laplacian")]:
        factored = run.in_mode("data_potrf", "accurate", (16384,), "lower", name)
        yield [label, gemm_on(name), factored.against("cuSOLVER")]
    yield ["Noise × 10¹⁵", gemm_on("huge"), NOT_MEASURED]
    yield ["Noise with 10⁻³⁵ in one entry of 100,000", gemm_on("specked"), NOT_MEASURED]


def ladder(run: Run) -> Table:
    rungs = ["naive", "coalesced", "shared_tiled", "unrolled"]
    rungs += ["register_tiled", "prefetched", "warp_tiled"]
    yield ["Rung, at 4096³", "Tflop/s", "Of the FP32 peak"]
    for tags in [*([rung, "ieee"] for rung in rungs), ["accurate"], ["fast"]]:
        row = run("ladder", "float", cube(4096), "NN", *tags)
        yield [f"`{tags[0]}`", row.against("cuBLAS"), row.percent("percent_of_peak")]


def level3(run: Run) -> Table:
    yield ["", *MODE_HEADINGS, "double"]
    for routine, n, form, modes in [
        ("syrk", 2048, "LN", MODES),
        ("syrk", 8192, "LN", MODES),
        ("syrk", 8192, "UT", MODES),
        ("trsm", 2048, "LLN", MODES),
        ("trsm", 8192, "LLN", MODES),
        ("trsm", 8192, "LUN", MODES),
        ("trsm", 8192, "RLT", MODES),
        ("symm", 8192, "LL", ["accurate"]),
        ("syr2k", 8192, "LN", ["accurate"]),
        ("trmm", 8192, "LLN", ["accurate"]),
    ]:
        yield [
            f"{routine} {n}² {form}",
            *mode_cells(run, routine, square(n), form, "cuBLAS", modes),
        ]


def vectors(run: Run) -> Table:
    def line(routine: str, shape: Shape, *form: str) -> list[str]:
        cells = (row.against("cuBLAS") for row in run.in_both(routine, shape, *form))
        return [" ".join([routine, size(shape), *form]), *cells]

    skinny = (4194304, 64), (64, 4194304), (16777216, 8), (8, 16777216)
    yield ["", *PRECISIONS]
    for shape in [square(16384), square(16383), *skinny, square(4096)]:
        yield line("gemv", shape, "N")
        yield line("gemv", shape, "T")
    for routine, n in [("symv", 16383), ("symv", 32768), ("trsv", 4096), ("trsv", 16384)]:
        yield line(routine, (n,), "L")
    for routine in ("axpy", "scal", "dot", "nrm2"):
        yield line(routine, (2**27,))


def complex_types(run: Run) -> Table:
    def line(routine: str, shape: Shape, form: str, peer: str = "cuBLAS") -> list[str]:
        rows = run(routine, "cfloat", shape, form, "accurate"), run(routine, "cdouble", shape, form)
        cells = [row.against(peer) for row in rows]
        return [f"{routine} {size(shape)} {form}", *cells, rows[0].errors(peer)]

    yield ["", *COMPLEX_PRECISIONS, "cfloat's error, and its peer's"]
    for n in (256, 384, 511, 512, 768, 1000, 1024, 1537, 2048, 3071, 4096, 8191):
        yield line("gemm", cube(n), "NN")
    for form in ("NN", "TT", "NC", "CN"):
        yield line("gemm", cube(8192), form)
    for mode in ("ieee", "fast"):
        row = run("gemm", "cfloat", cube(8192), "NN", mode)
        label = f"gemm 8192³ NN, `{mode}`"
        yield [label, row.against("cuBLAS"), NOT_MEASURED, row.errors("cuBLAS")]
    for shape in [(8192, 8192, 256), (8192, 32, 8192)]:
        yield line("gemm", shape, "NN")
    yield line("herk", square(8192), "LN")
    yield line("trsm", square(8192), "LLN")
    for n in (4096, 16384):
        yield line("potrf", (n,), "lower", "cuSOLVER")


def complex_memory_bound(run: Run) -> Table:
    def line(label: str, routine: str, shape: Shape, form: str) -> list[str]:
        rows = (run(routine, precision, shape, form) for precision in COMPLEX_PRECISIONS)
        return [label, *(row.of_ceiling("cuBLAS") for row in rows)]

    yield ["", *COMPLEX_PRECISIONS]
    for n in (4, 5, 6, 8, 9, 12, 16, 17, 24, 32):
        yield line(f"batched gemm, n = {n}", "batched_gemm", (n,), "NN")
    for n in (4096, 16384):
        for form in ("N", "C"):
            yield line(f"gemv {n}² {form}", "gemv", square(n), form)


def emulated_products(run: Run, precision: str, cases: Iterable[tuple[str, Shape, str]]) -> Table:
    yield ["", "Path", "Tflop/s, against cuBLAS", "× `ieee`", "Error, and cuBLAS's"]
    for routine, shape, form in cases:
        row = run(f"emulated_{routine}", precision, shape, form)
        label = f"{routine} {size(shape)} {form.replace('/', ', ')}"
        path = "INT8" if row.fields["emulated"] else "refused" if row.fields["refused"] else "FP64"
        yield [label, path, row.against("cuBLAS"), row.ratio("ieee"), row.errors("cuBLAS")]


def emulated(run: Run) -> Table:
    orders = 4096, 8192, 16384
    cases = [("gemm", cube(n), form) for n in orders for form in ("NN", "NN/normal")]
    return emulated_products(run, "double", [*cases, ("syrk", square(8192), "LN")])


def emulated_shapes(run: Run) -> Table:
    shapes = [cube(n) for n in (256, 1024, 1536, 2048, 2560, 3072, 4097)]
    shapes += [(16384, n, 16384) for n in (64, 512, 1024, 2048)]
    shapes += [(16384, 16384, k) for k in (256, 512, 1024, 2048)]
    shapes += [(1024, 1024, 65536), (2048, 2048, 140000)]
    cases = [("gemm", shape, "NN") for shape in shapes]
    cases += [("gemm", cube(8192), form) for form in ("NT", "TN", "NN/gaussian")]
    cases += [("gemm", cube(n), "NN/wide") for n in (3072, 4096, 8192)]
    return emulated_products(run, "double", cases)


def emulated_complex(run: Run) -> Table:
    cases = [("gemm", cube(n), "NN") for n in (1024, 2048, 4096, 8192)]
    return emulated_products(run, "cdouble", [*cases, ("gemm", cube(4096), "NN/wide")])


TABLES = [
    gemm,
    thin,
    data,
    ladder,
    level3,
    vectors,
    complex_types,
    complex_memory_bound,
    emulated,
    emulated_shapes,
    emulated_complex,
]
