"""What `hyla.linalg` asks of its arguments: their kind, their type and their shapes."""

import functools
from typing import Any

import numpy as np
from numpy.linalg import LinAlgError

from hyla import _policy
from hyla._errors import BadPivot, NoConvergence, NotFinite, Unserved

Array = Any

#: The default by which numpy tells that an argument was not given.
UNSET: Any = vars(np)["_NoValue"]

_CUDA_DEVICES = (2, 13)  # DLPack's numbers for device memory and managed memory


def are_ours(*operands: object) -> bool:
    """Whether these are GPU arrays, or plain numpy arrays of which one is large."""
    large = False
    for operand in operands:
        if type(operand) is not np.ndarray:
            return _are_on_gpu(operands)
        large = large or operand.size >= _policy.small
    return large


def _are_on_gpu(operands: tuple[Array, ...]) -> bool:
    on_gpu = [
        hasattr(each, "__dlpack_device__") and each.__dlpack_device__()[0] in _CUDA_DEVICES
        for each in operands
    ]
    if not any(on_gpu):
        return False
    first = operands[0]
    if not all(on_gpu) or any(_library(each) != _library(first) for each in operands[1:]):
        kinds = ", ".join(f"{type(each).__module__}.{type(each).__name__}" for each in operands)
        raise TypeError(
            f"the operands must be all on the host, or GPU arrays of one library: {kinds}"
        )
    return True


def _library(array: Array) -> type:
    """The class that stands for an array's library, whatever subclass it is of."""
    owners = [kind for kind in type(array).__mro__ if "__dlpack_device__" in vars(kind)]
    return owners[-1] if owners else type(array)


class Attempt:
    """Surrounds hyla's way with a call.

    On numpy arrays it swallows every refusal, so that the original function, which comes next, does
    the work or raises in its own words. GPU arrays have no such function, and get its exception.
    """

    def __init__(self, operand: Array, failure: str = "Singular matrix") -> None:
        self.on_host = type(operand) is np.ndarray
        self._failure = failure

    def __enter__(self) -> bool:
        return self.on_host

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> bool:
        if self.on_host:
            return isinstance(error, Unserved | LinAlgError | TypeError | ValueError)
        if isinstance(error, NotFinite):
            raise ValueError("array must not contain infs or NaNs") from None
        if isinstance(error, BadPivot):
            raise LinAlgError(self._failure.format(error.info - 1)) from None
        if isinstance(error, NoConvergence):
            raise LinAlgError(self._failure) from None
        return False


@functools.cache
def _as_numpy(dtype: object) -> np.dtype[Any]:
    return np.dtype(dtype if isinstance(dtype, np.dtype) else str(dtype).rpartition(".")[2])


def common_type(*arrays: Array) -> np.dtype[Any]:
    """The type of a product; `object` if numpy knows none, as for PyTorch's bfloat16."""
    try:
        return np.result_type(*[_as_numpy(array.dtype) for array in arrays])
    except TypeError:
        return np.dtype(object)


def numpy_type(*arrays: Array) -> np.dtype[Any]:
    """The type of numpy.linalg's result, for which an integer counts as a double."""
    return _promoted(False, *[array.dtype for array in arrays])


def scipy_type(*arrays: Array) -> np.dtype[Any]:
    """The type of scipy.linalg's result: the narrowest that holds every operand."""
    return _promoted(True, *[array.dtype for array in arrays])


@functools.cache
def _promoted(as_scipy: bool, *dtypes: object) -> np.dtype[Any]:
    result = np.dtype(np.float32)
    for dtype in map(_as_numpy, dtypes):
        exact = dtype.kind in "biu"
        if not exact and dtype.char not in "fdFD":
            raise TypeError(f"array type {dtype.name} is unsupported in linalg")
        result = np.promote_types(result, np.float64 if exact and not as_scipy else dtype)
    return result


def pinv_tolerance(a: Array, rcond: Array, rtol: Array) -> Array:
    """What numpy's two names for it come to; None for its default."""
    if rtol is UNSET:
        return rcond
    if rcond is not None:
        raise ValueError("`rtol` and `rcond` can't be both set.")
    return max(a.shape[-2:]) * np.finfo(_as_numpy(a.dtype)).eps if rtol is None else rtol


def require_matrices(a: Array, error: type[Exception] = LinAlgError) -> None:
    if a.ndim < 2:
        raise error(f"{a.ndim}-dimensional array given. Array must be at least two-dimensional")


def require_square(a: Array, error: type[Exception] = LinAlgError) -> None:
    require_matrices(a, error)
    if a.shape[-2] != a.shape[-1]:
        raise error("Last 2 dimensions of the array must be square")


def require_conformable(a: Array, b: Array) -> None:
    """The columns of A must match the rows of B, or its length if it is a vector."""
    if a.ndim == 0 or b.ndim == 0 or a.shape[-1] != b.shape[-min(b.ndim, 2)]:
        raise ValueError(f"shapes {tuple(a.shape)} and {tuple(b.shape)} are incompatible")


def require_fit(a: Array, b: Array) -> None:
    """One matrix, and a vector or matrix with as many rows."""
    for array, allowed in ((a, (2,)), (b, (1, 2))):
        if array.ndim not in allowed:
            raise LinAlgError(
                f"{array.ndim}-dimensional array given. Array must be two-dimensional"
            )
    if a.shape[0] != b.shape[0]:
        raise LinAlgError("Incompatible dimensions")
