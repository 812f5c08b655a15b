"""What ktrace must say of tests/frameworks/parallel.py: four NCCL ranks in groups, on one GPU.

A subclass gives `trace_of(mode)`, and `seconds_of(mode)` by the job's own clock."""


class RankChecks:
    def groups(self, report):
        return {(each["kind"], *each["members"]) for each in report["transfers"]}

    def test_the_delay_is_followed_through_two_groups_to_its_line(self):
        report = self.report("ranks", self.trace_of("late"))
        late = report["late"]
        self.assertEqual((late["rank"], report["pattern"], late["cause"], late["site"]),
                         (3, "always", "host-busy", "parallel.py:29 in prepare"))
        self.assertEqual(self.groups(report), {("all-reduce", *pair)
                                               for pair in ((0, 1), (2, 3), (0, 2), (1, 3))})
        self.assertEqual((report["matched"], report["unmatched_kernels"]), (48, 0))
        # Rank 0 is in no group with rank 3, and waits for it through the other two.
        self.assertGreater(report["ranks"][0]["waited_ns"], report["span_ns"] / 2)
        self.assertLess(max(each["kept_waiting_ns"] for each in report["ranks"][:3]),
                        late["kept_waiting_ns"] / 20)

    def test_nobody_is_late_without_the_delay(self):
        for mode in ("fixed", "graph"):
            report = self.report("ranks", self.trace_of(mode))
            self.assertEqual((report["late"], report["hang"], report["slow_links"]),
                             (None, None, []))

    def test_the_predicted_gain_is_near_the_measured_one(self):
        job = self.report("whatif", self.trace_of("late"), "--remove", "late-rank")["job"]
        self.assertAlmostEqual(job["predicted_ns"] / job["recorded_ns"],
                               self.seconds_of("fixed") / self.seconds_of("late"), delta=0.1)

    def test_a_graph_s_collectives_have_the_groups_of_their_capture(self):
        report = self.report("ranks", self.trace_of("graph"))
        self.assertEqual((report["unmatched_kernels"], report["assumed_kernels"]), (0, 0))
        pairs = [each for each in report["transfers"] if len(each["members"]) == 2]
        self.assertEqual([each["count"] for each in pairs], [12] * 4)

    def test_sends_and_grouped_calls_are_matched(self):
        report = self.report("ranks", self.trace_of("pipeline"))
        self.assertEqual((report["unmatched_kernels"], report["assumed_kernels"]), (0, 0))
        # Two barriers, and in each of 13 steps three sends, a ring of four and an all-gather.
        self.assertEqual(report["matched"], 2 + 13 * 8)

    def test_a_hang_names_who_never_came_and_where_that_one_was(self):
        hang = self.report("ranks", self.trace_of("hang"))["hang"]
        self.assertEqual((hang["kind"], hang["members"], hang["number"]), ("all-reduce", [2, 3], 7))
        ((absent,), (entered,)) = hang["absent"], hang["entered"]
        self.assertEqual((absent["rank"], absent["where"]),
                         (2, "waiting at parallel.py:73 in <module>"))
        self.assertRegex(entered["where"], "^in cudaDeviceSynchronize.* at parallel.py:75")
