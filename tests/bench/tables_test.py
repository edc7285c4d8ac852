"""scripts/tables on invented results, in a copy of the pages.

The arguments are a hyla-bench, and a Python that has numpy.
"""

import json
import re
import shlex
import shutil
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

BENCH = sys.argv.pop(1)
PIP_PYTHON = sys.argv.pop(1)
ROOT = Path(__file__).resolve().parents[2]
PAGES = ["README.md", "docs/accuracy.md", "docs/performance.md"]


CONTEXT = {"GPU": "H100", "peaks": "?", "CPU": "?"}
CONTEXT |= {"cuBLAS": "13.9.1", "cuSOLVER": "12.9.2", "OpenBLAS": "0.3.99, Zen core, 2 threads"}


def row_names(options="--full"):
    return subprocess.check_output([BENCH, "--list", *options.split()], text=True).splitlines()


def selections():
    """These need CUB, so the simulated hyla-bench lacks them."""
    names = [f"select_failed/float/{2**26}/{share}%" for share in (0, 1, 10, 50, 100)]
    return names + [f"{name}/atomic each" for name in names]


def documented_parts(command):
    """The options of each part of a full run, as docs/benchmarks.md gives them."""
    page = (ROOT / "docs/benchmarks.md").read_text("utf-8")
    return re.findall(rf"{command} (.*?) +--json run/", page)


def invented_call(name):
    seconds = {"hyla": 0.002}
    seconds |= {"C++": 0.0018} if name.startswith("device") else {"plain": 3}
    seconds |= {"CuPy": 0.005} if name.startswith("large/numpy") else {}
    return {"name": name, "everyday": "matmul/8000" in name, "seconds": seconds, "failures": {}}


def invented_row():
    row = {"real_time": 2, "gflops": 50_000, "error": 1e-7}
    row |= {
        "members": 4000,
        "emulated": 1,
        "refused": 0,
        "percent_of_peak": 70,
        "percent_of_ceiling": 90,
        "workspace_percent": 10,
    }
    for peer in ("cuBLAS", "cuSOLVER", "CUB", "NVBLAS", "OpenBLAS", "uncapped", "gesv", "ieee"):
        row |= {f"{peer}.ratio": 1.5, f"{peer}.error": 5e-7}
    return row


def layout(page):
    """A page less its figures, and less the rows that describe the machine."""
    figure = r"\d[\d.e-]*( m?s\b)?|–"
    page = re.sub(r"\| (INT8|FP64|refused) \|", "| path |", page)
    page = re.sub(r"\| (GPU|CPU|Peers) \|.*", "", page)
    return re.sub(r"(?<!\n)\|.*", lambda cells: re.sub(figure, "#", cells[0]), page)


