"""A small library of GPU arrays. It follows the array API standard, and can also pose as CuPy.

An array's values are written on the library's stream and not waited for, so on the simulated
device a reader that is not ordered after that stream finds rubbish.
"""

import ctypes
import sys
from contextlib import nullcontext
from types import SimpleNamespace

import numpy as np

from hyla import _core
from hyla._views import packed

float32, float64, complex64, complex128, int32 = map(np.dtype, "fdFDi")
copies = 0  # that the library has been asked for

_context = _core.Context()
_tensor_of = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.py_object, ctypes.c_char_p)(
    ("PyCapsule_GetPointer", ctypes.pythonapi)
)


def _words(address, array):
    return packed(address, "i", -(-array.nbytes // 4), 1, 1, "F")


class _Device(nullcontext):
    id = 0


class ndarray:
    """Its `layout` is a view of `mirror`, a host array that stands for the whole of `buffer`."""

    device = _Device()

    def __init__(self, buffer, mirror, layout):
        self.buffer, self.mirror, self.layout = buffer, mirror, layout
        self.shape, self.ndim, self.dtype = layout.shape, layout.ndim, layout.dtype
        self.strides = layout.strides
        offset = layout.ctypes.data - mirror.ctypes.data if layout.size else 0
        self.data = SimpleNamespace(ptr=buffer.address + offset)

    def __array_namespace__(self):
        return sys.modules[__name__]

    def __dlpack_device__(self):
        return 2, 0

    def __dlpack__(self, *, stream):
        if stream != -1:
            _context.synchronize()
        capsule = np.lib.stride_tricks.as_strided(
            self.mirror.view(self.dtype), self.shape, self.strides
        ).__dlpack__()
        ctypes.c_void_p.from_address(_tensor_of(capsule, b"dltensor")).value = self.data.ptr
        return capsule

    def get(self):
        _context.download(
            _words(self.buffer.address, self.mirror), _words(self.mirror.ctypes.data, self.mirror)
        )
        return self.layout.copy()

    def _viewed(self, layout):
        return ndarray(self.buffer, self.mirror, layout)

    def __getitem__(self, index):
        return self._viewed(self.layout[index])

    def swapaxes(self, first, second):
        return self._viewed(self.layout.swapaxes(first, second))

    def reshape(self, shape):
        return self._viewed(self.layout.reshape(shape, copy=False))

    def astype(self, dtype, order="C"):
        global copies
        copies += 1
        return asarray(self.get().astype(dtype))

    def __add__(self, number):
        return asarray(self.get() + number)

    def __sub__(self, number):
        return self + -number


# Freeing memory would wait for the GPU, and so hide a missing wait.
kept: list[object] = []


def empty(shape, dtype, device=None):
    size = int(np.prod(shape)) * np.dtype(dtype).itemsize
    mirror = np.zeros(-(-size // 16) * 16, "u1")
    array = ndarray(
        _context.allocate(mirror.nbytes), mirror, mirror[:size].view(dtype).reshape(shape)
    )
    kept.append(array)
    return array


def asarray(values):
    staged, array = empty(values.shape, values.dtype), empty(values.shape, values.dtype)
    staged.layout[...] = values
    words = _words(staged.buffer.address, staged.mirror)
    _context.upload(_words(staged.mirror.ctypes.data, staged.mirror), words)
    _context.convert(words, _words(array.buffer.address, array.mirror))
    return array


def broadcast_to(array, shape):
    return array._viewed(np.broadcast_to(array.layout, shape))


astype = ndarray.astype
reshape = ndarray.reshape
cuda = SimpleNamespace(get_current_stream=lambda device: SimpleNamespace(ptr=_context.stream()))
