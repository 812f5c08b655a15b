"""Programs under the other profilers. KTRACE_NSYS names nsys, if PATH does not."""

import os
import shutil
from concurrent.futures import ThreadPoolExecutor

from tests.gpu.recorder import Recorder
from tests.gpu.scrub import scrub_other
from tests.harness import BUILD, ROOT
from tests.profiler_checks import ProfilerChecks
from tests.program_checks import SAMPLES

NSYS = os.environ.get("KTRACE_NSYS") or shutil.which("nsys")


class OtherProfilers(ProfilerChecks, Recorder):
    def profile(self, name):
        """nsys is slow to start, so several start at once and the samples take turns."""
        self.execute(NSYS, "profile", "-t", "cuda", "-s", "none", "--cpuctxsw=none", "-f", "true",
                     "--cuda-graph-trace=node", "--export=sqlite", "-o", self.kept / name,
                     "flock", "turn", BUILD / "samples" / name)

    def traces_of(self, ending):
        if ending == "json":
            self.execute("python3", ROOT / "tests/gpu/under_torch.py", self.kept,
                         *(BUILD / "tests/gpu").glob("*.so"))
        elif NSYS:
            with ThreadPoolExecutor(8) as pool:
                list(pool.map(self.profile, SAMPLES))
        traces = {path.stem: scrub_other(path) for path in self.kept.glob(f"*.{ending}")
                  if path.stem in SAMPLES}
        if ending == "sqlite" and not traces:
            self.skipTest("there is no nsys here that can export")
        return traces

    def jax_trace(self):
        trace = self.kept / "profiled.json"
        self.execute("python3", ROOT / "tests/frameworks/profiled.py", trace)
        return scrub_other(trace)
