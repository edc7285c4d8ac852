"""scripts/tables on invented results, in a copy of the pages. The argument is a hyla-bench."""

import json
import re
import shutil
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

BENCH = sys.argv.pop(1)
ROOT = Path(__file__).resolve().parents[2]
PAGES = ["README.md", "docs/accuracy.md", "docs/performance.md"]


def row_names():
    listed = subprocess.check_output([BENCH, "--full", "--list"], text=True).splitlines()
    # These need CUB, so the simulated hyla-bench lacks them.
    selections = [f"select_failed/float/{2**26}/{share}%" for share in (0, 1, 10, 50, 100)]
    return listed + selections + [f"{name}/atomic each" for name in selections]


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
    page = re.sub(r"\| (INT8|FP64|refused) \|", "| path |", page)
    page = re.sub(r"\| (GPU|CPU|Peers) \|.*", "", page)
    return re.sub(r"(?<!\n)\|.*", lambda cells: re.sub(r"\d[\d.e-]*", "#", cells[0]), page)


class Tables(unittest.TestCase):
    def setUp(self):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.root = Path(folder.name)
        for file in [*PAGES, "scripts/tables"]:
            (self.root / file).parent.mkdir(exist_ok=True)
            shutil.copy(ROOT / file, self.root / file)
        self.rows = {name: invented_row() for name in row_names()}

    def pages(self):
        return "".join((self.root / page).read_text("utf-8") for page in PAGES)

    def rewrite(self, *later_runs):
        context = dict.fromkeys(["GPU", "peaks", "CPU", "cuBLAS", "cuSOLVER", "OpenBLAS"], "?")
        command = [self.root / "scripts/tables"]
        for number, run in enumerate([self.rows, *later_runs]):
            rows = [
                row | {"name": f"{name}/iterations:1/repeats:1/manual_time"}
                for name, row in run.items()
            ]
            command.append(self.root / f"results{number}.json")
            command[-1].write_text(json.dumps({"context": context, "benchmarks": rows}))
        return subprocess.run(command, capture_output=True, encoding="utf-8")

    def keep_rows(self, pattern):
        self.rows = {name: row for name, row in self.rows.items() if re.search(pattern, name)}

    def assert_refuses(self, complaint):
        before = self.pages()
        result = self.rewrite()
        self.assertEqual(result.returncode, 1)
        self.assertIn(complaint, result.stderr)
        self.assertEqual(self.pages(), before)

    def test_changes_the_figures_and_nothing_else(self):
        self.rows["gemm/float/256x256x256/NN/ieee"] |= {"gflops": 504, "cuBLAS.ratio": 9.996}
        self.rows["gemm/double/256x256x256/NN"] |= {"gflops": 99_960}
        before = self.pages()
        self.assertEqual(self.rewrite().stderr, "")
        self.assertEqual(layout(self.pages()), layout(before))
        for line in [
            "| dgemm 8192³ | 50.0 Tflop/s | 1.50× cuBLAS |",
            "| gemm 1024³ | 5.0e-7 | 1.0e-7 | 1.0e-7 | 1.0e-7 |",
            "| 256³ | 0.50 (10×) | 50.0 (1.50×) | 50.0 (1.50×) | 100 (1.50×) |",
        ]:
            self.assertIn(line, self.pages())

    def test_complex_rows_alone_change_only_their_tables(self):
        self.keep_rows("/c[fd]")
        complex_section = re.compile(r"^## Complex.*?(?=^## |\Z)", re.MULTILINE | re.DOTALL)
        before = self.pages()
        self.assertEqual(self.rewrite().stderr, "")
        self.assertEqual(complex_section.sub("", self.pages()), complex_section.sub("", before))
        for line in [
            "| herk 8192² LN | 50.0 (1.50×) | 50.0 (1.50×) | 1.0e-7, 5.0e-7 |",
            "| batched gemm, n = 17 | 90% (1.50×) | 90% (1.50×) |",
            "| zgemm 8192³ from pageable memory | 1.50× NVBLAS |",
        ]:
            self.assertIn(line, self.pages())

    def test_lu_rows_alone_change_only_their_tables(self):
        self.keep_rows("/pivoted")
        lu_tables = re.compile(r"tables: \w*(getr|gesv|inverse|_lu).*\n(\|.*\n)*")
        before = self.pages()
        self.assertEqual(self.rewrite().stderr, "")
        self.assertEqual(lu_tables.sub("", self.pages()), lu_tables.sub("", before))
        for line in [
            "| float, n = 32768 | 2.00 | 50.0 (1.50×) | 1.0e-7, 5.0e-7 |",
            "| n = 16384, one column | 2.00, 2.00 | 1.50, 1.50 |",
            "| n = 32768 | 2.00 | 1.50 | 1.50 | 1.0e-7, 5.0e-7, 5.0e-7 |",
            "| 33 | 90% (1.50×) | 90% (1.50×) |",
            "| 8192 | 1.50 | 1.50 | 1.50 | 1.50 |",
        ]:
            self.assertIn(line, self.pages())

    def test_qr_rows_alone_change_only_their_tables(self):
        self.keep_rows("/householder")
        qr_tables = re.compile(r"tables: \w*(qr|_q).*\n(\|.*\n)*")
        before = self.pages()
        self.assertEqual(self.rewrite().stderr, "")
        self.assertEqual(qr_tables.sub("", self.pages()), qr_tables.sub("", before))
        for line in [
            "| double, 1048576×64 | 2.00 | 50.0 (1.50×) | 1.0e-7, 5.0e-7 |",
            "| 8192² | 2.00 (1.50×) | 2.00 (1.50×) | 2.00 (1.50×) |",
            "| `gels`, 1048576×256, one column | 2.00 | 50.0 (1.50×) | 1.0e-7, 5.0e-7 |",
            "| 8192 | 1.50 | 1.50 |\n",
        ]:
            self.assertIn(line, self.pages())

    def test_spectral_rows_alone_change_only_their_tables(self):
        self.keep_rows("/spectral")
        spectral_tables = re.compile(r"tables: \w*(heev|svd|_spectral).*\n(\|.*\n)*")
        before = self.pages()
        self.assertEqual(self.rewrite().stderr, "")
        self.assertEqual(spectral_tables.sub("", self.pages()), spectral_tables.sub("", before))
        for line in [
            "| double, n = 16384, values only | 2.00 | 1.50 | 1.0e-7, 5.0e-7 |",
            "| 4096², half rank | 2.00 | 1.50 | 1.0e-7, 5.0e-7 |",
            "| 3 | 500 (1.50×) | 500 (1.50×) |",
            "| 4096 | – | 1.50 | 1.50 | 1.50 | 1.50 | – | 1.50 |",
        ]:
            self.assertIn(line, self.pages())

    def test_emulated_rows_alone_change_only_their_tables(self):
        self.keep_rows("emulated")
        self.rows["emulated_gemm/double/256x256x256/NN"] |= {"emulated": 0}
        self.rows["emulated_gemm/double/4096x4096x4096/NN/wide"] |= {"emulated": 0, "refused": 1}
        emulated_tables = re.compile(r"tables: emulated.*\n(\|.*\n)*")
        before = self.pages()
        self.assertEqual(self.rewrite().stderr, "")
        self.assertEqual(emulated_tables.sub("", self.pages()), emulated_tables.sub("", before))
        for line in [
            "| gemm 8192³ NN, normal | INT8 | 50.0 (1.50×) | 1.50 | 1.0e-7, 5.0e-7 |",
            "| gemm 256³ NN | FP64 |",
            "| gemm 4096³ NN, wide | refused |",
            "| dgetrf, n = 32768 | 2.00 | 50.0 (1.50×) | 1.0e-7, 5.0e-7 |",
        ]:
            self.assertIn(line, self.pages())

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
        self.assertEqual(
            self.rewrite().stdout.partition("Slower rows:")[2].splitlines()[1:],
            [
                "  0.984× cuBLAS    axpy/double/134217728",
                "  0.800× OpenBLAS  drop_in_potrf/float/4/lower",
            ],
        )

    def test_refuses_a_missing_row(self):
        del self.rows["host_potrf_capped/double/32768/lower"]
        self.assert_refuses("there is no row host_potrf_capped/double/32768/lower")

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
