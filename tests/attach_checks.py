"""What must hold when ktrace attaches to a busy program, on a GPU or the stand-ins."""

import os
import signal

from tests.harness import INJECTED, KTRACE

PAUSED = INJECTED | {"KAGENT_START": "paused"}


class AttachChecks:
    """Mixed into a Case whose `start_busy(env)` returns a program that launches and synchronizes
    until it gets an empty line, and then prints how many of its results were wrong. Between two
    steps it answers a question mark with a line."""

    def attach(self, program, *options, **expected):
        return self.ktrace("attach", program.pid, "--for", "60ms", *options, **expected)

    def assert_unharmed(self, program):
        self.assertEqual(program.communicate("\n"), ("wrong: 0\n", ""))
        self.assertEqual(program.returncode, 0)

    def resources(self, program):
        return [len(os.listdir(f"/proc/{program.pid}/{kind}")) for kind in ("fd", "task")]

    def record_a_step(self, program, trace):
        """On a busy machine, a fixed time may pass without the program having run."""
        attach = self.start(KTRACE, "attach", program.pid, "-o", trace)
        self.assertIn("recording process", attach.stderr.readline())
        for _ in range(3):
            print("?", end="", file=program.stdin, flush=True)
            self.assertEqual(program.stdout.readline(), "working\n")
        attach.send_signal(signal.SIGINT)
        self.assertRegex(attach.communicate()[1], rf"\Aktrace: recorded \d.* in {trace}.*\n\Z")
        self.assertEqual(attach.returncode, 0)

    def assert_cycles(self, program, cycles):
        for cycle in range(cycles):
            self.record_a_step(program, f"{cycle}.db")
            report = self.report("overlap", f"{cycle}.db")
            self.assertTrue(report["health"]["complete"], report["health"])
            self.assertGreater(report["devices"][0]["kernels"], 0)
            if cycle == 1:
                before = self.resources(program)
        query = "SELECT DISTINCT kind, occupancy > 0 FROM kernels JOIN streams USING (stream)"
        self.assertEqual(self.rows(f"{cycle}.db", query), [("non-blocking", 1)])
        self.wait_until(lambda: self.resources(program) == before)
        self.assert_unharmed(program)

    def test_an_agent_that_is_asleep(self):
        program = self.start_busy(PAUSED)
        self.assertEqual(os.listdir(self.folder), [])
        self.assert_cycles(program, 3)

    def test_a_hundred_cycles_on_a_program_with_no_agent(self):
        self.assert_cycles(self.start_busy({}), 100)

    def test_it_stops_recording_however_attach_ends(self):
        program = self.start_busy(PAUSED)
        for number in (signal.SIGINT, signal.SIGKILL):
            attach = self.start(KTRACE, "attach", program.pid, "-o", number.name)
            self.assertIn("recording process", attach.stderr.readline())
            self.assert_one_line(self.attach(program, status=3), "being recorded already")
            attach.send_signal(number)
            self.assertEqual(attach.wait(), 0 if number == signal.SIGINT else -number)
            self.wait_until(lambda: "not-closed" not in self.problems(number.name))
        self.assert_unharmed(program)
