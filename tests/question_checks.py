"""The answers to the five questions, each held against what its sample measured."""

from tests.harness import ROOT, waits_of

BUILD_LOG = ROOT / "tests" / "data" / "registers-build.log"


class QuestionChecks:
    """Mixed into a Case whose `trace_of("PROGRAM.ARGUMENT...")` returns a trace."""

    def span_of(self, name, *filters):
        return self.report("info", self.trace_of(name), *filters)["devices"][0]["span_ns"]

    def test_half_occupancy_is_not_spare_room(self):
        trace = self.trace_of("half-occupancy")
        fit = self.report("occupancy", trace, "blend<0>")
        self.assertEqual((fit["blocks_per_sm"], fit["limiter"]), (4, "registers"))
        report = self.report("overlap", trace)
        self.assertEqual(report["devices"][0]["verdict"], "full")
        self.assertEqual([(each["cause"], each["gain_ns"]) for each in waits_of(report)],
                         [("gpu-full", 0)])
        text = self.text("overlap", trace)
        for part in ("Occupancy is not spare room", f"{fit['blocks_at_once']} fit at once",
                     f"{fit['whole_waves']} waves", "Splitting the grid cannot help"):
            self.assertIn(part, text)
        self.assertAlmostEqual(self.span_of("half-occupancy.4") / self.span_of("half-occupancy"), 1,
                               delta=0.03)

    def test_sharing_pays_only_with_the_advised_grids(self):
        names = ("compute", "memory")
        chosen = self.report("share", self.trace_of("share"), *names, "--ratio", "2:3")["chosen"]
        trace = self.trace_of("share.{}.{}.1000000".format(*chosen["grids"]))

        def share(run):
            return self.report("share", trace, *names, "--range", run)

        self.assertEqual((share("in turn")["overlap_ns"], share("in turn")["paid"]), (0, None))
        self.assertFalse(share("plain streams")["paid"])
        self.assertFalse(share("priorities")["paid"])
        mixed = share("chosen grids")
        self.assertTrue(mixed["paid"])
        self.assertGreater(mixed["overlap_ns"], mixed["together_ns"] / 2)
        # Together they get through more work than one does alone.
        self.assertGreater(sum(1 / kernel["slowdown"] for kernel in mixed["kernels"]), 1)
        self.assertGreater(min(kernel["slowdown"] for kernel in mixed["kernels"]), 0.95)

    def test_no_rewrite_of_the_flag_loop_beats_the_bound(self):
        for microseconds, least, most in ((5, 0.5, 1), (500, 0, 0.06)):
            with self.subTest(microseconds):
                whatif = self.report("whatif", self.trace_of(f"flag-loop.each.{microseconds}"),
                                     "--remove", "blocking-copy")
                self.assertTrue(least < 1 - whatif["floor_ns"] / whatif["recorded_ns"] < most)
                for rewrite in ("seldom", "device"):
                    self.assertLessEqual(whatif["floor_ns"],
                                         self.span_of(f"flag-loop.{rewrite}.{microseconds}"))

    def test_launches_from_the_device_are_said_to_be_missing(self):
        report = self.report("overlap", self.trace_of("flag-loop.device.5"))
        self.assertEqual(report["devices"][0]["kernels"], 1)
        self.assertRegex(" ".join(report["health"]["warnings"]), "step_and_go_on.* launch")
        self.assertEqual(
            self.report("overlap", self.trace_of("flag-loop.each.5"))["health"]["warnings"], [])

    def test_streams_are_predicted_and_one_launch_beats_them(self):
        # Beyond these the host's speed sets the span, and that drifts from run to run.
        for streams in (2, 4):
            with self.subTest(streams):
                whatif = self.report("whatif", self.trace_of("items.1"), "--streams", streams)
                self.assertEqual((whatif["unit_ops"], whatif["units"]), (5, 32))
                self.assertIn(whatif["levels_off_at"], (4, 8, 16))
                measured_ns = self.span_of(f"items.{streams}")
                self.assertTrue(whatif["low_ns"] <= measured_ns <= whatif["high_ns"], whatif)
        best_ns = min(self.span_of(f"items.{streams}") for streams in (8, 16))
        self.assertLess(best_ns, measured_ns)
        for variant in ("staged", "fused"):
            self.assertLess(self.span_of(f"items.{variant}"), best_ns)

    def test_each_difference_in_registers_has_its_reason(self):
        kernels = self.report("kernels", self.trace_of("registers"), "--registers", "--ptxas-log",
                              BUILD_LOG)["kernels"]
        self.assertEqual({kernel["short_name"]: (
            kernel["compiled_registers"], kernel["linked_registers"], kernel["registers"],
            kernel["allocated_registers"], kernel["spill_store_bytes"], kernel["reasons"])
            for kernel in kernels}, {
            "trivial": (8, 8, 16, 16, 0, ["floor"]),
            "allocates": (24, 24, 32, 32, 0, ["malloc"]),
            "prints": (24, 24, 32, 32, 0, ["printf"]),
            "launches": (24, 24, 32, 32, 0, ["device-runtime"]),
            "calls_another_file": (24, 172, 172, 176, 0, ["callees", "rounding"]),
            "self_contained": (17, 17, 17, 24, 0, ["rounding"]),
            "capped": (32, 32, 32, 32, 312, ["spills"]),
        })
