"""Debian's numpy and scipy, which use the system's BLAS, and pip's, which bring their own."""

import re
from pathlib import Path

import harness
from harness import HYLA_RUN, LIBRARIES, REPLACEMENT, offloaded, run

CALLS = harness.HERE / "numpy_calls.py"


class Python(harness.Case):
    python: Path

    def setUp(self) -> None:
        self.need_gpu()
        self.need_modules(self.python, "scipy")

    def assert_intercepted(self, outcome: harness.Outcome) -> None:
        self.assert_succeeded(outcome)
        routines = ("gemm", "syrk", "potrf", "potrs", "trtrs", "getrf", "getrs", "getri", "gecon")
        self.assert_on_gpu(outcome, harness.in_every_precision(routines))
        self.assert_on_gpu(outcome, ["sgeqrf", "sorgqr", "cgeqrf", "cungqr"])
        self.assert_on_gpu(outcome, harness.in_every_precision(("gesvd", "gesdd", "gelsd")))
        for kind in ("ssy", "dsy", "che", "zhe"):
            self.assert_on_gpu(outcome, [kind + rest for rest in ("ev", "evd", "evr", "gvd")])
        for routine in ("dgeqrf", "dorgqr", "zgeqrf", "zungqr"):
            self.assertEqual(outcome.counts(routine).gpu, 3, routine)  # numpy's two, and scipy's
        # numpy and scipy each multiply once, and factor three times between them. numpy factors in
        # double whatever it is given.
        for single, double in (("s", "d"), ("c", "z")):
            self.assertGreaterEqual(outcome.counts(f"{single}gemm").gpu, 2)
            self.assertEqual(outcome.counts(f"{single}potrf").calls, 2)
            self.assertEqual(outcome.counts(f"{double}potrf").calls, 4)
            self.assertEqual(outcome.counts(f"{double}gesv").gpu, 4)  # numpy's solve and inv


class Debian(Python):
    python = Path("/usr/bin/python3")

    def test_under_hyla_run(self) -> None:
        self.assert_intercepted(offloaded(self.python, CALLS))

    def test_over_the_replacement(self) -> None:
        self.assert_intercepted(run(*REPLACEMENT, self.python, CALLS, HYLA_OFFLOAD="always"))

    def test_by_search_path_openblas_still_calls_back(self) -> None:
        """Here hyla is loaded outside the global scope, by a relative path that then goes stale."""
        script = (
            "import ctypes, os; ctypes.CDLL('libblas.so.3'); os.chdir('/');"
            "import numpy as np; from scipy.linalg import rq; rq(np.eye(131, 140) + 1, mode='r')"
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
            run(*REPLACEMENT, self.python, "-c", script),
        ):
            self.assertIn("ValueError: On entry to DORGQR parameter number 5", outcome.err)


class Wheels(Python):
    python = harness.PIP_PYTHON

    def test_under_hyla_run(self) -> None:
        self.assert_intercepted(offloaded(self.python, CALLS))

    def test_with_the_replacement_in_front(self) -> None:
        """As in a program that links it and embeds Python."""
        preload = LIBRARIES / "libblas.so.3"
        self.assert_intercepted(run(self.python, CALLS, HYLA_OFFLOAD="always", LD_PRELOAD=preload))

    def test_calls_on_the_cpu_keep_their_bits(self) -> None:
        script = """if True:
            import hashlib, numpy as np, scipy.linalg as la
            a = np.random.default_rng(1).standard_normal((301, 203))
            gram = a.T @ a
            factor = la.cholesky(gram)
            solved = la.lapack.dposv(gram, a.T)[1], la.solve_triangular(factor, a.T)
            inverse = la.lapack.dpotri(factor)[0]
            general = *la.lu_factor(a), np.linalg.solve(a[:203], a.T), la.inv(a[:203])
            orthogonal = *la.qr(a), *np.linalg.qr(a), la.lapack.dgels(a, a[:, :3])[1]
            products = a @ a.T.copy(), a[:, :5].T @ a, gram
            spectral = *la.eigh(gram), *np.linalg.eigh(gram), *la.svd(a), la.lstsq(a, a[:, :3])[0]
            for result in (*products, factor, *solved, inverse, *general, *orthogonal, *spectral):
                print(hashlib.sha1(result.tobytes()).hexdigest())"""
        outcome = self.assert_unchanged(self.python, "-c", script, HYLA_OFFLOAD="never")
        self.assertEqual(outcome.counts("dgemm").calls, 2)

    def test_their_helpers_keep_their_wide_integers(self) -> None:
        """The size of svd's workspace passes through droundup_lwork_, which has no prefix."""
        script = """if True:
            import ctypes as c, numpy.linalg._umath_linalg as linalg
            n, query, size = (c.byref(c.c_int64(27000)), c.byref(c.c_int64(-1)), c.c_double())
            c.CDLL(linalg.__file__).scipy_dgesdd_64_(
                b"A", n, n, None, n, None, None, n, None, n, c.byref(size), query, None,
                c.byref(c.c_int64()), 1)
            print(size.value)"""
        self.assertGreater(float(self.assert_unchanged(self.python, "-c", script).out), 2**31)

    def test_what_is_not_finite_raises(self) -> None:
        script = """if True:
            import numpy as np, scipy.linalg as la
            for bad in (np.nan, np.inf):
                a = np.full((5, 5), bad)
                for call in (np.linalg.eigh, np.linalg.svd, lambda a: np.linalg.lstsq(a, a[0])):
                    np.testing.assert_raises(np.linalg.LinAlgError, call, a)
                np.testing.assert_raises(la.LinAlgError, la.eigh, a, check_finite=False)
                np.testing.assert_raises(ValueError, la.svd, a, check_finite=False)"""
        for offload in ("always", "never"):
            outcome = run(HYLA_RUN, self.python, "-c", script, HYLA_OFFLOAD=offload, HYLA_LOG="off")
            self.assertEqual(outcome, (0, "", ""))

    def test_a_failed_solve_leaves_b_alone(self) -> None:
        """Unlogged, the second call takes the short path to the host."""
        script = """if True:
            import numpy as np, scipy.linalg as la
            la.blas.dgemm(1, [[1]], [[1]])
            for _ in range(2):
                print(*la.lapack.dposv(np.diag([4, np.nan]), [8.0, 3.0])[1:])"""
        outcome = run(HYLA_RUN, self.python, "-c", script, HYLA_LOG="off")
        self.assertEqual(outcome.out, "[8. 3.] 2\n" * 2)

    def test_their_openblas_keeps_its_own_insides(self) -> None:
        """Even once the system's OpenBLAS, with the same private names, has been loaded."""
        script = (
            "import ctypes, runpy;"
            "ctypes.CDLL('libblas.so.3', ctypes.RTLD_GLOBAL).cblas_idamax(0, None, 1);"
            f"runpy.run_path({str(CALLS)!r})"
        )
        outcome = run(*REPLACEMENT, self.python, "-c", script, LD_DEBUG="bindings", HYLA_LOG="off")
        self.assertEqual(outcome.status, 0)
        targets = set(re.findall(r"file \S*scipy_openblas\S* \[0\] to (\S+)", outcome.err))
        self.assertTrue(targets)
        self.assertEqual([path for path in targets if "libopenblas" in path], [])


if __name__ == "__main__":
    harness.main()
