"""What must hold for traces of tests/gpu/orderings.cu, semaphore.cu and loops.cu."""

from tests.harness import causes_of_note, waits_of


class OrderingChecks:
    """Mixed into a Case whose `trace_of(name)` returns a trace of that program."""

    def overlap_in(self, name):
        return self.report("overlap", self.trace_of("orderings"), "--range", name)

    def consumer_in(self, name):
        trace = self.trace_of("orderings")
        return self.report("why", trace, self.value(trace, f"""
            SELECT k.id FROM kernels k, ranges r WHERE r.name = '{name}'
            AND k.name LIKE 'consume%' AND k.start_ns BETWEEN r.start_ns AND r.end_ns"""))

    def test_each_ordering_is_the_cause_of_its_wait(self):
        for name, expected in {"value": ("value-wait", "observed"),
                               "batch": ("value-wait", "observed"),
                               "value from a kernel": ("value-wait", "inferred"),
                               "launch event": ("event-wait", "observed"),
                               "programmatic event": ("event-wait", "inferred"),
                               "context event": ("event-wait", "observed"),
                               "green event": ("event-wait", "observed"),
                               "stream of another context": ("event-wait", "observed")}.items():
            with self.subTest(name):
                why = self.consumer_in(name)
                self.assertEqual((why["cause"], why["confidence"]), expected)
                self.assertRegex(why["chain"][1]["name"], "^produce")

    def test_a_value_from_the_host_has_no_blocker(self):
        why = self.consumer_in("value from the host")
        self.assertEqual((why["cause"], why["blocker"]), ("value-wait", None))

    def test_a_replay_keeps_a_wait_for_a_value(self):
        whatif = self.report("whatif", self.trace_of("orderings"), "--range", "value", "--remove",
                             "event-wait,host-sync", "--scale", "produce=3")
        self.assertAlmostEqual(whatif["predicted_ns"] / whatif["recorded_ns"], 2, delta=0.05)

    def test_a_semaphore_orders_two_streams(self):
        why = self.report("why", self.trace_of("semaphore"), 2)
        self.assertEqual((why["cause"], why["confidence"], why["blocker"]),
                         ("value-wait", "observed", 1))

    def test_a_launch_s_own_priority_holds_in_a_replay(self):
        trace = self.trace_of("orderings")
        self.assertEqual(self.rows(trace, "SELECT priority FROM calls WHERE priority"), [(-1,)])
        whatif = self.report("whatif", trace, "--range", "priority")
        self.assertAlmostEqual(whatif["replayed_ns"] / whatif["recorded_ns"], 1, delta=0.01)

    def test_a_green_context_has_only_its_own_sms(self):
        trace = self.trace_of("orderings")
        together = self.overlap_in("green side by side")
        self.assertEqual((together["devices"][0]["verdict"], waits_of(together)), ("full", []))
        # Both kernels write one buffer.
        whatif = self.report("whatif", trace, "--range", "green in turn", "--remove", "host-sync",
                             "--independent", "all")
        self.assertAlmostEqual(whatif["predicted_ns"] / together["devices"][0]["span_ns"], 1,
                               delta=0.05)

    def test_polling_with_sleeps_is_a_wait_and_checks_between_work_are_not(self):
        self.assertEqual(self.consumer_in("polling with sleeps")["cause"], "host-sync")
        self.assertEqual(self.consumer_in("checks between work")["cause"], "host-busy")

    def test_graph_updates_and_sharing_memory_are_cuda_calls(self):
        self.assertEqual(causes_of_note(self.overlap_in("graph updates")), ["slow-call"])
        self.assertEqual(self.value(self.trace_of("orderings"),
                                    "SELECT count(*) FROM calls WHERE name LIKE 'cuIpc%'"), 1)

    def test_the_cause_inside_a_step_is_found_beside_the_wait_that_closes_it(self):
        report = self.report("overlap", self.trace_of("loops.channels"))
        inside, closing = sorted(report["findings"][:2], key=lambda each: each["cause"])
        self.assertEqual((inside["cause"], closing["cause"]), ("hardware-queue", "host-sync"))
        self.assertGreater(closing["gain_ns"], inside["gain_ns"])
        (fixed,) = self.report("info", self.trace_of("loops.channels.fixed"))["devices"]
        span_ns = report["devices"][0]["span_ns"]
        self.assertAlmostEqual(inside["gain_ns"] / span_ns, 1 - fixed["span_ns"] / span_ns,
                               delta=0.1)

    def test_a_first_launch_behind_a_resident_kernel_can_deadlock(self):
        trace = self.trace_of("loops.resident")
        report = self.report("overlap", trace)
        self.assertEqual(causes_of_note(report), ["lazy-load"])
        self.assertRegex(self.text("overlap", trace), "gain: unknown: .* can deadlock")
        (fixed,) = self.report("info", self.trace_of("loops.resident.fixed"))["devices"]
        self.assertGreater(report["findings"][0]["high_ns"],
                           0.95 * (report["devices"][0]["span_ns"] - fixed["span_ns"]))
