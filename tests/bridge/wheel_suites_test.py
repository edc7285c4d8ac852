"""The linear algebra test suites of pip's numpy and scipy, with offload forced."""

import re

import harness
from harness import PIP_PYTHON

# It repeats a large product 200 times, which is too much for the simulated device.
TOO_SLOW = "test_openblas_threading"


class Suites(harness.Case):
    def check(self, package: str, least_passed: int, routines: list[str]) -> None:
        self.need_gpu()
        self.need_modules(PIP_PYTHON, "scipy", "pytest", "hypothesis")
        pytest = (PIP_PYTHON, "-m", "pytest", "-q", "-p", "no:cacheprovider", "--capture=sys")
        selection = ("-m", "not slow and not xslow", "-k", f"not {TOO_SLOW}", "--pyargs", package)
        outcome = harness.offloaded(*pytest, *selection)
        self.assert_succeeded(outcome)
        self.assertGreater(int(re.findall(r"(\d+) passed", outcome.out)[-1]), least_passed)
        self.assert_on_gpu(outcome, routines)

    def test_numpy(self) -> None:
        lapack = [each + name for each in "dz" for name in ("potrf", "gesv", "getrf")]
        self.check("numpy.linalg", 400, ["sgemm", "dgemm", "zgemm", "dsyrk", *lapack])

    def test_scipy(self) -> None:
        cholesky = ("potrf", "potrs", "potri", "pocon")
        lu = ("getrf", "getrs", "getri", "gecon")
        lapack = [*harness.in_every_precision((*cholesky, *lu, "trtrs")), "dtrtri"]
        self.check("scipy.linalg", 5000, harness.taken_over("blas") + lapack)


if __name__ == "__main__":
    harness.main()
