"""The steps that `_routines` and `_spectral` share. Importing this does not load `_core`."""

from __future__ import annotations

import math
import sys
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import numpy as np

from hyla import _policy
from hyla._errors import Declined
from hyla._policy import Work
from hyla._views import ITEMSIZES, View

if TYPE_CHECKING:
    from hyla._session import Session

Array = Any
DType = np.dtype[Any]


def begin(
    name: str,
    work: Work,
    dtype: DType,
    *operands: Array,
    widen: bool = False,
    condition: bool = False,
) -> Session:
    """The session for these operands. Only numpy's arrays are widened."""
    stacks = {tuple(operand.shape[:-2]) for operand in operands}
    stack = stacks.pop() if len(stacks) == 1 else np.broadcast_shapes(*stacks)
    members = math.prod(stack)
    if condition and members != 1:
        raise Declined
    working = dtype.char
    if type(operands[0]) is not np.ndarray:
        from hyla import _dlpack

        return _dlpack.open_session(name, stack, working, operands[0])

    if widen:
        working = "D" if dtype.kind == "c" else "d"
    sizes = [operand.size for operand in operands]
    if 0 in sizes or not _policy.earns_gpu(
        work, members, sum(sizes), ITEMSIZES[working], dtype.kind == "c"
    ):
        raise Declined
    try:
        from hyla import _host
    except ImportError as error:  # as when the program has loaded too old a libstdc++
        _policy.has_gpu = False
        print(f"hyla: warning: calls stay on the CPU: {error}", file=sys.stderr)
        raise Declined from error
    return _host.HostSession(name, stack, working)


def as_columns(b: Array) -> tuple[Array, tuple[int] | None]:
    """A right-hand side as a matrix, and the solution's shape if that is to be a vector."""
    return (b[..., None], (b.shape[0],)) if b.ndim == 1 else (b, None)


def first_failure(s: Session, a: View, factor: Callable[[View], None]) -> int:
    """Runs a batched factorization of `a`, and returns the first `info` that is not 0."""
    on_gpu = s.new(1, 1, a.members, type="i")
    factor(on_gpu)
    info = s.fetch(on_gpu)
    return int(info[info != 0][0]) if np.count_nonzero(info) else 0
