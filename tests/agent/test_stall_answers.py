"""What ktrace makes of stalls. The cubins are real, and the samples are made up."""

from tests.stalled_kernels import FADD, FFMA, LDS, RED, SOURCE, Stalled, guilty_line


class Reasons(Stalled):
    def slow_kernel(self, trace="trace.db"):
        findings = [finding for finding in self.report("overlap", trace)["findings"]
                    if finding["cause"] == "slow-kernel"]
        return findings[0] if findings else None

    def assert_found(self, name, bound, *reasons):
        (kernel,) = self.report("kernels")["kernels"]
        self.assertEqual((kernel["bound"], kernel["reasons"]), (bound, list(reasons)))
        self.assertAlmostEqual(sum(line["share"] for line in kernel["stalls"]), 1, delta=0.002)
        finding = self.slow_kernel()
        self.assertEqual((finding["reasons"], finding["stalls"]), (list(reasons), kernel["stalls"]))
        self.assertTrue(finding["line"].startswith(f"stalls.cuh:{guilty_line(name)}: `"), finding)
        self.assertTrue(finding["of_note"])
        self.assertTrue(0 < finding["low_ns"] < finding["gain_ns"] < finding["high_ns"], finding)

    def copy(self):
        """It asks for four fifths of an H200's bandwidth."""
        return self.profile("strided_fixed", 0.06,
                            (self.offsets("strided_fixed", FADD)[:1], "long_scoreboard", 1))

    def test_scattered_loads(self):
        self.record(self.strided())
        self.assert_found("strided", "latency", "scattered-loads")

    def test_a_copy_at_the_limit_stalls_alike_but_has_no_finding(self):
        self.record(self.copy())
        self.assertEqual(self.report("kernels")["kernels"][0]["bound"], "bandwidth")
        self.assertIsNone(self.slow_kernel())
        self.assertIn("Nothing to fix: by their stalls", self.text("overlap"))

    def test_atomics_are_blamed_although_the_loads_wait(self):
        atomic = self.offsets("atomics", RED)
        self.record(self.profile("atomics", 0.002, (atomic, "long_scoreboard", 0.92),
                                 (atomic, "lg_throttle", 0.08)))
        self.assert_found("atomics", "atomics", "atomics")

    def test_bank_conflicts_and_plain_traffic(self):
        loads = self.offsets("conflicts", LDS)
        self.record(self.profile("conflicts", 0.02, (loads, "mio_throttle", 1)))
        self.assert_found("conflicts", "shared-memory", "bank-conflicts")
        self.record(self.profile("conflicts", 0.3, (loads, "mio_throttle", 1)))
        self.assert_found("conflicts", "shared-memory", "shared-traffic")

    def chain(self, issue_rate, name="chain"):
        return self.profile(name, issue_rate, (self.offsets(name, FFMA)[1:], "wait", 1), warps=1)

    def test_a_kernel_that_only_runs_many_instructions_gets_a_ceiling(self):
        self.record(self.profile("barrier_fixed", 0.9, ([0], "math_pipe_throttle", 1)))
        finding = self.slow_kernel()
        self.assertEqual((finding["reasons"], finding["of_note"]), (["instructions"], False))
        self.assertIn("gain: at most", self.text("overlap"))

    def test_too_few_samples_show_nothing(self):
        self.record([("strided", 0, "long_scoreboard", 99, 99)])
        self.assertIsNone(self.report("kernels")["kernels"][0]["bound"])
        self.assertIsNone(self.slow_kernel()["stalls"])
        self.assertIn("99 samples, which are too few", self.text("kernels", "--stalls", "strided"))

    def test_the_listing_has_the_source_with_shares_and_the_command_for_counts(self):
        self.record(self.strided())
        lines = self.ktrace("kernels", "--stalls", "strid*").stdout.splitlines()
        number = guilty_line("strided")
        (line,) = [line for line in lines if "guilty" in line]
        source = SOURCE.read_text().splitlines()[number - 1].strip()
        self.assertEqual(line.split(maxsplit=3), ["75%", "scattered-loads", str(number), source])
        self.assertIn("ncu --set full -c 1 -k regex:strided ", lines[-1])
        self.assertIn("more: ktrace kernels trace.db --stalls strided", self.text("overlap"))
        self.assert_one_line(self.ktrace("kernels", "--stalls", "other", status=2),
                             "no kernel named 'other'")

    def test_without_lines_it_says_so_and_gives_totals(self):
        self.compile(lines=False)
        self.record(self.strided())
        text = self.text("kernels", "--stalls", "strided")
        self.assertIn("compile it with -lineinfo", text)
        self.assertIn("94% scattered-loads", text)
        finding = self.slow_kernel()
        self.assertEqual((finding["bound"], finding["line"]), ("latency", None))
        self.assertIn("-lineinfo", finding["note"])

    def test_diff_shows_the_reason_change(self):
        self.record(self.strided(), trace="before.db")
        self.record(self.copy(), trace="after.db")
        self.change("after.db", """UPDATE name SET text = 'strided' WHERE text = 'strided_fixed';
                                   UPDATE op SET duration_ns = duration_ns / 4""")
        (kernel,) = self.report("diff", "before.db", "after.db")["kernels"]
        self.assertEqual((kernel["before"]["bound"], kernel["after"]["bound"]),
                         ("latency", "bandwidth"))
        self.assertIn("stalls of `strided`: scattered-loads (94%) -> bandwidth (94%)",
                      self.text("diff", "before.db", "after.db"))

    def streams_gain(self, issue_rate, options):
        """Four kernels that could share each SM run in one stream. They are so long that a pause of
        the host's between their launches does not count."""
        self.write(self.chain(issue_rate), [("chain", 132, 128, 20_000_000, 13)])
        self.play("init", "module", "launches=4", "samples", options=options)
        report = self.report("whatif", "--streams", "4", "--independent", "all")
        return [report[key] / report["recorded_ns"]
                for key in ("low_ns", "predicted_ns", "high_ns")]

    def test_stalls_tell_kernels_that_look_alike_apart_in_a_replay(self):
        light, heavy = (self.streams_gain(rate, ["--stalls"]) for rate in (0.2, 0.95))
        self.assertLess(light[2], 0.4)
        self.assertGreater(heavy[0], 0.75)
        guess = self.streams_gain(0.95, [])
        self.assertGreater(guess[2] - guess[0], heavy[2] - heavy[0])
