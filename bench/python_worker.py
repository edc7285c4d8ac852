"""One side of python_calls.py. It answers each line of JSON with another, until its input ends."""

import importlib.metadata
import json
import os
import sys
import time
from collections.abc import Callable
from typing import Any

import numpy as np
import python_rows

#: A shorter call is timed in bursts of about this many seconds, of which the quickest counts.
BURST = 0.001
BURSTS = 4


def function_named(name: str) -> Callable[..., Any]:
    module, _, function = name.rpartition(".")
    return getattr(importlib.import_module(module), function)


def each_array(convert: Callable[[Any], object], value: object) -> Any:  # noqa: ANN401
    if isinstance(value, tuple):
        return tuple(each_array(convert, item) for item in value)
    return convert(value) if hasattr(value, "shape") else value


def calls_served() -> int:
    policy = sys.modules.get("hyla._policy")
    return policy.served.total() if policy else 0


class Plain:
    """The program as it is written."""

    def __init__(self, largest: int) -> None:
        self.largest = largest
        self.rows = python_rows.all_rows(largest)

    def start(self) -> dict[str, str]:
        import scipy.linalg

        scipy.linalg.lu_factor(np.linalg.inv(python_rows.noise(*[min(self.largest, 500)] * 2)))
        versions = {"numpy": np.__version__, "scipy": scipy.__version__}
        for package in importlib.metadata.distributions(name="scikit-learn"):
            versions.setdefault("scikit-learn", package.version)
        return versions

    def bind(self) -> Callable[[], object]:
        function, operands = function_named(self.row.function), self.operands
        return lambda: function(*operands)

    def on_host(self, result: object) -> object:
        return result

    def prepare(self, name: str) -> None:
        self.row = self.rows[name]
        self.operands = self.row.operands()
        self.call = self.bind()
        self.results: list[object] = []

    def wait(self) -> None:
        """For calls that have returned before their work is done."""

    def burst(self, repeats: int) -> float:
        call = self.call
        start = time.perf_counter()
        for _ in range(repeats):
            result = call()
        self.wait()
        seconds = (time.perf_counter() - start) / repeats
        self.last = result
        return seconds

    def sample(self) -> dict[str, Any]:
        served = calls_served()
        seconds = self.burst(1)
        if self.row.group == "device":  # back to back, as hyla-bench makes its calls
            seconds = self.burst(BURSTS * 2)
        elif seconds < BURSTS * BURST:
            repeats = max(1, round(BURST / self.burst(2)))
            seconds = min(self.burst(repeats) for _ in range(BURSTS))
        self.results.append(self.last)
        return {"seconds": seconds, "replaced": calls_served() > served}

    def check(self) -> dict[str, float]:
        errors = []
        while self.results:
            got, wanted = self.row.probe(self.on_host(self.results.pop()), *self.operands)
            errors.append(float(np.max(abs(got - wanted)) / np.max(np.abs(wanted))))
            if not errors[-1] < python_rows.TOLERANCE:
                raise ArithmeticError(f"a result is wrong by {errors[-1]:.1e}")
        return {"error": max(errors)}


class Hyla(Plain):
    """The same under hyla-run, once it has started CUDA."""

    def start(self) -> dict[str, str]:
        if "hyla._accelerate" not in sys.modules:
            raise ImportError(f"hyla's package is not installed for {sys.executable}")
        from hyla import _policy

        setting = _policy.offload
        if setting != "never":
            _policy.set_offload("always")
        super().start()
        _policy.set_offload(setting)
        # `@` goes through the drop-in library, which starts CUDA once enough work has come by.
        a = python_rows.noise(*[min(self.largest, 4000)] * 2)
        for _ in range(10):
            a @ a
        return {}


class CuPy(Plain):
    """The call rewritten, from and to host arrays; or hyla.linalg's, on arrays that stay there."""

    def start(self) -> dict[str, str]:
        import cupy

        self.cupy = cupy
        gpu = cupy.cuda.runtime.getDeviceProperties(cupy.cuda.Device().id)["name"].decode()
        return {"CuPy": cupy.__version__, "GPU": gpu}

    def bind(self) -> Callable[[], object]:
        function = function_named(self.row.function.replace("numpy", "cupy"))
        if self.row.group != "device":
            return lambda: self.on_host(function(*each_array(self.cupy.asarray, self.operands)))
        operands = each_array(self.cupy.asarray, self.operands)
        options = {"check_finite": False} if self.row.size.endswith("unchecked") else {}
        return lambda: function(*operands, **options)

    def wait(self) -> None:
        self.cupy.cuda.get_current_stream().synchronize()

    def on_host(self, result: object) -> object:
        return each_array(self.cupy.asnumpy, result)


def main() -> None:
    side = {"plain": Plain, "hyla": Hyla, "CuPy": CuPy}[sys.argv[1]](int(sys.argv[2]))
    replies = os.fdopen(os.dup(1), "w")
    os.dup2(2, 1)  # whatever a library prints is no reply
    for line in sys.stdin:
        method, *arguments = json.loads(line)
        try:
            reply = getattr(side, method)(*arguments) or {}
        except Exception as error:
            reply = {"failure": f"{type(error).__name__}: {error}"}
        print(json.dumps(reply), file=replies, flush=True)


if __name__ == "__main__":
    main()
