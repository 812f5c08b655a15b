"""How a program ended, in its trace and in every answer."""

import shutil
import sys
import unittest

from tests.agent.test_sites import PYTHONS
from tests.harness import AGENT, INJECTED, IS_SANITIZED, LIVE, Case

WORK = (LIVE, "init", "launch=5", "sync=0")
ENDING = "SELECT exit_status, signal, exception FROM processes"
SCRIPT = """\
import ctypes, sys
cuda = ctypes.CDLL("libcudart.so.13")
cuda.runtime_start()
cuda.runtime_launch()
class OutOfMemoryError(RuntimeError): pass
"""


class Endings(Case):
    def test_the_status_is_recorded_by_either_way_in(self):
        for status in (0, 3):
            self.execute(*WORK, f"exit={status}", env=INJECTED, status=status)
            self.assertEqual(self.rows("trace.db", ENDING), [(status, None, None)])
            self.ktrace("run", *WORK, f"exit={status}", status=status)
            self.assertEqual(self.rows("trace.db", ENDING), [(status, None, None)])

    def test_a_signal_is_in_the_trace_and_in_the_raw_records(self):
        result = self.ktrace("run", "--records", "raw.krec", *WORK, "sleep=600", "signal=11",
                             status=139)
        self.assert_one_line(result, "the program failed")
        for trace in ("trace.db", "raw.krec"):
            self.assertEqual(self.rows(trace, ENDING), [(None, 11, None)])
            self.assertEqual(self.report("info", trace)["health"]["failure"],
                             "the program was ended by signal 11 (SIGSEGV)")

    def test_run_has_a_program_that_dies_sooner_than_a_collector_starts(self):
        agent = shutil.copy(AGENT, self.folder)
        slow = self.folder / "kcollect"
        slow.write_text(f'#!/bin/sh\nsleep 0.3\nexec "{AGENT.with_name("kcollect")}" "$@"\n')
        slow.chmod(0o700)
        result = self.ktrace("run", "env", f"CUDA_INJECTION64_PATH={agent}", *WORK, "signal=9",
                             status=137)
        self.assertNotIn("never initialized CUDA", result.stderr)
        self.assertEqual(self.rows("trace.db", ENDING), [(None, 9, None)])
        self.assertEqual([path.name for path in self.folder.glob("trace*")], ["trace.db"])

    def test_a_failure_after_the_recording_or_around_it_counts(self):
        for command in (("--duration", "50ms", *WORK, "sleep=700", "exit=4"),
                        ("sh", "-c", '"$@"; exit 4', "-", *WORK)):
            self.ktrace("run", *command, status=4)
            self.assertEqual(self.report("info")["health"]["failure"],
                             "the program exited with status 4")

    def test_every_answer_leads_with_a_failure(self):
        self.ktrace("run", "-o", "good.db", *WORK)
        self.ktrace("run", *WORK, "exit=3", status=3)
        for command in ("overlap", "gaps", "steps", "kernels", "timeline", "info", "ranks",
                        "why trace.db 2", "whatif --streams 2", "diff good.db trace.db"):
            with self.subTest(command):
                self.assertRegex(self.ktrace(*command.split()).stdout,
                                 r"^failed: .*the program exited with status 3\n")
        self.assertIn("== trace.db failed: the program",
                      self.text("overlap", "good.db", "trace.db"))
        for command in (("sql", "trace.db", "SELECT 1"), ("report",), ("export", "--format=csv")):
            self.assertRegex(self.ktrace(*command).stderr, "^failed: the program exited")
        self.assertIn("exited with status 3", (self.folder / "report.html").read_text())

    def test_check_fails_on_it(self):
        self.ktrace("run", "-o", "good.db", *WORK)
        self.assertTrue(self.report("check", "good.db", "--max-idle", 100)["passed"])
        self.ktrace("run", *WORK, "exit=3", status=3)
        for arguments, gate in ((("--max-idle", 100), "ending"),
                                (("good.db", "--baseline", "trace.db"), "baseline")):
            report = self.report("check", *arguments, status=1)
            self.assertEqual([failure["gate"] for failure in report["failures"]], [gate])


@unittest.skipIf(IS_SANITIZED, "a sanitizer's library must be loaded first")
class Exceptions(Case):
    def ending_of(self, last_lines, status, python=sys.executable):
        self.ktrace("run", python, "-c", SCRIPT + last_lines, status=status,
                    env={"LD_LIBRARY_PATH": LIVE.parent})
        return self.rows("trace.db", ENDING)

    def test_the_type_of_an_uncaught_one_is_kept_and_its_message_is_not(self):
        for python in PYTHONS:
            self.assertEqual(self.ending_of("raise OutOfMemoryError('s' + 'ecret')", 1, python),
                             [(1, None, "OutOfMemoryError")])
        self.assertIn("failed: the program died of an uncaught OutOfMemoryError",
                      self.text("overlap"))
        self.assertNotIn(b"secret", (self.folder / "trace.db").read_bytes())

    def test_an_interruption(self):
        self.assertEqual(self.ending_of("raise KeyboardInterrupt", 130),
                         [(None, 2, "KeyboardInterrupt")])

    def test_one_that_was_caught_is_no_failure(self):
        self.assertEqual(self.ending_of("try: 1 / 0\nexcept Exception: pass", 0), [(0, None, None)])
        self.assertEqual(self.problems("trace.db"), [])
