"""The calls that python_calls.py times: their operands, and a cheap probe of each result."""

import functools
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import numpy as np

Array = np.ndarray[Any, np.dtype[Any]]
Operands = tuple[Any, ...]
#: Takes a result and the operands, and returns two arrays that are equal if the result is right.
Probe = Callable[..., tuple[Any, Any]]

TOLERANCE = 1e-6
GROUPS = {
    "large": "numpy and scipy at n = 8000, or 4000 for longer calls, and a million 4×4 matrices",
    "sweep": "n = 2 to 1500, where hyla must cost nothing",
    "device": "hyla.linalg on CuPy arrays, beside the C++ call",
    "other": "scikit-learn",
}


class Row(NamedTuple):
    group: str
    function: str  # as a program would import it
    size: str
    operands: Callable[[], Operands]
    probe: Probe
    cpp: tuple[str, ...] = ()  # the rows of hyla-bench that add up to the same work
    everyday: bool = False  # whether it counts in the geometric mean

    @property
    def name(self) -> str:
        return f"{self.group}/{self.function.removeprefix(__name__ + '.')}/{self.size}"


@functools.lru_cache(maxsize=4)
def noise(*shape: int, is_complex: bool = False) -> Array:
    """Uniform in (-1, 1)."""
    values = np.random.default_rng(shape).uniform(-1, 1, (*shape, 1 + is_complex))
    return (values.view(complex) if is_complex else values).reshape(shape)


def vector(n: int) -> Array:
    return np.random.default_rng(n).uniform(-1, 1, n)


@functools.lru_cache(maxsize=1)
def positive(n: int) -> Array:
    """Each of its triangles is well conditioned too, and so serves as a factor."""
    a = noise(n, n) + noise(n, n).T
    np.fill_diagonal(a, 2 * n)
    return a


def stack(count: int) -> Array:
    """Every member needs pivoting, and none is nearly singular."""
    return noise(count, 4, 4) + 5 * np.eye(4)[::-1]


def symmetric_stack(count: int) -> Array:
    return noise(count, 4, 4) + noise(count, 4, 4).swapaxes(1, 2)


def factors(n: int) -> tuple[Array, Array]:
    return positive(n) / (2 * n), np.arange(n, dtype=np.int32)


def of_known_determinant(n: int) -> Array:
    """det(I + u uᵀ) = 1 + uᵀu"""
    return np.eye(n) + np.outer(vector(n), vector(n))


def samples(m: int, n: int) -> tuple[Array, Array]:
    """Data, and responses that are exactly linear in them."""
    return noise(m, n), noise(m, n) @ vector(n)


def times(a: Array, x: Array) -> Array:
    """Products with a vector never reach hyla."""
    return np.asarray(a @ x if a.ndim == 2 else np.einsum("...ij,...j", a, x))


def lower_times(a: Array, x: Array, unit: bool = False) -> Array:
    """tril(A) x, by strips, since a copy of A would take longer than the call under test."""
    y = x.copy() if unit else np.zeros_like(x)
    for start in range(0, len(x), 256):
        strip = slice(start, start + 256)
        y[strip] += a[strip, :start] @ x[:start] + np.tril(a[strip, strip], -unit) @ x[strip]
    return y


def upper_times(a: Array, x: Array) -> Array:
    y = np.zeros_like(x)
    for start in range(0, len(x), 256):
        strip, rest = slice(start, start + 256), slice(start + 256, None)
        y[strip] = np.triu(a[strip, strip]) @ x[strip] + a[strip, rest] @ x[rest]
    return y


def mixed(b: Array) -> Array:
    """One vector that every column has a part in."""
    return b if b.ndim == 1 else times(b, vector(b.shape[-1]))


def is_product(c: Array, a: Array, b: Array) -> tuple[Array, Array]:
    return mixed(c), times(a, mixed(b))


def is_solution(x: Array, a: Array, b: Array) -> tuple[Array, Array]:
    return times(a, mixed(x)), mixed(b)


def is_inverse(x: Array, a: Array) -> tuple[Array, Array]:
    return times(a, mixed(x)), vector(a.shape[-1])


def is_cholesky(factor: Array, a: Array) -> tuple[Array, Array]:
    return factor @ mixed(factor.T), mixed(a)


def is_cho_factor(result: Operands, a: Array) -> tuple[Array, Array]:
    return lower_times(result[0].T, upper_times(result[0], vector(len(a)))), mixed(a)


def is_cho_solution(x: Array, factor: Operands, b: Array) -> tuple[Array, Array]:
    return lower_times(factor[0], upper_times(factor[0].T, mixed(x))), mixed(b)


