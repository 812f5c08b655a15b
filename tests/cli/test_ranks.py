"""Simulated jobs, whose truth is known."""

import json
from dataclasses import replace

from bench.simulator import BYTES_PER_US, Plan, simulate
from tests import kineto
from tests.harness import Case

SOUND = Plan()


class Ranks(Case):
    def ranks(self, plan=SOUND, **faults):
        self.recorded_ns = simulate(replace(plan, **faults), self.folder / "job")
        return self.report("ranks", "job")

    def assert_predicts(self, plan, *changes):
        job = self.report("whatif", "job", *changes)["job"]
        truth_ns = simulate(plan)
        self.assertAlmostEqual(job["recorded_ns"] / self.recorded_ns, 1, delta=0.005)
        self.assertAlmostEqual(job["predicted_ns"] / truth_ns, 1, delta=0.02)
        self.assertTrue(job["low_ns"] <= truth_ns <= job["high_ns"], job)

    def test_nobody_is_late_in_a_sound_job_of_any_shape(self):
        for shape in ((8, 1, 1), (1, 8, 1), (1, 1, 8), (2, 2, 2), (4, 4, 4)):
            report = self.ranks(Plan(*shape, steps=4))
            self.assertEqual((report["pattern"], report["slow_links"], report["unmatched_kernels"]),
                             ("none", [], 0), shape)

    def test_a_rank_that_stays_behind_at_its_peers_pace_is_last_but_not_late(self):
        """No host waits for its GPU, and each launches a collective every 520 us."""
        (self.folder / "job").mkdir()
        for rank, behind_us in enumerate((0, 0, 300)):
            events = []
            for step in range(100):
                came = 1000 + 520 * step + behind_us
                events += [kineto.call("cudaLaunchKernel", came - 2, 1, step + 1),
                           kineto.kernel("ncclDevKernel_AllReduce_Sum_f32_RING_LL", came,
                                         400 - behind_us, step + 1)]
            (self.folder / f"job/rank{rank}.json").write_text(json.dumps(
                kineto.document(events) | {"distributedInfo": {"rank": rank, "world_size": 3}}))
        report = self.report("ranks", "job")
        self.assertEqual(report["pattern"], "none")
        self.assertEqual([each["times_last"] for each in report["ranks"]], [0, 0, 99])

    def test_each_planted_rank_is_named_and_its_gain_predicted(self):
        for rank in range(SOUND.ranks):
            with self.subTest(rank):
                report = self.ranks(late=(rank,), delay_us=20000)
                self.assertEqual((report["late"]["rank"], report["late"]["cause"],
                                  report["pattern"]), (rank, "host-busy", "always"))
                self.assert_predicts(SOUND, "--remove", "late-rank")

    def test_a_thousand_ranks(self):
        plan = Plan(16, 8, 8, steps=2, microbatches=2, layers=1)
        report = self.ranks(plan, late=(777,), slowdown=1.6)
        self.assertEqual((report["late"]["rank"], report["late"]["others"]), (777, []))
        self.assertAlmostEqual((report["span_ns"] - report["gain_ns"]) / simulate(plan), 1,
                               delta=0.02)

    def test_a_slow_gpu_is_told_from_more_work(self):
        self.assertEqual(self.ranks(late=(5,), extra_work=1.3)["late"]["reason"], "more-work")
        self.assertEqual(self.ranks(late=(5,), slowdown=1.3)["late"]["reason"], "slow-gpu")
        self.assertIn("took 1.30 times as long", self.text("ranks", "job"))
        self.assert_predicts(SOUND, "--remove", "late-rank")

    def test_a_slow_host_of_several_ranks(self):
        plan = Plan(4, 4, 1)
        late = self.ranks(plan, late=(4, 5, 6, 7), slowdown=1.3)["late"]
        self.assertEqual(sorted(each["rank"] for each in [late, *late["others"]]), [4, 5, 6, 7])
        self.assert_predicts(plan, "--remove", "late-rank")

    def test_a_rank_that_is_late_at_times(self):
        report = self.ranks(late=(2,), delay_us=30000, late_steps=(1, 2))
        self.assertEqual((report["late"]["rank"], report["pattern"]), (2, "at-times"))

    def test_pauses_and_uneven_batches_name_nobody(self):
        plan = Plan(4, 2, 1, steps=24)
        report = self.ranks(plan, pause_us=20000)
        self.assertEqual((report["late"], report["changing"]["cause"]), (None, "host-busy"))
        self.assert_predicts(plan, "--remove", "late-rank")
        report = self.ranks(plan, uneven=0.5)
        self.assertEqual((report["late"], report["changing"]["reason"]), (None, "longer-work"))

    def test_a_slow_link_is_no_late_rank(self):
        report = self.ranks(Plan(4, 4, 1), slow_link=6)
        self.assertIsNone(report["late"])
        self.assertEqual(sorted(each["members"] for each in report["slow_links"]),
                         [[2, 6, 10, 14], [4, 5, 6, 7]])
        self.assertIn("only rank 6 is in all the slow groups", self.text("ranks", "job"))

    def test_bus_bandwidth_is_the_link_s_whoever_is_late(self):
        transfers = self.ranks(late=(1,), delay_us=20000)["transfers"]
        self.assertEqual(len(transfers), 4 + 4 + 8)
        for each in transfers:
            self.assertAlmostEqual(each["bus_gb_per_s"] * 1000 / BYTES_PER_US, 0.93, delta=0.07)

    def test_clocks_that_are_hours_apart_and_drift(self):
        plan = Plan(4, 4, 2, skew_us=9e8, drift=9e-5)
        self.assertEqual(self.ranks(plan, late=(21,), slowdown=1.3)["late"]["rank"], 21)
        self.assert_predicts(plan, "--remove", "late-rank")

    def test_recordings_that_begin_at_different_steps(self):
        for skew_us in (100, 2e5):
            report = self.ranks(Plan(4, 4, 1, steps=12, skew_us=skew_us), late=(9,), slowdown=1.3,
                                skipped_steps=3)
            self.assertEqual((report["late"]["rank"], report["counts_differ"]), (9, True))
            self.assertIn("could not be matched", " ".join(report["health"]["warnings"]))

    def test_without_identities_groups_are_told_by_their_ends(self):
        plan = Plan(2, 4, 1, names_groups=False)
        report = self.ranks(plan, late=(6,), slowdown=1.3)
        self.assertEqual(report["late"]["rank"], 6)
        self.assertIn("It is assumed", " ".join(report["health"]["warnings"]))
        self.assertIsNone(self.ranks(plan)["late"])

    def test_other_libraries_kernels_are_collectives(self):
        simulate(Plan(1, 4, 1, names_groups=False, late=(2,), slowdown=1.3), self.folder / "job")
        for path in (self.folder / "job").iterdir():
            path.write_text(path.read_text().replace("ncclDevKernel_AllReduce", "NAME"))
        for name in ("void vllm::cross_device_reduce_1stage<half, 4>(int)", "rcclGenericKernel<2>",
                     "void deep_ep::intranode::dispatch<8, 768>(int4*)"):
            for path in (self.folder / "job").iterdir():
                (self.folder / path.name).write_text(path.read_text().replace("NAME", name))
            self.assertEqual(self.report("ranks", ".")["late"]["rank"], 2, name)

    def test_any_fix_carries_over_to_the_other_ranks(self):
        self.ranks()
        self.assert_predicts(replace(SOUND, scale=("gemm", 0.5)), "--scale", "gemm=0.5")
        self.ranks(late=(3,), delay_us=20000)
        self.assert_predicts(replace(SOUND, late=(3,), delay_us=-300), "--remove", "host-busy",
                             "--rank", 3)
        self.assert_predicts(replace(SOUND, scale=("gemm", 0.5)), "--remove", "late-rank",
                             "--scale", "gemm=0.5")

    def test_a_fix_on_one_of_equal_ranks_gains_nothing(self):
        self.ranks()
        self.assert_predicts(SOUND, "--scale", "gemm=0.5", "--rank", 1)

    def test_scaling_a_collective_scales_its_transfer_alone(self):
        self.ranks(Plan(1, 2, 1), slow_link=0, late=(1,), delay_us=5000)
        self.assert_predicts(Plan(1, 2, 1, late=(1,), delay_us=5000), "--scale", "nccl*=0.5")

    def test_options_that_do_not_fit_the_job(self):
        self.ranks()
        for options, part in ((["--rank", 8], "no rank 8"),
                              (["--rank", 1, "--scale", "relax=2"], "relax"),
                              (["--remove", "late-rank", "--at", "gemm"], "no site"),
                              (["--remove", "late-rank", "--process", 1000], "no job to replay")):
            self.assert_one_line(self.ktrace("whatif", "job", *options, status=2), part)
        self.assert_one_line(self.ktrace("check", "job", "--forbid", "late-rank", status=2),
                             "ranks")

    def test_one_process_with_a_rank_on_each_gpu(self):
        simulate(Plan(1, 2, 1, late=(1,), slowdown=1.3, skew_us=0, drift=0), self.folder / "job")
        traces = [json.loads((self.folder / f"job/rank{rank}.json").read_text()) for rank in (0, 1)]
        for event in traces[1]["traceEvents"]:
            event["args"]["correlation"] += 100000
            if "device" in event["args"]:
                event["args"] |= {"device": 1, "context": 2, "stream": 70}
            traces[0]["traceEvents"].append(event | {"pid": 1000})
        (self.folder / "both.json").write_text(json.dumps(traces[0]))
        self.assertEqual(self.report("ranks", "both.json")["late"]["device"], 1)
