"""Memory against PyTorch's and NVML's own figures, and planted faults. PyTorch, JAX and CuPy must
be installed, and nothing else may use the GPU."""

import json
import subprocess
import sys

from tests.gpu.recorder import Recorder
from tests.gpu.test_frameworks import finish, start
from tests.harness import BUILD, KTRACE, ROOT, causes_of_note, parts_of, place_of

MIB = 1 << 20
HUNGRY, LEAK = ROOT / "tests/frameworks/hungry.py", ROOT / "tests/gpu/leak.cu"
NEIGHBOUR = """\
import sys, torch
held = torch.empty(torch.cuda.mem_get_info()[0] - (3 << 30), dtype=torch.uint8, device="cuda")
print(flush=True)
sys.stdin.readline()
"""


class Reserves(Recorder):
    def run_mode(self, mode):
        """Returns the program's own figures, and ktrace's parts."""
        trace = self.record(f"reserves.{mode}")
        (device,) = self.report("memory", trace)["devices"]
        self.assertEqual(sum(parts_of(device).values()), device["driver"]["used_bytes"])
        return json.loads(self.outputs[f"reserves.{mode}"]), parts_of(device)

    def test_pools_are_the_driver_s_figure(self):
        own, parts = self.run_mode("held")
        self.assertGreater(own["pools"], 2048 * MIB)
        self.assertEqual((parts["program"], parts["pools"]), (256 * MIB, own["pools"] - 256 * MIB))

    def test_graphs_are_the_driver_s_figure(self):
        own, parts = self.run_mode("held")
        self.assertGreaterEqual(own["graphs"], 1024 * MIB)
        self.assertEqual(parts["graphs"], own["graphs"])

    def test_a_pool_on_the_host_is_pinned_memory(self):
        self.assertEqual(self.run_mode("host")[1]["program"], 256 * MIB)
        pinned = self.report("memory", self.record("reserves.host"))["pinned"]
        self.assertEqual(pinned["peak_bytes"], 128 * MIB)

    def test_neither_is_left_in_the_context(self):
        self.assertAlmostEqual(self.run_mode("held")[1]["context"],
                               self.run_mode("none")[1]["context"], delta=64 * MIB)

    def test_tracing_takes_at_least_its_part(self):
        untraced = json.loads(self.execute(BUILD / "tests/gpu/reserves", "none").stdout)
        own, parts = self.run_mode("none")
        self.assertGreater(parts["tracing"], 0)
        self.assertLessEqual(parts["tracing"], untraced["free"] - own["free"])

    def test_code_is_that_of_the_one_kernel(self):
        """It has a few instructions of 16 bytes, with padding."""
        self.assertIn(self.run_mode("none")[1]["code"], range(64, 1024 + 1, 16))

    def test_asking_breaks_no_capture_and_brings_back_no_context(self):
        self.assertEqual(self.run_mode("churn")[0]["has_context"], 0)
        self.assertEqual(self.value(self.record("reserves.churn"), "SELECT count(*) FROM reserves "
                                    "WHERE pool_bytes IS NULL OR graph_bytes IS NULL"), 0)


class OtherFrameworks(Recorder):
    def run_script(self, name):
        """Returns the program's lines, and ktrace's figures."""
        trace = self.folder / "trace.db"
        status, lines, messages = finish(start(name, KTRACE, "run", "--memory", "-o", trace,
                                               "--records", self.records_of(name)))
        self.assertEqual(status, 0, messages)
        (device,) = self.report("memory", trace)["devices"]
        self.assertFalse(device["hides_tensors"])
        self.assertIn(place_of(ROOT / f"tests/frameworks/{name}.py", "kept"),
                      device["growth_lines"][0]["site"])
        return lines, device

    def test_jax_shows_its_arrays_and_keeps_its_result_and_its_limit(self):
        (untraced,) = finish(start("hungry_jax"))[1]
        (own,), device = self.run_script("hungry_jax")
        self.assertEqual(own["result"], untraced["result"])
        self.assertAlmostEqual(own["bytes_limit"] / untraced["bytes_limit"], 1, delta=0.01)
        self.assertAlmostEqual(device["peak_bytes"] / own["peak_bytes_in_use"], 1, delta=0.01)
        self.assertEqual(device["growth_bytes"], 64 * MIB)
        parts = parts_of(device)
        self.assertAlmostEqual((parts["program"] + parts["pools"]) / own["bytes_limit"], 1,
                               delta=0.01)

    def test_cupy_shows_its_arrays_with_the_documented_line(self):
        self.assertEqual(self.run_script("hungry_cupy")[1]["growth_bytes"], 24 * MIB)


