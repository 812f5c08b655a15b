"""Made-up programs of many launches, through the real collector."""

import time
import unittest

from tests import browser
from tests.harness import BUILD, IS_SANITIZED, Case


class LongTraces(Case):
    def collect(self, launches):
        self.execute(BUILD / "bench/collect", BUILD / "kcollect", "trace.db", launches, 4, 3)

    def test_a_window_gives_what_the_whole_trace_does(self):
        self.collect(200000)
        self.ktrace("import", "trace.db", "-o", "whole.db")
        self.change("whole.db", "DELETE FROM block")
        for window in (("--from", "500ms", "--to", "520ms"), ("--to", "3ms"), ("--from", "1.09s"),
                       ("--from", "1h")):
            for command in (("gaps",), ("kernels",), ("timeline",), ("export", "--format", "csv")):
                with self.subTest(command, window=window):
                    self.assertEqual(*(self.ktrace(*command, trace, *window).stdout
                                       .replace(trace, "") for trace in ("trace.db", "whole.db")))

    def test_a_window_reads_only_its_rows_but_finds_a_call_from_long_before(self):
        self.collect(200000)
        window = ("--from", "800ms", "--to", "801ms")
        self.change("trace.db", "UPDATE op SET shape = 999 WHERE id = 5")
        self.ktrace("overlap", status=3)
        self.assertEqual(self.report("overlap", *window)["health"]["warnings"], [])
        self.change("trace.db", """
            UPDATE op SET correlation = (SELECT correlation FROM op WHERE id = 100000)
            WHERE id = (SELECT min(id) FROM op WHERE start_ns > 800000000)""")
        self.assertEqual(self.report("overlap", *window)["health"]["warnings"], [])

    @unittest.skipIf(IS_SANITIZED, "needs a plain build")
    def test_the_report_of_a_million_operations(self):
        browser.Chromium.require()
        self.collect(1000000)
        self.ktrace("report", "--read", "whole")
        size = (self.folder / "report.html").stat().st_size
        self.assertLess(size, 20e6)
        page = browser.Chromium(self.folder)
        self.addCleanup(page.close)
        start = time.monotonic()
        page.open((self.folder / "report.html").as_uri())
        page.ask("0")
        print(f"{size / 1e6:.1f} MB, drawn after {time.monotonic() - start:.1f} s")
        self.assertEqual(page.ask("""trace.tracks.reduce(
            (sum, track) => sum + (track.kind === "stream") * track.count, 0)"""), 1000000)
