"""Recording in bursts, on the stand-in."""

import signal

from tests.harness import INJECTED, KTRACE, LIVE, Case

RESTS = "SELECT start_ns, end_ns FROM overheads WHERE kind = 'resting' ORDER BY 1"


class Bursts(Case):
    def await_rests(self, count):
        self.wait_until(lambda: self.is_readable("trace.db") and
                        len(self.rows("trace.db", RESTS)) >= count)

    def assert_rests_are_empty(self):
        rests = self.rows("trace.db", RESTS)
        inside = " OR ".join(f"start_ns BETWEEN {start} AND {end}" for start, end in rests)
        for view in "kernels", "calls":
            total, resting = self.rows("trace.db", f"SELECT count(*), sum({inside}) FROM {view}")[0]
            self.assertGreater(total, 2 * len(rests))
            self.assertLessEqual(resting, 2 * len(rests))

    def test_the_variables_make_bursts(self):
        program = self.start(LIVE, "init", "work=100", env=INJECTED | {
            "KAGENT_EVERY": "200ms", "KAGENT_DURATION": "50ms"})
        self.await_rests(4)
        self.assertEqual(program.communicate("\n")[0], "wrong: 0\n")
        self.assert_rests_are_empty()
        self.assertEqual(self.problems("trace.db"), [])
        self.assertGreater(self.report("steps")["devices"][0]["steps"]["bursts"], 3)

    def test_an_attach_makes_bursts(self):
        program = self.start(LIVE, "init", "ready", "work=100",
                             env=INJECTED | {"KAGENT_START": "paused"})
        program.stdout.readline()
        attach = self.start(KTRACE, "attach", program.pid, "--every", "200ms", "--duration", "50ms")
        self.await_rests(4)
        attach.send_signal(signal.SIGINT)
        self.assertEqual(attach.wait(), 0)
        self.assertEqual(program.communicate("\n"), ("wrong: 0\n", ""))
        self.assert_rests_are_empty()

    def test_a_burst_does_not_end_beside_another_thread_s_launch(self):
        self.ktrace("run", "--every", "40ms", "--duration", "20ms", LIVE, "init",
                    "delay-launches=2", *4 * ["threads=4"])
        self.assertGreater(len(self.rows("trace.db", RESTS)), 2)
        self.assertEqual(self.problems("trace.db"), [])

    def test_a_burst_waits_for_work_and_then_ends(self):
        self.ktrace("run", "--every", "100000h", "--duration", "500ms", LIVE, "init", "sleep=900",
                    "launch=3", "sleep=2500", "launch=5")
        self.assertEqual(self.counts("trace.db")[0], 3)

    def test_plans_that_cannot_work_are_refused(self):
        for options, reason in (
                (("--every", "1s", "--duration", "1s"), "shorter than its period"),
                (("--every", "1min", "--start", "profiler"), "choose one"),
                (("--every", "often"), "--every"),
                (("--graphs", "whole", "--delay", "1s"), "only from the start"),
                (("--graphs", "whole", "--every", "1min"), "only from the start"),
                (("--graphs", "some"), "nodes or whole")):
            with self.subTest(options):
                self.assert_one_line(self.ktrace("run", *options, LIVE, status=2), reason)
