"""numpy.linalg's and scipy.linalg's routines on the GPU, with their signatures, types and errors.

They take numpy arrays, and CuPy, PyTorch and JAX arrays that are on the GPU, and return the kind
that came in. Leading axes are stacks of matrices, and broadcast. No argument is ever written to.
A call on host data that the GPU would not speed up, or cannot serve, runs in numpy or scipy.
"""

import functools
import warnings
from types import ModuleType
from typing import TYPE_CHECKING, Any, Literal, get_args

import numpy as np
from numpy.linalg import LinAlgError

from hyla import _operands, _routines, _spectral
from hyla._operands import UNSET, Array, Attempt, are_ours, numpy_type, scipy_type

if TYPE_CHECKING:
    from numpy.linalg._linalg import EighResult, QRResult, SlogdetResult, SVDResult

__all__ = [
    "LinAlgError",
    "cho_solve",
    "cholesky",
    "det",
    "eigh",
    "eigvalsh",
    "inv",
    "lstsq",
    "lu_factor",
    "lu_solve",
    "matmul",
    "pinv",
    "qr",
    "slogdet",
    "solve",
    "solve_triangular",
    "svd",
    "svdvals",
]

Triangle = Literal["L", "U", "l", "u"]

# numpy lets NaN through in patterns that depend on its LAPACK, so such host data is left to it.
# That is why `check_finite` below is `on_host`.


def matmul(x1: Array, x2: Array, /) -> Array:
    """The product `x1 @ x2`. Integers and half precision are left to the arrays' own library."""
    if not are_ours(x1, x2):
        return np.matmul(x1, x2)
    with Attempt(x1) as on_host:
        _operands.require_conformable(x1, x2)
        dtype = _operands.common_type(x1, x2)
        if dtype.char in "fdFD" and min(x1.ndim, x2.ndim) > 1:
            return _routines.matmul(x1, x2, dtype)
        if dtype.char in "fdFD" and not on_host:
            product = _routines.matmul(
                x1 if x1.ndim > 1 else x1[None], x2 if x2.ndim > 1 else x2[:, None], dtype
            )
            return product[
                ..., slice(None) if x1.ndim > 1 else 0, slice(None) if x2.ndim > 1 else 0
            ]
    return x1 @ x2


def cholesky(a: Array, /, *, upper: bool = False) -> Array:
    """L of A = L Lᴴ, from the lower triangle of `a`; with `upper`, U of A = Uᴴ U, from the upper.

    Raises `LinAlgError` if a matrix is not positive definite.
    """
    if are_ours(a):
        with Attempt(a, "Matrix is not positive definite") as on_host:
            _operands.require_square(a)
            return _routines.cholesky(
                a, numpy_type(a), lower=not upper, widen=True, check_finite=on_host
            )
    return np.linalg.cholesky(a, upper=True) if upper else np.linalg.cholesky(a)


def solve(a: Array, b: Array) -> Array:
    """X of A X = B. `b` is a vector if it has one dimension, and otherwise (..., n, k).

    Raises `LinAlgError` if a matrix is singular.
    """
    if are_ours(a, b):
        with Attempt(a) as on_host:
            _operands.require_square(a)
            _operands.require_conformable(a, b)
            return _routines.solve(a, b, numpy_type(a, b), widen=True, check_finite=on_host).x
    return np.linalg.solve(a, b)


def inv(a: Array) -> Array:
    """A⁻¹. Raises `LinAlgError` if a matrix is singular."""
    if are_ours(a):
        with Attempt(a) as on_host:
            _operands.require_square(a)
            return _routines.inv(a, numpy_type(a), widen=True, check_finite=on_host).x
    return np.linalg.inv(a)


def det(a: Array) -> Array:
    """The determinant. That of a large matrix is often out of range, where `slogdet`'s is not."""
    if are_ours(a):
        with Attempt(a) as on_host:
            _operands.require_square(a)
            return _routines.det(a, numpy_type(a), widen=True, check_finite=on_host)
    return np.linalg.det(a)


def slogdet(a: Array) -> "SlogdetResult":
    """The named pair (`sign`, `logabsdet`) of the determinant: 0 and -inf for a singular matrix."""
    if are_ours(a):
        with Attempt(a) as on_host:
            _operands.require_square(a)
            pair = _routines.slogdet(a, numpy_type(a), widen=True, check_finite=on_host)
            return _slogdet_result()(*pair)
    return np.linalg.slogdet(a)


