"""The headline figures, the machine, and the errors of the math modes."""

from collections.abc import Callable

from .cells import MODE_HEADINGS, MODES, Table, cube, square
from .results import Row, Run

HOST_LINK = "PCIe 5"  # which hyla-bench does not record


def speed(run: Run) -> Table:
    """The headline figures. They come from every part of a run, so each line stands alone."""

    def rate(row: Row) -> str:
        return f"{row.rate()} Tflop/s"

    def time(row: Row) -> str:
        return f"{row.ms()} ms"

    def bandwidth(row: Row) -> str:
        return f"{row.percent('percent_of_ceiling')} of the copy bandwidth"

    def line(label: str, name: str, figure: Callable[[Row], str], peer: str) -> list[str]:
        if not run.has(name):
            return [label]
        row = run.named(name)
        ratio = row.ratio("plain" if peer == "numpy" else peer)
        return [label, figure(row), f"{ratio}× {peer} {run.version(peer)}"]

    yield ["", "hyla", "Against"]
    for label, name in [
        ("sgemm 8192³, with a fifth of the error", "gemm/float/8192x8192x8192/NN/accurate"),
        ("dgemm 8192³", "gemm/double/8192x8192x8192/NN"),
        ("dgemm 16384³, emulated (opt-in)", "emulated_gemm/double/16384x16384x16384/NN"),
        ("cgemm 8192³", "gemm/cfloat/8192x8192x8192/NN/accurate"),
    ]:
        yield line(label, name, rate, "cuBLAS")
    for label, name, figure in [
        ("Cholesky, float, n = 32768", "potrf/float/32768/lower/accurate", rate),
        ("Cholesky, double, n = 32768", "potrf/double/32768/lower", rate),
        ("LU, double, n = 16384", "getrf/double/16384x16384/pivoted", rate),
        ("QR, double, n = 16384", "geqrf/double/16384x16384/householder", rate),
        ("Eigenvalues and vectors, double, n = 16384", "heev/double/16384/spectral", time),
        ("SVD, double, n = 8192", "svd/double/8192x8192/spectral", time),
    ]:
        yield line(label, name, figure, "cuSOLVER")
    yield line("Batched 4×4 sgemm", "batched_gemm/float/4/NN", bandwidth, "cuBLAS")
    label = "dgemm 8192³ from pageable host memory"
    yield line(label, "host_gemm/double/8192x8192x8192/NN", time, "NVBLAS")
    label = "`numpy.linalg.solve` under `hyla-run`, n = 8000"
    yield line(label, "large/numpy.linalg.solve/8000", time, "numpy")


def machine(run: Run) -> Table:
    facts = run.context
    read, copy = (run(routine, "float", (2**29,)).rate() for routine in ("read", "copy"))
    nvidia = f"cuBLAS and NVBLAS {facts['cuBLAS']}; cuSOLVER {facts['cuSOLVER']}"
    yield ["", ""]
    yield ["GPU", f"{facts['GPU']}, {HOST_LINK}; peaks {facts['peaks']}"]
    yield ["Measured bandwidth", f"read {read} GB/s, copy {copy} GB/s"]
    yield ["CPU", facts["CPU"]]
    yield ["Peers", f"{nvidia}; OpenBLAS {facts['OpenBLAS']}"]


def errors(run: Run) -> Table:
    yield ["‖result − exact‖ / ‖exact‖", "cuBLAS or cuSOLVER", *MODE_HEADINGS]
    for label, routine, shape, form, peer in [
        ("gemm 1024³", "gemm", cube(1024), "NN", "cuBLAS"),
        ("gemm 8192³", "gemm", cube(8192), "NN", "cuBLAS"),
        ("gemm 16384×16384×256", "gemm", (16384, 16384, 256), "NN", "cuBLAS"),
        ("syrk 8192", "syrk", square(8192), "LN", "cuBLAS"),
        ("trsm 8192, residual", "trsm", square(8192), "LLN", "cuBLAS"),
        ("potrf 32768, L Lᵀ against A", "potrf", (32768,), "lower", "cuSOLVER"),
    ]:
        rows = [run.in_mode(routine, mode, shape, form) for mode in MODES]
        yield [label, rows[0].error(peer), *(row.error() for row in rows)]


TABLES = [speed, machine]
