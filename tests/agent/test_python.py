"""ktrace.record, around part of a script."""

import sys
import unittest

from tests.harness import FROM_SOURCE, IS_SANITIZED, KTRACE, LIVE, Case

START = """\
import ctypes, ktrace, subprocess
cuda = ctypes.CDLL("libcudart.so.13")
cuda.runtime_start()
def launch(count):
    for _ in range(count):
        cuda.runtime_launch()
launch(5)
"""
RECORDS_A_PART = START + """\
for name, count in (("100%p.db", 7), ("second.db", 3)):
    with ktrace.record(name) as trace:
        launch(count)
    launch(5)
    print(trace.kernels()["kernels"][0]["count"])
"""
FORKS = """\
import os, sys
with ktrace.record():
    launch(2)
    if not os.fork():
        sys.exit()
    os.wait()
    launch(4)
"""


@unittest.skipIf(IS_SANITIZED, "a sanitizer's library must be loaded first")
class Record(Case):
    def python(self, script, *prefix, **options):
        return self.execute(*prefix, sys.executable, "-B", "-c", script,
                            env=FROM_SOURCE | {"LD_LIBRARY_PATH": LIVE.parent}, **options)

    def test_only_the_block_is_recorded_each_time(self):
        self.assertEqual(self.python(RECORDS_A_PART).stdout, "7\n3\n")
        self.assertEqual(sorted(path.name for path in self.folder.iterdir()),
                         ["100%p.db", "second.db"])
        self.assertEqual(self.problems("second.db"), [])

    def test_an_exception_leaves_the_trace_whole(self):
        result = self.python(START + "with ktrace.record():\n launch(4)\n 1 / 0", status=1)
        self.assertIn("ZeroDivisionError", result.stderr)
        self.assertEqual((self.counts("trace.db")[0], self.problems("trace.db")), (4, []))

    def test_children_are_not_recorded(self):
        child = f"subprocess.run(['{LIVE}', 'range', 'init', 'launch=9'], check=True)"
        self.python(START + f"with ktrace.record('own.db'):\n {child}\n{child}")
        self.assertEqual([path.name for path in self.folder.iterdir()], ["own.db"])

    def test_what_stops_it_is_an_error(self):
        self.assertIn("Error: cannot record process", self.python(
            START + "with ktrace.record('missing/t.db'): print('ran')", status=1).stderr)
        self.assertIn("recorded already", self.python(
            START + "with ktrace.record('t.db'): pass", KTRACE, "run", status=1).stderr)

    def test_blocked_signals_do_not_hold_it(self):
        blocks = "import signal; signal.pthread_sigmask(signal.SIG_BLOCK, signal.valid_signals())\n"
        self.assertEqual(self.python(blocks + RECORDS_A_PART, timeout=30).stdout, "7\n3\n")

    def test_a_child_that_is_forked_in_the_block_leaves_it_alone(self):
        self.python(START + FORKS, timeout=30)
        self.assertEqual((self.counts("trace.db")[0], self.problems("trace.db")), (6, []))

    def test_failures_are_errors_where_sigchld_is_ignored(self):
        start = "import os, signal; signal.signal(signal.SIGCHLD, signal.SIG_IGN)\n" + START
        self.assertEqual(self.python(start + RECORDS_A_PART.removeprefix(START)).stdout, "7\n3\n")
        for script, message in (("ktrace.open('no.db').text('overlap')", "no.db"),
                                ("with ktrace.record('t.db'): os.unlink('t.db')", "was deleted")):
            self.assertRegex(self.python(start + script, status=1).stderr,
                             f"(?s)Error: .*{message}")
