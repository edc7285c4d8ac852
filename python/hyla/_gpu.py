"""What the process keeps of the GPU between calls: each thread's contexts, and idle memory."""

import os
import threading
import weakref

from hyla import _core, _policy


class _Contexts(threading.local):
    def __init__(self) -> None:
        self.own = _core.Context()  # stays on the stream that it starts with
        self.guest = _core.Context()  # goes to the stream of each call's arrays
        self.idle_scanners: dict[_core.Context, _core.Scanner] = {}


class _Pool:
    """Buffers are kept for the next call, since CUDA takes milliseconds to allocate a large one."""

    def __init__(self) -> None:
        self._lock = threading.RLock()
        self._idle: list[_core.Buffer] = []
        self._all: weakref.WeakSet[_core.Buffer] = weakref.WeakSet()

    def take(self, size: int) -> _core.Buffer:
        with self._lock:
            if buffer := self._reuse(size):
                return buffer
            try:
                return self._allocate(size)
            except _core.Error:
                self.clear()
                return self._allocate(size)

    def give_back(self, buffers: list[_core.Buffer]) -> None:
        """No work on them may be pending."""
        with self._lock:
            self._idle += buffers

    def clear(self) -> None:
        with self._lock:
            self._idle.clear()

    def _reuse(self, size: int) -> _core.Buffer | None:
        """The smallest that fits. Failing that, one that is outgrown is freed, so few are kept.

        Buffers of quite another size are left for the operands that they suit.
        """
        alike = [each for each in self._idle if size / 4 < each.size < size * 4]
        if not alike:
            return None
        nearest = min(alike, key=lambda each: (each.size < size, abs(each.size - size)))
        self._idle.remove(nearest)
        return nearest if nearest.size >= size else None

    def _allocate(self, size: int) -> _core.Buffer:
        if size + sum(buffer.size for buffer in self._all) > _policy.memory_limit:
            raise _core.Error(f"{size} more bytes would exceed HYLA_GPU_MEMORY")
        buffer = contexts.own.allocate(size)
        self._all.add(buffer)
        return buffer


def start() -> bool:
    """Starts CUDA, and says whether there is a GPU."""
    if _policy.has_gpu is None:
        _policy.has_gpu = contexts.own.has_gpu()
    return _policy.has_gpu


def _lose() -> None:
    _policy.has_gpu = False


contexts = _Contexts()
pool = _Pool()
os.register_at_fork(after_in_child=_lose)  # this module is imported only to start CUDA
