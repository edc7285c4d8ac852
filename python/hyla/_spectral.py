"""Eigenvalues and singular values, and what follows from them, on the terms of `_routines`.

Each raises `NoConvergence` if an entry that it reads is not finite, or its iteration fails.
"""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from hyla._errors import NoConvergence, NotPositiveDefinite
from hyla._policy import Work
from hyla._steps import as_columns, begin, first_failure
from hyla._views import Order, View

if TYPE_CHECKING:
    from hyla._session import Session

Array = Any
HostArray = np.ndarray[Any, Any]
DType = np.dtype[Any]

_AS_IS, _ADJOINT = 0, 2
_STRIP = 256  # columns whose norms come from one product


class Fit(NamedTuple):
    x: Array
    residuals: Array  # each column's sum of squares; empty unless A is tall and of full rank
    rank: int
    values: Array


def eigh(
    a: Array,
    dtype: DType,
    *,
    vectors: bool,
    lower: bool,
    b: Array | None = None,
    indices: range | None = None,
    bounds: tuple[float, float] | None = None,
    order: Order = "C",
    widen: bool = False,
    check_finite: bool = False,
) -> tuple[Array, ...]:
    """The ascending λ of A x = λ x, and then the x if `vectors`, from that triangle.

    For one matrix, `b` makes that A x = λ B x, and may raise `NotPositiveDefinite`; and the answer
    can be cut to some `indices`, or to the values above one of the `bounds` and up to the other.
    """
    n = a.shape[-1]
    wanted = 0 if bounds or not vectors else len(indices or range(n))
    operands = (a,) if b is None else (a, b)
    flops = 2 * len(operands) * n**3 + 3 * n * n * wanted
    work = Work(flops, n * (1 + wanted), values=n, batched=n <= 32)
    with begin("eigh", work, dtype, *operands, widen=widen) as s:
        w, *z = _eigh(s, lower, vectors, order, *(s.own(x, None, check_finite) for x in operands))
        if bounds:
            values = s.fetch(w)
            with np.errstate(over="ignore"):  # LAPACK gets the bounds in its own precision
                ends = np.array(bounds).astype(values.dtype)
            indices = range(*np.searchsorted(values, ends, side="right").tolist())
        first, count = (0, n) if indices is None else (indices.start, len(indices))
        return (
            s.result(w.block(first, 0, count, 1), dtype.char.lower(), shape=(count,)),
            *(s.result(each.block(0, first, n, count), dtype.char, order) for each in z),
        )


def svd(
    a: Array,
    dtype: DType,
    *,
    vectors: bool,
    full: bool = False,
    hermitian: bool = False,
    order: Order = "C",
    widen: bool = False,
) -> tuple[Array, ...]:
    """U, the descending values and Vᴴ; or the values alone in a tuple.

    If `hermitian`, only the lower triangle of A is read.
    """
    with begin("svd", _svd_work(a, vectors, full), dtype, a, widen=widen) as s:
        own = s.own(a, None)
        sigma, *bases = _svd_by_eigh(s, own, vectors) if hermitian else _svd(s, own, vectors, full)
        values = s.result(sigma, dtype.char.lower(), shape=(sigma.rows,))
        if not vectors:
            return (values,)
        u, vt = (s.result(basis, dtype.char, order) for basis in bases)
        return u, values, vt


def lstsq(
    a: Array,
    b: Array,
    dtype: DType,
    *,
    rcond: float | None,
    order: Order = "C",
    widen: bool = False,
    check_finite: bool = False,
) -> Fit:
    """The least X that minimises ‖B − A X‖, for one matrix. An `rcond` of None is max(m, n) ε."""
    columns, _ = as_columns(b)
    (m, n), sides = a.shape, columns.shape[-1]
    k, real = min(m, n), dtype.char.lower()
    work = Work(2 * m * n * (k + 2 * sides) + 4 * k**3, n * sides, values=k)
    with begin("lstsq", work, dtype, a, columns, widen=widen) as s:
        if rcond is None:
            rcond = max(m, n) * _epsilon(s)
        x, sigma = s.new(max(m, n), sides, 1), s.new(k, 1, 1, type=s.working.lower())
        s.context.convert(s.read(columns, check_finite), x.corner(m, sides))
        info, rank = s.context.lstsq(s.own(a, None), x, sigma, float(rcond))
        if info:
            raise NoConvergence
        squares = _squared_norms(s, x.block(n, 0, max(m - n, 0), sides if m > n == rank else 0))
        return Fit(
            s.result(x.corner(n, sides), dtype.char, order, (n,) if b.ndim == 1 else None),
            s.result(squares, real, shape=(squares.cols,)),
            rank,
            s.result(sigma, real, shape=(k,)),
        )


