"""What ktrace says of the samples that use libraries, fresh from this machine's GPU."""

import subprocess

from tests.gpu.recorder import Recorder
from tests.harness import KTRACE, ROOT, TIMEOUT_S, environment
from tests.kernel_checks import CONTROLS, PLANTED, KernelChecks


class Libraries(KernelChecks, Recorder):
    @classmethod
    def start(cls, name):
        records = cls.records_of(f"libraries.{name}")
        return subprocess.Popen(
            [KTRACE, "run", "-o", cls.traces / f"{name}.db", "--records", records, "--",
             "python3", "libraries.py", *name.split(".")],
            cwd=ROOT / "samples", env=environment(PYTHONDONTWRITEBYTECODE=1, WAIT=1), text=True,
            stdin=subprocess.PIPE, stdout=subprocess.PIPE)

    @classmethod
    def setUpClass(cls):
        """They start side by side, and then each has the GPU to itself."""
        super().setUpClass()
        names = [*PLANTED, *(f"{name}.fixed" for name in PLANTED), *CONTROLS]
        jobs = {name: cls.start(name) for name in names}
        for job in jobs.values():
            job.stdout.readline()
        for name, job in jobs.items():
            cls.outputs[f"libraries.{name}"] = job.communicate("\n", timeout=TIMEOUT_S)[0]
            if job.returncode:
                raise RuntimeError(f"{name} exited with status {job.returncode}")

    def trace_of(self, name):
        return self.traces / f"{name}.db"
