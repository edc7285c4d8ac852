"""Sessions on arrays that are on the GPU already, and are read where they lie."""

import sys
from abc import abstractmethod
from types import ModuleType
from typing import Any

import numpy as np

from hyla import _core, _gpu
from hyla._session import Array, Session, Shape
from hyla._views import Order, View, strided

Device = Any

# By DLPack's code and bits.
_TYPES = {(2, 32): "f", (2, 64): "d", (5, 64): "F", (5, 128): "D", (0, 32): "i"}
_NAMES = {letter: np.dtype(letter).name for letter in _TYPES.values()}
_NO_ORDERING = -1  # as a stream for `__dlpack__`


def open_session(name: str, stack: Shape, working: str, array: Array) -> Session:
    """The session that suits the kind of `array`."""
    _gpu.start()
    device = array.device
    for library, kind, session in (("cupy", "ndarray", _Cupy), ("torch", "Tensor", _Torch)):
        if isinstance(array, getattr(sys.modules.get(library), kind, ())):
            return session(name, stack, working, sys.modules[library], device)
    return _Standard(name, stack, working, array.__array_namespace__(), device)


class _Borrowing(Session):
    def __init__(
        self, name: str, stack: Shape, working: str, library: ModuleType, device: Device
    ) -> None:
        self._library = library
        self._device = device
        self._capsules: list[object] = []  # each keeps its array's memory
        super().__init__(name, stack, working, self._enter_stream())

    @abstractmethod
    def _enter_stream(self) -> _core.Context:
        """A context on the stream that the work belongs on."""

    @abstractmethod
    def _export(self, array: Array) -> object:
        """A DLPack capsule, whose entries are ready for that stream."""

    def _inspect(self, array: Array) -> tuple[int, str | None, list[int]]:
        self._capsules.append(self._export(array))
        address, code, strides = _core.inspect(self._capsules[-1])
        return address, _TYPES.get(code), strides

    def _locate(self, array: Array) -> View | None:
        address, type, strides = self._inspect(array)
        shape = array.shape
        if not strides:
            strides = [int(np.prod(shape[axis + 1 :])) for axis in range(len(shape))]
        return strided(address, type, shape, strides) if type else None


class _Standard(_Borrowing):
    """Any library that follows the array API standard, as JAX does.

    The standard names no current stream, so the work runs on hyla's and is waited for.
    """

    def result(
        self, view: View, type: str, order: Order = "C", shape: Shape | None = None
    ) -> Array:
        """Always in C order, since a library need have no other."""
        return super().result(view, type, "C", shape)

    def _bring_out(self, view: View, shape: Shape) -> Array:
        xp = self._library
        # A scalar might be a constant that the library shares.
        array = xp.empty(shape or (1,), dtype=getattr(xp, _NAMES[view.type]), device=self._device)
        address, granted, _ = self._inspect(array)  # JAX has double precision only on request
        self._convert(view, view._replace(address=address, type=granted or view.type))
        self.context.synchronize()
        return array if shape else xp.reshape(array, ())

    def _enter_stream(self) -> _core.Context:
        return _gpu.contexts.own

    def _export(self, array: Array) -> object:
        return array.__dlpack__(stream=self.context.stream())

    def _repack(self, array: Array, type: str, shape: Shape) -> Array:
        xp = self._library
        copy = xp.astype(xp.broadcast_to(array, shape), getattr(xp, _NAMES[type]))
        return xp.reshape(xp.reshape(copy, (-1,)), shape)


class _Streamed(_Borrowing):
    """A library with a current stream, and a pool that reuses memory in that stream's order.

    So temporaries come from the pool, and go back to it while work on them is still queued.
    """

    def __init__(
        self, name: str, stack: Shape, working: str, library: ModuleType, device: Device
    ) -> None:
        super().__init__(name, stack, working, library, device)
        self._arrays: dict[int, Array] = {}

    @abstractmethod
    def _current_stream(self) -> int: ...

    @abstractmethod
    def _empty(self, type: str, size: int) -> tuple[Array, int]:
        """A flat array, and its address."""

    def _enter_stream(self) -> _core.Context:
        context = _gpu.contexts.guest
        context.set_stream(self._current_stream())
        return context

    def _allocate(self, type: str, size: int) -> int:
        array, address = self._empty(type, size)
        self._arrays[address] = array
        return address

    def _bring_out(self, view: View, shape: Shape) -> Array:
        flat = self._arrays[view.address] if view.size else self._empty(view.type, 0)[0]
        return flat.reshape(shape)


class _Cupy(_Streamed):
    def _current_stream(self) -> int:
        return int(self._library.cuda.get_current_stream(self._device.id).ptr)

    def _export(self, array: Array) -> object:
        return array.__dlpack__(stream=_NO_ORDERING)

    def _locate(self, array: Array) -> View | None:
        # Some releases export a negative stride as a huge one.
        return super()._locate(array) if min(array.strides) >= 0 else None

    def _repack(self, array: Array, type: str, shape: Shape) -> Array:
        with self._device:
            return self._library.broadcast_to(array, shape).astype(type, order="C")

    def _empty(self, type: str, size: int) -> tuple[Array, int]:
        with self._device:
            array = self._library.empty(size, type)
        return array, array.data.ptr


class _Torch(_Streamed):
    def _current_stream(self) -> int:
        return int(self._library.cuda.current_stream(self._device).cuda_stream)

    def _export(self, array: Array) -> object:
        if array.requires_grad:
            if self._library.is_grad_enabled():
                raise RuntimeError(
                    "hyla.linalg computes no gradients: detach the tensor, or use torch.no_grad()"
                )
            array = array.detach()
        # DLPack has no way to state a conjugation or a negation that PyTorch has put off.
        return self._library.utils.dlpack.to_dlpack(array.resolve_conj().resolve_neg())

    def _repack(self, array: Array, type: str, shape: Shape) -> Array:
        torch = self._library
        dtype = getattr(torch, _NAMES[type])
        return array.expand(shape).to(dtype, copy=True, memory_format=torch.contiguous_format)

    def _empty(self, type: str, size: int) -> tuple[Array, int]:
        torch = self._library
        array = torch.empty(size, dtype=getattr(torch, _NAMES[type]), device=self._device)
        return array, array.data_ptr()
