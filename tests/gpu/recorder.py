"""Records the project's programs on this machine's GPU.

With KTRACE_KEEP=DIR the recordings stay in that folder, in the form of tests/recordings."""

import os
import tempfile
from pathlib import Path

from tests.gpu.scrub import scrub
from tests.harness import BUILD, Case


class Recorder(Case):
    @classmethod
    def setUpClass(cls):
        scratch = tempfile.TemporaryDirectory(prefix="ktrace-gpu-")
        cls.addClassCleanup(scratch.cleanup)
        cls.traces = Path(scratch.name)
        cls.kept = Path(os.environ.get("KTRACE_KEEP", cls.traces / "kept")).resolve()
        cls.kept.mkdir(parents=True, exist_ok=True)
        cls.outputs = {}
        cls.recorded = set()

    @classmethod
    def tearDownClass(cls):
        for name in cls.recorded:
            scrub(cls.kept / f"{name}.krec")

    @classmethod
    def records_of(cls, name):
        """Where to keep a recording. It is scrubbed once the tests have run."""
        cls.recorded.add(name)
        records = cls.kept / f"{name}.krec"
        records.unlink(missing_ok=True)
        return records

    def record(self, name, *options):
        """Runs "PROGRAM.ARGUMENT..." once, and returns its trace. Its output is in `outputs`."""
        trace = self.traces / f"{name}.db"
        if name not in self.outputs:
            program, *arguments = name.split(".")
            folder = "samples" if (BUILD / "samples" / program).exists() else "tests/gpu"
            records = self.records_of(name)
            self.outputs[name] = self.ktrace("run", "-o", trace, "--records", records, *options,
                                             "--", f"./{program}", *arguments,
                                             cwd=BUILD / folder).stdout
        return trace
