"""The replacements for scipy.linalg's functions. `rehearsed` looks after `overwrite_*`."""

from __future__ import annotations

import copy
import inspect
from collections.abc import Callable
from types import FunctionType
from typing import Any

import numpy as np

from hyla import _routines
from hyla._accelerate import scipy_spectral
from hyla._accelerate.operands import (
    Array,
    is_plain,
    require,
    require_in_range,
    require_square,
    require_system,
)
from hyla._accelerate.rehearsal import Model, order_of, rehearsed

_GENERAL = (None, "gen", "general")
_POSITIVE = ("pos", "positive definite")
_QR_MODES: dict[str, _routines.QrMode] = {"full": "complete", "economic": "reduced"}


def _require_system(a: Array, b: Array) -> None:
    require(is_plain(a) and is_plain(b))
    require_system(a, b)


def _require_matrix(a: Array) -> None:
    require(is_plain(a))
    require_square(a)


def _require_unstructured(a: Array) -> None:
    """Unless told otherwise, scipy has short cuts for triangular and tridiagonal matrices.

    An entry on each side, beyond the three middle diagonals, rules them out. Only O(n) are tried.
    """
    for side in (a, a.T):
        require(side[0, 2:].any() or side.diagonal(2).any())


def _well_conditioned(solution: _routines.Solution) -> Array:
    """scipy warns when its own estimate is below epsilon, so it gets the cases near that too."""
    require(solution.rcond is not None and solution.rcond >= 2 * np.finfo(solution.x.dtype).eps)
    return solution.x


@rehearsed
def solve(
    model: Model,
    a: Array,
    b: Array,
    lower: bool,
    overwrite_a: bool,
    overwrite_b: bool,
    check_finite: bool,
    assume_a: str | None,
    transposed: bool,
) -> Array:
    _require_system(a, b)
    options: dict[str, Any] = {
        "order": model.order,
        "check_finite": check_finite,
        "condition": True,
    }
    if assume_a in _POSITIVE:
        return _well_conditioned(
            _routines.solve_positive(a, b, model.dtype, lower=bool(lower), **options)
        )
    require(assume_a in _GENERAL)
    if assume_a is None:
        _require_unstructured(a)
    return _well_conditioned(
        _routines.solve(a, b, model.dtype, trans=1 if transposed else 0, **options)
    )


@rehearsed
def inv(
    model: Model,
    a: Array,
    overwrite_a: bool,
    check_finite: bool,
    assume_a: str | None = "gen",
    lower: bool = False,
) -> Array:
    _require_matrix(a)
    require(assume_a in _GENERAL)
    if assume_a is None:
        _require_unstructured(a)
        # scipy's inverse of a symmetric or Hermitian matrix is exactly so, and LU's is not.
        require((a[0] != a[:, 0]).any() and (a[0] != a[:, 0].conj()).any())
    return _well_conditioned(
        _routines.inv(a, model.dtype, order=model.order, check_finite=check_finite, condition=True)
    )


@rehearsed
def det(model: Model, a: Array, overwrite_a: bool, check_finite: bool) -> object:
    _require_matrix(a)
    with np.errstate(all="ignore"):
        determinant = _routines.det(a, model.dtype, check_finite=check_finite)
    require_in_range(determinant)
    return type(model.answer)(determinant)


def _factor(model: Model, a: Array, lower: bool, clean: bool, check_finite: bool) -> Array:
    _require_matrix(a)
    return _routines.cholesky(
        a, model.dtype, lower=bool(lower), clean=clean, order=model.order, check_finite=check_finite
    )


@rehearsed
def cholesky(model: Model, a: Array, lower: bool, overwrite_a: bool, check_finite: bool) -> Array:
    return _factor(model, a, lower, True, check_finite)


@rehearsed
def cho_factor(
    model: Model, a: Array, lower: bool, overwrite_a: bool, check_finite: bool
) -> tuple[Array, object]:
    factor, triangle = model.answer
    return _factor(model, a, lower, not factor.all(), check_finite), copy.copy(triangle)


@rehearsed
def cho_solve(
    model: Model, c_and_lower: tuple[Array, bool], b: Array, overwrite_b: bool, check_finite: bool
) -> Array:
    factor, lower = c_and_lower
    _require_system(factor, b)
    return _routines.cho_solve(
        factor, b, model.dtype, lower=bool(lower), order=model.order, check_finite=check_finite
    )


@rehearsed
def lu_factor(model: Model, a: Array, overwrite_a: bool, check_finite: bool) -> tuple[Array, Array]:
    require(is_plain(a) and a.ndim == 2)
    factors = _routines.lu_factor(a, model.dtype, order=model.order, check_finite=check_finite)
    require(factors.info == 0)
    return factors.lu, factors.pivots.astype(model.answer[1].dtype, copy=False)


@rehearsed
def lu_solve(
    model: Model,
    lu_and_piv: tuple[Array, Array],
    b: Array,
    trans: int,
    overwrite_b: bool,
    check_finite: bool,
) -> Array:
    lu, pivots = lu_and_piv
    _require_system(lu, b)
    require(trans in _routines.TRANS and is_plain(pivots, "il") and pivots.shape == lu.shape[:1])
    return _routines.lu_solve(
        lu,
        pivots,
        b,
        model.dtype,
        trans=_routines.TRANS[trans],
        order=model.order,
        check_finite=check_finite,
    )


@rehearsed
def solve_triangular(
    model: Model,
    a: Array,
    b: Array,
    trans: int | str,
    lower: bool,
    unit_diagonal: bool,
    overwrite_b: bool,
    check_finite: bool,
) -> Array:
    _require_system(a, b)
    require(trans in _routines.TRANS)
    return _routines.solve_triangular(
        a,
        b,
        model.dtype,
        lower=bool(lower),
        trans=_routines.TRANS[trans],
        unit_diagonal=bool(unit_diagonal),
        order=model.order,
        check_finite=check_finite,
    )


def qr(
    original: FunctionType,
    a: Array,
    overwrite_a: bool,
    lwork: object,
    mode: str,
    pivoting: bool,
    check_finite: bool,
) -> object:
    # Whether a result lies in A depends on its shape, which a rehearsal does not keep.
    require(overwrite_a is False and pivoting is False)
    require(lwork is inspect.signature(original).parameters["lwork"].default)
    return _qr(original, a=a, mode=mode, check_finite=check_finite)


@rehearsed
def _qr(model: Model, a: Array, mode: str, check_finite: bool) -> tuple[Array, ...]:
    require(is_plain(a) and a.ndim == 2)
    require(mode in _QR_MODES or (mode == "r" and a.shape[0] <= a.shape[1]))
    return _routines.qr(
        a,
        model.dtype,
        mode=_QR_MODES.get(mode, "r"),
        q_order=model.order,
        r_order=order_of(model.answer[-1]),
        check_finite=check_finite,
    )


REPLACEMENTS: list[Callable[..., Any]] = [
    solve,
    inv,
    det,
    cholesky,
    cho_factor,
    cho_solve,
    lu_factor,
    lu_solve,
    solve_triangular,
    qr,
    *scipy_spectral.REPLACEMENTS,
]
