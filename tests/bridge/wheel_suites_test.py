"""The test suites of pip's numpy, scipy and scikit-learn, with offload forced.

The Python package serves the calls that it replaces, and the bridge serves the rest.
"""

import re
from collections import Counter

import harness
from harness import PIP_PYTHON, WITH_PACKAGE

# It repeats a large product 200 times, which is too much for the simulated device.
TOO_SLOW = ["test_openblas_threading"]
# These insist that A is spoilt, where `overwrite_a` only allows it.
NOT_PROMISED = ["(TestSVD_GES or TestLstsq) and test_overwrite"]
# These take the simulated device from five seconds to a minute each.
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
# So do these, between their many or large singular value decompositions.
ONLY_ON_A_GPU += [
    "(TestCond or TestLstsq or TestPinv or TestSVD) and sq_cases",
    "TestNorm and (test_axis or test_keepdims)",
    "TestLstsq and test_random",
    "TestBatch and (test_are or test_expm_cond or test_subspace_angles or test_polar_qr_rq)",
    "TestInterpolativeDecomposition",
    "TestFractionalMatrixPower and (round_trip or larger_abs)",
    "TestNullSpace and not options",
    "test_crash_1580",
    "test_gejsv_general",
    "test_gh18086",
    "test_large_svd_32bit",
    "test_orth and test_decomp.py",
    "test_reduced_rank",
    "test_ridge.py and (svd or test_regularization_limits_ridge)",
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
        left_out = TOO_SLOW + NOT_PROMISED + ([] if harness.has_real_gpu() else ONLY_ON_A_GPU)
        chosen = " and ".join(f"not ({pattern})" for pattern in left_out)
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
        replaced += ["eigh", "svd", "lstsq", "pinv"]
        lapack = [each + name for each in "dz" for name in ("potrf", "getrf")]
        self.check(
            ["numpy.linalg"], 400, replaced, ["sgemm", "dgemm", "zgemm", "dsyrk", "dgesv", *lapack]
        )

    def test_scipy(self) -> None:
        replaced = ["solve", "solve_positive", "solve_triangular", "inv", "det"]
        replaced += ["cholesky", "cho_solve", "lu_factor", "lu_solve", "qr"]
        replaced += ["eigh", "svd", "lstsq"]
        cholesky = ("potrf", "potrs", "potri", "pocon")
        lu = ("getrf", "getrs", "getri", "gecon")
        lapack = [*harness.in_every_precision((*cholesky, *lu, "trtrs")), "dtrtri"]
        lapack += harness.in_every_precision(("gesdd", "gesvd", "gelsd"))
        drivers = ("ev", "evd", "evr", "gvd")
        lapack += [kind + driver for kind in ("ssy", "dsy", "che", "zhe") for driver in drivers]
        self.check(["scipy.linalg"], 5000, replaced, harness.taken_over("blas") + lapack)

    def test_scikit_learn(self) -> None:
        modules = [f"sklearn.gaussian_process.tests.test_{name}" for name in ("gpr", "gpc")]
        modules += ["sklearn.linear_model.tests.test_ridge", "sklearn.tests.test_kernel_ridge"]
        pca, linear = "sklearn.decomposition.tests.test_pca", "sklearn.linear_model.tests.test_base"
        if harness.has_real_gpu():
            others = ("kernel_pca", "incremental_pca", "truncated_svd")
            modules += [f"sklearn.decomposition.tests.test_{name}" for name in others]
            modules += [pca, linear, "sklearn.tests.test_discriminant_analysis"]
        else:
            modules += [f"{pca}::test_pca", f"{linear}::test_linear_regression_sample_weights"]
        replaced = ["cholesky", "cho_solve", "solve_triangular", "solve_positive"]
        replaced += ["eigh", "svd", "lstsq"]
        self.check(modules, 700, replaced, ["dpotrf", "dpotrs", "dgemm"])


if __name__ == "__main__":
    harness.main()
