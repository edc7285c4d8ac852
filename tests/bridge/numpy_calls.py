"""An ordinary numpy and scipy program, which checks its results with einsum and so without BLAS."""

import warnings
from typing import Any

import numpy as np
import scipy.linalg


def expect_product(a: Any, b: Any, product: Any) -> None:
    bound = 50 * np.finfo(a.dtype).eps * np.einsum("ik,kj", abs(a), abs(b)).max()
    assert abs(np.einsum("ik,kj", a, b) - product).max() < bound


warnings.simplefilter("error")
random = np.random.default_rng(1)
for dtype in (np.float32, np.float64):
    a: Any = random.standard_normal((40, 50)).astype(dtype)
    b: Any = np.asfortranarray(random.standard_normal((50, 30)).astype(dtype))
    expect_product(a, b, a @ b)
    expect_product(a, b, scipy.linalg.get_blas_funcs("gemm", (a, b))(1, a, b))
    gram = a @ a.T
    expect_product(a, a.T, gram)

    gram += 10 * np.eye(40, dtype=dtype)
    lower = np.linalg.cholesky(gram)
    expect_product(lower, lower.T, gram)
    expect_product(gram, scipy.linalg.cho_solve(scipy.linalg.cho_factor(gram), a), a)
    expect_product(lower, scipy.linalg.solve_triangular(lower, a, lower=True), a)
    expect_product(gram, np.linalg.solve(gram, a), a)
    q, r = scipy.linalg.qr(a)[:2]
    expect_product(q, r, a)

    _, info = scipy.linalg.get_lapack_funcs("potrf", (a,))(np.diag([1, -1, 1]).astype(dtype))
    assert info == 2
