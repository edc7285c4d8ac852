"""Debian's numpy and scipy, which use the system's BLAS, and pip's, which bring their own."""

import os
import re
from pathlib import Path

import harness
from harness import HYLA_RUN, LIBRARIES, offloaded, run

CALLS = harness.HERE / "numpy_calls.py"


class Python(harness.Case):
    def find(self, python: str, package: str) -> str:
        self.need_gpu()
        self.need(Path(python), package)
        if run(python, "-c", "import importlib.util as u; assert u.find_spec('scipy')").status:
            self.skipTest(f"needs {package}")
        return python

    def assert_intercepted(self, outcome: harness.Outcome) -> None:
        self.assert_succeeded(outcome)
        routines = ("gemm", "syrk", "potrf", "potrs", "trtrs")
        self.assert_on_gpu(outcome, harness.in_both_precisions(routines))
        # numpy and scipy each multiply once, and factor three times between them. numpy factors in
        # double whatever it is given.
        self.assertGreaterEqual(outcome.counts("sgemm").gpu, 2)
        self.assertEqual((outcome.counts("spotrf").calls, outcome.counts("dpotrf").calls), (2, 4))


class Debian(Python):
    def setUp(self) -> None:
        self.python = self.find("/usr/bin/python3", "python3-scipy")

    def test_under_hyla_run(self) -> None:
        self.assert_intercepted(offloaded(self.python, CALLS))

    def test_by_search_path_openblas_still_calls_back(self) -> None:
        """Here hyla is loaded outside the global scope, by a relative path that then goes stale."""
        script = (
            "import ctypes, os; ctypes.CDLL('libblas.so.3'); os.chdir('/');"
            "import numpy as np; np.linalg.qr(np.eye(140, 130) + 1)"
        )
        settings = {"LD_LIBRARY_PATH": "lib/hyla", "HYLA_OFFLOAD": "always"}
        outcome = run(self.python, "-c", script, stdin="", cwd=harness.PREFIX, **settings)
        self.assert_succeeded(outcome)
        self.assert_on_gpu(outcome, ["dgemm", "dtrmm"])

    def test_numpy_keeps_its_xerbla(self) -> None:
        script = (
            "import numpy as np, numpy.linalg.lapack_lite as l; a = np.ones((1, 1));"
            "l.dorgqr(1, 1, 1, a, 0, a, a, 0, 0)"
        )
        for outcome in (
            run(HYLA_RUN, self.python, "-c", script),
            run(self.python, "-c", script, LD_LIBRARY_PATH=LIBRARIES),
        ):
            self.assertIn("ValueError: On entry to DORGQR parameter number 5", outcome.err)


class Wheels(Python):
    def setUp(self) -> None:
        self.python = self.find(os.environ.get("HYLA_TEST_PIP_PYTHON", ""), "pip's scipy")

    def test_under_hyla_run(self) -> None:
        self.assert_intercepted(offloaded(self.python, CALLS))

    def test_their_openblas_keeps_its_own_insides(self) -> None:
        """Even once the system's OpenBLAS, with the same private names, has been loaded."""
        script = (
            "import ctypes, runpy; ctypes.CDLL(None).cblas_idamax(0, None, 1);"
            f"runpy.run_path({str(CALLS)!r})"
        )
        outcome = run(HYLA_RUN, self.python, "-c", script, LD_DEBUG="bindings", HYLA_LOG="off")
        self.assertEqual(outcome.status, 0)
        targets = set(re.findall(r"file \S*scipy_openblas\S* \[0\] to (\S+)", outcome.err))
        self.assertTrue(targets)
        self.assertEqual([path for path in targets if "libopenblas" in path], [])


if __name__ == "__main__":
    harness.main()
