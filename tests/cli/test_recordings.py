"""The samples' checks, on what a GPU once did."""

import json

from tests.feature_checks import FeatureChecks
from tests.framework_checks import FrameworkChecks
from tests.harness import RECORDINGS, Case, recorded_counts, recording
from tests.hazard_checks import HazardChecks
from tests.kernel_checks import KernelChecks
from tests.native_frame_checks import NativeFrameChecks
from tests.ordering_checks import OrderingChecks
from tests.profiler_checks import ProfilerChecks
from tests.program_checks import ProgramChecks
from tests.question_checks import QuestionChecks
from tests.shape_checks import ShapeChecks, expected_flops


class Causes(ProgramChecks, Case):
    def trace_of(self, name):
        return recording(name), recorded_counts(name)


class Libraries(KernelChecks, Case):
    def trace_of(self, name):
        return recording(f"libraries.{name}")


class Shapes(ShapeChecks, Case):
    def test_flops_equal_pytorch_s_count(self):
        counted = json.loads((RECORDINGS / "shapes" / "counted.json").read_text())
        for name, in_graph in (("flash.eager", False), ("efficient.graph", True),
                               ("cudnn.window", False), ("cudnn.window", True),
                               ("resnet18.window", False), ("resnet18.window", True)):
            with self.subTest(name, in_graph=in_graph):
                model = name.split(".")[0]
                self.assert_flops(recording(f"shapes/{name}"),
                                  expected_flops(model, counted[model]), in_graph)


class Questions(QuestionChecks, Case):
    def trace_of(self, name):
        return recording(name)


class Features(FeatureChecks, Case):
    def features(self):
        return recording("features")


class Orderings(OrderingChecks, Case):
    def trace_of(self, name):
        return recording(name)


class NativeFrames(NativeFrameChecks, Case):
    def trace_of(self, name):
        return recording(name)


class Hazards(HazardChecks, Case):
    def trace_of(self, name):
        return recording(f"hazards.{name}")

    def window_of(self, name):
        return recording(f"hazards.{name}.window")


class OtherProfilers(ProfilerChecks, Case):
    def traces_of(self, ending):
        return {path.name.split(".")[0]: path
                for path in (RECORDINGS / "others").glob(f"*.{ending}.gz")}

    def jax_trace(self):
        return RECORDINGS / "jobs" / "profiled.json.gz"


class Frameworks(FrameworkChecks, Case):
    def trace_of(self, name):
        return recording(name)

    def test_helper_threads_follow_the_one_that_wakes_them(self):
        report = self.report("overlap", recording("with_jax"))
        self.assertEqual(report["findings"][0]["cause"], "launch-bound")
        self.assert_explained(recording("with_jax"))