def is_triangular_solution(x: Array, a: Array, b: Array) -> tuple[Array, Array]:
    return upper_times(a, mixed(x)), mixed(b)


def lu_times(lu_and_pivots: Operands, x: Array) -> Array:
    lu, pivots = lu_and_pivots
    y = lower_times(lu, upper_times(lu, x), unit=True)
    for row, other in reversed(list(enumerate(pivots))):
        y[row], y[other] = y[other], y[row]
    return y


def is_lu(result: Operands, a: Array) -> tuple[Array, Array]:
    return lu_times(result, vector(len(a))), mixed(a)


def is_lu_solution(x: Array, lu_and_pivots: Operands, b: Array) -> tuple[Array, Array]:
    return lu_times(lu_and_pivots, mixed(x)), mixed(b)


def is_determinant(determinant: Array, a: Array) -> tuple[Array, float]:
    return determinant, 1 + float(vector(len(a)) @ vector(len(a)))


def is_slogdet(result: Operands, a: Array) -> tuple[Array, float]:
    return is_determinant(result[0] * np.exp(result[1]), a)


def is_qr(result: Operands, a: Array) -> tuple[Array, Array]:
    return result[0] @ mixed(result[1]), mixed(a)


def is_eigh(result: Operands, a: Array) -> tuple[Array, Array]:
    return is_svd((result[1], result[0], result[1].swapaxes(-1, -2)), a)


def is_spectrum(values: Array, a: Array) -> tuple[float, float]:
    """The variance of the eigenvalues, by A's entries."""
    return float(np.var(values)), np.sum(a * a) / len(a) - np.mean(a.diagonal()) ** 2


def is_svd(result: Operands, a: Array) -> tuple[Array, Array]:
    return times(result[0], result[1] * mixed(result[2])), mixed(a)


def is_fit(result: Operands, x: Array, y: Array) -> tuple[Array, Array]:
    return x @ result[0], y


def gaussian_process(x: Array, y: Array) -> Operands:
    from sklearn.gaussian_process import GaussianProcessRegressor

    return (GaussianProcessRegressor(alpha=0.1, optimizer=None).fit(x, y).alpha_,)


def is_gaussian_process(result: Operands, x: Array, y: Array) -> tuple[Array, Array]:
    kernel_rows = np.exp(-((x[:16, None] - x) ** 2).sum(axis=-1) / 2)
    return kernel_rows @ result[0] + 0.1 * result[0][:16], y[:16]


def pca(x: Array) -> Operands:
    from sklearn.decomposition import PCA

    model = PCA().fit(x)
    return model.components_[0], model.explained_variance_[0]


def is_pca(result: Operands, x: Array) -> tuple[Array, Array]:
    scores = x @ result[0]
    return x.T @ (scores - scores.mean()) / (len(x) - 1), result[1] * result[0]


def regression(x: Array, y: Array) -> Operands:
    from sklearn.linear_model import LinearRegression

    return (LinearRegression().fit(x, y).coef_,)


def _host_rows(group: str, n: int) -> Iterator[Row]:
    def row(function: str, operands: Callable[[], Operands], probe: Probe) -> Row:
        everyday = group == "large" and (
            function.startswith("numpy") or function.endswith(".solve")
        )
        return Row(group, function, str(n), operands, probe, everyday=everyday)

    yield row("numpy.matmul", lambda: (noise(n, n), positive(n)), is_product)
    yield row("numpy.linalg.cholesky", lambda: (positive(n),), is_cholesky)
    for package in ("numpy", "scipy"):
        yield row(f"{package}.linalg.solve", lambda: (noise(n, n), vector(n)), is_solution)
        yield row(f"{package}.linalg.inv", lambda: (noise(n, n),), is_inverse)
    yield row("scipy.linalg.cho_factor", lambda: (positive(n),), is_cho_factor)
    yield row("scipy.linalg.lu_factor", lambda: (noise(n, n),), is_lu)
    if group == "sweep":
        yield row("numpy.linalg.qr", lambda: (noise(n, n),), is_qr)
        yield row("numpy.linalg.det", lambda: (of_known_determinant(n),), is_determinant)
        yield row(
            "scipy.linalg.cho_solve", lambda: ((positive(n), True), vector(n)), is_cho_solution
        )


