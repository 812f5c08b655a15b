"""What ktrace says of the samples, fresh from this machine's GPU."""

import subprocess

from tests.feature_checks import FeatureChecks
from tests.gpu.recorder import Recorder
from tests.harness import BUILD, launched
from tests.ordering_checks import OrderingChecks
from tests.program_checks import ProgramChecks
from tests.question_checks import QuestionChecks

NO_VULKAN = 77


class Causes(ProgramChecks, Recorder):
    def trace_of(self, name):
        trace = self.record(name)
        (self.kept / "launched.txt").write_text("".join(
            "{} {} {} {}\n".format(each, *launched(output))
            for each, output in sorted(self.outputs.items())))
        return trace, launched(self.outputs[name])


class Questions(QuestionChecks, Recorder):
    def trace_of(self, name):
        return self.record(name)

    def test_each_advised_mix_holds_on_every_sm(self):
        advice = self.report("share", self.record("share"), "compute", "memory")
        self.assertTrue(advice["mixes"])
        for mix in advice["mixes"]:
            name = "share.{}.{}".format(*mix["grids"])
            self.record(name)
            self.assertIn("{} SMs held {} compute and {} memory blocks at once".format(
                advice["sms"], *mix["blocks_per_sm"]), self.outputs[name])


class Orderings(OrderingChecks, Recorder):
    def trace_of(self, name):
        program = BUILD / "tests" / "gpu" / name.split(".")[0]
        if not program.exists():
            self.skipTest("it needs CUDA 13, or Vulkan's headers")
        if name == "semaphore" and subprocess.run(program, check=False).returncode == NO_VULKAN:
            self.skipTest("Vulkan finds no GPU")
        return self.record(name)


class Features(FeatureChecks, Recorder):
    def features(self):
        return self.record("features")

    def test_captured_calls_are_not_launches(self):
        self.assertEqual(self.counts(self.features()), launched(self.outputs["features"]))
