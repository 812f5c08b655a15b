"""Records the samples on this machine's GPU, and checks what ktrace says of them.

With KTRACE_KEEP=DIR the recordings stay in that new folder, in the form of tests/recordings."""

import os
import tempfile
from pathlib import Path

from tests.harness import BUILD, Case, launched
from tests.program_checks import SAMPLES, ProgramChecks


class OnGpu(ProgramChecks, Case):
    @classmethod
    def setUpClass(cls):
        scratch = tempfile.TemporaryDirectory(prefix="ktrace-gpu-")
        cls.addClassCleanup(scratch.cleanup)
        cls.traces = Path(scratch.name)
        cls.kept = Path(os.environ.get("KTRACE_KEEP", cls.traces / "kept")).resolve()
        cls.kept.mkdir(parents=True)
        cls.launched = {}

    def trace_of(self, name):
        trace = self.traces / f"{name}.db"
        if name not in self.launched:
            program, *variant = name.split(".")
            # Run by a relative name, so that the recording holds no path.
            result = self.ktrace(
                "run", "-o", trace, "--records", self.kept / f"{name}.krec", "--",
                f"./{program}", *variant,
                cwd=BUILD / ("samples" if program in SAMPLES else "tests/gpu"))
            self.launched[name] = launched(result.stdout)
            (self.kept / "launched.txt").write_text("".join(
                f"{each} {kernels} {copies} {fills}\n"
                for each, (kernels, copies, fills) in sorted(self.launched.items())))
        return trace, self.launched[name]