def _complex_and_stacked_rows(n: int, count: int) -> Iterator[Row]:
    def a() -> Array:
        return noise(n, n, is_complex=True)

    row = functools.partial(Row, "large", everyday=True)
    size = f"complex {n}"
    yield row("numpy.matmul", size, lambda: (a(), a().conj()), is_product)
    yield row("numpy.linalg.solve", size, lambda: (a(), noise(n, is_complex=True)), is_solution)
    yield row("numpy.linalg.qr", str(n), lambda: (noise(n, n),), is_qr)
    size = f"{count}×4×4"
    yield Row(
        "large", "numpy.linalg.solve", size, lambda: (stack(count), noise(count, 4, 1)), is_solution
    )
    yield Row("large", "numpy.linalg.inv", size, lambda: (stack(count),), is_inverse)
    yield Row("large", "numpy.linalg.eigh", size, lambda: (symmetric_stack(count),), is_eigh)


def _spectral_rows(group: str, n: int, tall: tuple[int, int]) -> Iterator[Row]:
    for package in ("numpy", "scipy"):
        row = functools.partial(Row, group, everyday=(group, package) == ("large", "numpy"))
        yield row(f"{package}.linalg.eigh", str(n), lambda: (positive(n),), is_eigh)
        yield row(f"{package}.linalg.svd", str(n), lambda: (noise(n, n),), is_svd)
        yield row(f"{package}.linalg.lstsq", "{}×{}".format(*tall), lambda: samples(*tall), is_fit)
    if group == "sweep":
        yield Row(group, "numpy.linalg.eigvalsh", str(n), lambda: (positive(n),), is_spectrum)
        yield Row(group, "numpy.linalg.pinv", str(n), lambda: (noise(n, n),), is_inverse)


def _device_rows(n: int) -> Iterator[Row]:
    def row(function: str, operands: Callable[[], Operands], probe: Probe, *cpp: str) -> Row:
        return Row("device", f"hyla.linalg.{function}", str(n), operands, probe, cpp)

    gemm, potrf = f"gemm/double/{n}x{n}x{n}/NN", f"potrf/double/{n}/lower"
    potrs, trsm = f"potrs/double/{n}x{n}/L", f"trsm/double/{n}x{n}/LUN"
    getrf, getrs = f"getrf/double/{n}x{n}/pivoted", f"getrs/double/{n}x{n}/pivoted"
    getri = f"getri/double/{n}/pivoted"
    yield row("matmul", lambda: (noise(n, n), positive(n)), is_product, gemm)
    yield row("cholesky", lambda: (positive(n),), is_cholesky, potrf)
    for checked in (
        row("cho_solve", lambda: ((positive(n), True), noise(n, n)), is_cho_solution, potrs),
        row("solve_triangular", lambda: (positive(n), noise(n, n)), is_triangular_solution, trsm),
        row("lu_factor", lambda: (noise(n, n),), is_lu, getrf),
        row("lu_solve", lambda: (factors(n), noise(n, n)), is_lu_solution, getrs),
    ):
        yield checked
        yield checked._replace(size=f"{n} unchecked")  # with check_finite=False, as in C++
    yield row("solve", lambda: (noise(n, n), positive(n)), is_solution, getrf, getrs)
    yield row("inv", lambda: (noise(n, n),), is_inverse, getrf, getri)
    yield row("slogdet", lambda: (of_known_determinant(n),), is_slogdet, getrf)


def _other_rows(capped: Callable[[int], int]) -> Iterator[Row]:
    def row(function: str, size: object, operands: Callable[[], Operands], probe: Probe) -> Row:
        return Row("other", function, str(size), operands, probe, everyday=True)

    points = capped(8000)
    tall, wide = (100 * capped(1000), capped(1000)), (4 * capped(2000), capped(2000))
    yield row(
        f"{__name__}.gaussian_process", points, lambda: samples(points, 3), is_gaussian_process
    )
    yield row(f"{__name__}.pca", "{}×{}".format(*wide), lambda: (noise(*wide),), is_pca)
    yield row(f"{__name__}.regression", "{}×{}".format(*tall), lambda: samples(*tall), is_fit)


def all_rows(largest: int) -> dict[str, Row]:
    """No host size is a large power of two: numpy copies those slowly, which would flatter hyla."""

    def capped(n: int) -> int:
        return min(n, largest)

    rows = [
        *_host_rows("large", capped(8000)),
        *_complex_and_stacked_rows(capped(4000), capped(10**6)),
        *_spectral_rows("large", capped(4000), (100 * capped(1000), capped(1000))),
    ]
    for n in (2, 10, 50, 150, 400, 750, 1500):
        rows += _host_rows("sweep", capped(n))
        rows += _spectral_rows("sweep", capped(n), (2 * capped(n), capped(n)))
    for n in (2048, 4096):
        rows += _device_rows(capped(n))
    rows += _other_rows(capped)
    return {row.name: row for row in rows}
