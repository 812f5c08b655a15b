"""What the tests of the HTML report share. A class of them names its BROWSER."""

import json
import tempfile

WINDOW = "[timeline.from, timeline.to - timeline.from]"
SELECTED = "timeline.selected.map(({track, index}) => track.ids[index])"
NAME = "(({track, index}) => trace.labels[track.kind][track.labels[index]].name)(explorer.selected)"
ROWS = "timeline.rows.map((row) => row.name)"
TIP = "!$('#tip').hidden"


class PageCase:
    @classmethod
    def setUpClass(cls):
        super().setUpClass()
        folder = tempfile.TemporaryDirectory(prefix="ktrace-browser-")
        cls.addClassCleanup(folder.cleanup)
        cls.page = cls.BROWSER(folder.name)
        cls.addClassCleanup(cls.page.close)

    def open(self, *arguments, width=1280, height=900):
        self.ktrace("report", *arguments)
        self.page.resize(width, height)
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

    def assert_row_is_in_view(self, track):
        y, height = self.page.ask(f"[timeline.pointOf({{track: {track}, time: 0}}).y,"
                                  " timeline.viewport.clientHeight]")
        self.assertTrue(22 < y < height, (y, height))

    def reload(self):
        self.wait_until(lambda: self.page.ask("location.hash === `#${explorer.address}`"))
        self.page.open(self.page.ask("location.href"))
