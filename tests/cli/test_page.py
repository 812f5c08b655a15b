"""The HTML report, in a real browser."""

import tempfile
import unittest

from tests import browser, kineto
from tests.harness import Case, recording

PAGEABLE = recording("pageable-copy")
WINDOW = "[timeline.from, timeline.to - timeline.from]"
SELECTED = "timeline.selected.map(({track, index}) => track.ids[index])"


@unittest.skipUnless(browser.PROGRAM, "Chromium is not installed")
class Page(Case):
    @classmethod
    def setUpClass(cls):
        folder = tempfile.TemporaryDirectory(prefix="ktrace-browser-")
        cls.addClassCleanup(folder.cleanup)
        cls.browser = browser.Browser(folder.name)
        cls.addClassCleanup(cls.browser.close)

    def open(self, trace):
        self.ktrace("report", trace)
        self.browser.open(self.folder / "report.html")
        return self.browser

    def tearDown(self):
        self.assertEqual(self.browser.heard("Runtime.exceptionThrown"), [])
        self.assertEqual(self.browser.heard("Log.entryAdded"), [])
        self.assertEqual(len(self.browser.heard("Network.requestWillBeSent")), 1)

    def test_it_holds_every_operation(self):
        page = self.open(recording("tour"))
        drawn = page.ask("""timeline.trace.tracks.filter((track) => track.kind === "stream")
            .flatMap((track) => [...track.ids].map(
                (id, i) => [id, track.starts[i], track.ends[i]]))""")
        self.assertCountEqual(map(tuple, drawn), self.rows(recording("tour"), " UNION ".join(
            f"SELECT id, start_ns, end_ns FROM {view}" for view in ("kernels", "copies", "fills"))))

    def test_a_finding_shows_its_arrow_and_the_prediction(self):
        finding = self.report("overlap", PAGEABLE)["findings"][0]
        page = self.open(PAGEABLE)
        self.assertEqual(page.ask("document.querySelector('.verdict b').textContent"), "serialized")
        page.click(".finding")
        self.assertEqual(page.ask(SELECTED), [finding["op"], finding["blocker"]])
        self.assertTrue(page.ask("""[timeline.arrow.tail, timeline.arrow.head].every(
            ({time}) => time > timeline.from && time < timeline.to)"""))
        self.assertIn("Predicted without pageable-copy",
                      page.ask("timeline.rows.map((row) => row.name)"))
        predicted = page.ask("Timeline.extentOf(timeline.trace.findings[0].tracks)")
        whatif = self.report("whatif", PAGEABLE, "--remove", "pageable-copy")
        self.assertEqual(predicted["to"] - predicted["from"], whatif["predicted_ns"])

    def test_clicking_an_operation_selects_its_blocker(self):
        finding = self.report("overlap", PAGEABLE)["findings"][0]
        page = self.open(PAGEABLE)
        page.middle_of("#canvas")
        page.click_at(page.ask("""(({track, index}) => {
            const place = timeline.placeOf({track, time: track.starts[index]});
            const box = timeline.canvas.getBoundingClientRect();
            return {x: box.x + place.x + 10, y: box.y + place.y};
        })(findOperation(timeline.trace.tracks, %d))""" % finding["op"]))
        self.assertEqual(page.ask(SELECTED), [finding["op"], finding["blocker"]])

    def test_mouse_and_keyboard_zoom_and_pan(self):
        page = self.open(PAGEABLE)
        point = page.middle_of("#canvas")

        def drag():
            page.mouse("Pressed", button="left", clickCount=1, **point)
            for kind in ("Moved", "Released"):
                page.mouse(kind, button="left", x=point["x"] - 100, y=point["y"])

        whole = page.ask(WINDOW)
        for action, zooms in [(lambda: page.mouse("Wheel", deltaX=0, deltaY=-200, **point), True),
                              (drag, False), (lambda: page.press("w"), True),
                              (lambda: page.press("ArrowRight"), False)]:
            start, length = page.ask(WINDOW)
            action()
            new_start, new_length = page.ask(WINDOW)
            self.assertGreater(new_start, start)
            self.assertEqual(new_length < 0.9 * length, zooms)
        page.press("0")
        self.assertEqual(page.ask(WINDOW), whole)

    def test_kernels_sort(self):
        page = self.open(recording("train"))
        for descends in (True, False):
            page.click("#kernels th:nth-child(4) button")
            counts = page.ask(
                "[...kernels.tBodies[0].rows].map((row) => +row.cells[3].textContent)")
            self.assertEqual(counts, sorted(counts, reverse=descends))
            self.assertGreater(len(set(counts)), 3)

    def test_light_and_dark(self):
        page = self.open(PAGEABLE)
        page.prefer("light")
        light = page.ask("timeline.palette.colours.paper")
        page.prefer("dark")
        self.assertNotEqual(page.ask("timeline.palette.colours.paper"), light)
        page.click("#theme")
        self.assertEqual(page.ask("timeline.palette.colours.paper"), light)

    def test_names_stay_text(self):
        name = '"></script><img src=x onerror=alert(1)>&amp;@'
        page = self.open(kineto.write(self.folder / "<b>.json", kineto.serialized(name, name)))
        page.click(".finding")
        self.assertEqual(page.ask("kernels.rows[1].cells[0].title"), name)
        self.assertIn(name, page.ask("document.querySelector('.finding').textContent"))
        self.assertEqual(page.ask("[document.images.length, document.scripts.length]"), [0, 2])
