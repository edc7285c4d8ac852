"""Which calls on numpy arrays go to the GPU."""

import ctypes
import ctypes.util
import platform
import sys

import pytest
from problems import SIMULATED

from hyla import _core, _policy
from hyla._policy import Work


@pytest.fixture(autouse=True)
def machine(served, monkeypatch):
    _policy.set_offload("auto")
    for name, value in [("_CORES", 16), ("has_gpu", True), ("_forgone_seconds", 0.0)]:
        monkeypatch.setattr(_policy, name, value)


def inverts(n, members=1):
    return _policy.earns_gpu(Work(2 * n**3, n * n, n), members, members * n * n, 8, False)


def test_only_enough_work_earns_the_gpu():
    assert [inverts(n) for n in (100, 400, 2000)] == [False, False, True]
    assert [inverts(4, members) for members in (100, 10**6)] == [False, True]
    one_substitution = Work(8000**2, 8000)
    assert not _policy.earns_gpu(one_substitution, 1, 8000**2, 8, False)


def test_spectra_earn_it_unless_small_members_would_go_one_by_one():
    def decomposes(n, members=1, batched=True):
        work = Work(5 * n**3, n * n, values=n, batched=batched)
        return _policy.earns_gpu(work, members, members * n * n, 8, False)

    assert [decomposes(n) for n in (100, 1000)] == [False, True]
    assert [decomposes(3, 10**5, batched) for batched in (False, True)] == [False, True]


def test_cuda_starts_for_one_large_call_or_after_many_medium_ones(monkeypatch):
    _policy.has_gpu = None
    monkeypatch.setattr(_policy, "_startup_seconds", lambda: 1.0)
    assert not any(inverts(100) for _ in range(10_000))
    verdicts = [inverts(2000) for _ in range(100)]
    assert verdicts == sorted(verdicts)
    assert 5 < verdicts.index(True) < 50
    _policy._forgone_seconds = 0.0
    assert inverts(8000)


def test_a_driver_that_has_started_is_noticed():
    _core.Context().stream()
    assert _policy._startup_seconds() == (1.0 if SIMULATED else 0.1)


@pytest.mark.skipif(platform.machine() != "x86_64", reason="the modes' numbers are x86's")
@pytest.mark.parametrize("mode", [0x400, 0x800, 0xC00])
def test_directed_rounding_stays_on_the_cpu(mode):
    _policy.set_offload("always")
    libm = ctypes.CDLL(ctypes.util.find_library("m"))
    libm.fesetround(mode)
    verdict = inverts(8000)
    libm.fesetround(0)
    assert not verdict
    assert inverts(2)


def test_sizes_are_read_as_the_library_reads_them():
    sizes = {"512m": 512 << 20, "1.5 gib": 3 << 29, "4kb": 4096, "1e3": 1000, "7b": 7, "0": 0}
    sizes |= dict.fromkeys(["", "-1", "4x", "4ki", "lots"], sys.maxsize)
    assert {text: _policy.parse_bytes(text) for text in sizes} == sizes
