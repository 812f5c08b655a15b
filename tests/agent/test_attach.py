"""`ktrace attach`, on the stand-ins."""

import os
import platform
import unittest
from pathlib import Path

from tests.attach_checks import PAUSED, AttachChecks
from tests.harness import IS_SANITIZED, KTRACE, LIVE, Case

YAMA = Path("/proc/sys/kernel/yama/ptrace_scope")
needs_ptrace = unittest.skipIf(
    platform.machine() != "x86_64" or (YAMA.exists() and int(YAMA.read_text()) and os.geteuid()),
    "ptrace cannot load the agent here")


class Attach(AttachChecks, Case):
    def start_live(self, step, env=None):
        program = self.start(LIVE, "init", "ready", step, env=env)
        self.assertEqual(program.stdout.readline(), "ready\n")
        return program

    def start_busy(self, env):
        return self.start_live("work=2000", env)

    test_a_hundred_cycles_on_a_program_with_no_agent = needs_ptrace(
        AttachChecks.test_a_hundred_cycles_on_a_program_with_no_agent)

    @needs_ptrace
    def test_loading_finds_a_safe_point_in_each_kind_of_loop(self):
        for step in ("work=0", "work=20000") * (3 if IS_SANITIZED else 10):
            program = self.start_live(step)
            self.assert_one_line(self.attach(program), "recorded")
            self.assertNotIn(b"INJECTION", Path(f"/proc/{program.pid}/environ").read_bytes())
            self.assert_unharmed(program)

    @needs_ptrace
    @unittest.skipIf(IS_SANITIZED, "it waits inside the sanitizer's library")
    def test_a_wait_is_not_interrupted(self):
        program = self.start_live("idle")
        self.assert_one_line(self.attach(program), "no GPU work", "while it was being recorded")
        self.assertEqual(program.communicate("\n")[0], "woken: 1\n")

    @needs_ptrace
    def test_it_gives_up_where_no_safe_point_comes(self):
        program = self.start_live("sync=-1")
        self.assert_one_line(self.attach(program, "--patience", "0.5", status=3), "safe point",
                             "KAGENT_START=paused")
        self.assertIsNone(program.poll())
        self.assertNotIn("libkagent", Path(f"/proc/{program.pid}/maps").read_text())
        self.assertEqual(os.listdir(self.folder), [])

    def test_the_program_s_end_ends_the_recording(self):
        program = self.start_busy(PAUSED)
        attach = self.start(KTRACE, "attach", program.pid)
        attach.stderr.readline()
        self.assert_unharmed(program)
        self.assertRegex(attach.communicate()[1], r"recorded .* in trace.db")
        self.assertEqual((attach.returncode, self.problems("trace.db")), (0, []))

    def test_refusals(self):
        bystander = self.start("cat")
        self.wait_until(lambda: "/libc" in Path(f"/proc/{bystander.pid}/maps").read_text())
        self.assert_one_line(self.attach(bystander, status=3), "has not started CUDA")
        bystander.communicate()
        self.assert_one_line(self.attach(bystander, status=3), "no such process")
        self.assert_one_line(self.ktrace("attach", "me", status=2), "PID")
