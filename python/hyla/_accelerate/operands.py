"""The tests that a call must pass, or go to the original function."""

from typing import Any

import numpy as np

from hyla._errors import Declined

Array = np.ndarray[Any, np.dtype[Any]]


def require(condition: object) -> None:
    if not condition:
        raise Declined


def is_plain(array: object, types: str = "fdFD") -> bool:
    """Whether it is an ordinary, non-empty array whose `dtype.char` is among `types`."""
    return (
        type(array) is np.ndarray
        and array.dtype.char in types
        and array.dtype.isnative
        and array.dtype.metadata is None
        and array.flags.aligned
        and array.ndim > 0
        and array.size > 0
    )


def is_real_number(value: object) -> bool:
    return type(value) in (int, float) or isinstance(value, np.integer | np.float32 | np.float64)


def require_square(a: Array) -> None:
    require(a.ndim >= 2 and a.shape[-2] == a.shape[-1])


def require_system(a: Array, b: Array) -> None:
    require_square(a)
    require(b.shape[0 if b.ndim == 1 else -2] == a.shape[-1])


def require_in_range(determinant: Array) -> None:
    """Only the original can report an overflow or underflow as the caller's `errstate` asks."""
    require(np.isfinite(determinant).all())
    if np.geterr()["under"] != "ignore":
        require((abs(determinant) >= np.finfo(determinant.dtype).tiny).all())
