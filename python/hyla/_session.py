"""One call's operands, temporaries and results on the GPU, whatever kind of array they are."""

import math
from abc import ABC, abstractmethod
from typing import Any, Self

import numpy as np

from hyla import _core, _gpu, _policy
from hyla._errors import BadPivot, NotFinite, Singular, Unserved
from hyla._views import ITEMSIZES, Order, View, packed

Array = Any
Shape = tuple[int, ...]


class Session(ABC):
    """A context manager. Its views are valid until it ends. Types are numpy's letters.

    Checks of operands run beside the work, so what they find may be raised only at the end.
    """

    #: Whether `_bring_in` makes a copy, which may then be written.
    _copies_in = False

    def __init__(self, name: str, stack: Shape, working: str, context: _core.Context) -> None:
        self.context = context
        self.members = math.prod(stack)
        self.working = working
        self._name = name
        self._stack = stack
        self._buffers: list[_core.Buffer] = []
        self._scanner: _core.Scanner | None = None  # while scans are under way
        self._not_finite = False
        self._first_zero: int | None = None
        self._diagonal_size = 0

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> None:
        buffers, self._buffers = self._buffers, []
        if isinstance(error, _core.Error):
            _gpu.pool.clear()  # memory may be what ran out
            return  # freeing the buffers and the scanner waits for the GPU
        self._await_scans()
        if buffers:
            self.context.synchronize()
            _gpu.pool.give_back(buffers)
        if error is not None and not isinstance(error, Unserved):
            return
        if self._not_finite:  # which explains any other failure
            raise NotFinite from None
        if error is None or isinstance(error, BadPivot):
            _policy.served[self._name] += 1
        if self._first_zero is not None:
            raise Singular(self._first_zero % self._diagonal_size + 1)

    def read(self, array: Array, check_finite: bool = False) -> View:
        """An operand in the working type, not to be written."""
        view = self._operand(array, self.working)
        if check_finite:
            self._require_finite(view)
        return view if view.type == self.working else self._copy(view, self.working)

    def own(
        self,
        array: Array,
        order: Order | None,
        check_finite: bool = False,
        *,
        spread: bool = False,
        type: str = "",
    ) -> View:
        """A packed copy of an operand; with no `order`, in its own.

        If it is one matrix that the whole stack shares, `spread` gives each member a copy.
        """
        type = type or self.working
        view = self._operand(array, type)
        members = self.members if spread else view.members
        suits = self._copies_in and _is(view, type, order or view.order, members)
        copy = view if suits else self._copy(view, type, order, members)
        if check_finite:  # after the copy, which would have to share the bandwidth
            self._require_finite(view)
        if self._copies_in:  # the work may overwrite what is being scanned, and is lost on a NaN
            self._await_scans()
            if self._not_finite:
                raise NotFinite
        return copy

    def require_nonzero_diagonal(self, view: View) -> None:
        """Of square matrices from `read`, or the session ends in `Singular`."""
        self._diagonal_size = view.rows
        self._scanning().scan_diagonal_for_zero(view)

    def duplicate(self, view: View, order: Order) -> View:
        """A packed copy."""
        return self._copy(view, view.type, order)

    def spread(self, view: View) -> View:
        """A packed view, with a member for each of the stack's."""
        return (
            view
            if view.members == self.members
            else self._copy(view, view.type, None, self.members)
        )

    def new(self, rows: int, cols: int, members: int, order: Order = "F", type: str = "") -> View:
        """Uninitialised, packed memory."""
        type = type or self.working
        return packed(self._allocate(type, rows * cols * members), type, rows, cols, members, order)

    def extended(self, view: View, cols: int) -> View:
        """A packed, column-major copy with `cols` columns; any new ones are uninitialised."""
        copy = self.new(view.rows, cols, view.members)
        self.context.convert(view, copy.corner(view.rows, view.cols))
        return copy

    def result(
        self, view: View, type: str, order: Order = "C", shape: Shape | None = None
    ) -> Array:
        """An array of the caller's kind. `shape` is that of a member, if it is not a matrix."""
        if not _is(view, type, order, self.members):
            view = self._copy(view, type, order, self.members)
        if not view.is_packed("C"):
            return self._bring_out(view, (*self._stack, view.cols, view.rows)).swapaxes(-1, -2)
        member = (view.rows, view.cols) if shape is None else shape
        return self._bring_out(view, self._stack + member)

    def fetch(self, view: View) -> np.ndarray[Any, Any]:
        """The entries of single rows or columns, as a flat numpy array."""
        if not view.is_packed("F"):
            view = self._copy(view, view.type, "F")
        return self._download(view, (view.size,))

    def send(self, matrices: np.ndarray[Any, Any]) -> View:
        """A copy of a numpy array of three axes."""
        members, rows, cols = matrices.shape
        matrices = np.ascontiguousarray(matrices)
        view = self.new(rows, cols, members, "C", matrices.dtype.char)
        flat = view.reshaped(view.size, 1)
        self.context.upload(flat._replace(address=matrices.__array_interface__["data"][0]), flat)
        return view

    @abstractmethod
    def _locate(self, array: Array) -> View | None:
        """Where an array lies. None if its type or its strides do not suit."""

    @abstractmethod
    def _repack(self, array: Array, type: str, shape: Shape) -> Array:
        """A copy that suits, broadcast to `shape`, made by the array's own library."""

    @abstractmethod
    def _bring_out(self, view: View, shape: Shape) -> Array:
        """The memory of a view from `new`, as an array in C order."""

    def _bring_in(self, view: View) -> View:
        return view

    def _allocate(self, type: str, size: int) -> int:
        # Never empty, so that a session with buffers is one that waits for its work.
        self._buffers.append(_gpu.pool.take(max(size, 1) * ITEMSIZES[type]))
        return self._buffers[-1].address

    def _operand(self, array: Array, type: str) -> View:
        """On the GPU, in either precision of `type`, with one member or all of the stack's."""
        shape = tuple(array.shape)
        view = None
        if math.prod(shape[:-2]) in (1, self.members):
            view = self._locate(array)
        else:
            shape = self._stack + shape[-2:]
        if view is None or _FAMILIES[view.type] != _FAMILIES[type]:
            array = self._repack(array, type, shape)
            view = self._locate(array)
        if view is None:
            raise _core.Error(f"hyla cannot read even a copy of this {array.__class__.__name__}")
        return self._bring_in(view)

    def _require_finite(self, view: View) -> None:
        if not view.is_packed(view.order):
            view = self._copy(view, view.type)
        self._scanning().scan_for_non_finite(view.reshaped(view.size, 1))

    def _scanning(self) -> _core.Scanner:
        if self._scanner is None:
            idle = _gpu.contexts.idle_scanners
            self._scanner = idle.pop(self.context, None) or _core.Scanner(self.context)
        return self._scanner

    def _await_scans(self) -> None:
        scanner, self._scanner = self._scanner, None
        if scanner is None:
            return
        not_finite, first_zero = scanner.findings()
        _gpu.contexts.idle_scanners[self.context] = scanner
        self._not_finite |= not_finite
        if first_zero is not None:
            self._first_zero = first_zero

    def _copy(
        self, view: View, type: str, order: Order | None = None, members: int | None = None
    ) -> View:
        members = view.members if members is None else members
        copy = self.new(view.rows, view.cols, members, order or view.order, type)
        self._convert(view, copy)
        return copy

    def _convert(self, source: View, target: View) -> None:
        """`target` is packed."""
        if target.members > 1 and _is(source, source.type, target.order, target.members):
            # As one matrix, or each small member would take a tile of its own.
            shape = (source.rows * source.cols, source.members)
            source, target = source.reshaped(*shape), target.reshaped(*shape)
        self.context.convert(source, target)

    def _download(self, view: View, shape: Shape) -> np.ndarray[Any, Any]:
        array = np.empty(shape, view.type)
        flat = view.reshaped(view.size, 1)
        self.context.download(flat, flat._replace(address=array.__array_interface__["data"][0]))
        return array


_FAMILIES = {"f": float, "d": float, "F": complex, "D": complex, "i": int}


def _is(view: View, type: str, order: Order, members: int) -> bool:
    return view.type == type and view.members == members and view.is_packed(order)
