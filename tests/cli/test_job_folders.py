"""A job's folder as people leave it."""

import json
import shutil

from bench.simulator import Plan, simulate
from tests.harness import RECORDINGS, Case

LATE = Plan(2, 2, 1, steps=4, late=(3,), delay_us=9000)


class JobFolders(Case):
    def setUp(self):
        super().setUp()
        self.job = self.folder / "job"
        simulate(LATE, self.job)

    def warnings(self, report):
        return "\n".join(report["health"]["warnings"])

    def add_earlier_run(self, plan, name_of):
        simulate(plan, self.folder / "old")
        for rank in range(plan.ranks):
            trace = json.loads((self.folder / f"old/rank{rank}.json").read_text())
            for event in trace["traceEvents"]:
                event.update(ts=event["ts"] - 6e7, pid=event["pid"] + 500)
            (self.job / name_of(rank)).write_text(json.dumps(trace))

    def test_the_latest_run_is_used_whatever_the_names(self):
        clean = self.report("ranks", "job")
        self.add_earlier_run(Plan(2, 2, 1, late=(0,), delay_us=50000), "zz{}.json".format)
        report = self.report("ranks", "job")
        self.assertEqual(report | {"health": None}, clean | {"health": None})
        self.assertIn("job/zz0.json and 3 more files: it is of an earlier run",
                      self.warnings(report))

    def test_an_earlier_run_with_more_ranks_goes_whole(self):
        self.add_earlier_run(Plan(4, 2, 1), lambda rank: f"rank{rank}{'.1' * (rank < 4)}.json")
        self.assertEqual([each["pid"] for each in self.report("ranks", "job")["ranks"]],
                         [1000, 1001, 1002, 1003])

    def test_a_rank_counts_once_even_where_the_clocks_tell_nothing(self):
        simulate(Plan(2, 2, 1, steps=3), self.folder / "old")
        shutil.copy(self.folder / "old/rank2.json", self.job / "rank2.1.json")
        shutil.copy(self.folder / "old/rank1.json", self.job / "a.json")
        self.assertEqual([each["trace"] for each in self.report("ranks", "job")["ranks"]],
                         [f"job/rank{rank}.json" for rank in range(4)])

    def test_a_trace_that_a_new_recording_moved_aside(self):
        shutil.copy(RECORDINGS / "ranks/fixed.krec", self.folder / "node0.krec")
        shutil.copy(RECORDINGS / "ranks/late.krec", self.folder / "node0.1.krec")
        report = self.report("ranks", "node0.krec", "node0.1.krec")
        self.assertEqual((len(report["ranks"]), report["late"]), (4, None))
        self.assertIn("node0.1.krec: it is of an earlier run", self.warnings(report))

    def test_an_import_beside_its_source_counts_once(self):
        self.ktrace("import", "job/rank1.json", "-o", "job/rank1.db")
        report = self.report("ranks", "job")
        self.assertEqual((len(report["ranks"]), report["late"]["rank"]), (4, 3))
        self.assertIn("the same ranks", self.warnings(report))

    def test_stray_and_damaged_files_are_skipped_and_missing_ranks_named(self):
        for name in ("notes.txt", "slurm.out", "train.log"):
            (self.job / name).write_text("loss 0.3\n")
        (self.job / "rank0.json").write_bytes(b"SQLite format 3\0" + bytes(range(256)) * 9)
        (self.job / "logs").mkdir()
        report = self.report("ranks", "job")
        self.assertEqual((report["late"]["rank"], report["missing_ranks"]), (3, [0]))
        self.assertRegex(self.warnings(report),
                         "left out job/notes.txt and 2 more files: .*\n"
                         "left out job/rank0.json: .*\nrank 0 of 4 is missing")

    def test_a_missing_late_rank_is_not_replaced_by_a_scapegoat(self):
        (self.job / "rank3.json").unlink()
        report = self.report("ranks", "job")
        self.assertEqual((report["late"], report["missing_ranks"]), (None, [3]))

    def test_nothing_readable_is_an_error(self):
        self.assert_one_line(self.ktrace("ranks", "none.db", status=3), "none.db: No such file")
        self.assert_one_line(self.ktrace("ranks", "job", "--device", 5, status=2), "no device 5")

    def test_overlap_has_the_job_first_and_a_shared_warning_once(self):
        text = self.text("overlap", "job")
        self.assertRegex(text, "^warning: an imported trace.* rank 3 is late.* == job/rank0.json")
        self.assertEqual(text.count("an imported trace"), 1)
        report = self.report("overlap", "job")
        self.assertEqual(report["job"]["late"]["rank"], 3)
        self.assertEqual(report["traces"][2],
                         {"trace": "job/rank2.json"} | self.report("overlap", "job/rank2.json"))

    def test_whatif_keeps_each_trace_s_own_prediction(self):
        report = self.report("whatif", "job", "--scale", "gemm=0.5")
        self.assertLess(report["job"]["predicted_ns"], report["job"]["recorded_ns"])
        self.assertEqual([each["predicted_ns"] > 0 for each in report["traces"]], [True] * 4)
