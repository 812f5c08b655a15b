"""What must hold for tests/frameworks/slowing.py in bursts, on a GPU or in its recording."""


class BurstChecks:
    """Mixed into a Case whose `slowing()` returns the trace, and the program's own seconds for a
    step before and after it slowed down."""

    def test_every_burst_has_its_calls(self):
        trace, _, _ = self.slowing()
        bursts = self.value(trace, "SELECT count(*) FROM overheads WHERE kind = 'resting'")
        self.assertGreater(bursts, 15)
        self.assertLess(self.value(trace, "SELECT count(*) FROM copies WHERE correlation NOT IN "
                                          "(SELECT correlation FROM calls)"), bursts)
        self.assertEqual(self.report("overlap", trace)["health"]["warnings"], [])

    def test_steps_show_when_the_slowdown_began_and_why(self):
        trace, before, after = self.slowing()
        (device,) = self.report("steps", trace)["devices"]
        slowdown = device["slowdown"]
        self.assertEqual(slowdown["cause"], "host-busy")
        self.assertAlmostEqual(slowdown["before_ns"] / 1e9 / before, 1, delta=0.1)
        self.assertAlmostEqual(slowdown["during_ns"] / 1e9 / after, 1, delta=0.2)
        finding = self.report("overlap", trace, "--from", slowdown["start_ns"])["findings"][0]
        self.assertEqual(finding["cause"], "host-busy")
        self.assertIn("slowing.py:18", finding["site"])
