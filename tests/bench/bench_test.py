"""hyla-bench and scripts/plot, as a user runs them. The argument is the simulated hyla-bench."""

import json
import os
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

BENCH = sys.argv.pop(1)
PLOT = Path(__file__).resolve().parents[2] / "scripts/plot"


def run(*command, **variables):
    environment = os.environ | {"OPENBLAS_NUM_THREADS": "1"} | variables
    return subprocess.run(command, capture_output=True, text=True, env=environment, timeout=120)


def bench(options, **variables):
    return run(BENCH, "--repetitions=1", *options.split(), **variables)


def names(options):
    return bench(f"--list {options}").stdout.split()


def rows_of(result):
    rows = json.loads(result.stdout)["benchmarks"]
    return {row["name"].split("/iterations:")[0]: row for row in rows}


class Verification(unittest.TestCase):
    def test_every_routine_is_right(self):
        routines = {name.split("/")[0] for name in names("--full")}
        routines = {name for name in routines if not name.startswith(("broken", "batched"))}
        options = f"--routines {','.join(routines)} --sizes 37 --math accurate --json -"
        result = bench(options, HYLA_OFFLOAD="always")
        self.assertEqual(result.returncode, 0, result.stderr)
        rows = rows_of(result)
        self.assertEqual({name.split("/")[0] for name in rows}, routines)
        for name, row in rows.items():
            self.assertNotIn("FAILED", row.get("error_message", ""), name)
            if not name.startswith("drop_in"):  # which are skipped in a build without the bridge
                self.assertLess(row["error"], 1e-13 if "double/" in name else 1e-5, name)

    def test_the_memory_cap_holds_whatever_ran_before(self):
        options = "--routines gemm,host_potrf,host_potrf_capped --sizes 160,192 --precision double"
        result = bench(f"{options} --filter NN|lower --json -", HYLA_OFFLOAD="always")
        self.assertEqual(result.returncode, 0, result.stderr)
        percent = rows_of(result)["host_potrf_capped/double/192/lower"]["workspace_percent"]
        self.assertTrue(0 < percent <= 25, percent)

    def test_operands_need_not_be_square(self):
        routines = "gemm,syrk,herk,trsm,symm,syr2k,trmm,getrs,gesv_mixed,host_gesv"
        result = bench(f"--routines {routines} --sizes 5x33x9,33x5 --math ieee")
        self.assertEqual(result.returncode, 0, result.stdout)
        self.assertIn("wrong: 0, failed: 0, skipped: 0", result.stdout)

    def test_lu_need_not_be_square(self):
        result = bench("--routines getrf --sizes 5x33,33x5,1")
        self.assertIn("Rows verified: 12, wrong: 0, failed: 0, skipped: 0", result.stdout)

    def test_qr_need_not_be_square(self):
        result = bench("--filter householder --sizes 5x33,33x5,33x5x2,5x33x2,1 --precision d")
        self.assertEqual(result.returncode, 0, result.stdout)
        for routine in ("geqrf", "data_geqrf", "ungqr", "unmqr", "gels"):
            self.assertRegex(result.stdout, rf"\b{routine}\b")
        self.assertIn("wrong: 0, failed: 0", result.stdout)

    def test_the_svd_need_not_be_square(self):
        routines = "svd,data_svd,lstsq"
        result = bench(f"--routines {routines} --sizes 5x13,13x5,13x5x2,5x13x2,1")
        self.assertIn("Rows verified: 15, wrong: 0, failed: 0, skipped: 0", result.stdout)

    def test_emulated_rows_say_which_path_ran(self):
        options = "--routines emulated_gemm --filter NN(/normal|/wide)?$ --precision d --json -"
        result = bench(f"{options} --sizes 8,200x200x128", HYLA_SIM_ARCH="86")
        self.assertEqual(result.returncode, 0, result.stderr)
        paths = {name: (row["emulated"], row["refused"]) for name, row in rows_of(result).items()}
        self.assertEqual(paths["emulated_gemm/double/8x8x8/NN"], (0, 0))
        self.assertEqual(paths["emulated_gemm/double/200x200x128/NN/normal"], (1, 0))
        self.assertEqual(paths["emulated_gemm/double/200x200x128/NN/wide"], (0, 1))

    def test_batched_lu_is_right(self):
        # Only the least members are quick to simulate, in a batch that outgrows the cache.
        result = bench("--filter ^batched.*pivoted --sizes 3 --precision double")
        self.assertIn("Rows verified: 3, wrong: 0, failed: 0, skipped: 0", result.stdout)

    def test_each_planted_fault_fails_the_run_and_reports_no_speed(self):
        faults = names("--routines broken")
        self.assertEqual(len(faults), 47)
        for name in faults:
            result = bench(f"--filter ^{name}$ --json -")
            self.assertEqual(result.returncode, 1, name)
            self.assertIn("FAILED" if "throws" in name else "WRONG RESULT", result.stderr, name)
            self.assertTrue(rows_of(result)[name]["error_occurred"])
            self.assertNotIn("gflops", rows_of(result)[name])

    def test_a_problem_too_large_for_the_machine_is_skipped(self):
        result = bench("--routines potrf,host_potrf,gemm,drop_in_potrf --sizes 100000000")
        self.assertEqual(result.returncode, 0, result.stdout)
        self.assertIn("Rows verified: 0, wrong: 0, failed: 0", result.stdout)


