"""PyTorch must be installed."""

from tests.gpu.recorder import Recorder
from tests.gpu.test_frameworks import finish, start
from tests.harness import KTRACE
from tests.native_frame_checks import NativeFrameChecks


class NativeFrames(NativeFrameChecks, Recorder):
    def trace_of(self, name):
        trace = self.traces / f"{name}.db"
        if name not in self.outputs:
            self.outputs[name] = finish(
                start(name, KTRACE, "run", "-o", trace, "--records", self.records_of(name)))
        self.assertEqual(self.outputs[name][0], 0, self.outputs[name][2])
        return trace
