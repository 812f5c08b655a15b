"""A trace that is read in segments gives what it gives when it is read whole."""

import gzip
import json
import os
import resource
import unittest

from tests.harness import BUILD, IS_SANITIZED, RECORDINGS, Case


class Segments(Case):
    def collect(self, launches, streams=4, pattern="steps"):
        self.execute(BUILD / "bench/collect", BUILD / "kcollect", "trace.db", launches, streams, 3,
                     pattern)

    def both(self, *arguments):
        return [self.report(*arguments, "--read", way) for way in ("whole", "segments")]

    def assert_same_answer(self, *options):
        whole, parts = self.both("overlap", *options)
        for field in "span_ns", "busy_ns", "kernels", "verdict":
            self.assertEqual(*([device[field] for device in each["devices"]]
                               for each in (whole, parts)))
        gains = [{each["cause"]: each["gain_ns"] / report["devices"][0]["span_ns"]
                  for each in report["findings"] if each["of_note"]} for report in (whole, parts)]
        self.assertEqual(*map(list, gains))
        for cause, share in gains[0].items():
            self.assertAlmostEqual(gains[1][cause], share, delta=0.01)
        return parts

    def test_totals_are_exact_and_gains_within_a_point(self):
        for pattern, streams in ("steps", 4), ("graph", 32), ("bursts", 4):
            with self.subTest(pattern):
                self.collect(200000, streams, pattern)
                self.assertIn("replaying an excerpt",
                              self.assert_same_answer()["health"]["warnings"][0])
                for command in "kernels", "info":
                    self.assertEqual(*self.both(command))

    def test_filters_hold_across_segments(self):
        self.collect(200000)
        self.assert_same_answer("--from", "200ms", "--to", "1s")
        self.assertEqual(*self.both("kernels", "--from", "200ms", "--to", "1s"))

    def test_real_recordings(self):
        for name in "jobs/loader", "jobs/server", "jobs/slowing", "train.item", "small.graphs":
            with self.subTest(name):
                self.assert_same_answer(RECORDINGS / f"{name}.krec")
                self.assertEqual(*self.both("kernels", RECORDINGS / f"{name}.krec"))
                self.assertEqual(*([report["devices"][0][part] for part in ("causes", "gaps")]
                                   for report in self.both("gaps", RECORDINGS / f"{name}.krec")))

    def test_exports_hold_every_operation_once(self):
        self.collect(200000)
        rows = self.ktrace("export", "--format", "csv", "--read", "segments").stdout.splitlines()
        self.assertEqual(len({row.split(",")[0] for row in rows[1:]}), 200000)
        self.assertEqual(len(rows), 200001)
        stacks = [[line for line in self.ktrace("export", "--format", "folded", "--read", way)
                   .stdout.splitlines() if line.startswith("gpu;")]
                  for way in ("whole", "segments")]
        self.assertCountEqual(*stacks)

    def test_the_number_of_threads_changes_nothing(self):
        self.collect(200000)
        for command in "overlap", "steps":
            arguments = command, "--read", "segments", "--json"
            one = self.ktrace(*arguments, preexec_fn=lambda: os.sched_setaffinity(
                0, {min(os.sched_getaffinity(0))}))
            self.assertEqual(one.stdout, self.ktrace(*arguments).stdout)

    def test_a_compressed_export_holds_what_a_plain_one_does(self):
        self.collect(30000)
        for name in "out.json", "out.json.gz":
            self.ktrace("export", "--format", "perfetto", "--read", "segments", "-o", name)
        plain = (self.folder / "out.json").read_bytes()
        self.assertGreater(len(plain), 10e6)
        self.assertEqual(gzip.decompress((self.folder / "out.json.gz").read_bytes()), plain)

    def test_a_slowdown_is_found_in_hours_of_bursts(self):
        self.collect(200000, pattern="bursts")
        began_ns = self.value("trace.db", "SELECT start_ns FROM kernels WHERE id = 133401")
        for report in self.both("steps"):
            slowdown = report["devices"][0]["slowdown"]
            self.assertEqual(slowdown["cause"], "host-busy")
            self.assertAlmostEqual(slowdown["start_ns"], began_ns, delta=61e9)

    def test_a_steady_run_has_no_slowdown(self):
        self.collect(200000)
        self.assertEqual([each["devices"][0]["slowdown"] for each in self.both("steps")],
                         [None, None])

    def limited(self, *arguments, **options):
        limit = (150 << 20,) * 2
        return self.ktrace(*arguments, **options,
                           preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_DATA, limit))

    @unittest.skipIf(IS_SANITIZED, "a sanitizer reserves more than any limit")
    def test_memory_that_runs_out_is_an_error_that_says_what_to_do(self):
        self.collect(1000000)
        error = json.loads(self.limited("overlap", "--read", "whole", "--json", status=3).stdout)
        self.assertRegex(error["error"], "out of memory.*--from")
        query = "SELECT id, name, start_ns, end_ns, stream, occupancy FROM kernels"
        self.assertEqual(self.limited("sql", "trace.db", query).stdout.count("\n"), 1000001)
