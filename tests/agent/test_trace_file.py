"""The SQLite file that the collector leaves, as other clients and the commands find it."""

import os
import sqlite3
from contextlib import closing

from tests.harness import PLAYER, Case, recorded_counts, recording

COMMANDS = (("overlap",), ("gaps",), ("kernels",), ("info",), ("why", 1), ("sql", "SELECT 1"))


class TraceFile(Case):
    def setUp(self):
        super().setUp()
        self.trace = self.folder / "trace.db"
        self.ktrace("run", PLAYER, recording("tour"), "init", "play")

    def each_command(self, **options):
        return [self.ktrace(name, "trace.db", *rest, **options) for name, *rest in COMMANDS]

    def test_it_is_one_private_file_of_plain_sqlite(self):
        self.assertEqual(os.listdir(self.folder), ["trace.db"])
        self.assertEqual(self.trace.stat().st_mode & 0o777, 0o600)
        with closing(sqlite3.connect(self.trace)) as database:
            self.assertEqual(database.execute("PRAGMA integrity_check").fetchall(), [("ok",)])
            kernels = database.execute("SELECT name, start_ns, end_ns, stream, device, registers, "
                                       "occupancy FROM kernels").fetchall()
            self.assertEqual(len(kernels), recorded_counts("tour")[0])
            self.assertNotIn(None, sum(kernels, ()))

    def test_analysis_changes_nothing_and_needs_no_write_access(self):
        before = self.trace.read_bytes(), self.trace.stat().st_mtime_ns
        self.trace.chmod(0o400)
        self.folder.chmod(0o500)
        self.addCleanup(self.folder.chmod, 0o700)
        self.each_command()
        self.assertEqual((self.trace.read_bytes(), self.trace.stat().st_mtime_ns), before)
        self.assertEqual(os.listdir(self.folder), ["trace.db"])

    def test_a_newer_format_is_refused_with_both_numbers(self):
        self.change(self.trace, "PRAGMA user_version = 99")
        for result in self.each_command(status=3):
            self.assert_one_line(result, "trace.db", "format 99", "format 3")

    def test_a_truncated_file_is_damaged(self):
        os.truncate(self.trace, self.trace.stat().st_size // 2)
        for result in self.each_command(status=3):
            self.assert_one_line(result, "trace.db", "damaged")

    def test_a_dangling_row_is_damage(self):
        self.change(self.trace, "DELETE FROM shape")
        self.assert_one_line(self.ktrace("overlap", status=3), "trace.db", "damaged")

    def test_impossible_times_are_left_out_with_a_warning(self):
        self.change(self.trace, "UPDATE op SET duration_ns = -5 WHERE id = 1;"
                    "UPDATE op SET start_ns = 9223372036854775807 WHERE id = 2")
        self.assertIn("impossible times, and are left out (2)", self.text("overlap"))

    def test_a_view_that_never_ends_is_damage(self):
        self.change(self.trace,
                    "DROP TABLE setting; CREATE VIEW setting AS WITH RECURSIVE n(i) AS (SELECT 1 "
                    "UNION ALL SELECT i + 1 FROM n) SELECT 1 process, 'a' name, 'b' value FROM n")
        self.assert_one_line(self.ktrace("overlap", status=3), "never ends")

    def test_a_cycle_in_a_graph_s_edges(self):
        self.ktrace("import", recording("features"))
        before = self.report("overlap")["devices"][0]["busy_ns"]
        self.change(self.trace,
                    "INSERT OR IGNORE INTO graph_edge SELECT process, graph, follows, node "
                    "FROM graph_edge UNION SELECT process, graph, node, node FROM graph_edge")
        self.assertEqual(self.report("overlap")["devices"][0]["busy_ns"], before)

    def test_every_command_mentions_a_loss(self):
        self.change(self.trace,
                    "INSERT INTO problem VALUES (1, 'dropped', 'records were dropped', 12)")
        for result in self.each_command():
            self.assertIn("records were dropped (12)", result.stdout + result.stderr)
        health = self.report("overlap")["health"]
        self.assertEqual((health["complete"], health["dropped_records"]), (False, 12))

    def test_names_cannot_steer_the_terminal(self):
        self.change(self.trace,
                    "UPDATE name SET text = 'evil' || char(27) || '[2J' || CAST(x'ff' AS TEXT)")
        for result in self.each_command():
            self.assertNotIn("\x1b", result.stdout)
        self.assertEqual(self.report("kernels")["kernels"][0]["name"], "evil\x1b[2J\ufffd")
