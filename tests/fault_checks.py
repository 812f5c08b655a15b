"""What must hold however a program or its collector ends, on the stand-in or on a GPU."""

import os
import signal
import sqlite3
import time
from contextlib import closing, contextmanager
from pathlib import Path

from tests.harness import INJECTED

WORK = ("init", "launch=100", "sync=0")


def collectors_in(folder):
    found = []
    for process in Path("/proc").glob("[0-9]*"):
        try:
            if ((process / "comm").read_text() == "kcollect\n"
                    and os.readlink(process / "cwd") == str(folder)):
                found.append(int(process.name))
        except OSError:
            continue
    return found


@contextmanager
def collector_stopped(case):
    (collector,) = collectors_in(case.folder)
    os.kill(collector, signal.SIGSTOP)
    try:
        case.wait_until(lambda: "State:\tT" in Path(f"/proc/{collector}/status").read_text())
        yield
    finally:
        os.kill(collector, signal.SIGCONT)


def inspect(trace):
    """A trace's kernels and problems, as any SQLite client sees them."""
    with closing(sqlite3.connect(trace)) as database:
        (verdict,) = database.execute("PRAGMA integrity_check").fetchone()
        assert verdict == "ok", verdict
        return (database.execute("SELECT count(*) FROM kernels").fetchone()[0],
                [kind for (kind,) in database.execute("SELECT kind FROM health ORDER BY 1")])


class FaultChecks:
    """Mixed into a Case whose `program` takes the steps of tests/double/live.c."""

    def outcome(self, name="trace.db"):
        self.wait_until(lambda: not collectors_in(self.folder))
        return inspect(self.folder / name)

    def start_ready(self, *steps):
        program = self.start(self.program, *WORK, "ready", *steps, env=INJECTED)
        self.assertEqual(program.stdout.readline(), "ready\n")
        return program

    def await_kernels(self, count):
        self.wait_until(lambda: self.is_readable("trace.db")
                        and self.counts("trace.db")[0] == count)

    def test_every_abrupt_end(self):
        endings = {f"signal={number}": (-number, "") for number in (
            signal.SIGKILL, signal.SIGSEGV, signal.SIGABRT, signal.SIGINT)}
        endings |= {"_exit=7": (7, ""), "exec": (0, "another\n")}
        programs = {ending: self.start(self.program, *WORK, "sleep=1000", ending,
                                       env=INJECTED | {"KAGENT_OUTPUT": ending})
                    for ending in endings}
        self.wait_until(lambda: all(self.is_readable(ending) for ending in endings))
        # Until it is waited for, any kernel tells how a process ended.
        self.wait_until(lambda: not collectors_in(self.folder))
        for ending, program in programs.items():
            self.assertEqual((program.wait(), program.stdout.read()), endings[ending])
        for ending in endings:
            self.assertEqual(self.outcome(ending), (100, ["cut-short"] + ["failed"] * (
                ending != "exec")), ending)

    def test_a_kernel_fault(self):
        result = self.execute(self.program, *WORK, "sleep=1000", "fault", env=INJECTED)
        self.assertEqual(result.stdout, "error 700\n")
        kernels, problems = self.outcome()
        self.assertIn(kernels, (100, 101))
        self.assertIn("fault", problems)
        self.assertIn("illegal address", self.text("overlap"))

    def test_a_device_reset_loses_nothing(self):
        self.execute(self.program, *WORK, "reset", *WORK[1:], "reset", env=INJECTED)
        self.assertEqual(self.outcome(), (200, []))

    def test_a_hang_shows_its_call(self):
        program = self.start_ready("wait", "sync=-1")
        self.await_kernels(100)
        program.stdin.write("\n")
        program.stdin.flush()
        time.sleep(1)
        program.kill()
        self.assertEqual(self.outcome(), (100, ["cut-short", "failed"]))
        self.assertIn("never returned from cudaStreamSynchronize", self.text("overlap"))

    def test_a_killed_collector(self):
        program = self.start_ready("wait", *WORK[1:], "sleep=600", *WORK[1:], "exit=3")
        self.await_kernels(100)
        os.kill(*collectors_in(self.folder), signal.SIGKILL)
        self.assertIn("the collector died", program.communicate("\n")[1])
        self.assertEqual((program.returncode, self.outcome()), (3, (100, ["not-closed"])))

    def test_a_stopped_collector_costs_records_and_never_holds_the_program(self):
        program = self.start_ready("wait", "launch=300000", "sync=0", "exit=3")
        self.await_kernels(100)
        with collector_stopped(self):
            self.assertIn("still writing", program.communicate("\n")[1])
        kernels, problems = self.outcome()
        self.assertEqual((program.returncode, problems), (3, ["dropped", "failed"]))
        lost = 2 * 300100 - kernels - self.value(
            "trace.db", "SELECT count(*) FROM calls WHERE name LIKE 'cuLaunch%'")
        self.assertGreaterEqual(self.report("info")["health"]["dropped_records"], lost)

    def test_a_program_that_forks_waits_and_moves(self):
        result = self.execute(self.program, *WORK, "fork", "chdir", *WORK[1:], env=INJECTED)
        self.assertEqual((result.stdout, self.outcome()), ("children: 1\n", (200, [])))

    def test_64_threads(self):
        self.execute(self.program, "init", "threads=64", env=INJECTED)
        self.assertEqual(self.outcome(), (6400, []))
        query = "SELECT count(*), count(DISTINCT thread) FROM ranges"
        self.assertEqual(self.rows("trace.db", query), [(6400, 64)])
