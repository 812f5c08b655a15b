"""The report's bars, roofline, readings and diff, in real browsers."""

import math

from tests import browser, kineto
from tests.harness import Case, recording
from tests.page_case import NAME, ROWS, SELECTED, WINDOW, PageCase

LAYOUT = recording("libraries.layout")
FIXED = recording("libraries.layout.fixed")
POWER_CAP = recording("power-cap")
MATCHED_NS = """trace.tracks.flatMap((track) => [...track.starts.keys()]
    .filter((i) => timeline.matcher(track, i) && track.starts[i] >= %d)
    .map((i) => track.ends[i] - track.starts[i])).reduce((a, b) => a + b, 0)"""


def boxes(selector):
    return (f"[...document.querySelectorAll('{selector}')]"
            ".map((each) => each.getBoundingClientRect().toJSON())")


class Pictures(PageCase):
    def test_it_opens_with_where_the_time_went(self):
        (device,) = self.report("overlap", LAYOUT)["devices"]
        times = {part["kind"]: part["time_ns"] for part in device["time"]}
        for width in (390, 1280):
            page = self.open(LAYOUT, width=width, height=600)
            self.assertEqual(page.text_of("h2"), "Where the time went")
            self.assert_in_view(".time")
            self.assertLessEqual(page.ask("document.documentElement.scrollWidth"), width)
        kinds = page.ask("[...$('.time').children].map((part) => part.dataset.work)")
        self.assertEqual(kinds, ["reduction", "layout", "convolution", "elementwise", "idle"])
        self.assertEqual(
            page.ask("[...document.querySelectorAll('.verdict td i')].map((i) => i.className)"),
            kinds)
        for kind, box in zip(kinds, page.ask(boxes(".time a"))):
            self.assertAlmostEqual(box["width"] / page.ask("$('.time').offsetWidth"),
                                   times[kind] / device["steady_span_ns"], delta=0.005)

    def test_a_part_of_the_time_leads_to_its_operations_or_gaps(self):
        (device,) = self.report("overlap", LAYOUT)["devices"]
        times = {part["kind"]: part["time_ns"] for part in device["time"]}
        page = self.open(LAYOUT)
        steady_from = page.ask("trace.steps.all[trace.steps.warm_up][0]")
        for kind in ("layout", "convolution", "idle"):
            page.click(f".time .{kind}")
            self.assert_in_view("#canvas")
            self.assertAlmostEqual(page.ask(MATCHED_NS % steady_from) / times[kind], 1, delta=0.03)

    def test_a_part_for_one_kernel_and_the_part_for_the_rest_share_nothing(self):
        lengths = {"first": 500, "second": 300, "small": 10, "smaller": 5}
        starts = [sum(list(lengths.values())[:at]) for at in range(4)]
        page = self.open(kineto.write(self.folder / "four.json", [
            kineto.kernel(name, starts[at], length, at + 1)
            for at, (name, length) in enumerate(lengths.items())]))
        for part, expected_us in (("named0", 500), ("named1", 300), ("other", 15)):
            page.click(f".time .{part}")
            self.assertEqual(page.ask(MATCHED_NS % 0), 1000 * expected_us)

    def test_the_roofline_places_kernels_by_their_rates_and_leads_to_them(self):
        trace = recording("libraries.control-compiled")
        kernels = [kernel for kernel in self.report("kernels", trace)["kernels"]
                   if kernel["tflops"] and kernel["gb_per_s"]]
        page = self.open(trace)
        points = page.ask("""[...document.querySelectorAll(".roofs circle")].map(
            (point) => [point.cx.baseVal.value, point.cy.baseVal.value])""")
        ticks = page.ask("""[...document.querySelectorAll(".roofs > text")].map((text) => [
            text.getAttribute("text-anchor"), text.textContent,
            +text.getAttribute("x"), +text.getAttribute("y") - 4])""")

        def read(anchor, axis, place):
            (low, start), *_, (high, end) = (
                (float(text), at[axis]) for side, text, *at in ticks
                if side == anchor and text.isdigit())
            return low * math.pow(high / low, (place - start) / (end - start))

        self.assertEqual(len(points), len(kernels))
        for (x, y), kernel in zip(points, kernels):
            self.assertAlmostEqual(read("end", 1, y) / kernel["tflops"], 1, delta=0.01)
            self.assertAlmostEqual(read("middle", 0, x) * kernel["gb_per_s"] / kernel["tflops"],
                                   1000, delta=10)
        self.assertIn("BF16: 989", page.text_of(".roofs"))
        slowest = min(kernels, key=lambda kernel: kernel["tflops"])
        page.click(f".roofs a:nth-of-type({kernels.index(slowest) + 1}) circle")
        self.assertEqual(
            self.value(trace, f"SELECT name FROM kernels WHERE id = {page.ask(SELECTED)[0]}"),
            slowest["name"])
        self.assertIn(f"TFLOP/s {slowest['tflops']:.0f}", page.text_of("#details"))
        self.assert_selection_is_drawn()

    def test_rows_have_the_clocks_and_the_activity(self):
        page = self.open(POWER_CAP)
        rows = page.ask("""Object.fromEntries(trace.tracks
            .filter((track) => track.kind === "readings").map((track) => [track.name,
                [...track.labels].map((at, i) => [track.ends[i], trace.labels.readings[at].fill])
            ]))""")
        for name, column in (("SM clock", "sm_mhz / 1980.0"),
                             ("tensor activity", "tensor_activity"),
                             ("memory activity", "memory_activity")):
            self.assertIn(name, page.ask(ROWS))
            self.assertEqual(
                [(end, round(level, 3)) for end, level in rows[name]],
                [(end, round(level, 3)) for end, level in self.rows(
                    POWER_CAP, f"SELECT end_ns, {column} FROM readings ORDER BY end_ns")])
        page.type("/throttled by")
        page.press("ENTER")
        self.assertEqual(page.text_of("#found"), "13 spans")
        self.assertRegex(page.ask(NAME), r"^1\d+ of 1980 MHz, throttled by power$")
        self.assertRegex(page.text_of("#details"), r"whoever used it: .* tensor \d+%.* of 700 W")
        self.assertNotIn("SM clock", self.open(recording("pageable-copy")).ask(ROWS))

    def test_a_diff_has_both_runs_to_one_scale_and_their_steps_side_by_side(self):
        (device,) = self.report("diff", LAYOUT, FIXED)["devices"]
        before_ns, after_ns = (device[side]["step_ns"] for side in ("before", "after"))
        page = self.open(LAYOUT, FIXED)
        before, after = page.ask(boxes(".time"))
        self.assertAlmostEqual(after["width"] / before["width"], after_ns / before_ns, delta=0.01)
        self.assertEqual([row for row in page.ask(ROWS) if "GPU" in row],
                         ["after: GPU 0, NVIDIA H200", "before: GPU 0, NVIDIA H200"])
        self.assertAlmostEqual(page.ask(WINDOW)[1] / before_ns, 1.07, delta=0.05)
        self.assertEqual(page.ask("""timeline.tracks.filter((track) => track.kind === "steps")
            .map((track) => track.starts.includes(trace.from))"""), [True, True])
        page.type("/bn_bw_1C11")
        page.press("ENTER")
        details = page.text_of("#details")
        self.assertIn("of: before", details)
        self.reload()
        self.assertEqual(page.text_of("#details"), details)

    def test_names_stay_text_in_the_pictures(self):
        name = 'gemm"></title><img src=x onerror=alert(1)>&amp;@'
        events = kineto.operators(
            ("aten::mm", [kineto.tensor(512, 512), kineto.tensor(512, 512)], name))
        traces = [kineto.write(self.folder / f"<img src={side}>.json", events, name=name)
                  for side in "ab"]
        page = self.open(*traces)
        for part in (".time", ".roofs a title", ".roofline .key a"):
            self.assertIn(name, page.text_of(part))
        self.assertIn("limits are not known", page.text_of(".roofline"))
        self.assertEqual(page.ask("[document.images.length, document.scripts.length]"), [0, 3])


class InChromium(Pictures, Case):
    BROWSER = browser.Chromium


class InFirefox(Pictures, Case):
    BROWSER = browser.Firefox
