"""The HTML report, in real browsers."""

import sys

from tests import browser, kineto
from tests.harness import FROM_SOURCE, RECORDINGS, Case, recording
from tests.page_case import NAME, ROWS, SELECTED, TIP, WINDOW, PageCase

PAGEABLE = recording("pageable-copy")
LOADER = recording("jobs/loader")
LATE_RANK = RECORDINGS / "ranks/torch_late/rank3.json.gz"


class Page(PageCase):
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
        page.press("/")
        page.type("HTOD!")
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
        self.assertEqual(page.ask(NAME), "host-busy")
        self.assertIn("loader.py:13", page.text_of("#details"))
        self.assertNotIn("dataloader.py", page.text_of("#graphs"))
        page.click("#libraries")
        self.assertIn("dataloader.py", page.text_of("#graphs"))

    def test_the_address_holds_the_view(self):
        page = self.open(LOADER)
        page.click(".finding .show a")
        for key in "wd":
            page.press(key)
        view = f"[{WINDOW}.map((ns) => Math.round(ns / 1e3)), {SELECTED}, {ROWS}, explorer.finding]"
        before = page.ask(view)
        self.reload()
        self.assertEqual(page.ask(view), before)
        self.assert_in_view("#canvas")

    def test_an_address_that_makes_no_sense_opens_as_usual(self):
        page = self.open(PAGEABLE)
        usual = page.ask(WINDOW)
        page.open(page.ask("location.href.split('#')[0]")
                  + "#from=x&to=1&op=99999&finding=77&span=9.9&row=%22]"
                  + "&top=x&zoom=x&zoom=1e9.1&flame=-1.&predicted=1&at=x")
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
                page = self.open(LOADER, width=width)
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

    def test_a_gap_s_panel_explains_the_gap_and_not_the_next_wait(self):
        page = self.open(LATE_RANK)
        for _ in range(4):
            page.press("g")
            if page.ask(NAME) == "host-busy":
                break
        details = page.text_of("#details")
        self.assertIn("at parallel.py:28 in prepare", details)
        self.assertRegex(details, r"the whole gap: \S+ ms: host-busy \S+ ms, unexplained")
        for part in ("parallel.py:32", "none of the other causes fits"):
            self.assertNotIn(part, details)
        for _ in range(4):
            if page.ask(NAME) != "unexplained":
                page.press(".")
        self.assertIn("unexplained: it waited", page.text_of("#details"))

    def test_a_pasted_address_a_key_and_a_search_bring_the_timeline_onto_the_screen(self):
        page = self.open(LOADER, height=700)
        page.driver.get(page.ask("location.href") + "#step=7")
        self.wait_until(lambda: page.ask("explorer.selected !== null"))
        self.assertEqual(page.ask(NAME), "step 7")
        self.assert_selection_is_drawn()
        for top in ("0", "document.body.scrollHeight"):
            for keys in ("n", "w", "/HtoD"):
                page.ask(f"scrollTo(0, {top})")
                page.type(keys)
                self.assert_in_view("#canvas")
            page.press("ESCAPE")

    def test_back_returns_to_the_link_that_was_followed(self):
        page = self.open(LOADER, height=700)
        page.middle_of("#kernels tbody a")
        before = page.ask("Math.round(scrollY)")
        page.click("#kernels tbody a")
        self.assertLess(page.ask("scrollY"), before)
        page.driver.back()
        self.wait_until(
            lambda: page.ask("[Math.round(scrollY), !explorer.selected]") == [before, True])

    def test_the_address_holds_a_flame_graph_s_zoom(self):
        page = self.open(LOADER)
        page.click("#libraries")
        page.click(".graph:nth-child(2) .leaf")
        before = page.text_of("#graphs")
        self.assertIn("on the timeline", before)
        self.reload()
        self.assertEqual(page.text_of("#graphs"), before)
        self.assert_in_view("#libraries")

    def test_the_address_holds_the_scrolled_rows(self):
        page = self.open(recording("ranks/late"), height=500)
        page.press("w")
        page.ask("timeline.viewport.scrollTop = 50")
        self.reload()
        self.assertEqual(page.ask("timeline.viewport.scrollTop"), 50)

    def test_the_address_holds_a_predicted_operation(self):
        page = self.open(PAGEABLE)
        page.click(".finding .show a")
        for _ in range(8):
            if "predicted:" not in page.text_of("#details"):
                page.press("ARROW_DOWN")
        before = page.text_of("#details")
        self.assertIn("predicted:", before)
        self.reload()
        self.assertEqual(page.text_of("#details"), before)

    def follow_flame(self, graph, name):
        """Returns the kind, name and length of each span that the bar's link finds."""
        page = self.page
        page.click(f".graph:nth-child({graph}) .leaf[title^='{name}']")
        page.click(f".graph:nth-child({graph}) > p a")
        return page.ask("""trace.tracks.flatMap((track) => [...track.starts.keys()]
            .filter((i) => timeline.matcher(track, i))
            .map((i) => [track.kind, trace.labels[track.kind][track.labels[i]].name,
                         track.ends[i] - track.starts[i]]))""")

    def test_a_flame_leads_to_the_very_spans_that_it_adds_up(self):
        lines = self.ktrace("export", PAGEABLE, "--format", "folded").stdout.splitlines()
        for graph, name, kind in ((1, "a device-to-host copy", "stream"),
                                  (2, "pageable-copy", "idle")):
            with self.subTest(name):
                self.open(PAGEABLE)
                spans = self.follow_flame(graph, name)
                self.assertEqual({span[0] for span in spans}, {kind})
                self.assertEqual(sum(span[2] for span in spans), sum(
                    int(line.split()[-1]) for line in lines if f";{name} " in line))
                self.assertEqual(self.page.ask("explorer.selected.track.kind"), kind)

    def test_flames_keep_kernels_with_long_names_apart(self):
        names = [f"void solve<{'Tile, ' * 12}{size}>(float*)" for size in (16, 32)]
        self.open(kineto.write(self.folder / "twins.json", [
            kineto.kernel(names[0], 0, 30, 1), kineto.kernel(names[1], 40, 10, 2)]))
        self.assertEqual(self.page.ask("document.querySelectorAll('.leaf.gpu').length"), 2)
        self.assertEqual([span[2] for span in self.follow_flame(1, "solve")], [30000])

    def test_zooming_by_key_keeps_the_selection_and_keys_work_after_a_search(self):
        page = self.open(LOADER)
        page.type("/HtoD")
        page.press("ENTER")
        length = page.ask(WINDOW)[1]
        page.type("dwww")
        self.assertEqual(page.ask("$('#search').value"), "HtoD")
        self.assertLess(page.ask(WINDOW)[1], length / 3)
        page.press("ENTER")
        page.type("ssssdwwwww")
        self.assertIn("HtoD", page.ask(NAME))
        self.assert_selection_is_drawn()

    def test_a_job_in_one_file_opens_with_the_gpu_s_rows_in_view(self):
        self.open(recording("ranks/late"), height=600)
        for kind in ("stream", "idle"):
            self.assert_row_is_in_view(f"trace.tracks.find((track) => track.kind === '{kind}')")

    def test_a_phone_shows_the_prediction_and_the_details(self):
        for trace in (LOADER, recording("hardware-queue")):
            with self.subTest(trace.name):
                page = self.open(trace, width=390, height=700)
                page.click(".finding .show a")
                self.assert_row_is_in_view("explorer.selected.track")
                self.assert_row_is_in_view("""trace.findings[0].tracks.find(
                    (track) => track.ids.includes(trace.findings[0].op))""")
                for part in ("#canvas", "#about", "#details h3"):
                    self.assert_in_view(part)
        page = self.open(PAGEABLE, width=390, height=700)
        page.click_at(self.place_of(1))
        self.assert_in_view("#details h3")

    def test_matches_stand_out_in_the_dark(self):
        page = self.open(kineto.write(self.folder / "three.json", [
            kineto.kernel(name, 100 * at, 90 - at, at + 1) for at, name in enumerate("xyz")]))
        if page.ask("timeline.palette.colours.paper").strip() == "#ffffff":
            page.click("#theme")
        page.type("/z")
        match, other = page.ask("""[2, 0].map((index) => {
            const track = trace.tracks.find((each) => each.kind === "stream");
            const {x, y} = timeline.pointOf({track, time: track.ends[index] - 9000});
            const context = document.createElement("canvas").getContext("2d");
            context.fillStyle = timeline.palette.colours.paper;
            context.fillRect(0, 0, 1, 1);
            context.drawImage(timeline.canvas, -Math.round(x), -y);
            return [...context.getImageData(0, 0, 1, 1).data];
        })""")

        def luminance(pixel):
            return sum(weight * (level / 255) ** 2.2
                       for weight, level in zip((0.2126, 0.7152, 0.0722), pixel))

        # The contrast that WCAG asks of graphics.
        self.assertGreater((luminance(match) + 0.05) / (luminance(other) + 0.05), 3)

    def test_the_costliest_kernel_comes_first_whichever_gpu_it_ran_on(self):
        events = [kineto.kernel(name, 100 * at, 10 + 20 * at, at + 1)
                  for at, name in enumerate(("least", "less", "most"))]
        events[2]["pid"] = events[2]["args"]["device"] = 1
        page = self.open(kineto.write(self.folder / "two.json", events))
        self.assertEqual(page.ask("[...$('#kernels tbody').rows].map((row) => row.cells[0].title)"),
                         ["most", "less", "least"])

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
