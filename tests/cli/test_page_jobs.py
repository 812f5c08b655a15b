"""The HTML report of a job, in real browsers."""

import json
import os
import pathlib

from tests import browser, kineto
from tests.harness import RECORDINGS, Case, recording
from tests.page_case import ROWS, WINDOW, PageCase

TORCH_LATE = RECORDINGS / "ranks" / "torch_late"
HEADINGS = "timeline.rows.filter((row) => !row.track && !row.streams).map((row) => row.name)"
JOINS = """timeline.joins.map((pair) => pair.map(
    ({track, index}) => [track.rank, track.starts[index], track.ends[index]]))"""


def write_job(folder, ranks, steps, launches, late_steps=None):
    """The last rank's host is 300 us late in those steps, or all. The clocks start apart."""
    folder.mkdir()
    for rank in range(ranks):
        events, start, period = [], 100000, 0
        for step in range(steps):
            delay = 300 if late_steps is None or step in late_steps else 0
            start, period = start + period, 4 * launches + 200 + delay
            came = start + 4 * launches + (delay if rank == ranks - 1 else 0)
            first = step * (launches + 2) + 1
            for at in range(launches):
                begin = came - 4 * (launches - at)
                events += [kineto.call("cudaLaunchKernel", begin - 2, 1, first + at),
                           kineto.kernel("work", begin, 3, first + at)]
            events += [kineto.annotation(f"ProfilerStep#{step}", start - 5, period - 5),
                       kineto.call("cudaLaunchKernel", came - 2, 1, first + launches),
                       kineto.kernel("ncclDevKernel_AllReduce_Sum_f32_RING_LL", came,
                                     start + period - 100 - came, first + launches),
                       kineto.call("cudaDeviceSynchronize", came, start + period - 98 - came,
                                   first + launches + 1)]
        events.append(kineto.call("cudaGetDevice", 99000 - 7000 * rank, 1, 10 ** 7))
        (folder / f"rank{rank}.json").write_text(json.dumps(
            kineto.document(events) | {"distributedInfo": {"rank": rank, "world_size": ranks}}))
    return folder


