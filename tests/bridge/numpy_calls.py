"""An ordinary numpy and scipy program, which checks its results with einsum and so without BLAS."""

import warnings
from functools import partial
from typing import Any

import numpy as np
import scipy.linalg


def expect_product(a: Any, b: Any, product: Any) -> None:
    bound = 50 * np.finfo(a.dtype).eps * np.einsum("ik,kj", abs(a), abs(b)).max()
    assert abs(np.einsum("ik,kj", a, b) - product).max() < bound


def noise(rows: int, columns: int, dtype: Any) -> Any:
    real, imaginary = random.standard_normal((2, rows, columns))
    return (real + 1j * imaginary if np.dtype(dtype).kind == "c" else real).astype(dtype)


warnings.simplefilter("error")
random = np.random.default_rng(1)
for dtype, n in ((np.float32, 40), (np.float64, 40), (np.complex64, 20), (np.complex128, 20)):
    a = noise(n, n + 10, dtype)
    b = np.asfortranarray(noise(n + 10, n - 10, dtype))
    expect_product(a, b, a @ b)
    expect_product(a, b, scipy.linalg.get_blas_funcs("gemm", (a, b))(1, a, b))
    expect_product(a, a.T, a @ a.T)

    gram = a @ a.conj().T + 10 * np.eye(n, dtype=dtype)
    lower = np.linalg.cholesky(gram)
    expect_product(lower, lower.conj().T, gram)
    expect_product(gram, scipy.linalg.cho_solve(scipy.linalg.cho_factor(gram), a), a)
    expect_product(lower, scipy.linalg.solve_triangular(lower, a, lower=True), a)

    general = np.roll(gram, 1, axis=0)  # needs pivoting
    expect_product(general, np.linalg.solve(general, a), a)
    expect_product(general, scipy.linalg.solve(general, a), a)
    expect_product(general, scipy.linalg.lu_solve(scipy.linalg.lu_factor(general), a), a)
    for invert in (np.linalg.inv, scipy.linalg.inv):
        expect_product(invert(general), general, np.eye(n))
    determinant = (-1) ** (n - 1) * np.prod(lower.diagonal().real / 8) ** 2
    for det in (np.linalg.det, scipy.linalg.det):
        assert abs(det(general / 64) / determinant - 1) < 50 * n * np.finfo(dtype).eps

    for qr in (np.linalg.qr, scipy.linalg.qr):
        q, r = qr(a)[:2]
        expect_product(q, r, a)

    few = a[:6, :4]
    square = gram[:5, :5]
    solvers: list[Any] = [
        partial(scipy.linalg.eigh, driver=driver) for driver in ("ev", "evd", "evr")
    ]
    for eigh in (np.linalg.eigh, partial(scipy.linalg.eigh, subset_by_index=(1, 2)), *solvers):
        w, z = eigh(square)
        expect_product(square, z, z * w)
    w, z = scipy.linalg.eigh(square, 2 * np.eye(5, dtype=dtype))
    expect_product(square, z, 2 * z * w)
    solvers = [partial(scipy.linalg.svd, lapack_driver=driver) for driver in ("gesdd", "gesvd")]
    for svd in (np.linalg.svd, *solvers):
        u, s, vt = svd(few, full_matrices=False)
        expect_product(u * s, vt, few)
    for lstsq in (partial(np.linalg.lstsq, rcond=None), scipy.linalg.lstsq):
        expect_product(few.T, lstsq(few.T, square[:4])[0], square[:4])

    _, info = scipy.linalg.get_lapack_funcs("potrf", (a,))(np.diag([1, -1, 1]).astype(dtype))
    assert info == 2
