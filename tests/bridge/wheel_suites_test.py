"""The test suites of pip's numpy, scipy and scikit-learn, with offload forced.

The Python package serves the calls that it replaces, and the bridge serves the rest.
"""

import re
from collections import Counter

import harness
from harness import PIP_PYTHON, WITH_PACKAGE

# It repeats a large product 200 times, which is too much for the simulated device.
TOO_SLOW = ["test_openblas_threading"]
# And these take it from five seconds to a minute each.
ONLY_ON_A_GPU = [
    "test_lbfgs_solver_consistency",
    "test_lml_gradient",
    "test_multi_class_n_jobs",
    "test_random_starts",
    "test_regularization_limits_ridge_",
    "test_ridge_cv_results_predictions",
    "test_ridge_gcv_sample_weights",
    "test_ridge_gcv_vs_ridge_loo_cv",
    "test_sample_statistics",
]


class Suites(harness.Case):
    def check(
        self, modules: list[str], least_passed: int, replaced: list[str], routines: list[str]
    ) -> None:
        self.need_gpu()
        self.need_modules(PIP_PYTHON, modules[0].partition(".")[0], "pytest", "hypothesis")
        pytest = [str(PIP_PYTHON), "-m", "pytest", "-q", "-p", "no:cacheprovider", "--capture=sys"]
        pytest += ["-p", "replacement_counters"]
        if harness.has_real_gpu() and harness.run(PIP_PYTHON, "-c", "import xdist").status == 0:
            pytest += ["--numprocesses", "4"]
        left_out = TOO_SLOW if harness.has_real_gpu() else TOO_SLOW + ONLY_ON_A_GPU
        chosen = f"not ({' or '.join(left_out)})"
        selection = ("-m", "not slow and not xslow", "-k", chosen, "--pyargs", *modules)
        search = ":".join([*WITH_PACKAGE.values(), str(harness.HERE)])
        outcome = harness.offloaded(*pytest, *selection, PYTHONPATH=search)
        self.assert_succeeded(outcome)

        served: Counter[str] = Counter()
        for routine, calls in re.findall(r"served: (\w+) (\d+)", outcome.err):
            served[routine] += int(calls)
        print(outcome.out.splitlines()[-1], dict(served), flush=True)
        self.assertGreater(int(re.findall(r"(\d+) passed", outcome.out)[-1]), least_passed)
        self.assertEqual([routine for routine in replaced if not served[routine]], [])
        self.assert_on_gpu(outcome, routines)

    def test_numpy(self) -> None:
        replaced = ["cholesky", "solve", "inv", "det", "slogdet", "qr"]
        lapack = [each + name for each in "dz" for name in ("potrf", "getrf")]
        self.check(
            ["numpy.linalg"], 400, replaced, ["sgemm", "dgemm", "zgemm", "dsyrk", "dgesv", *lapack]
        )

    def test_scipy(self) -> None:
        replaced = ["solve", "solve_positive", "solve_triangular", "inv", "det"]
        replaced += ["cholesky", "cho_solve", "lu_factor", "lu_solve", "qr"]
        cholesky = ("potrf", "potrs", "potri", "pocon")
        lu = ("getrf", "getrs", "getri", "gecon")
        lapack = [*harness.in_every_precision((*cholesky, *lu, "trtrs")), "dtrtri"]
        self.check(["scipy.linalg"], 5000, replaced, harness.taken_over("blas") + lapack)

    def test_scikit_learn(self) -> None:
        modules = [f"sklearn.gaussian_process.tests.test_{name}" for name in ("gpr", "gpc")]
        modules += ["sklearn.linear_model.tests.test_ridge", "sklearn.tests.test_kernel_ridge"]
        replaced = ["cholesky", "cho_solve", "solve_triangular", "solve_positive"]
        self.check(modules, 700, replaced, ["dpotrf", "dpotrs", "dgemm"])


if __name__ == "__main__":
    harness.main()
