"""One side of python_calls.py. It answers each line of JSON with another, until its input ends."""

import importlib
import json
import os
import sys
import time
from collections.abc import Callable
from typing import Any

import numpy as np
import python_rows

#: A shorter call is repeated for about this many seconds.
SHORTEST_SAMPLE = 0.002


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
        return {"numpy": np.__version__, "scipy": scipy.__version__}

    def bind(self) -> Callable[[], object]:
        function, operands = function_named(self.row.function), self.operands
        return lambda: function(*operands)

    def on_host(self, result: object) -> object:
        return result

    def prepare(self, name: str) -> None:
        self.row = self.rows[name]
        self.operands = self.row.operands()
        self.call = self.bind()
        self.repeats = 1

    def sample(self) -> dict[str, Any]:
        call, served = self.call, calls_served()
        start = time.perf_counter()
        for _ in range(self.repeats):
            result = call()
        seconds = (time.perf_counter() - start) / self.repeats
        self.repeats = max(1, round(SHORTEST_SAMPLE / seconds))
        got, wanted = self.row.probe(self.on_host(result), *self.operands)
        error = float(np.max(abs(got - wanted)) / np.max(np.abs(wanted)))
        if not error < python_rows.TOLERANCE:
            raise ArithmeticError(f"the result is wrong by {error:.1e}")
        return {"seconds": seconds, "error": error, "replaced": calls_served() > served}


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
        wait = self.cupy.cuda.get_current_stream().synchronize

        def call() -> object:
            result = function(*operands)
            wait()
            return result

        return call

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
