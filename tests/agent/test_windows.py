"""When and where a process records."""

import os
import socket

from tests.harness import INJECTED, LIVE, Case


class Windows(Case):
    def kernels(self):
        return self.counts("trace.db")[0]

    def test_a_delay_leaves_out_the_beginning(self):
        self.ktrace("run", "--delay", "0.3", LIVE, "init", "launch=5", "sleep=1500", "launch=7")
        self.assertEqual((self.kernels(), self.problems("trace.db")), (7, []))
        self.assertEqual(self.rows("trace.db", "SELECT DISTINCT kind, occupancy FROM streams, "
                                               "kernels"), [("non-blocking", 0.5)])

    def test_a_delay_takes_cupti_before_the_program_can_have_graphs(self):
        self.ktrace("run", "--delay", "0.3", LIVE, "init", "subscribe", "sleep=1500", "launch=7")
        self.assertEqual(self.kernels(), 7)

    def test_a_program_that_ends_before_the_delay_says_so(self):
        result = self.execute(LIVE, "init", "launch", env=INJECTED | {"KAGENT_DELAY": "1h"})
        self.assert_one_line(result, "ended before KAGENT_DELAY")

    def test_work_that_ends_before_the_delay_is_not_denied(self):
        result = self.ktrace("run", "--delay", "0.3", LIVE, "init", "launch=5", "sleep=1500")
        self.assert_one_line(result, "no GPU work", "while it was being recorded")

    def test_a_duration_closes_the_trace_while_the_program_runs_on(self):
        program = self.start(LIVE, "init", "launch=5", "wait", "launch=7", "exit=3",
                             env=INJECTED | {"KAGENT_DURATION": "500ms"})
        self.assertIn("recorded 5 kernels", program.stderr.readline())
        self.assertEqual((program.communicate("\n")[1], program.returncode), ("", 3))
        self.assertEqual((self.kernels(), self.problems("trace.db")), (5, []))

    def test_the_program_s_own_start_and_stop(self):
        steps = ("init", "launch", "profile=1", "launch=2", "profile=0", "launch=4", "sleep=200",
                 "profile=1", "launch=8", "profile=0", "launch=16")
        self.ktrace("run", LIVE, *steps)
        self.assertEqual(self.kernels(), 31)
        self.ktrace("run", "--start", "profiler", LIVE, *steps)
        self.assertEqual(self.kernels(), 10)
        report = self.report("overlap")
        self.assertIn("recording was paused", report["health"]["warnings"][0])
        paused_ns = self.value("trace.db", "SELECT max(duration_ns) FROM overheads")
        self.assertEqual([each for each in report["findings"] if each["cause"] == "profiler" or
                          2 * (each["gain_ns"] or 0) > paused_ns], [])
        self.assert_one_line(self.ktrace("run", "--start", "profiler", LIVE, "init", "launch"),
                             "never called cudaProfilerStart")

    def test_keeping_the_end_holds_the_file_steady(self):
        program = self.start(LIVE, "init", "ready", "work=0",
                             env=INJECTED | {"KAGENT_KEEP_LAST": "500ms"})
        program.stdout.readline()
        # The file keeps the size of the quickest stretch, so a slow one is no reason to stop.
        self.wait_until(lambda: self.is_readable("trace.db") and self.value(
            "trace.db", "SELECT ifnull(min(id), 0) > max(20 * count(*), 20 * 2048, (SELECT "
                        "page_count * page_size / 60 FROM pragma_page_count, pragma_page_size)) "
                        "FROM kernels"))
        program.communicate("\n")
        ((launched, names),) = self.rows(
            "trace.db", "SELECT max(id), (SELECT count(*) FROM name) FROM kernels")
        self.assertLess(names, launched / 1.5)
        self.assertLess((self.folder / "trace.db").stat().st_size, 75 * launched)
        self.assertEqual(self.report("overlap")["health"], {
            "complete": True, "dropped_records": 0, "failure": None,
            "warnings": ["only the end of the run was kept, as asked"]})

    def test_idle_time_does_not_push_the_work_out(self):
        self.ktrace("run", "--keep-last", "500ms", LIVE, "init", "launch=5", "sleep=2000", "sync",
                    "sleep=500", "launch", "sleep=1000", "sync", "sleep=300")
        self.assertEqual((self.kernels(), self.problems("trace.db")), (6, []))

    def test_a_bad_plan_is_named(self):
        self.assert_one_line(self.ktrace("run", "--delay", "soon", LIVE, status=2), "--delay")
        self.assert_one_line(self.ktrace("run", "--start", "later", LIVE, status=2), "later")
        self.assert_not_recorded(
            self.execute(LIVE, "init", env=INJECTED | {"KAGENT_DURATION": "-1"}), "KAGENT_DURATION")