class Figures(unittest.TestCase):
    def test_rates_percentages_and_ratios_follow_from_the_times(self):
        rows = rows_of(bench("--routines gemm,host_gemm --sizes 30x20x10 --filter NN --json -"))
        for name, row in rows.items():
            flops = (8 if name.split("/")[1] in ("cfloat", "cdouble") else 2) * 30 * 20 * 10
            self.assertAlmostEqual(row["gflops"] * row["real_time"], flops / 1e6)
        host = rows["host_gemm/double/30x20x10/NN"]
        self.assertAlmostEqual(host["OpenBLAS.ratio"], host["gflops"] / host["OpenBLAS.gflops"])
        # The tensor cores of sm_80 have 16 times its FP32 rate.
        for precision in ("float", "cfloat"):
            for mode, products in {"accurate": 6, "fast": 3}.items():
                row = rows[f"gemm/{precision}/30x20x10/NN/{mode}"]
                self.assertAlmostEqual(
                    row["percent_of_peak"] / row["percent_of_ceiling"], 16 / products
                )
        real, cdouble = (rows[f"gemm/{name}/30x20x10/NN"] for name in ("double", "cdouble"))
        self.assertAlmostEqual(*(r["percent_of_peak"] / r["gflops"] for r in (real, cdouble)))
        self.assertNotIn("percent_of_ceiling", rows["gemm/float/30x20x10/NN/ieee"])


class CommandLine(unittest.TestCase):
    def test_options_choose_rows(self):
        self.assertEqual(
            names("--routines=gemm,potrf --sizes 8,1x2x3 --math fast --filter /float.*(NN|lower)"),
            ["gemm/float/8x8x8/NN/fast", "gemm/float/1x2x3/NN/fast", "potrf/float/8/lower/fast"],
        )
        self.assertEqual(names("--routines potri --precision double"), ["potri/double/8192/lower"])
        self.assertLess(set(names("")), set(names("--full")))

    def test_complex_rows_can_be_chosen_alone_and_stay_out_of_the_short_table(self):
        chosen = names("--full --precision c,z")
        self.assertEqual(chosen, names("--full --precision cfloat,cdouble"))
        self.assertEqual({name.split("/")[1] for name in chosen}, {"cfloat", "cdouble"})
        self.assertFalse(set(chosen) & set(names("")))

    def test_families_that_share_a_name_are_one_routine(self):
        precisions = {name.split("/")[1] for name in names("--routines broken_host")}
        self.assertEqual(precisions, {"float", "double", "cdouble"})
        self.assertEqual(bench("--help").stdout.count("broken_host"), 1)

    def test_bad_usage_is_explained_and_leaves_the_results_file_alone(self):
        complaints = {
            "--fast": "unknown option '--fast'",
            "--routines gem": "unknown routine 'gem'; the routines are ladder, gemm",
            "--routines": "--routines needs a value",
            "--sizes 0": "not '0'",
            "--sizes 8x": "not '8x'",
            "--sizes 99999999999": "from 1 to 2147483647",
            "--routines potrf --sizes 8x8": "takes a size like 8x8",
            "--precision half": "takes float, double, cfloat, cdouble; not 'half'",
            "--math tf32": "takes ieee, accurate, fast",
            "--filter (": "regular expression",
            "--filter zzz": "no row meets",
            "--sizes 8 --json /no/such/folder/results.json": "No such file or directory",
        }
        with tempfile.TemporaryDirectory() as folder:
            results = Path(folder, "results.json")
            results.write_text("earlier results")
            for options, complaint in complaints.items():
                result = bench(f"--json {results} {options}")
                self.assertEqual(result.returncode, 2, options)
                self.assertIn(complaint, result.stderr)
            self.assertEqual(results.read_text(), "earlier results")

    def test_without_a_gpu_only_host_rows_run(self):
        result = bench("--sizes 20 --json -", HYLA_SIM_GPUS="0")
        self.assertIn("There is no GPU", result.stderr)
        self.assertEqual({n.split("/")[0] for n in rows_of(result)}, {"host_gemm", "host_potrf"})
        result = bench("--routines gemm", HYLA_SIM_GPUS="0")
        self.assertEqual(result.returncode, 1)
        self.assertIn("these rows need a GPU", result.stderr)


class Plots(unittest.TestCase):
    def test_draws_each_kind_of_picture(self):
        rows = "^(ladder.*/32x|gemm.*NN|getrf/float|timeline.*/32/)"
        result = bench(f"--filter {rows} --sizes 8,16,32 --precision s,c --json -")
        self.assertIn("% busy", result.stderr)
        document = json.loads(result.stdout)
        # A batch that outgrows the cache takes too long to simulate.
        batched = {"gbytes_per_second": 90, "percent_of_peak": 45, "percent_of_ceiling": 50}
        document["benchmarks"].append({"name": "batched_gemm/float/8/NN"} | batched)
        with tempfile.TemporaryDirectory() as folder:
            results = Path(folder, "results.json")
            results.write_text(json.dumps(document))
            result = run(PLOT, results, folder, "--format=svg")
            self.assertEqual(result.returncode, 0, result.stderr)
            pictures = {path.stem: path.read_text() for path in Path(folder).glob("*.svg")}
        labels = {
            "ladder": "register tiled",
            "gemm": "hyla accurate",
            "getrf": "FP32 peak",
            "batched": "copy bandwidth",
            "roofline": "batched_gemm",
            "timeline": "cpu panel",
        }
        self.assertEqual(pictures.keys(), labels.keys())
        for name, label in labels.items():
            self.assertIn(label, pictures[name])
        self.assertIn("cfloat", pictures["gemm"])
        self.assertNotIn("FP64", pictures["gemm"] + pictures["roofline"])

    def test_refuses_other_files(self):
        result = run(PLOT, __file__)
        self.assertEqual(result.returncode, 1)
        self.assertIn("is not hyla-bench's JSON", result.stderr)


if __name__ == "__main__":
    unittest.main()
