"""Stalls, fresh from this machine's GPU."""

import re
import unittest

from tests.gpu.recorder import Recorder
from tests.harness import BUILD, KTRACE, ROOT, python_with
from tests.stalled_kernels import guilty_line, line_with

REASONS = {"strided": "scattered-loads", "rereading": "rereads", "atomics": "atomics",
           "conflicts": "bank-conflicts", "local": "local-memory", "doubles": "double-precision",
           "barrier": "barrier", "chain": "dependent-arithmetic", "blocks": "blocks"}
AT_LIMIT = {"strided": "bandwidth", "blocks": "bandwidth", "doubles": "arithmetic",
            "chain": "arithmetic"}
PROGRAM = BUILD / "tests" / "gpu" / "stalls"
COMPILED = ROOT / "tests" / "frameworks" / "stalled.py"


def figure(output, name):
    return float(re.search(rf"{name} (\S+)", output)[1])


class Stalls(Recorder):
    def trace(self, name):
        return self.record(f"stalls.{name}", "--stalls")

    def slow_kernels(self, name):
        return [finding for finding in self.report("overlap", self.trace(name))["findings"]
                if finding["cause"] == "slow-kernel"]

    def test_each_slow_kernel_has_its_line_and_reason(self):
        for name, reason in REASONS.items():
            with self.subTest(name):
                (finding,) = self.slow_kernels(name)
                self.assertEqual(finding["reasons"][0], reason)
                self.assertIn(f"stalls.cuh:{guilty_line(name)}:", finding["line"])

    def test_the_fixed_ones_have_another_or_none(self):
        for name, reason in REASONS.items():
            with self.subTest(name):
                kernel = self.report("kernels", self.trace(f"{name}.fixed"))["kernels"][0]
                self.assertNotEqual(kernel["reasons"][0], reason)
                if name in AT_LIMIT:
                    self.assertEqual(kernel["bound"], AT_LIMIT[name])
                    self.assertEqual(self.slow_kernels(f"{name}.fixed"), [])

    def test_results_are_those_of_an_untraced_run(self):
        for name in "strided", "conflicts", "local", "chain":
            with self.subTest(name):
                self.trace(name)
                self.assertEqual(figure(self.outputs[f"stalls.{name}"], "checksum"),
                                 figure(self.execute(PROGRAM, name).stdout, "checksum"))

    def test_doctor_says_that_it_will_work(self):
        checks = {check["name"]: check["result"] for check in self.report("doctor")["checks"]}
        self.assertEqual(checks["stalls"], "ok")

    def test_a_second_process_is_recorded_without_them(self):
        first = self.start(KTRACE, "run", "--stalls", "-o", "first.db",
                           PROGRAM.with_name("live_on_gpu"), "init", "launch=9", "ready", "wait")
        first.stdout.readline()
        result = self.ktrace("run", "--stalls", PROGRAM, "strided")
        self.assert_one_line(result, "recorded 22 kernels", "another process")
        first.communicate("\n")
        self.assertEqual(first.returncode, 0)

    def test_compiled_kernels_lead_to_their_python_lines(self):
        for compiler in "triton", "numba":
            with self.subTest(compiler):
                if not (python := python_with(compiler)):
                    raise unittest.SkipTest(f"there is no {compiler}")
                self.ktrace("run", "--stalls", "--", python, "-B", COMPILED, compiler)
                kernel = self.report("kernels", "--stalls", "gather")["kernels"][0]
                self.assertEqual((kernel["stalls"][0]["file"], kernel["stalls"][0]["line"]),
                                 (str(COMPILED), line_with(f"# guilty: {compiler}", COMPILED)))