class Memory(Recorder):
    def begin(self, arguments, *options, **variables):
        self.trace = self.folder / "trace.db"
        name = "-".join([f"hungry.{arguments}", *(option.strip("-") for option in options),
                         *(variable.lower() for variable, value in variables.items() if value)])
        return start(f"hungry.{arguments}", KTRACE, "run", "-o", self.trace, "--records",
                     self.records_of(name), *options, **variables)

    def train(self, arguments, *options, status=0, **variables):
        """Returns the program's own figures, and ktrace's."""
        ended, lines, messages = finish(self.begin(arguments, *options, **variables))
        self.assertEqual(ended, status, messages)
        return lines[0] if lines else None, self.device()

    def device(self):
        (device,) = self.report("memory", self.folder / "trace.db")["devices"]
        return device

    def assert_near(self, value, truth, share):
        self.assertAlmostEqual(value, truth, delta=share * truth)

    def test_the_peak_is_pytorch_s(self):
        own, device = self.train("healthy", "--memory")
        self.assert_near(device["peak_bytes"], own["allocated"], 0.01)
        self.assertEqual(self.value(self.trace, "SELECT count(*) - count(frame) FROM buffers "
                                                "WHERE start_ns NOT NULL"), 0)
        for options in ("", "expandable_segments:True"):
            with self.subTest(options):
                own, device = self.train("healthy", PYTORCH_CUDA_ALLOC_CONF=options)
                self.assert_near(device["peak_bytes"], own["reserved"], 0.01)

    def test_pools_hold_what_pytorch_has_reserved(self):
        own, device = self.train("healthy", "--memory")
        parts = parts_of(device)
        self.assert_near(parts["program"] + parts["pools"], own["reserved"], 0.01)

    def test_the_total_is_nvml_s(self):
        job = self.begin("healthy", WAITS=1)
        json.loads(job.stdout.readline())
        figures = self.execute("nvidia-smi", "--query-gpu=memory.used,memory.reserved", "--id=0",
                               "--format=csv,noheader,nounits").stdout
        self.assertEqual(finish(job)[0], 0)
        device = self.device()
        driver, parts = device["driver"], parts_of(device)
        self.assert_near(sum(parts.values()), sum(map(int, figures.split(","))) * MIB, 0.02)
        self.assertLess(parts["unknown"], 0.02 * driver["used_bytes"])

    def test_a_healthy_job_and_a_batch_finder_get_no_finding(self):
        for arguments, options in (("healthy", ()), ("healthy", ("--memory",)), ("finder", ())):
            with self.subTest(arguments, options=options):
                _, device = self.train(arguments, *options)
                self.assertEqual((device["growth_bytes"], device["failure"]), (0, None))
                self.assertNotIn("memory-pressure",
                                 causes_of_note(self.report("overlap", self.trace)))

    def test_what_steps_keep_is_named(self):
        for fault in ("losses", "evaluation"):
            with self.subTest(fault):
                _, device = self.train(fault, "--memory")
                self.assertIn(place_of(HUNGRY, fault), device["growth_lines"][0]["site"])
        _, device = self.train("losses", status=1, CAP_GIB=12, STEPS=1000)
        self.assertEqual(device["failure"]["cause"], "growth")

    def test_a_batch_that_is_too_large(self):
        for variables in ({}, {"CAP_GIB": 20}):
            with self.subTest(variables):
                failure = self.train("healthy.1048576", status=1, **variables)[1]["failure"]
                self.assertEqual((failure["cause"], failure["requested_bytes"]), ("size", 16 << 30))
                self.assertIn(place_of(HUNGRY, "batch"), failure["site"])

    def test_fragmentation(self):
        failure = self.train("fragments", status=1, CAP_GIB=8)[1]["failure"]
        self.assertEqual(failure["cause"], "fragmentation")
        self.assertIn(place_of(HUNGRY, "fragments"), failure["site"])

    def test_a_neighbour(self):
        with subprocess.Popen([sys.executable, "-c", NEIGHBOUR], stdin=subprocess.PIPE,
                              stdout=subprocess.PIPE) as neighbour:
            neighbour.stdout.readline()
            _, device = self.train("healthy.32768", status=1)
        self.assertEqual(device["failure"]["cause"], "another-process")

    def test_a_leak_in_cuda(self):
        program = BUILD / "tests/gpu/leak"
        self.ktrace("run", "--records", self.records_of("leak"), program, 40, 512)
        device = self.device()
        self.assertEqual(device["growth_bytes"], 512 * MIB)
        self.assertIn(place_of(LEAK, "leak"), device["growth_lines"][0]["site"])
        self.ktrace("run", "--records", self.records_of("leak.endless"), program, 10000, 512,
                    status=1)
        self.assertEqual(self.device()["failure"]["cause"], "growth")
        self.assert_near(device["runs_out_at_step"], self.counts("trace.db")[0], 0.05)

    def test_a_leak_through_a_header_has_its_caller(self):
        self.ktrace("run", BUILD / "tests/gpu/leak_in_helper")
        device = self.device()
        self.assertEqual(device["growth_bytes"], 8 * MIB)
        self.assertIn("leaky_buffer.cuh", device["growth_lines"][0]["site"])
        self.assertIn(place_of(ROOT / "tests/gpu/leak_in_helper.cu", "leak"),
                      device["growth_lines"][0]["caller"])

    def test_retries_are_pressure_and_no_failure(self):
        self.ktrace("run", "--records", self.records_of("retries"), BUILD / "tests/gpu/retries")
        report = self.report("overlap")
        self.assertEqual((causes_of_note(report)[0], report["health"]["failure"]),
                         ("memory-pressure", None))

    def test_the_batch_that_it_names_fits(self):
        _, device = self.train("healthy", "--memory")
        self.assertGreater(device["batch_factor"], 2)
        self.train(f"healthy.{int(8192 * device['batch_factor'])}", STEPS=3)
