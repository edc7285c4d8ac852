"""The replacements for numpy.linalg's functions.

NaN and infinity spread in patterns that depend on numpy's LAPACK, so such input is left to it.
"""

from __future__ import annotations

from collections.abc import Callable
from types import FunctionType
from typing import Any

import numpy as np

from hyla import _routines, _spectral
from hyla._accelerate.operands import (
    Array,
    is_plain,
    is_real_number,
    require,
    require_in_range,
    require_square,
    require_system,
)
from hyla._operands import UNSET, pinv_tolerance

_AS_NUMPY: dict[str, Any] = {"widen": True, "check_finite": True}


def _require_stack(array: Array) -> None:
    require(is_plain(array))
    # numpy orders a result's leading axes as its operand's lie, and ours are in C order.
    require(array.ndim <= 3 or array.flags.c_contiguous)


def _require_matrices(a: Array) -> None:
    _require_stack(a)
    require_square(a)


def _named(original: FunctionType, name: str, parts: tuple[Array, ...]) -> tuple[Array, ...]:
    """Older releases return plain tuples."""
    named = original.__globals__.get(name)
    return named(*parts) if named else parts


def cholesky(_: FunctionType, a: Array, upper: bool = False) -> Array:
    _require_matrices(a)
    return _routines.cholesky(a, a.dtype, lower=not upper, **_AS_NUMPY)


def solve(_: FunctionType, a: Array, b: Array) -> Array:
    _require_stack(a)
    _require_stack(b)
    require_system(a, b)
    if a.ndim > 2:
        # Before numpy 2, one axis fewer than A meant a stack of vectors.
        require(b.ndim >= a.ndim or not np.__version__.startswith("1."))
        leading = zip(a.shape[-3::-1], b.shape[-3::-1], strict=False)
        require(all(m == n or 1 in (m, n) for m, n in leading))
    return _routines.solve(a, b, np.promote_types(a.dtype, b.dtype), **_AS_NUMPY).x


def inv(_: FunctionType, a: Array) -> Array:
    _require_matrices(a)
    return _routines.inv(a, a.dtype, **_AS_NUMPY).x


def det(_: FunctionType, a: Array) -> Array:
    _require_matrices(a)
    with np.errstate(all="ignore"):
        determinant = _routines.det(a, a.dtype, **_AS_NUMPY)
    require_in_range(determinant)
    return determinant


def slogdet(original: FunctionType, a: Array) -> tuple[Array, ...]:
    _require_matrices(a)
    with np.errstate(all="ignore"):
        sign, logarithm = _routines.slogdet(a, a.dtype, **_AS_NUMPY)
    require(np.isfinite(logarithm).all())
    return _named(original, "SlogdetResult", (sign, logarithm))


def qr(original: FunctionType, a: Array, mode: _routines.QrMode) -> object:
    _require_stack(a)
    require(a.ndim >= 2 and mode in ("reduced", "complete", "r"))
    # numpy's R keeps the place that the stack's axis has among A's.
    require(a.ndim == 2 or a.strides[0] >= max(map(abs, a.strides)))
    parts = _routines.qr(a, a.dtype, mode=mode, **_AS_NUMPY)
    return parts[0] if mode == "r" else _named(original, "QRResult", parts)


def _eigh(a: Array, triangle: str, vectors: bool) -> tuple[Array, ...]:
    _require_matrices(a)
    require(triangle in ("L", "U", "l", "u"))
    return _spectral.eigh(a, a.dtype, vectors=vectors, lower=triangle in "Ll", widen=True)


def eigh(original: FunctionType, a: Array, UPLO: str) -> tuple[Array, ...]:
    return _named(original, "EighResult", _eigh(a, UPLO, vectors=True))


def eigvalsh(_: FunctionType, a: Array, UPLO: str) -> Array:
    return _eigh(a, UPLO, vectors=False)[0]


def svd(
    original: FunctionType, a: Array, full_matrices: bool, compute_uv: bool, hermitian: bool
) -> object:
    """svdvals comes here too. For a Hermitian matrix, the original goes on to eigh."""
    _require_stack(a)
    require(a.ndim >= 2 and not hermitian)
    parts = _spectral.svd(
        a, a.dtype, vectors=bool(compute_uv), full=bool(full_matrices), widen=True
    )
    return _named(original, "SVDResult", parts) if compute_uv else parts[0]


def lstsq(_: FunctionType, a: Array, b: Array, rcond: float | None) -> tuple[object, ...]:
    require(is_plain(a) and a.ndim == 2 and is_plain(b) and b.ndim <= 2 and len(a) == len(b))
    require(rcond is None or is_real_number(rcond))
    fit = _spectral.lstsq(a, b, np.promote_types(a.dtype, b.dtype), rcond=rcond, **_AS_NUMPY)
    return fit.x, fit.residuals, np.int32(fit.rank), fit.values


def pinv(_: FunctionType, a: Array, rcond: object, hermitian: bool, rtol: object = UNSET) -> Array:
    _require_stack(a)
    require(a.ndim >= 2 and (rcond is None or rtol is UNSET))
    if hermitian:
        require_square(a)
    tolerance = pinv_tolerance(a, rcond, rtol)
    require(tolerance is None or is_real_number(tolerance))
    return _spectral.pinv(a, a.dtype, rtol=tolerance, hermitian=bool(hermitian), widen=True)


REPLACEMENTS: list[Callable[..., Any]] = [
    cholesky,
    solve,
    inv,
    det,
    slogdet,
    qr,
    eigh,
    eigvalsh,
    svd,
    lstsq,
    pinv,
]
