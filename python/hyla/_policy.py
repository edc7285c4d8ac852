"""Whether a call on numpy arrays earns the GPU.

A caller makes only the cheap test: if `array.size < _policy.small` for every operand, it runs the
original function. Otherwise it calls `_routines`, which asks here and may raise `Declined`.
"""

import os
import re
import sys
from collections import Counter
from typing import NamedTuple

#: How many calls of each routine the GPU has run, by name; a bad pivot counts.
served: Counter[str] = Counter()

#: HYLA_OFFLOAD's value: "auto", "always" or "never".
offload = "auto"

#: Operands of fewer entries are never worth the GPU. Read it as `_policy.small`, since it changes.
small = 0

#: Whether there is a GPU to use; None until CUDA has been started.
has_gpu: bool | None = None

_MARGIN = 1.2  # a wrong move to the GPU makes hyla slower than its absence
_CORES = len(os.sched_getaffinity(0))
_forgone_seconds = 0.0


class Work(NamedTuple):
    """What a routine does for each matrix of a stack."""

    flops: float
    results: int  # entries
    pivots: int = 0  # a factorization's
    values: int = 0  # eigenvalues or singular values
    batched: bool = True  # or the GPU takes the members one by one


def set_offload(value: str) -> None:
    """Overrides HYLA_OFFLOAD."""
    global offload, small
    offload = value if value in ("always", "never") else "auto"
    small = {"always": 1, "auto": 1 << 19, "never": sys.maxsize}[offload]


def parse_bytes(text: str) -> int:
    """HYLA_GPU_MEMORY's value. One that is not a size sets no limit; the library warns of it."""
    match = re.fullmatch(
        r"((?:\d+\.?\d*|\.\d+)(?:e[-+]?\d\d?)?)\s*(?:([kmgt])(?:i(?=b))?)?b?", text
    )
    if not match:
        return sys.maxsize
    return int(float(match[1]) * 1024 ** " kmgt".index(match[2] or " "))


def earns_gpu(work: Work, members: int, entries: int, itemsize: int, is_complex: bool) -> bool:
    """`entries` counts those of all the operands."""
    global _forgone_seconds
    if offload == "never" or has_gpu is False or not _rounds_to_nearest():
        return False
    if entries * itemsize > memory_limit:
        return False
    if offload == "always":
        return True

    flops = work.flops * itemsize / (4 if is_complex else 8)  # as many real ones in double
    moved = (entries + members * work.results) * itemsize
    gain = _cpu_seconds(work, members, flops, moved) - _MARGIN * _gpu_seconds(
        work, members, flops, moved
    )
    if has_gpu or gain <= 0:
        return gain > 0
    # A program that has made many calls worth moving will probably make more.
    pays = gain + _forgone_seconds / 2 > _startup_seconds()
    _forgone_seconds += gain
    return pays


# Both estimates lean towards the CPU.


def _cpu_seconds(work: Work, members: int, flops: float, moved: int) -> float:
    cores = _CORES if flops > 4e6 else 1  # small members are taken one by one
    if not (work.pivots or work.values):
        return max(members * flops / (cores * 35e9), moved / 30e9)
    # numpy and scipy copy what they factor on one thread, which is slower still outside the cache.
    copying = moved / (8e9 if moved < 64 << 20 else 2e9)
    iterating = work.values**2 * 30e-9  # also on one thread
    return members * (flops / (cores * 14e9) + iterating + 100e-9) + copying


def _gpu_seconds(work: Work, members: int, flops: float, moved: int) -> float:
    latency = 2e-3 + work.values * 16e-6 if work.values else 400e-6 + work.pivots * 2.5e-6
    return (1 if work.batched else members) * latency + moved / 15e9 + members * flops / 5e12


def _startup_seconds() -> float:
    """Most of it is the driver's, which the program or hyla-run may have started already."""
    import ctypes

    try:
        driver = ctypes.CDLL("libcuda.so.1", os.RTLD_NOLOAD)
    except OSError:
        return 1.0
    flags, active = ctypes.c_uint(), ctypes.c_int()
    driver.cuDevicePrimaryCtxGetState(0, ctypes.byref(flags), ctypes.byref(active))
    return 0.1 if active.value else 1.0


def _rounds_to_nearest(one: float = 1.0, tiny: float = 1e-30) -> bool:
    """The GPU would ignore a direction. The numbers are arguments so that they are not folded."""
    return one + tiny == one == one - tiny


def _setting(name: str) -> str:
    return os.environ.get(name, "").strip().lower()


#: The most GPU memory that may hold copies of operands and results.
memory_limit = parse_bytes(_setting("HYLA_GPU_MEMORY"))

set_offload(_setting("HYLA_OFFLOAD"))
