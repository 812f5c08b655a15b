"""What must hold for the programs in tests/gpu/hazards, which need every wait of their steps."""

# Each with the reason that its finding gives, or None where its waits are simply kept.
HAZARDS = {
    "built-table": "may take addresses from its buffers",
    "constant-pointer": "may use the variables of its module",
    "copied-address": "may take addresses from its buffers",
    "dependent-launch": None,
    "end-pointer": "Do those parts overlap",
    "graph-allocation": None,
    "graph-callback": "whose other nodes do work that is not recorded",
    "guarded-download": "the host waits for a small result",
    "mapped-twice": "may have other addresses",
    "pointer-before": "Do those parts overlap",
    "pointer-past": "is not the start of a buffer",
    "pool-free": "may refill, free or use the memory",
    "registered-staging": "may have other addresses",
    "registered-twice": "may have other addresses",
    "static-byte": "may use the variables of its module",
    "texture-number": "uses textures",
    "two-writers": "shares a buffer with work that runs beside it",
    "unreadable-source": None,
    "varied-staging": "may refill, free or use the memory",
}


class HazardChecks:
    """Mixed into a Case whose `trace_of(NAME)` returns a trace of the whole run, and whose
    `window_of(NAME)` returns one that begins after the set-up."""

    def assert_no_firm_advice(self, trace):
        """The wait between two steps is the harness's, and some programs do not need it."""
        for finding in self.report("overlap", trace)["findings"]:
            is_own = any("hazards/" in site["file"] for site in finding["sites"])
            if (is_own or finding["cause"] == "stream-order") and not finding["one_off"]:
                self.assertNotIn(finding["data"], ("none", "shared"), finding)

    def test_no_wait_is_advised_away(self):
        for name in HAZARDS:
            with self.subTest(name):
                self.assert_no_firm_advice(self.trace_of(name))

    def test_nor_in_a_recording_that_missed_the_set_up(self):
        for name in ("built-table", "constant-pointer", "mapped-twice", "texture-number"):
            with self.subTest(name):
                self.assert_no_firm_advice(self.window_of(name))

    def test_each_question_gives_its_reason(self):
        for name, reason in HAZARDS.items():
            if reason:
                with self.subTest(name):
                    self.assertIn(reason, self.text("overlap", self.trace_of(name), "--top", 9))

    def test_the_wait_after_a_pageable_download_guards_it(self):
        trace = self.trace_of("guarded-download")
        self.assertIn("Keep a wait before each read", self.text("overlap", trace))
        self.ktrace("check", trace, "--forbid", "host-sync,pageable-copy", status=1)
        self.assertEqual({finding["data"] for finding in self.report("overlap", trace)["findings"]
                          if finding["cause"] in ("host-sync", "pageable-copy")}, {"read-back"})

    def test_a_chain_of_dependent_launches_is_replayed_as_a_chain(self):
        trace = self.window_of("dependent-launch")
        for change, least, most in ((("--scale", "dependent_stage=0.5"), 0.44, 0.51),
                                    (("--streams", 4), -0.02, 0.02)):
            forecast = self.report("whatif", trace, *change)
            self.assertTrue(
                least < 1 - forecast["predicted_ns"] / forecast["recorded_ns"] < most, forecast)
