"""Memory against PyTorch's and NVML's own figures, and planted faults. PyTorch must be installed,
and nothing else may use the GPU."""

import json
import subprocess
import sys

from tests.gpu.recorder import Recorder
from tests.gpu.test_frameworks import finish, start
from tests.harness import BUILD, KTRACE, ROOT, causes_of_note, place_of

MIB = 1 << 20
HUNGRY, LEAK = ROOT / "tests/frameworks/hungry.py", ROOT / "tests/gpu/leak.cu"
NEIGHBOUR = """\
import sys, torch
held = torch.empty(torch.cuda.mem_get_info()[0] - (3 << 30), dtype=torch.uint8, device="cuda")
print(flush=True)
sys.stdin.readline()
"""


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

    def test_the_total_is_nvml_s(self):
        job = self.begin("healthy", WAITS=1)
        json.loads(job.stdout.readline())
        figures = self.execute("nvidia-smi", "--query-gpu=memory.used,memory.reserved", "--id=0",
                               "--format=csv,noheader,nounits").stdout
        self.assertEqual(finish(job)[0], 0)
        driver = self.device()["driver"]
        parts = {part["kind"]: part["bytes"] for part in driver["parts"]}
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

    def test_retries_are_pressure_and_no_failure(self):
        self.ktrace("run", "--records", self.records_of("retries"), BUILD / "tests/gpu/retries")
        report = self.report("overlap")
        self.assertEqual((causes_of_note(report)[0], report["health"]["failure"]),
                         ("memory-pressure", None))

    def test_the_batch_that_it_names_fits(self):
        _, device = self.train("healthy", "--memory")
        self.assertGreater(device["batch_factor"], 2)
        self.train(f"healthy.{int(8192 * device['batch_factor'])}", STEPS=3)
