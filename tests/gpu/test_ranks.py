"""Four NCCL ranks on this machine's GPU. PyTorch must be installed."""

import os
import re
import signal
import subprocess
import time

from tests.gpu.recorder import Recorder
from tests.harness import KTRACE, ROOT, TIMEOUT_S, environment
from tests.rank_checks import RankChecks

TORCHRUN = ["torchrun", "--standalone", "--local-addr=127.0.0.1", "--nproc-per-node=4",
            "--no-python", "python3", "parallel.py"]
REQUESTS_UNTIL_THE_HANG = 62


class Ranks(RankChecks, Recorder):
    def trace_of(self, mode):
        trace = self.traces / f"{mode}.db"
        if mode in self.outputs:
            return trace
        records = self.records_of(mode)
        start = ["--start", "profiler"] if mode in ("late", "fixed") else []
        with subprocess.Popen([KTRACE, "run", "-o", trace, "--records", records, *start, "--",
                               *TORCHRUN, mode], cwd=ROOT / "tests" / "frameworks", text=True,
                              env=environment(PYTHONDONTWRITEBYTECODE=1), stdout=subprocess.PIPE,
                              stderr=subprocess.DEVNULL, start_new_session=True) as job:
            if mode == "hang":
                self.end_once_hung(job, trace)
            self.outputs[mode] = job.communicate(timeout=TIMEOUT_S)[0]
        return trace

    def end_once_hung(self, job, trace):
        try:
            self.wait_until(lambda: self.is_readable(trace))
            self.wait_until(lambda: self.value(trace, "SELECT count(*) FROM collectives") >=
                            REQUESTS_UNTIL_THE_HANG)
            time.sleep(4)
        finally:
            os.killpg(job.pid, signal.SIGTERM)

    def seconds_of(self, mode):
        self.trace_of(mode)
        return float(re.search(r"seconds (\S+)", self.outputs[mode])[1])
