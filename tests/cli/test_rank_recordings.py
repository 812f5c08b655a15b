"""Recordings of four NCCL ranks on one H200, by ktrace, torch.profiler and Nsight Systems."""

from tests.harness import RECORDINGS, Case
from tests.rank_checks import RankChecks

RANKS = RECORDINGS / "ranks"
LAST_OF_RANK_3 = """(SELECT max(id) FROM collective WHERE bytes = 262144
                     AND process = (SELECT id FROM processes WHERE rank = 3))"""


class RankRecordings(RankChecks, Case):
    def trace_of(self, mode):
        return RANKS / f"{mode}.krec"

    def seconds_of(self, mode):
        return {"late": 1.319, "fixed": 0.238}[mode]

    def test_other_profilers_show_the_same_groups_and_the_same_late_rank(self):
        own = self.report("ranks", self.trace_of("late"))
        for name in ("torch_late", "nsys_late.sqlite.gz"):
            report = self.report("ranks", RANKS / name)
            self.assertEqual((report["late"]["rank"], report["late"]["cause"]), (3, "host-busy"))
            self.assertLessEqual(self.groups(own), self.groups(report))
            self.assertEqual((report["unmatched_kernels"], report["assumed_kernels"]), (0, 0))

    def test_torch_profiler_s_batched_sends_are_matched(self):
        report = self.report("ranks", RANKS / "torch_pipeline")
        self.assertEqual((report["matched"], report["unmatched_kernels"]), (1 + 12 * 8, 0))

    def test_one_trace_of_several_ranks_gets_the_job_s_summary_too(self):
        late = self.trace_of("late")
        self.assertRegex(self.text("overlap", late), "job: 4 ranks.* rank 3 is late.* GPU 0, ")
        self.assertEqual(self.text("overlap", late).count("recording was paused"), 1)
        report = self.report("overlap", late)
        self.assertEqual((report["job"]["late"]["rank"], len(report["devices"])), (3, 1))

    def test_a_fix_gains_only_on_the_late_rank(self):
        gains = [1 - job["predicted_ns"] / job["recorded_ns"] for rank in (0, 3) for job in [
            self.report("whatif", self.trace_of("late"), "--remove", "host-busy", "--rank",
                        rank)["job"]]]
        self.assertLess(gains[0], 0.02)
        self.assertAlmostEqual(gains[1], 0.82, delta=0.05)

    def hang_after(self, sql):
        self.ktrace("import", self.trace_of("hang"), "-o", "hang.db")
        self.change("hang.db", sql)
        return self.report("ranks", "hang.db")["hang"]

    def test_a_hang_is_found_although_every_kernel_was_lost(self):
        hang = self.hang_after("DELETE FROM op")
        self.assertEqual([each["rank"] for each in hang["absent"]], [2])

    def test_members_that_disagree_are_a_hang(self):
        hang = self.hang_after(f"""
            INSERT INTO collective (process, thread, start_ns, kind, communicator, bytes)
            SELECT other.id, other.pid, collective.start_ns, kind, communicator, 1024
            FROM collective, processes AS other
            WHERE collective.id = {LAST_OF_RANK_3} AND rank = 2""")
        self.assertTrue(hang["members_disagree"])
        self.assertEqual([(each["rank"], each["bytes"]) for each in hang["entered"]],
                         [(2, 1024), (3, 262144)])

    def test_a_window_is_no_hang(self):
        first_ns = self.value(self.trace_of("late"), "SELECT min(start_ns) FROM kernels")
        for window in (["--to", first_ns + 700_000_000], ["--from", first_ns + 400_000_000]):
            report = self.report("ranks", self.trace_of("late"), *window)
            self.assertEqual((report["hang"], report["late"]["rank"]), (None, 3))

    def test_the_view_has_each_request_with_its_group(self):
        self.assertEqual(self.rows(self.trace_of("late"), """
            SELECT kind, members, bytes, count(*), count(DISTINCT communicator) FROM collectives
            GROUP BY 1, 2, 3"""), [("all-reduce", 2, size, 48, 2) for size in (8192, 262144)])
