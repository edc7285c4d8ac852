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

from typing import Any, Literal, NamedTuple

import numpy as np

from hyla._errors import Declined

Array = Any
DType = np.dtype[Any]
Order = Literal["C", "F"]
Trans = Literal[0, 1, 2]  # A, its transpose, its conjugate transpose


class Solution(NamedTuple):
    x: Array
    rcond: float | None


class Factors(NamedTuple):
    lu: Array
    pivots: Array  # int32, counted from 0
    info: int  # 0, or the 1-based position of the first zero pivot of the first singular matrix


def matmul(a: Array, b: Array, dtype: DType) -> Array:
    """A B, in C order. Both have two dimensions or more."""
    raise Declined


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
    raise Declined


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
    raise Declined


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
    raise Declined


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
    raise Declined


def slogdet(
    a: Array, dtype: DType, *, widen: bool = False, check_finite: bool = False
) -> tuple[Array, Array]:
    """The sign and ln |det A|; 0 and -inf if A is singular. For one numpy matrix, two scalars."""
    raise Declined


def det(a: Array, dtype: DType, *, widen: bool = False, check_finite: bool = False) -> Array:
    """det A. For one numpy matrix, a scalar."""
    raise Declined


def lu_factor(a: Array, dtype: DType, *, order: Order = "F", check_finite: bool = False) -> Factors:
    """The factors of any m x n matrix. A zero pivot is a result."""
    raise Declined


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
    raise Declined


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
    raise Declined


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
    raise Declined
