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
