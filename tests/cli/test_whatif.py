"""Predictions, held against the recordings of the fixed samples."""

from tests import kineto
from tests.harness import RECORDINGS, Case, recording
from tests.program_checks import PLANTED, planted_cause


class WhatIf(Case):
    def whatif(self, name, *changes):
        return self.report("whatif", recording(name), *changes)

    def predicted_ms(self, name, *changes):
        return self.whatif(name, *changes)["predicted_ns"] / 1e6

    def span_ns(self, name):
        return self.report("info", recording(name))["devices"][0]["span_ns"]

    def test_times_that_show_more_kernels_at_once_than_a_gpu_runs_still_replay(self):
        """Each seems to start as it is launched, and they end in turn."""
        trace = kineto.write(self.folder / "trace.json", [
            event for number in range(1, 6000) for event in (
                kineto.call("cudaLaunchKernel", 5 * number, 3, number),
                kineto.kernel("queued", 5 * number + 8, 5 + 2 * number, number))])
        report = self.report("whatif", trace, "--remove", "host-sync")
        self.assertAlmostEqual(report["replayed_ns"] / report["recorded_ns"], 1, delta=0.02)

    def test_each_sample_s_fix_is_predicted(self):
        inside = 0
        for name in PLANTED:
            with self.subTest(name):
                whatif = self.whatif(name, "--remove", planted_cause(self, name))
                measured_ns = self.span_ns(f"{name}.fixed")
                # The replay pays to pin what one copy moves. The fixed run pins before its span.
                if name.startswith("pageable-copy"):
                    measured_ns += self.value(
                        recording(f"{name}.fixed"),
                        "SELECT duration_ns * (SELECT max(bytes) FROM copies) / bytes FROM calls "
                        "WHERE name = 'cuMemHostAlloc'")
                if whatif["is_ceiling"]:
                    self.assertLess(whatif["predicted_ns"], 1.15 * measured_ns)
                    self.assertAlmostEqual(whatif["predicted_ns"], measured_ns,
                                           delta=0.15 * whatif["recorded_ns"])
                else:
                    self.assertAlmostEqual(whatif["predicted_ns"] / measured_ns, 1, delta=0.15)
                inside += whatif["low_ns"] <= measured_ns <= whatif["high_ns"]
        self.assertGreaterEqual(inside, 0.9 * len(PLANTED))

    def test_it_is_the_fix_that_overlap_ranks_by(self):
        for name in PLANTED:
            with self.subTest(name):
                finding = self.report("overlap", recording(name))["findings"][0]
                whatif = self.whatif(name, "--remove", finding["cause"])
                self.assertEqual(whatif["recorded_ns"] - whatif["predicted_ns"], finding["gain_ns"])

    def test_no_change_predicts_the_recording(self):
        whatif = self.whatif("tour")
        self.assertEqual(whatif["predicted_ns"], self.span_ns("tour"))
        self.assertLess(whatif["low_ns"], whatif["replayed_ns"])
        self.assertLess(whatif["replayed_ns"], whatif["high_ns"])

    def test_a_replay_with_nothing_changed_keeps_to_each_recording(self):
        for trace in sorted(RECORDINGS.glob("*.krec")):
            with self.subTest(trace.name):
                (device,) = self.report("overlap", trace)["devices"]
                self.assertAlmostEqual(device["steady_replayed_ns"] / device["steady_span_ns"], 1,
                                       delta=0.03)

    def test_a_site_limits_the_fix(self):
        everywhere = self.predicted_ms("host-sync", "--remove", "host-sync")
        self.assertEqual(self.predicted_ms("host-sync", "--remove", "host-sync", "--at",
                                           "cudaStreamSynchronize"), everywhere)
        self.assertGreater(self.predicted_ms("host-sync", "--remove", "host-sync", "--at",
                                             "cudaDeviceSynchronize"), 3.9 * everywhere)

    def test_changes_combine(self):
        self.assertAlmostEqual(self.predicted_ms("host-sync", "--scale", "work=0.5"), 8, delta=0.3)
        self.assertAlmostEqual(
            self.predicted_ms("host-sync", "--scale", "work=0.5", "--remove", "host-sync"), 2,
            delta=0.3)

    def test_connections_bind_both_ways(self):
        self.assertAlmostEqual(self.predicted_ms("hardware-queue", "--connections", 32) * 1e6 /
                               self.span_ns("hardware-queue.fixed"), 1, delta=0.03)
        self.assertAlmostEqual(self.predicted_ms("hardware-queue.fixed", "--connections", 8) * 1e6 /
                               self.span_ns("hardware-queue"), 1, delta=0.03)

    def test_streams_cannot_help_kernels_that_fill_the_gpu(self):
        whatif = self.whatif("half-occupancy.4", "--streams", 4)
        self.assertGreater(whatif["predicted_ns"], 0.98 * whatif["recorded_ns"])
        self.assertEqual(whatif["levels_off_at"], 1)

    def test_the_text_has_each_part(self):
        text = self.text("whatif", recording("items.1"), "--streams", 4)
        self.assertRegex(text, r"predicted: .* between .* next limit: .* before: .* after: .* "
                               r"levels off .* This assumes: - stream \d+ repeats 32 times: copy "
                               r"in, `stage<1>`, `stage<2>`, `stage<3>`, copy out")

    def test_bad_changes_are_refused(self):
        for changes, part in {
            ("--remove", "gremlins"): "not a cause",
            ("--remove", "host-sync,"): "not a cause",
            ("--remove", "unexplained"): "no fix",
            ("--at", "cudaFree"): "needs --remove",
            ("--remove", "host-sync", "--at", "nowhere"): "no site",
            ("--streams", "0"): "from 1 up",
            ("--connections", "33"): "at most 32",
            ("--scale", "work"): "KERNEL=FACTOR",
            ("--scale", "work=nan"): "KERNEL=FACTOR",
            ("--scale", "rest=2"): "no kernel",
            ("--priority", "13=soon"): "STREAM=high",
            ("--priority", "999=high"): "no stream",
        }.items():
            with self.subTest(changes):
                self.assert_one_line(
                    self.ktrace("whatif", recording("host-sync"), *changes, status=2), part)
