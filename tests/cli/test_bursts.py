"""Recordings in bursts and of whole graphs, from an H200."""

from tests.burst_checks import BurstChecks
from tests.harness import RECORDINGS, Case


class Bursts(BurstChecks, Case):
    def slowing(self):
        return RECORDINGS / "jobs" / "slowing.krec", 0.004846, 0.027653

    def test_rests_are_no_part_of_the_span(self):
        trace, _, _ = self.slowing()
        rested_ns = self.value(trace, "SELECT sum(duration_ns) FROM overheads WHERE kind = "
                                      "'resting'")
        (device,) = self.report("gaps", trace)["devices"]
        self.assertLess(device["span_ns"], rested_ns / 5)
        self.assertNotIn("profiler", [part["cause"] for part in device["causes"]])

    def test_nothing_is_claimed_of_the_inside_of_a_whole_graph(self):
        trace = RECORDINGS / "jobs" / "features.whole.krec"
        self.assertIn("does not say whether there is room",
                      self.text("overlap", trace, "--range", "graph"))
        self.assertEqual({each["registers"] for each in self.report("kernels", trace)["kernels"]
                          if each["name"].startswith("graph_")}, {None})

    def test_a_job_is_judged_by_its_last_burst(self):
        """Each rank's rest leaves out another number of collectives."""
        self.ktrace("import", RECORDINGS / "ranks" / "late.krec", "-o", "job.db")
        self.change("job.db", """
            CREATE TEMP TABLE rest AS
                SELECT process, min(start_ns) + 2e8 + process * 6e7 AS from_ns,
                min(start_ns) + 6e8 AS to_ns FROM kernels GROUP BY 1;
            CREATE TEMP TABLE gone AS SELECT process, correlation FROM calls JOIN rest
                USING (process) WHERE start_ns BETWEEN from_ns AND to_ns;
            DELETE FROM op WHERE id IN (SELECT op.id FROM op JOIN lane ON lane.id = lane
                JOIN gone USING (process, correlation));
            DELETE FROM call WHERE id IN (SELECT id FROM calls JOIN rest USING (process)
                WHERE start_ns BETWEEN from_ns AND to_ns);
            DELETE FROM collective WHERE id IN (SELECT id FROM collective JOIN rest USING (process)
                WHERE start_ns BETWEEN from_ns AND to_ns);
            INSERT INTO overhead (process, kind, start_ns, duration_ns)
                SELECT process, 'resting', from_ns, to_ns - from_ns FROM rest;
            DELETE FROM block""")
        report = self.report("ranks", "job.db")
        self.assertEqual((report["late"]["rank"], report["late"]["cause"]), (3, "host-busy"))
        self.assertIsNone(report["hang"])
        self.assertIn("its last burst", " ".join(report["health"]["warnings"]))
