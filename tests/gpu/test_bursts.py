"""A training job that is recorded in bursts. PyTorch must be installed."""

import re

from tests.burst_checks import BurstChecks
from tests.gpu.recorder import Recorder
from tests.harness import ROOT


class Bursts(BurstChecks, Recorder):
    def slowing(self):
        trace = self.traces / "slowing.db"
        if "slowing" not in self.outputs:
            self.outputs["slowing"] = self.ktrace(
                "run", "-o", trace, "--records", self.kept / "slowing.krec", "--every", "400ms",
                "--duration", "120ms", "python3", "slowing.py",
                cwd=ROOT / "tests" / "frameworks").stdout
        return trace, *map(float, re.findall(r"step (\S+)", self.outputs["slowing"]))
