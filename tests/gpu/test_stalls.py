"""Stalls, fresh from this machine's GPU."""

import re
import unittest

from tests.gpu.recorder import Recorder
from tests.gpu.test_frameworks import finish, start
from tests.harness import BUILD, KTRACE, causes_of_note, python_with
from tests.stall_checks import COMPILED, StallChecks

PROGRAM = BUILD / "tests" / "gpu" / "stalls"


def figure(output, name):
    return float(re.search(rf"{name} (\S+)", output)[1])


class Stalls(StallChecks, Recorder):
    def trace(self, name):
        return self.record(f"stalls.{name}", "--stalls")

    def compiled(self, compiler):
        if not (python := python_with(compiler)):
            raise unittest.SkipTest(f"there is no {compiler}")
        self.ktrace("run", "--stalls", "--records", self.records_of(f"stalled.{compiler}"), "--",
                    python, "-B", COMPILED, compiler)
        return "trace.db"

    def test_results_are_those_of_an_untraced_run(self):
        for name in "strided", "conflicts", "local", "chain":
            with self.subTest(name):
                self.trace(name)
                self.assertEqual(figure(self.outputs[f"stalls.{name}"], "checksum"),
                                 figure(self.execute(PROGRAM, name).stdout, "checksum"))

    def samples_in(self, trace):
        self.assertEqual(self.rows(trace, "SELECT * FROM health"), [])
        return self.value(trace, "SELECT ifnull(sum(samples), 0) FROM stalls")

    def test_a_window_and_bursts(self):
        for options in (("--delay", "300ms", "--duration", "500ms"),
                        ("--every", "500ms", "--duration", "100ms")):
            with self.subTest(options):
                self.ktrace("run", "--stalls", *options, PROGRAM.with_name("steady"), 4000, 800)
                self.assertGreater(self.samples_in("trace.db"), 0)
                self.assertIn(self.counts("trace.db")[0], range(1, 3000))
                self.assertEqual(self.rows("trace.db", "SELECT id FROM kernels WHERE correlation "
                                           "NOT IN (SELECT correlation FROM calls)"), [])

    def test_bursts_go_on_while_the_gpu_s_queue_is_full(self):
        self.ktrace("run", "--stalls", "--every", "300ms", "--duration", "100ms",
                    PROGRAM.with_name("steady"), 4000, 800)
        self.assertGreater(
            self.value("trace.db", "SELECT count(*) FROM overheads WHERE kind = 'resting'"), 5)

    def test_attaching_twice(self):
        program = self.start(PROGRAM.with_name("server"))
        self.assertEqual(program.stdout.readline(), "ready\n")
        for trace in "first.db", "second.db":
            self.ktrace("attach", "--stalls", "--for", "700ms", "-o", trace, program.pid,
                        timeout=20)
            self.assertGreater(self.samples_in(trace), 0)
        self.assertEqual(program.communicate("\n"), ("wrong: 0\n", ""))

    def record_late(self, program, *arguments):
        result = self.ktrace("run", "--stalls", "--delay", "700ms", "--duration", "400ms",
                             PROGRAM.with_name(program), *arguments, timeout=20)
        self.assertGreater(self.counts("trace.db")[0], 0, result.stderr)
        return result.stderr

    def test_threads_launch_and_capture_while_it_starts_and_stops(self):
        self.record_late("busy_threads", 8, 2)
        self.assertGreater(self.samples_in("trace.db"), 0)
        self.assertIn("kernels of graphs", self.record_late("busy_threads", 4, 2, "capture"))

    def test_a_late_start_samples_each_kernel_outside_a_graph(self):
        for how, problems in 2 * [((), []), (("graph",), ["no-stalls"])]:
            with self.subTest(how):
                self.record_late("rotation", 2, *how)
                sampled = self.value("trace.db", "SELECT count(DISTINCT name) FROM stalls "
                                                 "WHERE name NOT LIKE '%<0>%'")
                self.assertEqual((sampled, self.problems("trace.db")), (4, problems))

    def test_pytorch_in_graphs_has_its_samples_and_its_result(self):
        jobs = (start("small.graphs"),
                start("small.graphs", KTRACE, "run", "--stalls", "-o", self.folder / "trace.db",
                      "--records", self.records_of("small.graphs.stalls")))
        (_, (plain,), _), (status, (sampled,), messages) = map(finish, jobs)
        self.assertEqual((status, sampled["result"]), (0, plain["result"]), messages)
        self.assertGreater(self.samples_in("trace.db"), 0)

    def test_doctor_says_that_it_will_work(self):
        checks = {check["name"]: check["result"] for check in self.report("doctor")["checks"]}
        self.assertEqual(checks["stalls"], "ok")

    def test_a_second_process_is_recorded_without_them(self):
        first = self.start(KTRACE, "run", "--stalls", "-o", "first.db",
                           PROGRAM.with_name("live_on_gpu"), "init", "launch=9", "ready", "wait")
        first.stdout.readline()
        result = self.ktrace("run", "--stalls", "--records", self.records_of("stalls.second"),
                             PROGRAM, "strided")
        self.assert_one_line(result, "recorded 22 kernels", "another process")
        first.communicate("\n")
        self.assertEqual(first.returncode, 0)

    def test_processes_that_start_together_are_all_recorded(self):
        self.ktrace("run", "--stalls", "sh", "-c", 'for i in 1 2 3; do "$0" 500 1000 & done; wait',
                    PROGRAM.with_name("steady"))
        self.assertEqual(self.counts("trace.db")[0], 1500)
        self.assertGreater(self.value("trace.db", "SELECT total(samples) FROM stalls"), 0)

    def test_the_start_of_sampling_is_not_blamed_on_the_program(self):
        self.ktrace("run", "--stalls", BUILD / "samples" / "pageable-copy-upload")
        self.assertNotIn("slow-call", causes_of_note(self.report("overlap")))
