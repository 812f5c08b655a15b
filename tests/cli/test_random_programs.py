"""A made-up program that is read in segments gets the answer that it gets when it is read whole."""

import os
import random

from tests.harness import IS_SANITIZED, Case
from tests.random_programs import MS, US, Process, write_random_program

POINT = 0.01  # of the span
SEEDS = int(os.environ.get("KTRACE_PROGRAM_SEEDS", 1 if IS_SANITIZED else 4))
LAUNCHES = int(os.environ.get("KTRACE_PROGRAM_LAUNCHES", 250000))
EXACT = ("verdict", "kernels", "span_ns", "busy_ns", "steady_start_ns", "steady_span_ns", "steps")


def gains_of(report, device):
    """As shares of the steady state: by cause, and by cause and line where that was replayed."""
    gains = {}
    for finding in report["findings"]:
        if finding["device"] == device["id"] and not finding["one_off"]:
            gains[finding["cause"], None] = finding["gain_ns"]
            gains |= {(finding["cause"], site["line"]): site["gain_ns"]
                      for site in finding["sites"] if not site["estimated"]}
    return {key: gain_ns / device["steady_span_ns"] for key, gain_ns in gains.items()}


class Programs(Case):
    def load(self):
        (self.folder / "trace.db").unlink(missing_ok=True)
        self.ktrace("import", "run.krec", "-o", "trace.db")

    def finish(self, process):
        process.write(self.folder / "run.krec")
        self.load()

    def both(self, *arguments, **options):
        return [self.report(*arguments, "--read", way, **options) for way in ("whole", "segments")]

    def assert_same_gains(self, whole, parts):
        """A gain that one side does not list is near the share from which gains are listed."""
        for key in whole.keys() | parts.keys():
            if key in whole and key in parts:
                self.assertAlmostEqual(whole[key], parts[key], delta=POINT, msg=key)
            elif key[1] is None:
                self.assertLess(whole.get(key) or parts.get(key) or 0, 3 * POINT, key)

    def assert_same_answer(self):
        reports = self.both("overlap")
        self.assertIn("replaying an excerpt", reports[1]["health"]["warnings"][-1])
        for devices in zip(*(report["devices"] for report in reports)):
            self.assertEqual(*({key: device[key] for key in EXACT} for device in devices))
            self.assert_same_gains(*map(gains_of, reports, devices))
        for one, other in reports, reports[::-1]:
            self.assertLessEqual(
                {(each["cause"], each["site"]) for each in one["findings"]
                 if each["gain_ns"] > 3 * POINT * one["devices"][0]["span_ns"]},
                {(each["cause"], each["site"]) for each in other["findings"]})
        return reports[1]

    def test_random_programs(self):
        for seed in range(SEEDS):
            with self.subTest(seed):
                write_random_program(seed, self.folder / "run.krec", LAUNCHES)
                self.load()
                self.assert_same_answer()
                self.assertEqual(*(
                    [failure["message"] for failure in report["failures"]
                     if "blocks" in failure["message"]]
                    for report in self.both("check", "--forbid", "host-sync,allocation",
                                            "--max-idle", "0", status=1)))

    def test_rare_stalls_keep_their_own_lines(self):
        process = Process(random.Random(0))
        for step in range(4800):
            if step % 300 == 150:
                process.compute(400 * MS, 90 if step % 1200 == 450 else 80)
            for at in range(50):
                process.launch(f"k{at}", 50 * US, 100 + at)
            process.synchronize(35)
        self.finish(process)
        busy, synchronizing = self.assert_same_answer()["findings"][:2]
        self.assertEqual([(site["line"], site["count"]) for site in busy["sites"]],
                         [(80, 12), (90, 4)])
        # A queue of a thousand launches hides an eighth of each stall.
        self.assertAlmostEqual(synchronizing["gain_ns"] / busy["gain_ns"], 0.13, delta=0.02)
        for report in self.both("whatif", "--remove", "host-busy", "--at", "main.py:80"):
            self.assertAlmostEqual(report["recorded_ns"] - report["predicted_ns"], 12 * 400 * MS,
                                   delta=POINT * report["recorded_ns"])

    def test_steps_that_are_longer_than_a_segment(self):
        process = Process(random.Random(0))
        first = process.now
        for _ in range(4):
            start = process.now
            for at in range(110000):
                process.launch(f"k{at % 50}", 3 * US, 100 + at % 50)
            process.free(60)
            process.mark("step", start)
        process.mark("main", first)
        self.finish(process)
        for report in self.both("steps"):
            steps = report["devices"][0]["steps"]
            self.assertEqual((steps["range"], [step["operations"] for step in steps["each"]]),
                             ("step", [110000] * 4))
        self.assertIn("main.py:60", self.ktrace("check", "--forbid", "allocation", status=1).stdout)

    def test_a_long_run_s_steps_are_counted_from_names_alone_though_copies_interrupt_them(self):
        chance = random.Random(0)
        process = Process(chance, has_stacks=False)
        for step in range(14000):
            for at in range(30):
                process.launch(f"k{at}", 5 * US, 100 + at)
                if step % 6000 == 100 and at == 3:
                    process.upload(1000, 20)
        self.finish(process)
        for report in self.both("steps"):
            steps = report["devices"][0]["steps"]
            self.assertEqual(steps["count"] + steps["warm_up"], 14000)

    def test_the_calls_of_start_up_fail_no_check(self):
        process = Process(random.Random(0))
        for _ in range(300):
            process.launch("fill", 10 * US, 10)
            process.free(11)
        process.compute(2000 * MS, 12)
        for _ in range(100):
            for at in range(500):
                process.launch(f"k{at}", 20 * US, 100 + at)
        self.finish(process)
        for report in self.both("check", "--forbid", "allocation"):
            self.assertEqual(report["failures"], [])
