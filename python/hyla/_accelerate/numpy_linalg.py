"""The replacements for numpy.linalg's functions.

NaN and infinity spread in patterns that depend on numpy's LAPACK, so such input is left to it.
"""

from __future__ import annotations

from collections.abc import Callable
from types import FunctionType
from typing import Any

import numpy as np

from hyla import _routines
from hyla._accelerate.operands import (
    Array,
    is_plain,
    require,
    require_in_range,
    require_square,
    require_system,
)

_AS_NUMPY: dict[str, Any] = {"widen": True, "check_finite": True}


def _require_stack(array: Array) -> None:
    require(is_plain(array))
    # numpy orders a result's leading axes as its operand's lie, and ours are in C order.
    require(array.ndim <= 3 or array.flags.c_contiguous)


def _require_matrices(a: Array) -> None:
    _require_stack(a)
    require_square(a)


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


def slogdet(original: FunctionType, a: Array) -> tuple[Array, Array]:
    _require_matrices(a)
    with np.errstate(all="ignore"):
        sign, logarithm = _routines.slogdet(a, a.dtype, **_AS_NUMPY)
    require(np.isfinite(logarithm).all())
    named = original.__globals__.get("SlogdetResult")
    return named(sign, logarithm) if named else (sign, logarithm)


def qr(original: FunctionType, a: Array, mode: _routines.QrMode) -> object:
    _require_stack(a)
    require(a.ndim >= 2 and mode in ("reduced", "complete", "r"))
    # numpy's R keeps the place that the stack's axis has among A's.
    require(a.ndim == 2 or a.strides[0] >= max(map(abs, a.strides)))
    parts = _routines.qr(a, a.dtype, mode=mode, **_AS_NUMPY)
    named = original.__globals__.get("QRResult")
    return parts[0] if mode == "r" else named(*parts) if named else parts


REPLACEMENTS: list[Callable[..., Any]] = [cholesky, solve, inv, det, slogdet, qr]
