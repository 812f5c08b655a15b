"""The native frames between a Python line and CUDA."""

import ctypes
import os
import platform
import shutil
import struct
import unittest

from tests.agent.test_sites import PYTHONS
from tests.harness import IS_SANITIZED, LIVE, Case

START = """\
import ctypes, sys
cuda, native = map(ctypes.CDLL, sys.argv[1:])
class Block:
    def forward(self):
        for operator in native._ZN2at4_ops2mm4callEv, native._ZN2at4_ops3add4callEv:
            operator()
def backward():
    native.engine()
cuda.runtime_start()
"""
STACKS = """
    WITH RECURSIVE stacks (id, text) AS (
        SELECT id, function FROM frames WHERE parent IS NULL
        UNION ALL
        SELECT frames.id, text || ' ' || ifnull(function, module)
        FROM frames JOIN stacks ON parent = stacks.id)
    SELECT text, line, via, count(*) FROM {} JOIN stacks ON stacks.id = frame GROUP BY 1, 2, 3"""


def may_tap():
    """Tries a software clock on this thread, for its time outside the kernel."""
    get_seccomp, perf_event_open = 21, 298
    libc = ctypes.CDLL(None)
    if platform.machine() != "x86_64" or libc.prctl(get_seccomp):
        return False
    event = struct.pack("IIQ24xQ16x", 1, 64, 1, 1 << 5)
    descriptor = libc.syscall(perf_event_open, event, 0, -1, -1, 0)
    if descriptor >= 0:
        os.close(descriptor)
    return descriptor >= 0


@unittest.skipIf(platform.machine() != "x86_64", "only there are stacks cheap enough")
@unittest.skipIf(IS_SANITIZED, "a sanitizer's library must be loaded first")
class UnderPython(Case):
    def record(self, program, python=PYTHONS[0], samples=False):
        """A sample can add the frames of any code that the program runs."""
        (self.folder / "job.py").write_text(START + program)
        self.ktrace("run", shutil.which(python), "job.py", LIVE.with_name("libcudart.so.13"),
                    LIVE.with_name("liboperators.so"),
                    env={} if samples else {"KAGENT_SAMPLE_PERIOD": 0})

    def test_operators_of_one_line_are_told_apart_and_the_site_stays(self):
        for python in PYTHONS:
            with self.subTest(python):
                self.record("for _ in range(50): Block().forward()", python)
                self.assertEqual(self.rows("trace.db", STACKS.format("calls")), [
                    (f"<module> forward at::_ops::{operator}::call at::native::fill", 6, None, 50)
                    for operator in ("add", "mm")])
                self.assertEqual(
                    self.rows("trace.db", "SELECT DISTINCT module, line, offset, own FROM frames "
                                          "WHERE file IS NULL"),
                    [("liboperators.so", None, None, 0)])

    def test_a_backward_kernel_has_its_node_under_the_line_that_waits(self):
        self.record("cuda.runtime_launch()\nfor _ in range(5): backward()")
        self.assertEqual(self.rows("trace.db", STACKS.format("calls")), [
            ("<module>", 10, None, 1),
            ("<module> backward run_nodes torch::autograd::generated::MmBackward0::apply "
             "at::_ops::mm::call at::native::fill", 8, None, 5)])

    def test_threads_that_follow_each_other_keep_their_own_operators(self):
        self.record("import threading\nfor _ in range(20):\n"
                    " thread = threading.Thread(target=Block().forward)\n"
                    " thread.start(); thread.join()")
        self.assertEqual([(text.partition(" forward ")[2], count) for text, _, _, count in
                          self.rows("trace.db", STACKS.format("calls"))],
                         [(f"at::_ops::{name}::call at::native::fill", 20)
                          for name in ("add", "mm")])

    def test_a_method_has_its_class(self):
        for python in PYTHONS:
            with self.subTest(python):
                self.record("(lambda: (lambda: Block().forward())())()", python)
                knows = self.execute(shutil.which(python), "-c",
                                     "import sys; print(sys.version_info >= (3, 11))").stdout
                self.assertEqual(
                    self.rows("trace.db", "SELECT class, function FROM frames WHERE class NOTNULL"),
                    [("Block", "forward")] if "True" in knows else [])

    def sampled(self, function):
        self.record(f"for _ in range(3):\n cuda.runtime_launch()\n native['{function}']()",
                    samples=True)
        return [row[:3] for row in self.rows("trace.db", STACKS.format("samples"))]

    def test_a_long_sleep_has_its_native_function(self):
        self.assertIn(("<module> await", 12, None),
                      [(text.removesuffix(" clock_sleep"), *rest)
                       for text, *rest in self.sampled("await")])

    @unittest.skipUnless(may_tap(), "the system forbids perf_event_open")
    def test_a_long_call_has_its_native_function(self):
        self.assertIn((["<module>", "plan"], 12, None),
                      [(text.split()[:2], *rest) for text, *rest in self.sampled("plan")])