class Jobs(PageCase):
    def cell(self, rank, ranks):
        middle = self.page.middle_of("#map")
        return {"x": middle["x"] + 20, "y": middle["y"] + 18 * rank + 9 - 9 * ranks}

    def assert_map_agrees_with_the_table(self, job):
        table = [rank["kept_waiting_ns"] for rank in self.report("ranks", job)["ranks"]]
        cells = self.open(job).ask("trace.ranks.rows.map((row) => row.delays)")
        self.assertEqual([any(row) for row in cells], [ns > 0 for ns in table])
        for row, ns in zip(cells, table):
            self.assertAlmostEqual(sum(row), ns, delta=0.001 * ns)

    def test_the_map_paints_what_the_table_says_the_others_waited(self):
        for job in (TORCH_LATE, recording("ranks/late")):
            with self.subTest(job.name):
                self.assert_map_agrees_with_the_table(job)

    def test_ranks_that_waited_little_but_held_nobody_up_stay_blank(self):
        job = pathlib.Path(os.environ.get("KTRACE_TRACES", "none"), "more/dlrm8")
        if not job.is_dir():
            self.page.open("about:blank")
            self.skipTest("needs more/dlrm8 in KTRACE_TRACES")
        self.assert_map_agrees_with_the_table(job)

    def test_the_late_rank_lies_beside_a_punctual_one_on_one_clock(self):
        page = self.open(TORCH_LATE)
        self.assertEqual(page.text_of("h1"), "ktrace a job of 4 ranks")
        self.assertRegex("|".join(page.ask(HEADINGS)), r"^rank 3 \(late\): Process \d+\|"
                         r"rank 3 \(late\): GPU 0[^|]*\|(rank [012]): GPU 0[^|]*\|\1: Process \d+$")
        for trace in (0, 1):
            self.assert_row_is_in_view(
                f"timeline.company.shown[{trace}].tracks.find((track) => track.kind === 'stream')")
        joins = page.ask(JOINS)
        self.assertGreaterEqual(len(joins), 11)
        # These ranks take turns on one GPU, so their kernels end a few turns apart.
        for (_, _, late_end), (_, _, end) in joins:
            self.assertLess(abs(late_end - end), 10e6)
        self.assertGreater(max(late[1] - other[1] for late, other in joins), 50e6)

    def test_the_map_leads_to_the_rank_that_was_clicked(self):
        page = self.open(TORCH_LATE)
        page.hover(self.cell(3, 4))
        self.assertRegex(page.text_of("#tip"), r"^rank 3, step 6 .* others waited \d\d\S* ms")
        for rank in range(3):
            page.click_at(self.cell(rank, 4))
            self.assertIn(f"rank {rank}: GPU 0, NVIDIA H200", page.ask(HEADINGS))
            self.assertAlmostEqual(page.ask(WINDOW)[0], page.ask("trace.ranks.bounds[5]"), delta=1)
            self.assert_in_view("#canvas")

    def test_a_collective_leads_to_the_same_one_on_other_ranks(self):
        page = self.open(write_job(self.folder / "job", ranks=3, steps=8, launches=5))
        page.type("/nccl")
        page.press("ENTER")
        self.assertIn("collective: rank 2, this one, came last", page.text_of("#details"))
        end = "explorer.selected.track.ends[explorer.selected.index]"
        late_end = page.ask(end)
        page.click("#details a[href*='of=2']")
        details = page.text_of("#details")
        self.assertIn("of: rank 1collective: rank 2 came last, 300 us after this one", details)
        self.assertAlmostEqual(page.ask(end), late_end, delta=1000)
        headings = page.ask(HEADINGS)
        self.reload()
        self.assertEqual((page.text_of("#details"), page.ask(HEADINGS)), (details, headings))

    def test_a_large_job_says_which_ranks_it_lacks(self):
        page = self.open(write_job(self.folder / "job", ranks=10, steps=8, launches=5))
        self.assertIn("The page holds 8 of the ranks.", page.text_of("#map-key"))
        headings = page.ask(HEADINGS)
        page.click_at(self.cell(8, 10))
        self.assertRegex(page.text_of("#found"),
                         r"^This page does not hold rank 8\..*ktrace report \S+/rank8.json$")
        self.assertEqual(page.ask(HEADINGS), headings)

    def test_of_long_traces_it_holds_the_other_rank_around_the_step_that_it_opens_on(self):
        page = self.open(write_job(self.folder / "job", ranks=2, steps=70, launches=999))
        own, other = page.ask("""timeline.company.traces.map(({tracks}) => tracks.reduce(
            (count, track) => count + (track.ids ? track.count : 0), 0))""")
        self.assertEqual(own, 70000)
        self.assertTrue(20000 < other <= 52000, other)
        start, length = page.ask(WINDOW)
        self.assertTrue(any(start < pair[1][2] < start + length for pair in page.ask(JOINS)))
        self.assertRegex(page.ask(HEADINGS)[2], r"^rank 0: GPU 0, .*, only from \S+ ms to \S+ ms$")
        self.assertEqual(page.ask(ROWS).count("steps"), 1)

    def test_it_opens_where_a_rank_that_is_seldom_late_is_late(self):
        page = self.open(write_job(self.folder / "job", ranks=2, steps=20, launches=5,
                                   late_steps=range(4, 8)))
        start, length = page.ask(WINDOW)
        self.assertEqual({round((late[1] - other[1]) / 1000) for late, other in page.ask(JOINS)
                          if start < late[2] < start + length}, {300})

    def test_a_job_in_one_file_has_its_ranks_numbers_and_joins(self):
        page = self.open(recording("ranks/late"))
        self.assertEqual(page.ask(HEADINGS)[:2],
                         ["rank 3 (late): Process 4438", "GPU 0, NVIDIA H200"])
        page.click_at(self.cell(2, 4))
        streams = [name for name in page.ask(ROWS) if "stream" in name]
        self.assertEqual(streams[:2], ["rank 3, stream 4438/7", "rank 2, stream 4437/7"])
        self.assertEqual([{rank for rank, *_ in pair} for pair in page.ask(JOINS)], [{2, 3}] * 12)


class InChromium(Jobs, Case):
    BROWSER = browser.Chromium


class InFirefox(Jobs, Case):
    BROWSER = browser.Firefox
