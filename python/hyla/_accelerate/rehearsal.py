"""Learns how scipy answers a call, by making the same call once on matrices of order 2.

Its releases differ in a result's type and memory order, in what `overwrite_*` does, and in what
`cho_factor` leaves in the other triangle. Asking is right for all of them, and for those to come.
"""

import functools
from collections.abc import Callable
from types import FunctionType
from typing import Any, Literal, NamedTuple

import numpy as np

from hyla._accelerate.operands import Array, is_plain, require
from hyla._errors import Declined

# Neither symmetric nor triangular, and positive definite by either triangle.
_ENTRIES = ((4, 1), (2, 3))
_OPTION_TYPES = (bool, np.bool_, int, str, type(None))


class Model(NamedTuple):
    """The original's answer to the miniature call."""

    answer: Any
    dtype: np.dtype[Any]  # of the answer's first array, as are the next two
    order: Literal["C", "F"]
    home: str | None  # the argument that it was written over


class _Layout(NamedTuple):
    dtype: np.dtype[Any]
    shape: tuple[int, ...]
    order: Literal["C", "F"] | None  # None if there are gaps


def rehearsed(replacement: Callable[..., Any]) -> Callable[..., Any]:
    """Gives a replacement a `Model` for its first argument, and its result the model's home.

    The replacement gets only plain matrices and vectors, and options that the original accepts.
    """

    @functools.wraps(replacement)
    def serve(original: FunctionType, **arguments: object) -> object:
        model = rehearse(original, **arguments)
        if model.home is None:
            return replacement(model, **arguments)
        home: Any = arguments[model.home]
        require(home.flags.writeable)
        result = replacement(model, **arguments)
        home[...] = _first(result)
        return (home, *result[1:]) if type(result) is tuple else home

    return serve


def rehearse(original: FunctionType, **arguments: object) -> Model:
    """Raises `Declined` unless the original accepts these arguments, and hyla can imitate it."""
    model = _rehearse(original, **{name: _outline(each) for name, each in arguments.items()})
    if model is None:
        raise Declined
    return model


def order_of(matrix: Array) -> Literal["C", "F"]:
    return "C" if matrix.flags.c_contiguous else "F"


def _first(answer: object) -> Any:  # noqa: ANN401
    return _first(answer[0]) if type(answer) is tuple else answer


def _outline(argument: object) -> object:
    """All that can bear on the answer's form, as a key for the cache."""
    if type(argument) in _OPTION_TYPES:
        return argument
    if type(argument) is tuple:
        return tuple(map(_outline, argument))
    if type(argument) is not np.ndarray:
        raise Declined
    if argument.shape == () and argument.dtype == bool:  # `lower`, as cho_factor may return it
        return bool(argument)
    require(argument.ndim <= 2 and is_plain(argument, "fdFD" if argument.ndim == 2 else "fdFDil"))
    shape = tuple(min(length, 2) for length in argument.shape)
    flags = argument.flags
    return _Layout(
        argument.dtype, shape, "F" if flags.f_contiguous else "C" if flags.c_contiguous else None
    )


def _miniature(outline: object) -> Any:  # noqa: ANN401
    if type(outline) is tuple:
        return tuple(map(_miniature, outline))
    if not isinstance(outline, _Layout):
        return outline
    array: Array
    if outline.order is None:
        array = np.zeros((*outline.shape, 2), outline.dtype)[..., 0]
    else:
        array = np.zeros(outline.shape, outline.dtype, outline.order)
    if array.ndim == 2:  # zeros suit any vector, pivots included
        array[...] = np.array(_ENTRIES)[: array.shape[0], : array.shape[1]]
    return array


@functools.lru_cache(maxsize=256, typed=True)
def _rehearse(original: FunctionType, **outlines: object) -> Model | None:
    """None if the original refuses, or leaves its working in an argument, as only it can."""
    arguments = {name: _miniature(outline) for name, outline in outlines.items()}
    try:
        answer = original(**arguments)
    except Exception:
        return None
    first = np.asarray(_first(answer))
    arrays = {name: each for name, each in arguments.items() if isinstance(each, np.ndarray)}
    home = next((name for name, each in arrays.items() if np.shares_memory(first, each)), None)
    for name, array in arrays.items():
        if name != home and not np.array_equal(array, _miniature(outlines[name])):
            return None
    return Model(answer, first.dtype, order_of(first), home)
