"""A job whose traces are read in segments gets the answer that it gets when they are read whole.

The traces here are small. Their tables of blocks are rewritten with tiny blocks, so that they have
several segments, whose leads are shorter than a step."""

import os
import random

from bench.simulator import Plan, simulate
from tests.harness import RECORDINGS, Case

SERIES = ("op", "call", "overhead", "annotation", "migration", "sample", "collective", "reading")
POINT = 0.01  # of the span
SEEDS = int(os.environ.get("KTRACE_JOB_SEEDS", 12))


def random_plan(chance):
    data, tensor, stages = chance.choice([(2, 1, 1), (4, 1, 1), (1, 2, 1), (2, 2, 1), (2, 1, 2),
                                          (1, 1, 3)])
    steps = chance.randint(4, 12)
    late = {"late": (chance.randrange(data * tensor * stages),)}
    first = chance.randrange(steps)
    fault = chance.choice([
        {}, {"pause_us": 20000}, {"uneven": 0.5}, {"slow_link": 0},
        late | {"delay_us": 20000}, late | {"slowdown": 1.3}, late | {"extra_work": 1.3},
        late | {"delay_us": 40000, "late_steps": tuple(range(first, first + steps // 3))}])
    return Plan(data, tensor, stages, steps, microbatches=chance.randint(1, 3),
                layers=chance.randint(1, 3), kernels=chance.choice([2, 6, 40]),
                seed=chance.randrange(1000), names_groups=stages > 1 or chance.random() < 0.8,
                skipped_steps=chance.choice([0, 0, 1]), **fault)


class LongJobs(Case):
    def cut(self, trace, rows):
        """Gives the trace blocks of so many rows."""
        self.change(trace, "PRAGMA synchronous = OFF; DELETE FROM block;" + "".join(
            f"INSERT INTO block SELECT {series}, min(id), max(id), min(start_ns), max(start_ns +"
            f" {0 if table == 'collective' else 'coalesce(duration_ns, 0)'}) FROM {table}"
            f" GROUP BY id / {rows};" for series, table in enumerate(SERIES)))

    def simulate(self, plan, rows, name="job"):
        simulate(plan, self.folder / name)
        for source in list((self.folder / name).iterdir()):
            self.ktrace("import", source, "-o", source.with_suffix(".db"))
            self.cut(source.with_suffix(".db"), rows)
            source.unlink()

    def recording(self, name, rows):
        self.ktrace("import", RECORDINGS / "ranks" / f"{name}.krec", "-o", f"{name}.db")
        self.cut(f"{name}.db", rows)
        return f"{name}.db"

    def both(self, *arguments):
        return [self.report(*arguments, "--read", way) for way in ("whole", "segments")]

    def assert_close(self, whole_ns, parts_ns, span_ns):
        error = abs(parts_ns - whole_ns) / max(span_ns, 1)
        self.worst = max(getattr(self, "worst", 0), error)
        self.assertLess(error, POINT, (whole_ns, parts_ns, span_ns))

    def assert_same_verdict(self, *arguments):
        whole, parts = self.both("ranks", *arguments)
        for field in ("matched", "unmatched_kernels", "assumed_kernels", "pattern", "hang",
                      "slow_links", "transfers"):
            self.assertEqual(whole[field], parts[field], field)
        for verdict in "late", "changing":
            self.assertEqual(*({field: (each[verdict] or {}).get(field)
                                for field in ("rank", "others", "reason", "cause", "site")}
                               for each in (whole, parts)))
        for field in "span_ns", "gain_ns":
            self.assert_close(whole[field], parts[field], whole["span_ns"])
        self.assertEqual(len(whole["ranks"]), len(parts["ranks"]))
        for one, other in zip(whole["ranks"], parts["ranks"]):
            for field in "waited_ns", "kept_waiting_ns":
                self.assert_close(one.pop(field), other.pop(field), whole["span_ns"])
            self.assertEqual(one, other)
        return parts

    def assert_same_forecast(self, *arguments):
        whole, parts = (each["job"] for each in self.both("whatif", *arguments))
        for field in "recorded_ns", "predicted_ns", "low_ns", "high_ns":
            self.assert_close(whole[field], parts[field], whole["recorded_ns"])
        self.assertEqual(whole["is_ceiling"], parts["is_ceiling"])
        return parts

    def test_random_jobs(self):
        for seed in range(SEEDS):
            chance = random.Random(seed)
            plan = random_plan(chance)
            rows = chance.choice([32, 64, 128])
            job = f"job{seed}"
            with self.subTest(seed=seed, plan=plan, rows=rows):
                self.simulate(plan, rows, job)
                self.assert_same_verdict(job)
                for change in chance.sample([
                        ["--remove", "late-rank"], ["--remove", "host-busy"],
                        ["--remove", "host-sync", "--independent", "all"],
                        ["--remove", "launch-bound,dispatch"], ["--scale", "gemm=0.3"],
                        ["--scale", "gemm=2", "--rank", 1], ["--scale", "nccl*=0.5"],
                        ["--scale", "*=0.02"], ["--remove", "late-rank,host-sync"]], 3):
                    with self.subTest(change):
                        self.assert_same_forecast(job, *change)
        print(f"the worst error in {SEEDS} jobs is {100 * self.worst:.3f} points")

    def test_a_rank_that_is_late_only_at_the_start(self):
        self.simulate(Plan(2, 1, 1, steps=24, late=(1,), delay_us=20000, late_steps=(2, 3, 4)), 32)
        report = self.assert_same_verdict("job")
        self.assertEqual((report["late"]["rank"], report["pattern"]), (1, "at-times"))
        self.assertEqual(report["health"], self.report("ranks", "job")["health"])
        self.assertEqual(self.report("overlap", "job", "--read", "segments")["job"]["late"],
                         report["late"])

    def test_collectives_that_are_segments_apart(self):
        self.simulate(Plan(2, 1, 1, steps=3, layers=1, kernels=200, late=(0,), slowdown=1.3), 32)
        self.assertEqual(self.assert_same_verdict("job")["late"]["reason"], "slow-gpu")
        self.assert_same_forecast("job", "--scale", "gemm=0.5")
        self.assert_same_forecast("job", "--remove", "late-rank")

    def test_real_recordings_of_several_ranks(self):
        for name in "late", "fixed", "graph", "pipeline", "hang":
            with self.subTest(name):
                trace = self.recording(name, 8)
                self.assert_same_verdict(trace)
                self.assert_same_forecast(trace, "--remove", "host-busy")

    def test_a_hang_is_found_among_segments_without_kernels(self):
        trace = self.recording("hang", 8)
        self.change(trace, "DELETE FROM op WHERE id > 8")
        self.cut(trace, 8)
        hang = self.assert_same_verdict(trace)["hang"]
        self.assertEqual([each["rank"] for each in hang["absent"]], [2])

    def test_filters(self):
        trace = self.recording("late", 8)
        first_ns = self.value(trace, "SELECT min(start_ns) FROM kernels")
        for window in ["--to", first_ns + 700_000_000], ["--from", first_ns + 400_000_000]:
            self.assertEqual(self.assert_same_verdict(trace, *window)["late"]["rank"], 3)
            self.assert_same_forecast(trace, *window, "--remove", "host-busy", "--rank", 3)
        self.assert_one_line(self.ktrace("ranks", trace, "--read", "segments", "--range", "absent",
                                         status=2), "absent")

    def test_a_site_need_only_be_in_one_segment(self):
        """Line 20 runs only at the start, and line 83 only at the end."""
        trace = self.recording("pipeline", 8)
        self.assert_same_forecast(trace, "--remove", "host-busy", "--at", "parallel.py:20", "--at",
                                  "parallel.py:83", "--rank", 3)
        self.assert_one_line(self.ktrace("whatif", trace, "--read", "segments", "--remove",
                                         "host-busy", "--at", "nowhere.py:1", status=2), "nowhere")

    def test_a_job_is_judged_by_its_last_burst(self):
        """Rank 0 is late in the first burst alone."""
        self.simulate(Plan(2, 1, 1, steps=30, late=(0,), delay_us=30000, late_steps=(1, 2, 3, 4),
                           skew_us=0, drift=0), 32)
        for rank in 0, 1:
            self.change(f"job/rank{rank}.db", f"""
                CREATE TEMP TABLE rest AS SELECT min(start_ns) + 2.5e8 + {rank} * 2e7 AS from_ns,
                    min(start_ns) + 3.5e8 AS to_ns FROM op;
                DELETE FROM op WHERE start_ns BETWEEN (SELECT from_ns FROM rest)
                    AND (SELECT to_ns FROM rest);
                DELETE FROM call WHERE start_ns BETWEEN (SELECT from_ns FROM rest)
                    AND (SELECT to_ns FROM rest);
                DELETE FROM collective WHERE start_ns BETWEEN (SELECT from_ns FROM rest)
                    AND (SELECT to_ns FROM rest);
                INSERT INTO overhead (process, kind, start_ns, duration_ns)
                    SELECT processes.id, 'resting', from_ns, to_ns - from_ns
                    FROM rest, processes""")
            self.cut(f"job/rank{rank}.db", 32)
        report = self.assert_same_verdict("job")
        self.assertIsNone(report["late"])
        self.assertIn("its last burst", " ".join(report["health"]["warnings"]))
        job = self.assert_same_forecast("job", "--remove", "host-busy")
        self.assertGreater(job["predicted_ns"], 0.95 * job["recorded_ns"])
        first_ns = self.value("job/rank0.db", "SELECT min(start_ns) FROM kernels")
        self.assertEqual(self.assert_same_verdict("job", "--to", first_ns + 240_000_000)
                         ["late"]["rank"], 0)
