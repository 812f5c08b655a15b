"""diff and check."""

import gzip

from tests import kineto
from tests.harness import Case, recording
from tests.program_checks import PLANTED, planted_cause
from tests.random_programs import US
from tests.stacked_programs import Program, line

TRAIN, ITEM = recording("train"), recording("train.item")


class Written(Case):
    def written(self, **settings):
        name = "-".join(f"{key}{value}" for key, value in settings.items())
        return kineto.write(self.folder / f"run-{name}.json", kineto.serialized(**settings))


class Diff(Written):
    def test_a_cause_goes_with_its_fix_and_comes_without(self):
        for name in PLANTED:
            pair = recording(name), recording(f"{name}.fixed")
            for traces, change in ((pair, "went"), (pair[::-1], "came")):
                causes = self.report("diff", *traces)["devices"][0]["causes"]
                self.assertIn((planted_cause(self, name), change),
                              [(cause["cause"], cause["change"]) for cause in causes])

    def test_steps_are_compared_and_not_their_number(self):
        (device,) = self.report("diff", self.written(count=30), self.written(count=90))["devices"]
        self.assertEqual((device["per_step"], device["change"]), (True, "same"))
        self.assertEqual({cause["change"] for cause in device["causes"]}, {"same"})

    def test_two_runs_of_the_same_kernels_show_no_change_in_them(self):
        report = self.report("diff", ITEM, TRAIN, "--range", "step")
        self.assertEqual(report["devices"][0]["change"], "shrank")
        self.assertLessEqual(len(report["kernels"]), report["same_kernels"] / 10)

    def test_kernels_that_moved(self):
        for settings, changes in [({"length": 1020}, []), ({"length": 1200}, ["grew"]),
                                  ({"registers": 40}, ["same"]), ({"name": "b"}, ["came", "went"])]:
            kernels = self.report("diff", self.written(), self.written(**settings))["kernels"]
            self.assertEqual([kernel["change"] for kernel in kernels], changes)

    def compared(self, *loops):
        """Each loop is a number of steps, and the kernels of one as (name, length, stack)."""
        traces = []
        for steps, kernels in loops:
            program = Program()
            for _ in range(steps):
                for name, length, stack in kernels:
                    program.launch(name, length * US, stack)
                program.synchronize(line(90))
            traces.append(program.save(self.folder / f"{len(traces)}.krec"))
        return self.report("diff", *traces), self.text("diff", *traces)

    def test_steps_of_different_kinds_are_not_compared(self):
        step = [(f"k{at}", 100, line(at + 1)) for at in range(3)]
        report, text = self.compared((40, step), (20, [*step, *step, ("test", 5, line(9))]))
        (device,) = report["devices"]
        self.assertEqual((device["before"]["steps"], device["after"]["steps"], device["per_step"]),
                         (40, 20, False))
        self.assertIn("steps are not compared: they are of different kinds", text)
        (device,) = self.report("diff", self.written(), self.written(range_name="item"))["devices"]
        self.assertFalse(device["per_step"])

    def test_as_many_steps_are_compared_though_their_kernels_were_fused(self):
        report, text = self.compared((20, [(f"k{at}", 100, line(at + 1)) for at in range(9)]),
                                     (20, [("fused", 300, line(1))]))
        (device,) = report["devices"]
        self.assertEqual((device["per_step"], device["change"], device["total_change"]),
                         (True, "shrank", "shrank"))
        self.assertRegex(text, r"a step .* in all: \S+ ms -> \S+ ms \(-6\d%\), with 20 steps")

    def test_kernels_with_new_names_match_by_line_and_kind(self):
        report, text = self.compared(
            (20, [("sgemm_a", 400, line(1)), ("sgemm_b", 100, line(1)), ("gemm_c", 50, line(2)),
                  ("reduce", 20, line(3))]),
            (20, [("nvjet_a", 100, line(1)), ("nvjet_c", 100, line(2)),
                  ("transpose", 20, line(3))]))
        self.assertEqual(
            [(each["change"], *(each[side] and each[side]["names"] for side in ("before", "after")))
             for each in report["kernels"] if each["replaced"]],
            [("shrank", ["sgemm_a", "sgemm_b"], ["nvjet_a"]), ("grew", ["gemm_c"], ["nvjet_c"])])
        self.assertEqual({each["name"]: each["change"] for each in report["kernels"]
                          if not each["replaced"]}, {"reduce": "went", "transpose": "came"})
        self.assertRegex(text, r"matmul kernels at main.py:1: \d+ us -> [\d.]+ us a step \(-80%\)")

    def test_a_kernel_matches_though_its_line_moved(self):
        for moved in (line(7), line(7, "tiled")):
            report, _ = self.compared((20, [("naive", 400, line(1))]), (20, [("tiled", 40, moved)]))
            self.assertEqual([(each["replaced"], each["change"]) for each in report["kernels"]],
                             [(True, "shrank")])

    def test_a_spread_of_sizes_hides_no_change(self):
        sweeps = [(1, [("solve", factor * 8 ** size, line(1)) for size in range(5)])
                  for factor in (8, 1)]
        self.assertEqual([each["change"] for each in self.compared(*sweeps)[0]["kernels"]],
                         ["shrank"])


