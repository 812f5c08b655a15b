"""The HTML report, in real browsers."""

import json
import sys
import tempfile

from tests import browser, kineto
from tests.harness import FROM_SOURCE, RECORDINGS, Case, recording

PAGEABLE = recording("pageable-copy")
LOADER = recording("jobs/loader")
WINDOW = "[timeline.from, timeline.to - timeline.from]"
SELECTED = "timeline.selected.map(({track, index}) => track.ids[index])"
NAME = "(({track, index}) => trace.labels[track.kind][track.labels[index]].name)(explorer.selected)"
ROWS = "timeline.rows.map((row) => row.name)"
TIP = "!$('#tip').hidden"


class Page:
    @classmethod
    def setUpClass(cls):
        folder = tempfile.TemporaryDirectory(prefix="ktrace-browser-")
        cls.addClassCleanup(folder.cleanup)
        cls.page = cls.BROWSER(folder.name)
        cls.addClassCleanup(cls.page.close)

    def open(self, trace, width=1280):
        self.ktrace("report", trace)
        self.page.resize(width)
        self.page.open((self.folder / "report.html").as_uri())
        self.page.ask("null")
        return self.page

    def tearDown(self):
        self.assertEqual(self.page.faults(), [])

    def place_of(self, op):
        self.page.middle_of("#canvas")
        return self.page.ask("""(({track, index}) => {
            const time = (track.starts[index] + track.ends[index]) / 2;
            const {x, y} = timeline.pointOf({track, time});
            const box = timeline.canvas.getBoundingClientRect();
            return {x: Math.round(box.x + x), y: Math.round(box.y + y)};
        })(trace.tracks.flatMap((track) => track.ids && track.ids.includes(%d)
            ? [{track, index: track.ids.indexOf(%d)}] : [])[0])""" % (op, op))

    def assert_in_view(self, selector):
        top, bottom, height = self.page.ask(
            f"(({{top, bottom}}) => [top, bottom, innerHeight])("
            f"$({json.dumps(selector)}).getBoundingClientRect())")
        self.assertTrue(-1 <= top < bottom <= height + 1, (selector, top, bottom))

    def assert_selection_is_drawn(self):
        self.assertTrue(self.page.ask("""(({track, index}) => track.starts[index] >= timeline.from
            && track.ends[index] <= timeline.to)(explorer.selected)"""))
        self.assert_in_view("#canvas")

    def test_it_holds_every_operation(self):
        drawn = self.open(recording("tour")).ask("""trace.tracks.filter((track) => track.ids)
            .flatMap((track) => [...track.ids].map(
                (id, i) => [id, track.starts[i], track.ends[i]]))""")
        self.assertCountEqual(map(tuple, drawn), self.rows(recording("tour"), " UNION ".join(
            f"SELECT id, start_ns, end_ns FROM {view}" for view in ("kernels", "copies", "fills"))))

    def test_a_finding_shows_its_arrow_and_the_prediction_beside_its_text(self):
        page = self.open(PAGEABLE)
        page.click(".finding .show a")
        op, blocker = page.ask(SELECTED)
        wait = self.report("why", PAGEABLE, op)["chain"][0]
        self.assertEqual((wait["cause"], wait["blocker"]), ("pageable-copy", blocker))
        self.assert_selection_is_drawn()
        self.assert_in_view("#about")
        self.assertEqual(page.text_of("#about"), page.text_of("#findings .finding"))
        self.assertIn("Predicted without pageable-copy", page.ask(ROWS))
        predicted = page.ask("timeline.constructor.extentOf(trace.findings[0].tracks)")
        whatif = self.report("whatif", PAGEABLE, "--remove", "pageable-copy")
        # Pinning its 4 MiB is part of the set-up, which is not drawn.
        self.assertAlmostEqual(whatif["predicted_ns"] - (predicted["to"] - predicted["from"]),
                               0.38 * (4 << 20), delta=10)
        page.press("ESCAPE")
        self.assertEqual((page.ask(SELECTED), page.text_of("#about")), ([], ""))
        self.assertNotIn("Predicted without pageable-copy", page.ask(ROWS))

    def test_a_finding_s_example_is_a_typical_one(self):
        page = self.open(LOADER)
        page.click(".finding .show a")
        waits = sorted(page.ask("""trace.tracks.filter((track) => track.ids).flatMap(
            (track) => [...track.waits].filter(
                (_, i) => trace.labels.idle[track.causes[i]].name === "host-busy"))"""))
        shown = page.ask("explorer.selected.track.waits[explorer.selected.index]")
        self.assertAlmostEqual(shown / waits[-30], 1, delta=0.1)

    def test_the_panel_has_what_why_and_kernels_know(self):
        trace = recording("waits.producer-consumer")
        op = self.value(trace, "SELECT id FROM kernels ORDER BY start_ns LIMIT 1 OFFSET 9")
        why = self.report("why", trace, op)["chain"][0]
        page = self.open(trace)
        page.press("0")
        page.click_at(self.place_of(op))
        self.assertEqual(page.ask(SELECTED), [op, why["blocker"]])
        for part in (f"blocker: transform (op {why['blocker']})", "event-wait: it waited",
                     "occupancy: 100%, limited by threads", "correct.cu:", "buffers:",
                     "the 16 KiB allocated at program.cuh:62"):
            self.assertIn(part, page.text_of("#details"))
        page.press("b")
        self.assertEqual(page.ask(SELECTED)[0], why["blocker"])

    def test_it_opens_on_a_typical_step_and_keys_lead_to_steps_and_gaps(self):
        steps = self.report("overlap", LOADER)["devices"][0]["steps"]
        page = self.open(LOADER)
        self.assertAlmostEqual(page.ask(WINDOW)[1] / steps["median_ns"], 1.07, delta=0.05)
        numbers = []
        for key in "nnp":
            page.press(key)
            numbers.append(int(page.ask(NAME).removeprefix("step ")))
        self.assertEqual(numbers, [numbers[0], numbers[0] + 1, numbers[0]])
        for _ in range(6):
            page.press("g")
            if page.ask(NAME) == "host-busy":
                break
        for part in ("idle: host-busy", "ended by: Memcpy HtoD", "loader.py:13"):
            self.assertIn(part, page.text_of("#details"))

    def test_keys_select_operations_and_what_a_thread_was_doing(self):
        page = self.open(LOADER)
        page.press(".")
        first = page.ask(SELECTED)[0]
        page.press(".")
        self.assertNotEqual(page.ask(SELECTED)[0], first)
        self.assertIn("vision.py:32 in learn", page.text_of("#details"))
        page.ask("timeline.canvas.focus()")
        for _ in range(6):
            if page.ask("explorer.selected.track.kind") != "states":
                page.press("ARROW_UP")
        self.assertIn(page.ask(NAME), ("running", "waiting"))

    def test_a_kernel_s_row_leads_to_its_launches(self):
        kernel = self.report("kernels", LOADER)["kernels"][1]
        page = self.open(LOADER)
        page.click("#kernels tbody tr:nth-child(2) a")
        self.assertEqual(page.text_of("#found"), f"{kernel['count']} operations")
        self.assertEqual(self.value(
            LOADER, f"SELECT name FROM kernels WHERE id = {page.ask(SELECTED)[0]}"), kernel["name"])
        self.assert_selection_is_drawn()
        colours = page.ask("[...timeline.palette.kernels.values()].map((brush) => brush.fill)")
        self.assertEqual(len(set(colours[:20])), 20)

    def test_a_line_and_a_search_lead_to_the_timeline(self):
        page = self.open(LOADER)
        page.click(".verdict a[href*='loader.py']")
        self.assertIn("line: loader.py:17", page.text_of("#details"))
        self.assert_selection_is_drawn()
        for text, name in (("step 7", "step 7"), ("HTOD", "Memcpy HtoD (Pageable -> Device)")):
            page.press("ESCAPE")
            page.press("/")
            page.type(text)
            page.press("ENTER")
            self.assertEqual(page.ask(NAME), name)
        page.type("!")
        self.assertEqual(page.text_of("#found"), "nothing found")

    def test_waits_that_carry_data_are_found(self):
        page = self.open(recording("waits.producer-consumer"))
        page.click("#legend a")
        self.assertIn("keep this wait: it carries data", page.text_of("#details"))

    def test_flame_graphs_zoom_and_lead_to_the_timeline(self):
        page = self.open(LOADER)
        titles = page.ask("[...document.querySelectorAll('.graph h3')].map((h) => h.textContent)")
        self.assertEqual([title.split(":")[0] for title in titles[:2]], ["GPU time", "Idle time"])
        widest = ".graph:nth-child(2) .flame .flame button"
        self.assertEqual(page.text_of(widest), "loader.py:13 in <module>")
        page.click(widest)
        page.click(".graph:nth-child(2) > p a")
        self.assertIn("loader.py:13", page.text_of("#details"))
        self.assertNotIn("dataloader.py", page.text_of("#graphs"))
        page.click("#libraries")
        self.assertIn("dataloader.py", page.text_of("#graphs"))

    def test_a_job_has_a_map_of_ranks_by_steps(self):
        page = self.open(RECORDINGS / "ranks" / "torch_late")
        self.assertEqual(page.text_of("h1"), "ktrace a job of 4 ranks")
        rows = page.ask("trace.ranks.rows.map((row) => row.waits)")
        for *others, late in zip(*rows):
            self.assertGreater(min(others), late + 50e6)
        self.assertEqual((len(rows), len(rows[0])), (4, 12))
        middle = page.middle_of("#map")
        cell = {"x": middle["x"] + 20, "y": middle["y"] + 27}
        page.hover(cell)
        self.assertRegex(page.text_of("#tip"), r"^rank 3, step 6 .* late by \d\d")
        page.click_at(cell)
        self.assertAlmostEqual(page.ask(WINDOW)[0], page.ask("trace.ranks.bounds[5]"), delta=1)

    def test_the_address_holds_the_view(self):
        page = self.open(LOADER)
        page.click(".finding .show a")
        for key in "wd":
            page.press(key)
        view = f"[{WINDOW}.map((ns) => Math.round(ns / 1e3)), {SELECTED}, {ROWS}, explorer.finding]"
        self.wait_until(lambda: page.ask("location.hash === `#${explorer.address}`"))
        before = page.ask(view)
        page.open(page.ask("location.href"))
        self.assertEqual(page.ask(view), before)
        self.assert_in_view("#canvas")

    def test_an_address_that_makes_no_sense_opens_as_usual(self):
        page = self.open(PAGEABLE)
        usual = page.ask(WINDOW)
        page.open(page.ask("location.href.split('#')[0]")
                  + "#from=x&to=1&op=99999&finding=77&span=9.9&row=%22]")
        self.assertEqual(page.ask(WINDOW), usual)
        self.assertEqual(page.text_of("#found"), "This page does not hold op 99999.")

    def test_mouse_fingers_and_keyboard_zoom_and_pan(self):
        page = self.open(PAGEABLE)
        point = page.middle_of("#canvas")

        def beside(*offsets):
            return [{"x": point["x"] + offset, "y": point["y"]} for offset in offsets]

        whole = page.ask(WINDOW)
        for action, zooms in [
                (lambda: page.wheel(point, -200), True),
                (lambda: page.drag(*beside(0, -50, -100)), False),
                (lambda: page.touch(beside(-30, 30), beside(-50, 50), beside(-70, 70)), True),
                (lambda: page.press("w"), True), (lambda: page.press("ARROW_RIGHT"), False)]:
            start, length = page.ask(WINDOW)
            action()
            self.wait_until(lambda: page.ask(WINDOW)[0] > start)
            self.assertEqual(page.ask(WINDOW)[1] < 0.9 * length, zooms)
        page.press("0")
        self.assertEqual(page.ask(WINDOW), whole)

    def test_a_tooltip_goes_when_its_span_moves(self):
        page = self.open(PAGEABLE)
        page.hover(self.place_of(1))
        self.assertTrue(page.ask(TIP))
        self.assertRegex(page.text_of("#tip"), "^work 3 ms")
        page.press("d")
        self.assertFalse(page.ask(TIP))

    def test_selecting_text_moves_nothing(self):
        page = self.open(LOADER)
        point = page.middle_of(".finding p b")
        before = page.ask(f"[scrollY, {WINDOW}]")
        page.drag(point, *({**point, "x": point["x"] + offset} for offset in (100, 300)))
        self.assertIn("the GPU waits", page.ask("String(getSelection())"))
        self.assertEqual(page.ask(f"[scrollY, {WINDOW}]"), before)

    def test_narrow_windows(self):
        for width in (390, 683):
            with self.subTest(width):
                page = self.open(LOADER, width)
                page.click(".finding .show a")
                self.assert_in_view("#canvas")
                self.assertEqual(page.ask("innerWidth"), width)
                self.assertLessEqual(page.ask("document.documentElement.scrollWidth"), width)
                self.assertGreater(page.ask("$('#kernels td').offsetWidth"), 180)

    def test_kernels_sort(self):
        page = self.open(recording("train"))
        for descends in (True, False):
            page.click("#kernels th:nth-child(5) button")
            counts = page.ask(
                "[...$('#kernels tbody').rows].map((row) => +row.cells[4].textContent)")
            self.assertEqual(counts, sorted(counts, reverse=descends))
            self.assertGreater(len(set(counts)), 3)

    def test_names_stay_text(self):
        name = '"></script><img src=x onerror=alert(1)>&amp;@'
        page = self.open(kineto.write(self.folder / "<b>.json", kineto.serialized(name, name)))
        page.click(".finding .show a")
        self.assertEqual(page.ask("$('#kernels td').title"), name)
        self.assertIn(name, page.text_of("#details"))
        self.assertEqual(page.ask("[document.images.length, document.scripts.length]"), [0, 2])


class InChromium(Page, Case):
    BROWSER = browser.Chromium

    def test_light_and_dark(self):
        page = self.open(PAGEABLE)
        page.prefer("light")
        light = page.ask("timeline.palette.colours.paper")
        page.prefer("dark")
        self.assertNotEqual(page.ask("timeline.palette.colours.paper"), light)
        page.click("#theme")
        self.assertEqual(page.ask("timeline.palette.colours.paper"), light)
        page.prefer("light")


class InFirefox(Page, Case):
    BROWSER = browser.Firefox

    def test_it_works_inside_a_notebook_s_page(self):
        cell = f"import ktrace; print(ktrace.open({str(LOADER)!r})._repr_html_())"
        notebook = self.folder / "notebook.html"
        notebook.write_text(self.execute(sys.executable, "-c", cell, env=FROM_SOURCE).stdout)
        self.page.resize(1280)
        self.page.open(notebook.as_uri())
        self.page.driver.switch_to.frame(0)
        self.page.click(".finding .show a")
        self.assertIn("loader.py:13", self.page.text_of("#details"))
        self.page.driver.switch_to.parent_frame()
