"""A trace that is moved, deleted or asked for again while it is being written."""

import os
import socket

from tests.harness import KTRACE, LIVE, Case


class Displaced(Case):
    def start_first(self, *options):
        """It launches 2 kernels, and 3 more once it is given a line."""
        first = self.start(KTRACE, "run", *options, LIVE, "init", "launch=2", "wait", "launch=3")
        self.wait_until(lambda: self.is_readable("trace.db") and self.counts("trace.db")[0] == 2)
        return first

    def assert_whole(self, **kernels):
        self.assertEqual(sorted(os.listdir(self.folder)), sorted(f"{name}.db" for name in kernels))
        for name, count in kernels.items():
            self.assertEqual((self.counts(f"{name}.db")[0], self.problems(f"{name}.db")),
                             (count, []))

    def test_a_new_run_does_not_join_a_deleted_trace(self):
        for pattern in ("trace.db*", "trace.db"):
            first = self.start_first()
            self.execute("sh", "-c", f"rm {pattern}")
            self.assert_one_line(self.ktrace("run", LIVE, "init", "launch=7"), "recorded 7 kernels")
            self.assertIn("trace.db: it was deleted", first.communicate("\n")[1].splitlines()[-1])
            self.assert_whole(trace=7)
            (self.folder / "trace.db").unlink()

    def test_a_deleted_trace_is_not_reported_as_recorded(self):
        first = self.start_first()
        (self.folder / "trace.db").unlink()
        said = first.communicate("\n")[1]
        self.assertIn("it was deleted", said)
        self.assertNotIn("recorded", said)
        self.assert_whole()

    def test_a_moved_trace_is_whole_under_its_new_name(self):
        first = self.start_first()
        (self.folder / "trace.db").rename(self.folder / "kept.db")
        self.ktrace("run", LIVE, "init", "launch=7")
        self.assertIn("5 kernels, 0 copies and 0 fills in kept.db (it was moved there)",
                      first.communicate("\n")[1])
        self.assert_whole(kept=5, trace=7)

    def test_so_is_one_whose_folder_is_moved(self):
        (self.folder / "old").mkdir()
        first = self.start(KTRACE, "run", "-o", "old/trace.db", LIVE, "init", "launch=2", "wait",
                           "launch=3")
        self.wait_until(lambda: self.is_readable("old/trace.db") and self.counts("old/trace.db")[0])
        (self.folder / "old").rename(self.folder / "new")
        self.assertIn("in new/trace.db", first.communicate("\n")[1])
        self.folder /= "new"
        self.assert_whole(trace=5)

    def test_runs_with_other_options_do_not_share_a_trace(self):
        host = socket.gethostname()
        first = self.start_first("--keep-last", "60s")
        self.assert_one_line(self.ktrace("run", LIVE, "init", "launch=7"), "recorded 7 kernels",
                             f"trace.{host}.db", "other options")
        self.assert_one_line(self.ktrace("run", "--keep-last", "60s", LIVE, "init", "launch"),
                             "of 2 processes")
        first.communicate("\n")
        self.assert_whole(**{"trace": 6, f"trace.{host}": 7})

    def test_a_run_that_comes_second_gets_its_raw_records(self):
        first = self.start_first()
        self.ktrace("run", "--records", "raw.krec", LIVE, "init", "launch=7")
        first.communicate("\n")
        self.assertEqual((self.counts("raw.krec")[0], self.counts("trace.db")[0]), (7, 5))
