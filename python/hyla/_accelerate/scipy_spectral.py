"""Replacements for scipy's eigh, svd and lstsq, which its eigvalsh, svdvals and pinv call.

svd and lstsq leave A as it is: `overwrite_a` would only let them spoil it.
"""

from __future__ import annotations

import functools
from collections.abc import Callable
from types import FunctionType
from typing import Any

import numpy as np

from hyla import _spectral
from hyla._accelerate.operands import Array, is_plain, is_real_number, require, require_square
from hyla._accelerate.rehearsal import order_of, rehearse

_LARGEST_INDEX = 2**31 - 1  # scipy refuses an SVD with more entries


def _require_matrix(a: Array) -> None:
    require(is_plain(a) and a.ndim == 2)


def _is_pair(subset: Any, is_member: Callable[[object], bool]) -> bool:  # noqa: ANN401
    return type(subset) in (tuple, list) and len(subset) == 2 and all(map(is_member, subset))


def _indices(subset: Any, n: int) -> range:  # noqa: ANN401
    require(_is_pair(subset, lambda index: isinstance(index, int | np.integer)))
    require(0 <= subset[0] <= subset[1] < n)
    return range(int(subset[0]), int(subset[1]) + 1)


def _bounds(subset: Any) -> tuple[float, float]:  # noqa: ANN401
    require(_is_pair(subset, is_real_number) and subset[0] < subset[1])
    return float(subset[0]), float(subset[1])


def eigh(
    original: FunctionType,
    a: Array,
    b: Array | None,
    lower: bool,
    eigvals_only: bool,
    overwrite_a: bool,
    overwrite_b: bool,
    type: int,
    check_finite: bool,
    subset_by_index: object,
    subset_by_value: object,
    driver: str | None,
) -> object:
    _require_matrix(a)
    require_square(a)
    require(b is None or (is_plain(b) and b.shape == a.shape))
    indices = None if subset_by_index is None else _indices(subset_by_index, len(a))
    bounds = None if subset_by_value is None else _bounds(subset_by_value)
    model = rehearse(  # with subsets that suit a matrix of order 2
        original,
        a=a,
        b=b,
        lower=lower,
        eigvals_only=eigvals_only,
        overwrite_a=overwrite_a,
        overwrite_b=overwrite_b,
        type=type,
        check_finite=check_finite,
        subset_by_index=indices and (0, 1),
        subset_by_value=bounds and (-9, 9),
        driver=driver,
    )
    require(b is None or type == 1)
    parts = _spectral.eigh(
        a,
        a.dtype if b is None else np.promote_types(a.dtype, b.dtype),
        vectors=not eigvals_only,
        lower=bool(lower),
        b=b,
        indices=indices,
        bounds=bounds,
        order="F" if eigvals_only else order_of(model.answer[1]),
        check_finite=check_finite,
    )
    return parts[0] if eigvals_only else parts


def svd(
    original: FunctionType,
    a: Array,
    full_matrices: bool,
    compute_uv: bool,
    overwrite_a: bool,
    check_finite: bool,
    lapack_driver: str,
) -> object:
    _require_matrix(a)
    model = rehearse(
        original,
        a=a,
        full_matrices=full_matrices,
        compute_uv=compute_uv,
        check_finite=check_finite,
        lapack_driver=lapack_driver,
    )
    full = bool(compute_uv and full_matrices)
    require((max(a.shape) ** 2 if full else a.size) <= _LARGEST_INDEX)
    parts = _spectral.svd(a, a.dtype, vectors=bool(compute_uv), full=full, order=model.order)
    return parts if compute_uv else parts[0]


def lstsq(
    original: FunctionType,
    a: Array,
    b: Array,
    cond: float | None,
    overwrite_a: bool,
    overwrite_b: bool,
    check_finite: bool,
    lapack_driver: str | None,
) -> object:
    _require_matrix(a)
    require(is_plain(b) and b.ndim <= 2 and len(b) == len(a))
    require(overwrite_b is False and (cond is None or is_real_number(cond)))
    if lapack_driver is None:
        lapack_driver = getattr(original.__globals__["lstsq"], "default_lapack_driver", None)
    require(lapack_driver == "gelsd")

    dtype, (m, n) = np.promote_types(a.dtype, b.dtype), a.shape
    answer = functools.partial(_small_fit, original, dtype, m > n, b.ndim)
    fit = _spectral.lstsq(
        a,
        b,
        dtype,
        rcond=float(np.finfo(dtype).eps) if cond is None else cond,
        order=order_of(answer(full_rank=True)[0]),
        check_finite=True,
    )
    _, residues, rank, _ = answer(full_rank=fit.rank == n)
    if np.size(residues):
        sums = fit.residuals if fit.rank == n else np.full(b.shape[1:], np.nan)
        residues = _like(residues, sums.reshape(b.shape[1:]))
    return fit.x, residues.copy(), _like(rank, fit.rank), fit.values


@functools.cache
def _small_fit(
    original: FunctionType, dtype: np.dtype[Any], tall: bool, ndim: int, full_rank: bool
) -> Any:  # noqa: ANN401
    """The releases differ in the residues, whose form also depends on A's shape and rank."""
    a = np.eye(2 + tall, 2, dtype=dtype)
    a[1, 1] = full_rank
    return original(a, np.ones(a.shape[:ndim], dtype), lapack_driver="gelsd")


def _like(model: Any, value: Any) -> Any:  # noqa: ANN401
    """`value` as the same kind of array or number."""
    return np.array(value, model.dtype) if type(model) is np.ndarray else type(model)(value)


REPLACEMENTS: list[Callable[..., Any]] = [eigh, svd, lstsq]