def qr(a: Array, mode: _routines.QrMode = "reduced") -> Any:  # noqa: ANN401
    """The named pair (`Q`, `R`) of an m x n matrix; Q has min(m, n) columns, or m if "complete".

    Mode "r" gives R alone, and "raw" the transpose of LAPACK's reflectors, and their τ.
    """
    if are_ours(a):
        with Attempt(a) as on_host:
            if mode not in get_args(_routines.QrMode):
                raise ValueError(f"Unrecognized mode '{mode}'")
            _operands.require_matrices(a)
            parts = _routines.qr(a, numpy_type(a), mode=mode, widen=True, check_finite=on_host)
            return parts[0] if mode == "r" else parts if mode == "raw" else _qr_result()(*parts)
    return np.linalg.qr(a, mode)


def eigh(a: Array, UPLO: Triangle = "L") -> "EighResult":
    """The named pair (`eigenvalues`, `eigenvectors`) of a Hermitian matrix, from that triangle.

    The values ascend, and the vectors are columns. Raises `LinAlgError` if it cannot converge.
    """
    if are_ours(a):
        with Attempt(a, "Eigenvalues did not converge"):
            return _eigh_result()(*_eigh(a, UPLO, vectors=True))
    return np.linalg.eigh(a, UPLO)


def eigvalsh(a: Array, UPLO: Triangle = "L") -> Array:
    """The ascending eigenvalues of a Hermitian matrix, from that triangle."""
    if are_ours(a):
        with Attempt(a, "Eigenvalues did not converge"):
            return _eigh(a, UPLO, vectors=False)[0]
    return np.linalg.eigvalsh(a, UPLO)


def svd(
    a: Array, full_matrices: bool = True, compute_uv: bool = True, hermitian: bool = False
) -> Any:  # noqa: ANN401
    """The named triple (`U`, `S`, `Vh`) of an m x n matrix, or without `compute_uv`, `S` alone.

    `S` descends. `U` and `Vh` are square if `full_matrices`, and else have min(m, n) vectors.
    `hermitian` reads only the lower triangle. Raises `LinAlgError` if it cannot converge.
    """
    if are_ours(a):
        with Attempt(a, "SVD did not converge"):
            (_operands.require_square if hermitian else _operands.require_matrices)(a)
            parts = _spectral.svd(
                a,
                numpy_type(a),
                vectors=bool(compute_uv),
                full=bool(full_matrices),
                hermitian=bool(hermitian),
                widen=True,
            )
            return _svd_result()(*parts) if compute_uv else parts[0]
    return np.linalg.svd(a, full_matrices, compute_uv, hermitian)  # type: ignore[call-overload]


def svdvals(x: Array, /) -> Array:
    """The descending singular values."""
    return svd(x, compute_uv=False)


def lstsq(a: Array, b: Array, rcond: float | None = None) -> tuple[Array, Array, np.int32, Array]:
    """(`x`, `residuals`, `rank`, `s`) for the least X that minimises ‖B − A X‖. A is one matrix.

    Singular values `s` up to `rcond` times the largest count as zero; None is max(m, n) ε.
    `residuals` has each column's sum of squares if A is tall and of full rank, and else is empty.
    """
    if are_ours(a, b):
        with Attempt(a, "SVD did not converge in Linear Least Squares") as on_host:
            _operands.require_fit(a, b)
            fit = _spectral.lstsq(
                a, b, numpy_type(a, b), rcond=rcond, widen=True, check_finite=on_host
            )
            return fit.x, fit.residuals, np.int32(fit.rank), fit.values
    return np.linalg.lstsq(a, b, rcond)


def pinv(a: Array, rcond: Array = None, hermitian: bool = False, *, rtol: Array = UNSET) -> Array:
    """The pseudo-inverse. Singular values up to `rcond` times the largest count as zero.

    That is 1e-15 by default; for a stack it may be a numpy array. `rtol` is another name for it,
    under which None is max(m, n) ε. `hermitian` reads only the lower triangle.
    """
    if are_ours(a):
        with Attempt(a, "SVD did not converge"):
            (_operands.require_square if hermitian else _operands.require_matrices)(a)
            tolerance = _operands.pinv_tolerance(a, rcond, rtol)
            return _spectral.pinv(
                a, numpy_type(a), rtol=tolerance, hermitian=bool(hermitian), widen=True
            )
    if rtol is UNSET:  # which numpy 1 does not know
        return np.linalg.pinv(a, 1e-15 if rcond is None else rcond, hermitian)
    return np.linalg.pinv(a, rcond, hermitian, rtol=rtol)