def pinv(
    a: Array,
    dtype: DType,
    *,
    rtol: float | HostArray | None,
    hermitian: bool = False,
    widen: bool = False,
) -> Array:
    """V Σ⁺ Uᴴ, where values up to `rtol` times the largest count as zero.

    `rtol` may differ from matrix to matrix. None is 1e-15, or as many ε in single precision.
    """
    with begin("pinv", _svd_work(a, vectors=True, full=False), dtype, a, widen=widen) as s:
        if rtol is None:
            rtol = 1e-15 * _epsilon(s) / float(np.finfo(float).eps)
        rtols = np.broadcast_to(rtol, tuple(a.shape[:-2])).reshape(-1, 1)
        own = s.own(a, None, spread=True)
        sigma, u, vt = _svd_by_eigh(s, own, True) if hermitian else _svd(s, own, True, False)
        values = s.fetch(sigma).reshape(s.members, sigma.rows)
        with np.errstate(all="ignore"):
            reciprocals = np.where(values > rtols * values[:, :1], 1 / values, 0)
        v_over_sigma = _product(s, _ADJOINT, vt, _AS_IS, _selection(s, reciprocals))
        return s.result(_product(s, _AS_IS, v_over_sigma, _ADJOINT, u, "C"), dtype.char)


def _svd_work(a: Array, vectors: bool, full: bool) -> Work:
    k, long = sorted(a.shape[-2:])
    formed = (long if full else k) * vectors  # columns of the longer basis
    flops = 2 * long * k * (k + 2 * formed) + (16 if vectors else 4) * k**3
    return Work(flops, k + long * formed + k * k * vectors, values=k, batched=False)


def _epsilon(s: Session) -> float:
    return float(np.finfo(s.working).eps)


def _eigh(
    s: Session, lower: bool, vectors: bool, order: Order, a: View, b: View | None = None
) -> list[View]:
    """The values, and then the vectors if they are wanted. A and B are destroyed."""
    n = a.rows
    results = [s.new(n, 1, a.members, type=s.working.lower())]
    if vectors:
        results.append(s.new(n, n, a.members, order))
    if b is not None:
        info = s.context.hegv(lower, a, b, *results)
        if info > n:
            raise NotPositiveDefinite(info - n)
    elif a.members == 1:
        info = s.context.heev(lower, a, *results)
    else:
        info = first_failure(s, a, lambda info: s.context.heev_batch(lower, info, a, *results))
    if info:
        raise NoConvergence
    return results


def _svd(s: Session, a: View, vectors: bool, full: bool) -> list[View]:
    """The values, and then U and Vᴴ if they are wanted. A is destroyed."""
    m, n = a.rows, a.cols
    k = min(m, n)
    results = [s.new(k, 1, a.members, type=s.working.lower())]
    if vectors:
        results += s.new(m, m if full else k, a.members), s.new(n if full else k, n, a.members)
    for member in zip(*(view.each() for view in (a, *results)), strict=True):
        if s.context.svd(*member):
            raise NoConvergence
    return results


def _svd_by_eigh(s: Session, a: View, vectors: bool) -> list[View]:
    """The same from Z Λ Zᴴ = (Z P) |Pᵀ Λ P| (Z P S)ᴴ, where P sorts by size and S has the signs."""
    w, *z = _eigh(s, True, vectors, "F", a)
    values = s.fetch(w).reshape(a.members, a.rows)
    by_size = np.argsort(-abs(values), kind="stable")
    values = np.take_along_axis(values, by_size, axis=-1)
    sigma = s.send(abs(values)[..., None])
    if not vectors:
        return [sigma]
    p = _selection(s, np.ones_like(values), by_size)
    ps = _selection(s, np.copysign(1, values), by_size)
    return [sigma, _product(s, _AS_IS, z[0], _AS_IS, p), _product(s, _ADJOINT, ps, _ADJOINT, z[0])]


def _selection(s: Session, scales: HostArray, rows: HostArray | None = None) -> View:
    """Matrices with one entry in each column: its scale, in that row or else on the diagonal."""
    members, n = scales.shape
    matrices = np.zeros((members, n, n), s.working)
    columns = np.arange(n)
    matrices[np.arange(members)[:, None], columns if rows is None else rows, columns] = scales
    return s.send(matrices)


def _product(s: Session, op_a: int, a: View, op_b: int, b: View, order: Order = "F") -> View:
    c = s.new(a.cols if op_a else a.rows, b.rows if op_b else b.cols, a.members, order)
    s.context.gemm(op_a, a, op_b, b, c)
    return c


def _squared_norms(s: Session, a: View) -> View:
    """Of each column, as a row: the diagonal of Aᴴ A."""
    norms = s.new(1, a.cols, 1, type=s.working.lower())
    products = s.new(min(a.cols, _STRIP), min(a.cols, _STRIP), 1)
    for first in range(0, a.cols, _STRIP):
        width = min(_STRIP, a.cols - first)
        strip, square = a.block(0, first, a.rows, width), products.corner(width, width)
        s.context.gemm(_ADJOINT, strip, _AS_IS, strip, square)
        s.context.convert(square.diagonal().real_parts(), norms.block(0, first, 1, width))
    return norms