class TakeOver(Case):
    def test_the_trace_says_from_when_it_is_blind(self):
        for rest in ((), ("sleep=1500", "launch=50")):
            with self.subTest(rest):
                self.ktrace("run", LIVE, "init", "launch=5", "sleep=700", "launch=3", "take-over",
                            "sleep=300", "launch=50", *rest, "exit=4", status=4)
                self.assertEqual(self.problems("trace.db"), ["blind", "failed"])
                last_ms = self.value("trace.db", "SELECT max(end_ns) FROM kernels") / 1e6
                self.assertIn(f"blind from {last_ms:.3f} ms on", self.text("overlap"))

    def test_a_long_kernel_after_a_slow_launch_is_no_take_over(self):
        self.ktrace("run", LIVE, "init", "hold=1", "delay-launches=500", "launch", "sleep=1500",
                    "hold=0", "delay-launches=0", "launch=5")
        self.assertEqual((self.counts("trace.db")[0], self.problems("trace.db")), (6, []))


class Paths(Case):
    def test_each_process_gets_a_file_and_a_rank(self):
        (self.folder / "out").mkdir()
        self.ktrace("run", "-o", "out/%h.%q{RANK}.100%%.db", "sh", "-c",
                    'cd /; RANK=0 "$0" init launch=2 & RANK=1 "$0" init launch=3; wait', LIVE)
        self.assertEqual(sorted(os.listdir(self.folder / "out")),
                         [f"{socket.gethostname()}.{rank}.100%.db" for rank in (0, 1)])
        self.assertEqual([(each["processes"][0]["rank"], each["devices"][0]["kernels"])
                          for each in self.report("info", "out")["traces"]], [(0, 2), (1, 3)])

    def test_a_pid_in_the_path(self):
        program = self.start(LIVE, "init", "launch", env=INJECTED | {"KAGENT_OUTPUT": "%p.db"})
        program.communicate()
        self.assertEqual(os.listdir(self.folder), [f"{program.pid}.db"])

    def test_a_missing_variable_is_named(self):
        self.assert_not_recorded(
            self.execute(LIVE, "init", env=INJECTED | {"KAGENT_OUTPUT": "%q{NO}"}), "variable NO")

    def test_a_run_whose_processes_wrote_no_file_says_so(self):
        self.assert_one_line(self.ktrace("run", "-o", "[a]%p.db", "true"), "recorded nothing")
        self.assert_one_line(self.ktrace("run", "-o", "[a]%p.db", LIVE, "init", "launch"),
                             "recorded 1 kernel")

    def test_another_host_s_file_is_left_alone(self):
        (self.folder / "trace.db").write_text("being written")
        os.symlink("another-host", self.folder / "trace.db-host")
        own = f"trace.{socket.gethostname()}.db"
        self.assert_one_line(self.ktrace("run", LIVE, "init", "launch"), own)
        self.assertEqual((self.folder / "trace.db").read_text(), "being written")
        self.assertEqual(self.counts(own), (1, 0, 0))
