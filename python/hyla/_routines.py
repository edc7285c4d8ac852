"""Each computation, written once for every kind of array. Importing this does not load `_core`.

Callers check shapes. Operands are arrays of one kind: plain `numpy.ndarray`s, or GPU arrays. Their
strides, byte order and numeric type are free; `dtype`, one of float32, float64, complex64 and
complex128, is the type of the result. Matrices are (..., m, n), and the leading axes broadcast.
A right-hand side of one dimension is a vector, and so is its solution.

Inputs are never written. A routine returns its result, or raises an `_errors.Unserved`, after which
numpy's or scipy's own function can still do the work. On numpy arrays it asks `_policy` first.

Shared options:
    widen: compute in double precision and round the result, as numpy.linalg does.
    order: "C", or "F" for each matrix of the result to be column-major.
    check_finite: raise `NotFinite` if any entry of an operand is NaN or infinite.
    condition: estimate 1 / cond(A) in the 1-norm; else `rcond` is None. Declined for a stack.
"""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, Literal, NamedTuple

import numpy as np

from hyla import _policy
from hyla._errors import Declined, NotPositiveDefinite, Singular
from hyla._policy import Work
from hyla._steps import as_columns, begin, first_failure
from hyla._views import Order, View

if TYPE_CHECKING:
    from hyla._session import Session

Array = Any
DType = np.dtype[Any]
Trans = Literal[0, 1, 2]  # A, its transpose, its conjugate transpose
#: scipy's spellings of those.
TRANS: dict[object, Trans] = {0: 0, 1: 1, 2: 2, "N": 0, "T": 1, "C": 2}
QrMode = Literal["reduced", "complete", "r", "raw"]


class Solution(NamedTuple):
    x: Array
    rcond: float | None


class Factors(NamedTuple):
    lu: Array
    pivots: Array  # int32, counted from 0
    info: int  # 0, or the 1-based position of the first zero pivot of the first singular matrix


def matmul(a: Array, b: Array, dtype: DType) -> Array:
    """A B, in C order. Both have two dimensions or more."""
    (m, k), n = a.shape[-2:], b.shape[-1]
    with begin("matmul", Work(2 * m * n * k, m * n), dtype, a, b) as s:
        c = s.new(m, n, s.members, "C")
        s.context.gemm(0, s.read(a), 0, s.read(b), c)
        return s.result(c, dtype.char)


def cholesky(
    a: Array,
    dtype: DType,
    *,
    lower: bool = True,
    clean: bool = True,
    order: Order = "C",
    widen: bool = False,
    check_finite: bool = False,
) -> Array:
    """The factor, from that triangle of A. The other triangle is zero if `clean`, and else A's.

    Raises `NotPositiveDefinite`, for a NaN pivot too.
    """
    n = a.shape[-1]
    with begin("cholesky", Work(n**3 / 3, n * n, n), dtype, a, widen=widen) as s:
        factor = s.own(a, order, check_finite)
        _potrf(s, lower, factor)
        if clean:
            s.context.keep_triangle(lower, factor)
        return s.result(factor, dtype.char, order)


def solve(
    a: Array,
    b: Array,
    dtype: DType,
    *,
    trans: Trans = 0,
    order: Order = "C",
    widen: bool = False,
    check_finite: bool = False,
    condition: bool = False,
) -> Solution:
    """A⁻¹ B, by LU. Raises `Singular`."""
    columns, shape = as_columns(b)
    work = _solving(columns, 2 / 3)
    with begin("solve", work, dtype, a, columns, widen=widen, condition=condition) as s:
        lu = s.own(a, _lu_order(a), check_finite)
        x = s.own(columns, order, check_finite, spread=True)
        pivots, rcond = _getrf_regular(s, lu, condition)
        s.context.getrs(trans, lu, s.spread(pivots), x)
        return Solution(s.result(x, dtype.char, order, shape), rcond)


