"""The Python module's results are those of the commands."""

import json
import unittest

from tests.harness import FROM_SOURCE, RECORDINGS, Case, python_with, recording

PYTHON = python_with("pandas")
TRACE = recording("host-sync")


@unittest.skipUnless(PYTHON, "pandas is not installed")
class Module(Case):
    def evaluate(self, expression, trace=TRACE, **options):
        script = (f"import json, ktrace; trace = ktrace.open({str(trace)!r}); "
                  f"print(json.dumps({expression}))")
        return self.execute(PYTHON, "-B", "-c", script, env=FROM_SOURCE, **options)

    def assert_gives(self, expression, expected, trace=TRACE):
        self.assertEqual(json.loads(self.evaluate(expression, trace).stdout), expected)

    def test_commands_and_their_options(self):
        for call, command, *words in (
                ("overlap(from_='1ms', top=None)", "overlap", "--from", "1ms"),
                ("gaps()", "gaps"), ("steps()", "steps"), ("info()", "info"),
                ("timeline()", "timeline"), ("why(2)", "why", 2), ("diff(trace)", "diff", TRACE),
                ("kernels(by='line')", "kernels", "--by", "line"),
                ("occupancy('work')", "occupancy", "work"),
                ("whatif(remove=['host-sync', 'dispatch'])", "whatif", "--remove",
                 "host-sync,dispatch")):
            with self.subTest(call):
                self.assert_gives(f"trace.{call}", self.report(command, TRACE, *words))
        self.assert_gives("trace.text('why', 2)", self.ktrace("why", TRACE, 2).stdout)

    def test_a_job_s_folder(self):
        folder = RECORDINGS / "ranks" / "torch_late"
        self.assert_gives("trace.ranks()", self.report("ranks", folder), folder)

    def test_a_failed_gate_is_a_result_and_a_bad_option_an_error(self):
        self.assert_gives("trace.check(forbid='host-sync')['passed']", False)
        self.assertIn("Error: --top", self.evaluate("trace.overlap(top='x')", status=1).stderr)
        self.assertIn("no such file", self.evaluate("0", "missing.db", status=1).stderr)

    def test_views_are_data_frames(self):
        self.assert_gives("int(trace.view('kernels').duration_ns.sum())",
                          self.value(TRACE, "SELECT sum(duration_ns) FROM kernels"))
        self.assert_gives("list(trace.sql('SELECT id, bytes FROM fills').columns)", ["id", "bytes"])

    def test_a_report_takes_a_second_trace(self):
        after = recording("pageable-copy.fixed")
        self.ktrace("report", TRACE, after)
        for operand in (repr(str(after)), f"ktrace.open({str(after)!r})"):
            self.evaluate(f"trace.report({operand}).save('own.html')")
            self.assertEqual((self.folder / "own.html").read_text(),
                             (self.folder / "report.html").read_text())
        self.assertIn("missing.db", self.evaluate("trace.report('missing.db')", status=1).stderr)

    def test_a_report_can_be_saved(self):
        self.evaluate("trace.report().save('own.html')")
        self.ktrace("report", TRACE)
        self.assertEqual((self.folder / "own.html").read_text(),
                         (self.folder / "report.html").read_text())
