"""What must hold for traces of real frameworks, whether fresh from a GPU or committed."""

from tests.harness import ROOT, causes_of_note, waits_of

STEPS = ("--range", "step")
# The cause, and what the line or the range that is named must hold.
MISTAKES = {"item": ("host-sync", "loss.item()"), "unpinned": ("pageable-copy", "images.to("),
            "starved": ("host-busy", "load")}


class FrameworkChecks:
    """Mixed into a Case whose `trace_of("JOB.ARGUMENT")` returns a trace."""

    def assert_explained(self, trace):
        (device,) = self.report("gaps", trace)["devices"]
        unexplained_ns = sum(part["idle_ns"] for part in device["causes"]
                             if part["cause"] == "unexplained")
        self.assertLessEqual(unexplained_ns, 0.02 * device["idle_ns"])

    def test_each_planted_mistake_is_named_at_its_line_or_phase(self):
        source = (ROOT / "tests" / "frameworks" / "train.py").read_text().splitlines()
        fixed_ns = self.report("info", self.trace_of("train"), *STEPS)["devices"][0]["span_ns"]
        for mistake, (cause, place) in MISTAKES.items():
            with self.subTest(mistake):
                trace = self.trace_of(f"train.{mistake}")
                report = self.report("overlap", trace, *STEPS)
                finding = waits_of(report)[0]
                self.assertEqual(finding["cause"], cause)
                site = finding["sites"][0]
                self.assertEqual(site["file"], "train.py")
                self.assertIn(place, finding["range"] if cause == "host-busy"
                              else source[site["line"] - 1])
                span_ns = report["devices"][0]["span_ns"]
                print(f"{mistake}: predicted {finding['gain_ns'] / span_ns:.1%}, "
                      f"measured {1 - fixed_ns / span_ns:.1%}")
                self.assertAlmostEqual((span_ns - finding["gain_ns"]) / fixed_ns, 1, delta=0.15)
                self.assert_explained(trace)

    def test_the_fixed_job_has_nothing_to_fix(self):
        report = self.report("overlap", self.trace_of("train"), *STEPS)
        self.assertEqual(report["devices"][0]["verdict"], "full")
        self.assertFalse({cause for cause, _ in MISTAKES.values()} & set(causes_of_note(report)))

    def test_a_site_can_be_fixed_alone(self):
        trace = self.trace_of("train.item")
        (site, *_) = self.report("overlap", trace, *STEPS)["findings"][0]["sites"]
        for name in (site["site"], f"train.py:{site['line']}", "step"):
            whatif = self.report("whatif", trace, *STEPS, "--remove", "host-sync", "--at", name)
            self.assertAlmostEqual(whatif["recorded_ns"] - whatif["predicted_ns"], site["gain_ns"],
                                   delta=whatif["recorded_ns"] / 100)

    def test_idle_time_is_split_over_the_host_s_phases(self):
        (device,) = self.report("gaps", self.trace_of("train.starved"), *STEPS, "--by",
                                "range")["devices"]
        self.assertEqual(device["ranges"][0]["range"], "load")
        for field, causes in (("host_busy_ns", ["host-busy"]), ("idle_ns", None)):
            self.assertEqual(sum(part[field] for part in device["ranges"]),
                             sum(part["idle_ns"] - part["one_off_ns"] for part in device["causes"]
                                 if not causes or part["cause"] in causes))

    def test_steps_follow_the_range(self):
        steps = self.report("steps", self.trace_of("train.item"))["devices"][0]["steps"]
        self.assertEqual((steps["range"], steps["count"] + steps["warm_up"]), ("step", 12))
        self.assertEqual(len({step["operations"] for step in steps["each"]}), 1)

    def test_small_kernels_are_bound_by_launches_until_they_are_a_graph(self):
        eager, graphs = (self.report("overlap", self.trace_of(f"small.{mode}"), *STEPS)
                         for mode in ("eager", "graphs"))
        self.assertEqual((eager["devices"][0]["verdict"], causes_of_note(eager)[0]),
                         ("starved", "launch-bound"))
        self.assertNotEqual(graphs["devices"][0]["verdict"], "starved")
        self.assertEqual(graphs["health"]["warnings"], [])

    def test_the_late_rank_and_what_it_was_doing(self):
        trace = self.trace_of("small.ranks")
        report = self.report("ranks", trace)
        self.assertEqual([rank["rank"] for rank in report["ranks"]], [0, 1])
        self.assertEqual((report["late"]["rank"], report["late"]["cause"]), (1, "host-busy"))
        self.assertIn("`load`", report["late"]["note"])
        (device,) = self.report("overlap", trace, *STEPS)["devices"]
        self.assertLess(device["hidden_communication_ns"], device["communication_ns"] / 10)