class Tables(unittest.TestCase):
    def setUp(self):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.root = Path(folder.name)
        shutil.copytree(ROOT / "scripts", self.root / "scripts")
        for file in PAGES:
            (self.root / file).parent.mkdir(exist_ok=True)
            shutil.copy(ROOT / file, self.root / file)
        self.rows = {name: invented_row() for name in row_names() + selections()}
        self.calls = []
        self.python_context = {"GPU": "H100", "numpy": "2.9.3"}

    def pages(self):
        return "".join((self.root / page).read_text("utf-8") for page in PAGES)

    def rewrite(self, *later_runs):
        documents = []
        for run in [self.rows, *later_runs]:
            rows = [
                row | {"name": f"{name}/iterations:1/repeats:1/manual_time"}
                for name, row in run.items()
            ]
            documents.append({"context": CONTEXT, "benchmarks": rows})
        documents.append({"context": self.python_context, "calls": self.calls})
        command = [self.root / "scripts/tables"]
        for number, document in enumerate(documents):
            command.append(self.root / f"results{number}.json")
            command[-1].write_text(json.dumps(document))
        return subprocess.run(command, capture_output=True, encoding="utf-8")

    def invent_calls(self):
        if not shutil.which(PIP_PYTHON):
            self.skipTest("there is no Python with numpy")
        for options in documented_parts("python_calls.py"):
            command = [PIP_PYTHON, f"{ROOT}/bench/python_calls.py", "--list", *shlex.split(options)]
            names = subprocess.check_output(command, encoding="utf-8").splitlines()
            self.calls += map(invented_call, names)

    def keep_rows(self, pattern):
        self.rows = {name: row for name, row in self.rows.items() if re.search(pattern, name)}

    def assert_alone_change(self, rows, tables, *lines):
        """The rows that match one pattern change the headlines and the tables of another."""
        self.keep_rows(rows)
        changing = re.compile(rf"tables: (speed|\w*({tables})).*\n(\|.*\n)*")
        before = self.pages()
        self.assertEqual(self.rewrite().stderr, "")
        self.assertEqual(changing.sub("", self.pages()), changing.sub("", before))
        self.assert_shows(*lines)

    def assert_shows(self, *lines):
        for line in lines:
            self.assertIn(line, self.pages())

    def assert_refuses(self, complaint):
        before = self.pages()
        result = self.rewrite()
        self.assertEqual(result.returncode, 1)
        self.assertIn(complaint, result.stderr)
        self.assertEqual(self.pages(), before)

    def test_the_documented_parts_rewrite_every_table(self):
        self.invent_calls()
        parts = [row_names(options) for options in documented_parts("hyla-bench")]
        listed = [name for part in parts for name in part] + selections()
        self.assertCountEqual(
            *([name for name in names if "broken" not in name] for names in (listed, self.rows))
        )
        before = self.pages()
        result = self.rewrite()
        self.assertIn(
            "every table of README.md, docs/accuracy.md, docs/performance.md.", result.stdout
        )
        self.assertIn("1 everyday calls: a geometric mean of 2.5× CuPy", result.stdout)
        self.assertEqual(layout(self.pages()), layout(before))
        self.assert_shows(
            "| 2.00 ms | 1500× numpy 2.9.3 |",
            "| `numpy.matmul` | complex 4000 | 3.00 s | 2.00 ms | 5.00 ms | 1500 | 2.50 |",
            "| scikit-learn's PCA | 8000×2000 | 3.00 s | 2.00 ms | – | 1500 | – |",
            "| `lu_solve` | 0.90, 0.90 | 0.90, 0.90 |",
        )

    def test_changes_the_figures_and_nothing_else(self):
        self.rows["gemm/float/256x256x256/NN/ieee"] |= {"gflops": 504, "cuBLAS.ratio": 9.996}
        self.rows["gemm/double/256x256x256/NN"] |= {"gflops": 99_960}
        before = self.pages()
        result = self.rewrite()
        self.assertEqual(result.stderr, "")
        self.assertIn("but for numpy_calls, cupy_arrays.", result.stdout)
        self.assertEqual(layout(self.pages()), layout(before))
        self.assertEqual(self.pages().count("³ | 50.0 Tflop/s | 1.50× cuBLAS 13.9.1 |"), 4)
        self.assert_shows(
            "| 2.00 ms | 1.50× NVBLAS 13.9.1 |",
            "| gemm 1024³ | 5.0e-7 | 1.0e-7 | 1.0e-7 | 1.0e-7 |",
            "| 256³ | 0.50 (10×) | 50.0 (1.50×) | 50.0 (1.50×) | 100 (1.50×) |",
        )

    def test_a_headline_changes_alone(self):
        self.keep_rows("/pivoted")
        readme = self.root / "README.md"
        before = set(readme.read_text("utf-8").splitlines())
        self.rewrite()
        self.assertEqual(
            set(readme.read_text("utf-8").splitlines()) - before,
            {"| LU, double, n = 16384 | 50.0 Tflop/s | 1.50× cuSOLVER 12.9.2 |"},
        )

    def test_complex_rows_alone_change_only_their_tables(self):
        self.assert_alone_change(
            "/c[fd]",
            "complex",
            "| herk 8192² LN | 50.0 (1.50×) | 50.0 (1.50×) | 1.0e-7, 5.0e-7 |",
            "| batched gemm, n = 17 | 90% (1.50×) | 90% (1.50×) |",
            "| zgemm 8192³ from pageable memory | 1.50× NVBLAS |",
        )

    def test_lu_rows_alone_change_only_their_tables(self):
        self.assert_alone_change(
            "/pivoted",
            "getr|gesv|inverse|_lu",
            "| float, n = 32768 | 2.00 | 50.0 (1.50×) | 1.0e-7, 5.0e-7 |",
            "| n = 16384, one column | 2.00, 2.00 | 1.50, 1.50 |",
            "| n = 32768 | 2.00 | 1.50 | 1.50 | 1.0e-7, 5.0e-7, 5.0e-7 |",
            "| 33 | 90% (1.50×) | 90% (1.50×) |",
            "| 8192 | 1.50 | 1.50 | 1.50 | 1.50 |",
        )

    def test_qr_rows_alone_change_only_their_tables(self):
        self.assert_alone_change(
            "/householder",
            "qr|_q",
            "| double, 1048576×64 | 2.00 | 50.0 (1.50×) | 1.0e-7, 5.0e-7 |",
            "| 8192² | 2.00 (1.50×) | 2.00 (1.50×) | 2.00 (1.50×) |",
            "| `gels`, 1048576×256, one column | 2.00 | 50.0 (1.50×) | 1.0e-7, 5.0e-7 |",
            "| 8192 | 1.50 | 1.50 |\n",
        )

    def test_spectral_rows_alone_change_only_their_tables(self):
        self.assert_alone_change(
            "/spectral",
            "heev|svd|_spectral",
            "| double, n = 16384, values only | 2.00 | 1.50 | 1.0e-7, 5.0e-7 |",
            "| 4096², half rank | 2.00 | 1.50 | 1.0e-7, 5.0e-7 |",
            "| 3 | 500 (1.50×) | 500 (1.50×) |",
            "| 4096 | – | 1.50 | 1.50 | 1.50 | 1.50 | – | 1.50 |",
        )

    def test_emulated_rows_alone_change_only_their_tables(self):
        self.rows["emulated_gemm/double/256x256x256/NN"] |= {"emulated": 0}
        self.rows["emulated_gemm/double/4096x4096x4096/NN/wide"] |= {"emulated": 0, "refused": 1}
        self.assert_alone_change(
            "emulated",
            "emulated",
            "| gemm 8192³ NN, normal | INT8 | 50.0 (1.50×) | 1.50 | 1.0e-7, 5.0e-7 |",
            "| gemm 256³ NN | FP64 |",
            "| gemm 4096³ NN, wide | refused |",
            "| dgetrf, n = 32768 | 2.00 | 50.0 (1.50×) | 1.0e-7, 5.0e-7 |",
        )

    def test_a_later_file_replaces_rows_and_supplies_them(self):
        self.keep_rows("^host_gesv")
        small, large = self.rows
        self.rows = {small: {"error_occurred": True, "error_message": "WRONG RESULT"}}
        later = {small: invented_row() | {"real_time": 3}}, {large: invented_row()}
        self.assertEqual(self.rewrite(*later).stderr, "")
        self.assertIn("| n = 4096 | 3.00 | 1.50 |\n| n = 16384 | 2.00 | 1.50 |", self.pages())

    def test_prints_the_slower_rows(self):
        self.rows["ladder/float/4096x4096x4096/NN/naive/ieee"]["cuBLAS.ratio"] = 0.01
        self.rows["axpy/float/134217728"]["cuBLAS.ratio"] = 0.986
        self.rows["axpy/double/134217728"]["cuBLAS.ratio"] = 0.984
        for n, ratio, ns in [(2, 0.8, 90), (4, 0.8, 110), (8, 0.92, 1000)]:
            slow = {"OpenBLAS.ratio": ratio, "real_time": ns / 1e6}
            self.rows[f"drop_in_potrf/float/{n}/lower"] |= slow
        for n, plain in [(2, 4.1e-6), (10, 3.9e-6)]:
            call = invented_call(f"sweep/numpy.matmul/{n}")
            self.calls.append(call | {"seconds": {"hyla": 5e-6, "plain": plain}})
        self.assertEqual(
            self.rewrite().stdout.partition("Slower rows:")[2].splitlines()[1:],
            [
                "  0.984× cuBLAS    axpy/double/134217728",
                "  0.800× OpenBLAS  drop_in_potrf/float/4/lower",
                "  0.780× plain     sweep/numpy.matmul/10",
            ],
        )

    def test_names_every_row_that_is_missing_or_skipped(self):
        del self.rows["host_potrf_capped/double/32768/lower"]
        self.rows["dot/float/134217728"] = {"error_occurred": True, "error_message": "skipped: no"}
        self.assert_refuses(
            "there is no row dot/float/134217728\n"
            "there is no row host_potrf_capped/double/32768/lower"
        )

    def test_refuses_parts_from_different_gpus(self):
        self.python_context["GPU"] = "H200"
        self.assert_refuses("results1.json's GPU is H200, and not H100")

    def test_refuses_a_failed_python_call(self):
        call = invented_call("sweep/numpy.matmul/2")
        self.calls = [call | {"seconds": {}, "failures": {"hyla": "a result is wrong"}}]
        self.assert_refuses("sweep/numpy.matmul/2 has no result")

    def test_refuses_rows_that_no_table_shows(self):
        self.keep_rows("^timeline")
        self.assert_refuses("no table shows any of these rows")

    def test_refuses_a_missing_peer(self):
        del self.rows["host_gemm/float/512x512x512/NN"]["NVBLAS.ratio"]
        self.assert_refuses("host_gemm/float/512x512x512/NN has no NVBLAS.ratio")

    def test_refuses_a_failed_row(self):
        self.rows["dot/float/134217728"] = {"error_occurred": True, "error_message": "WRONG RESULT"}
        self.assert_refuses("dot/float/134217728 has no result: WRONG RESULT")

    def test_refuses_a_page_that_lost_a_marker(self):
        (self.root / "docs/accuracy.md").write_text("# Accuracy\n")
        self.assert_refuses("docs/accuracy.md's markers and its tables differ in errors")


if __name__ == "__main__":
    unittest.main()