def solve_positive(
    a: Array,
    b: Array,
    dtype: DType,
    *,
    lower: bool,
    order: Order = "C",
    check_finite: bool = False,
    condition: bool = False,
) -> Solution:
    """A⁻¹ B, by Cholesky from that triangle. Raises `NotPositiveDefinite`."""
    columns, shape = as_columns(b)
    work = _solving(columns, 1 / 3)
    with begin("solve_positive", work, dtype, a, columns, condition=condition) as s:
        factor = s.own(a, None, check_finite)
        x = s.own(columns, order, check_finite, spread=True)
        norm = s.context.hermitian_norm(lower, factor) if condition else None
        _potrf(s, lower, factor)
        rcond = None if norm is None else s.context.pocon(lower, factor, norm)
        s.context.potrs(lower, factor, x)
        return Solution(s.result(x, dtype.char, order, shape), rcond)


def inv(
    a: Array,
    dtype: DType,
    *,
    order: Order = "C",
    widen: bool = False,
    check_finite: bool = False,
    condition: bool = False,
) -> Solution:
    """A⁻¹, by LU. Raises `Singular`."""
    n = a.shape[-1]
    with begin("inv", Work(2 * n**3, n * n, n), dtype, a, widen=widen, condition=condition) as s:
        if s.members == 1:
            x = s.own(a, "F", check_finite)
            pivots, rcond = _getrf_regular(s, x, condition)
            s.context.getri(x, pivots)
        else:
            stack, rcond = s.read(a, check_finite), None
            x = s.new(n, n, stack.members, order)
            if info := first_failure(s, x, lambda info: s.context.inverse_batch(stack, x, info)):
                raise Singular(info)
        return Solution(s.result(x, dtype.char, order), rcond)


def slogdet(
    a: Array, dtype: DType, *, widen: bool = False, check_finite: bool = False
) -> tuple[Array, Array]:
    """The sign and ln |det A|; 0 and -inf if A is singular. For one numpy matrix, two scalars."""
    n = a.shape[-1]
    with begin("slogdet", Work(2 / 3 * n**3, 2, n), dtype, a, widen=widen) as s:
        lu = s.own(a, _lu_order(a), check_finite)
        signs, logs = s.new(1, 1, lu.members), s.new(1, 1, lu.members, type="d")
        s.context.slogdet(lu, _getrf(s, lu)[0], signs, logs)
        return s.result(signs, dtype.char, shape=()), s.result(logs, dtype.char.lower(), shape=())


def det(a: Array, dtype: DType, *, widen: bool = False, check_finite: bool = False) -> Array:
    """det A. For one numpy matrix, a scalar."""
    n = a.shape[-1]
    with begin("det", Work(2 / 3 * n**3, 1, n), dtype, a, widen=widen) as s:
        lu = s.own(a, _lu_order(a), check_finite)
        values = s.new(1, 1, lu.members)
        s.context.det(lu, _getrf(s, lu)[0], values)
        return s.result(values, dtype.char, shape=())


def lu_factor(a: Array, dtype: DType, *, order: Order = "F", check_finite: bool = False) -> Factors:
    """The factors of any m x n matrix. A zero pivot is a result."""
    m, n = a.shape[-2:]
    k = min(m, n)
    with begin("lu_factor", Work(k * k * (max(m, n) - k / 3), m * n, k), dtype, a) as s:
        lu = s.own(a, _lu_order(a), check_finite)
        pivots, info = _getrf(s, lu)
        return Factors(s.result(lu, dtype.char, order), s.result(pivots, "i", shape=(k,)) - 1, info)


def lu_solve(
    lu: Array,
    pivots: Array,
    b: Array,
    dtype: DType,
    *,
    trans: Trans = 0,
    order: Order = "F",
    check_finite: bool = False,
) -> Array:
    """A⁻¹ B from `lu_factor`'s results. As in scipy, `check_finite` covers only B."""
    columns, shape = as_columns(b)
    from_one = pivots[..., None] + 1
    with begin("lu_solve", _solving(columns), dtype, lu, from_one, columns) as s:
        x = s.own(columns, order, check_finite, spread=True)
        s.context.getrs(trans, s.read(lu), s.own(from_one, "F", spread=True, type="i"), x)
        return s.result(x, dtype.char, order, shape)


def cho_solve(
    factor: Array,
    b: Array,
    dtype: DType,
    *,
    lower: bool,
    order: Order = "F",
    check_finite: bool = False,
) -> Array:
    """A⁻¹ B from that triangle of a Cholesky factor."""
    columns, shape = as_columns(b)
    with begin("cho_solve", _solving(columns), dtype, factor, columns) as s:
        x = s.own(columns, order, check_finite, spread=True)
        s.context.potrs(lower, s.read(factor, check_finite), x)
        return s.result(x, dtype.char, order, shape)