class Check(Written):
    def failures(self, *arguments):
        report = self.report("check", *arguments, status=1)
        self.assertFalse(report["passed"])
        return report["failures"]

    def gates(self, *arguments):
        return [failure["gate"] for failure in self.failures(*arguments)]

    def test_forbid_fails_each_sample_and_passes_its_fix(self):
        for name in PLANTED:
            with self.subTest(name):
                forbid = ("--forbid", planted_cause(self, name))
                self.assertEqual(set(self.gates(recording(name), *forbid)), {"forbid"})
                self.assertRegex(self.text("check", recording(f"{name}.fixed"), *forbid),
                                 r"\bpassed$")

    def test_forbid_needs_no_gain_for_a_call_in_the_loop_and_spares_set_up(self):
        self.assertEqual(self.gates(recording("control-full-sync"), "--forbid", "host-sync"),
                         ["forbid"])
        self.ktrace("check", recording("control-malloc"), "--forbid", "allocation")
        self.ktrace("check", TRAIN, "--forbid", "host-sync,allocation")

    def test_shares(self):
        limits = ("--max-idle", 50, "--min-overlap", "1%")
        self.assertEqual(self.gates(recording("host-busy"), *limits), ["max-idle", "min-overlap"])
        self.ktrace("check", recording("host-sync.fixed"), "--max-idle", 5, "--min-overlap", 90)
        for options in (["--max-idle", "101"], ["--min-overlap", "nan"], ["--forbid", "gremlins"]):
            self.assert_one_line(self.ktrace("check", TRAIN, *options, status=2), options[1])

    def test_a_new_blocking_site(self):
        (failure,) = self.failures(ITEM, "--baseline", TRAIN)
        self.assertEqual((failure["cause"], failure["site"][:9]), ("host-sync", "train.py:"))
        self.ktrace("check", TRAIN, "--baseline", ITEM)

    def test_a_site_that_only_moved_is_not_new(self):
        self.ktrace("import", ITEM)
        self.change("trace.db", "UPDATE site SET line = line + 3, file = 'elsewhere/' || file")
        self.ktrace("check", "trace.db", "--baseline", ITEM)

    def test_registers_fail_only_where_they_lower_occupancy(self):
        baseline = ("--baseline", self.written(registers=24))
        self.ktrace("check", self.written(registers=32), *baseline)
        (failure,) = self.failures(self.written(registers=40), *baseline)
        self.assertEqual(failure["kernel"], "relax")

    def test_an_empty_or_incomplete_trace_never_passes(self):
        empty = kineto.write(self.folder / "empty.json", [])
        records = gzip.decompress(recording("launch-bound").read_bytes())
        (self.folder / "cut.krec").write_bytes(gzip.compress(records[:-len(records) // 10]))
        for trace in (empty, "cut.krec"):
            self.assertEqual(self.gates(trace, "--max-idle", 100), ["complete"])
            self.assertEqual(self.gates(TRAIN, "--baseline", trace), ["baseline"])
        self.assertEqual(self.gates(TRAIN, "--from", "1h"), ["complete"])
