"""What `why` says of the gap that an operation ended."""

from tests.harness import RECORDINGS, Case, recording

LATE_RANK = RECORDINGS / "ranks/torch_late/rank3.json.gz"


class WhyGaps(Case):
    def longest(self, *arguments):
        return self.report("gaps", *arguments)["devices"][0]["gaps"][:3]

    def test_a_gap_has_its_own_cause_and_line(self):
        op = self.longest(LATE_RANK)[1]["op"]
        self.assertEqual(self.report("why", LATE_RANK, op)["cause"], "unexplained")
        self.assertRegex(self.text("why", LATE_RANK, op),
                         r"gap: the GPU was idle for 109 ms before it, from \S+ ms "
                         r"host-busy: 103 ms, because [^:]* at parallel.py:28 in prepare")

    def test_it_agrees_with_gaps_and_its_causes_add_up(self):
        for trace, *filters in ([LATE_RANK], [recording("jobs/loader")], [recording("host-sync")],
                                [recording("ranks/late"), "--process", 4438]):
            for listed in self.longest(trace, *filters):
                with self.subTest(trace=trace.name, op=listed["op"]):
                    gap = self.report("why", trace, listed["op"], *filters)["gap"]
                    main = gap["causes"][0]
                    self.assertEqual(
                        [gap["start_ns"], gap["duration_ns"], main["cause"], main["parts"]],
                        [listed[key] for key in ("start_ns", "duration_ns", "cause", "parts")])
                    self.assertEqual(sum(cause["idle_ns"] for cause in gap["causes"]),
                                     gap["duration_ns"])

    def test_the_first_operation_ends_no_gap(self):
        self.assertIsNone(self.report("why", recording("host-sync"), 1)["gap"])
        self.assertNotIn("gap:", self.text("why", recording("host-sync"), 1))