def solve_triangular(
    a: Array,
    b: Array,
    dtype: DType,
    *,
    lower: bool,
    trans: Trans = 0,
    unit_diagonal: bool = False,
    order: Order = "F",
    check_finite: bool = False,
) -> Array:
    """A⁻¹ B for that triangle of A. Raises `Singular` for a zero on its diagonal."""
    columns, shape = as_columns(b)
    n, k = columns.shape[-2:]
    with begin("solve_triangular", Work(n * n * k, n * k), dtype, a, columns) as s:
        x = s.own(columns, order, check_finite, spread=True)
        triangle = s.read(a, check_finite)
        if not unit_diagonal and x.size:
            s.require_nonzero_diagonal(triangle)
        s.context.trsm(lower, trans, unit_diagonal, triangle, x)
        return s.result(x, dtype.char, order, shape)


def qr(
    a: Array,
    dtype: DType,
    *,
    mode: QrMode,
    q_order: Order = "C",
    r_order: Order = "C",
    widen: bool = False,
    check_finite: bool = False,
) -> tuple[Array, ...]:
    """numpy's results for that mode; for "r", R alone in a tuple."""
    m, n = a.shape[-2:]
    k = min(m, n)
    inner = m if mode == "complete" else k
    forming = 0 if mode in ("r", "raw") else inner
    flops = 2 * k * k * (max(m, n) - k / 3) + 2 * m * forming * k
    if a.ndim > 2 and type(a) is np.ndarray and _policy.offload != "always" and k < 256:
        raise Declined  # there is no batched routine
    with begin("qr", Work(flops, m * forming + inner * n, k), dtype, a, widen=widen) as s:
        factors = s.own(a, "F", check_finite)
        tau = s.new(k, 1, factors.members)
        for member, its_tau in zip(factors.each(), tau.each(), strict=True):
            s.context.geqrf(member, its_tau)
        if mode == "raw":
            reflectors = s.result(factors, dtype.char, "F").swapaxes(-1, -2)
            return reflectors, s.result(tau, dtype.char, shape=(k,))
        r = s.duplicate(factors.corner(inner, n), r_order)
        s.context.keep_triangle(False, r)
        if mode == "r":
            return (s.result(r, dtype.char, r_order),)
        q = factors if inner == n else s.extended(factors.corner(m, k), inner)
        for member, its_tau in zip(q.each(), tau.each(), strict=True):
            s.context.ungqr(member, its_tau)
        return s.result(q, dtype.char, q_order), s.result(r, dtype.char, r_order)


def _solving(columns: Array, factoring: float = 0) -> Work:
    """Two substitutions, after a factorization of `factoring` n³ flops."""
    n, k = columns.shape[-2:]
    return Work(factoring * n**3 + 2 * n * n * k, n * k, n if factoring else 0)


def _lu_order(a: Array) -> Order | None:
    """A large matrix factors faster by columns, by more than it costs to transpose it."""
    return "F" if a.shape[-2] > 32 else None


def _potrf(s: Session, lower: bool, a: View) -> None:
    if a.members == 1:
        info = s.context.potrf(lower, a)
    else:
        info = first_failure(s, a, lambda info: s.context.potrf_batch(lower, a, info))
    if info:
        raise NotPositiveDefinite(info)


def _getrf(s: Session, a: View) -> tuple[View, int]:
    """Returns the pivots and `info`."""
    pivots = s.new(min(a.rows, a.cols), 1, a.members, type="i")
    if a.members == 1:
        return pivots, s.context.getrf(a, pivots)
    return pivots, first_failure(s, a, lambda info: s.context.getrf_batch(a, pivots, info))


def _getrf_regular(s: Session, a: View, condition: bool) -> tuple[View, float | None]:
    """Returns the pivots and `rcond`, unless A is singular."""
    norm = s.context.norm(a) if condition else None
    pivots, info = _getrf(s, a)
    if info:
        raise Singular(info)
    return pivots, None if norm is None else s.context.gecon(a, norm)