def lu_factor(
    a: Array, overwrite_a: bool = False, check_finite: bool = True
) -> tuple[Array, Array]:
    """(`lu`, `piv`): L and U of P A = L U in one matrix, and the row that each was exchanged with.

    A zero pivot brings scipy's `LinAlgWarning`. `check_finite` raises `ValueError` for NaN or Inf.
    """
    if are_ours(a):
        with Attempt(a):
            _operands.require_matrices(a, ValueError)
            lu, pivots, info = _routines.lu_factor(a, scipy_type(a), check_finite=check_finite)
            if info:
                message = f"Diagonal number {info} is exactly zero. Singular matrix."
                warnings.warn(message, _scipy().LinAlgWarning, stacklevel=2)
            return lu, pivots
    lu, pivots = _scipy().lu_factor(a, check_finite=check_finite)
    return lu, pivots


def lu_solve(
    lu_and_piv: tuple[Array, Array],
    b: Array,
    trans: int = 0,
    overwrite_b: bool = False,
    check_finite: bool = True,
) -> Array:
    """X of A X = B, from `lu_factor`'s result; of Aᵀ X = B if `trans` is 1, and Aᴴ X = B if 2."""
    lu, pivots = lu_and_piv
    if are_ours(lu, pivots, b):
        with Attempt(lu):
            _require_system(lu, b)
            if pivots.ndim == 0 or pivots.shape[-1] != lu.shape[-1]:
                raise ValueError(f"there must be {lu.shape[-1]} pivots for each matrix")
            return _routines.lu_solve(
                lu, pivots, b, scipy_type(lu, b), trans=_trans(trans), check_finite=check_finite
            )
    return _scipy().lu_solve((lu, pivots), b, trans, check_finite=check_finite)


def cho_solve(
    c_and_lower: tuple[Array, bool], b: Array, overwrite_b: bool = False, check_finite: bool = True
) -> Array:
    """X of A X = B, from A's Cholesky factor and whether that is the lower triangle."""
    factor, lower = c_and_lower
    if are_ours(factor, b):
        with Attempt(factor):
            _require_system(factor, b)
            return _routines.cho_solve(
                factor, b, scipy_type(factor, b), lower=bool(lower), check_finite=check_finite
            )
    return _scipy().cho_solve((factor, lower), b, check_finite=check_finite)


def solve_triangular(
    a: Array,
    b: Array,
    trans: int | str = 0,
    lower: bool = False,
    unit_diagonal: bool = False,
    overwrite_b: bool = False,
    check_finite: bool = True,
) -> Array:
    """X of A X = B for a triangle of `a`; of Aᵀ X = B if `trans` is 1 or "T", Aᴴ X = B if 2 or "C".

    Raises `LinAlgError` for a zero on the diagonal.
    """
    if are_ours(a, b):
        with Attempt(a, "singular matrix: resolution failed at diagonal {}"):
            _require_system(a, b)
            return _routines.solve_triangular(
                a,
                b,
                scipy_type(a, b),
                lower=bool(lower),
                trans=_trans(trans),
                unit_diagonal=bool(unit_diagonal),
                check_finite=check_finite,
            )
    return _scipy().solve_triangular(a, b, trans, lower, unit_diagonal, check_finite=check_finite)


def _eigh(a: Array, triangle: Triangle, vectors: bool) -> tuple[Array, ...]:
    if triangle not in get_args(Triangle):
        raise ValueError("UPLO argument must be 'L' or 'U'")
    _operands.require_square(a)
    return _spectral.eigh(a, numpy_type(a), vectors=vectors, lower=triangle in "Ll", widen=True)


def _require_system(a: Array, b: Array) -> None:
    _operands.require_square(a, ValueError)
    _operands.require_conformable(a, b)


def _trans(trans: object) -> _routines.Trans:
    if trans not in _routines.TRANS:
        raise ValueError(f"trans is {trans!r}, but must be 0, 1 or 2")
    return _routines.TRANS[trans]


@functools.cache
def _scipy() -> ModuleType:
    """scipy takes long to import, and only its own routines need it."""
    import scipy.linalg

    return scipy.linalg


@functools.cache
def _slogdet_result() -> type["SlogdetResult"]:
    """numpy's class, which has no public name."""
    return type(np.linalg.slogdet(np.ones((0, 0))))


@functools.cache
def _qr_result() -> type["QRResult"]:
    return type(np.linalg.qr(np.ones((0, 0))))


@functools.cache
def _eigh_result() -> type["EighResult"]:
    return type(np.linalg.eigh(np.ones((0, 0))))


@functools.cache
def _svd_result() -> type["SVDResult"]:
    return type(np.linalg.svd(np.ones((0, 0))))
