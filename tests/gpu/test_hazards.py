"""The programs that a careless profiler would crash or mislead, fresh from this machine's GPU."""

import unittest

from tests.gpu.recorder import Recorder
from tests.harness import BUILD
from tests.hazard_checks import HAZARDS, HazardChecks

PROGRAM = BUILD / "tests" / "gpu" / "hazards"


@unittest.skipUnless(PROGRAM.exists(), "it needs CUDA 13")
class Hazards(HazardChecks, Recorder):
    def trace_of(self, name):
        return self.record(f"hazards.{name}")

    def window_of(self, name):
        return self.record(f"hazards.{name}.window", "--start", "profiler")

    def test_each_ends_as_it_does_untraced_and_races_without_its_wait(self):
        self.assertEqual(self.execute(PROGRAM).stdout.split(), sorted(HAZARDS))
        for name in HAZARDS:
            with self.subTest(name):
                self.trace_of(name)
                checksum = self.execute(PROGRAM, name).stdout.split()[-1]
                self.assertEqual(self.outputs[f"hazards.{name}"].split()[-1], checksum)
                self.assertNotEqual(self.execute(PROGRAM, name, "changed").stdout.split()[-1],
                                    checksum)
