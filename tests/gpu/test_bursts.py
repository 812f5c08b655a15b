"""Programs that are recorded in bursts. PyTorch must be installed."""

import re

from tests.burst_checks import BurstChecks
from tests.gpu.recorder import Recorder
from tests.harness import BUILD, ROOT, Case


class Bursts(BurstChecks, Recorder):
    def slowing(self):
        trace = self.traces / "slowing.db"
        if "slowing" not in self.outputs:
            self.outputs["slowing"] = self.ktrace(
                "run", "-o", trace, "--records", self.records_of("slowing"), "--every", "400ms",
                "--duration", "120ms", "python3", "slowing.py",
                cwd=ROOT / "tests" / "frameworks").stdout
        return trace, *map(float, re.findall(r"step (\S+)", self.outputs["slowing"]))


class Edges(Case):
    """Recordings and hundreds of bursts begin and end among threads that launch and capture."""

    def assert_unharmed(self, threads, *how):
        self.ktrace("run", "--every", "20ms", "--duration", "10ms",
                    BUILD / "tests" / "gpu" / "busy_threads", threads, 4, *how)
        self.assertGreater(
            self.value("trace.db", "SELECT count(*) FROM overheads WHERE kind = 'resting'"), 50)
        late_threads = self.value(
            "trace.db", "SELECT count(DISTINCT thread) FROM calls JOIN kernels k "
                        "USING (correlation) WHERE k.start_ns > "
                        "(SELECT max(start_ns) FROM kernels) - 1e9")
        self.assertEqual((late_threads, self.problems("trace.db")), (threads, []))

    def test_threads_that_launch(self):
        self.assert_unharmed(8)

    def test_threads_that_launch_kernels_for_the_first_time(self):
        self.assert_unharmed(8, "vary")

    def test_a_capture(self):
        self.assert_unharmed(1, "capture")

    def test_captures_beside_launches(self):
        self.assert_unharmed(4, "capture")

    def test_a_late_start_does_not_wait_for_busy_threads_to_end(self):
        for threads in 8, 14:
            with self.subTest(threads):
                self.ktrace("run", "--delay", "700ms", "--duration", "200ms",
                            BUILD / "tests" / "gpu" / "busy_threads", threads, 2)
                self.assertEqual(self.value("trace.db", "SELECT count(DISTINCT thread) FROM calls "
                                            "JOIN kernels USING (correlation)"), threads)

    def test_a_late_start_beside_graphs_that_come_and_go(self):
        kernels = []
        for _ in range(8):
            self.ktrace("run", "--delay", "700ms", "--duration", "100ms",
                        BUILD / "tests" / "gpu" / "busy_threads", 4, 1, "capture")
            kernels.append(self.counts("trace.db")[0])
        self.assertGreater(max(kernels), 0)
