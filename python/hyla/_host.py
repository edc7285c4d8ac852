"""Sessions on numpy arrays, which cross the bus as they lie."""

import numpy as np

from hyla import _core, _gpu
from hyla._errors import Declined
from hyla._session import Array, Session, Shape
from hyla._views import ITEMSIZES, View, strided


class HostSession(Session):
    """Whatever goes wrong on the GPU ends it in `Declined`."""

    _copies_in = True

    def __init__(self, name: str, stack: Shape, working: str) -> None:
        if not _gpu.start():
            raise Declined
        super().__init__(name, stack, working, _gpu.contexts.own)

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> None:
        try:
            super().__exit__(kind, error, traceback)
        except _core.Error as late:
            error = error or late
        if isinstance(error, _core.Error):
            raise Declined from error

    def _locate(self, array: Array) -> View | None:
        dtype = array.dtype
        if dtype.char not in ITEMSIZES or not dtype.isnative:
            return None
        if any(stride % dtype.itemsize for stride in array.strides):
            return None
        strides = [stride // dtype.itemsize for stride in array.strides]
        view = strided(array.__array_interface__["data"][0], dtype.char, array.shape, strides)
        return view if view and (view.members == 1 or view.is_packed(view.order)) else None

    def _repack(self, array: Array, type: str, shape: Shape) -> Array:
        return np.broadcast_to(array, shape).astype(type, "K" if len(shape) == 2 else "C")

    def _bring_in(self, view: View) -> View:
        copy = self.new(view.rows, view.cols, view.members, view.order, view.type)
        if view.is_packed(view.order):
            self.context.upload(view.reshaped(view.size, 1), copy.reshaped(view.size, 1))
        else:
            self.context.upload(view, copy)
        return copy

    def _bring_out(self, view: View, shape: Shape) -> Array:
        array = self._download(view, shape)
        return array if shape else array[()]
