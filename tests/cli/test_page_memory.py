"""The report's memory over time and its flame graph of the peak, in real browsers."""

import collections

from tests import browser, kineto
from tests.harness import Case, recording
from tests.memory_programs import GIB, MIB, WEIGHTS, Allocating, training
from tests.page_case import WINDOW, PageCase
from tests.stacked_programs import line

TRANSFORMER = recording("transformer")
# The share of the chart's height that an area fills, in each of its columns.
HEIGHTS = """[...Array(400).keys()].map((x) => {
    let [empty, filled] = [0, 1024];
    while (filled - empty > 1) {
        const y = (empty + filled) / 2;
        const point = Object.assign($(".allocated svg").createSVGPoint(), {x: x + 0.5, y: y - 0.5});
        [empty, filled] = y > 1000 || $("path.%s").isPointInFill(point) ? [empty, y] : [y, filled];
    }
    return (1000 - empty) / 1000;
})"""
SIZES = """(function sizes(flame, path) {
    return [...flame.children.values()].flatMap((child) => [
        [[...path, child.name].join(";"), child.size], ...sizes(child, [...path, child.name])]);
})(explorer.graphs[1].top, [])"""
BARS = "[...document.querySelectorAll('#peaks .flame button')].map((bar) => bar.title.split('\\n'))"
WORDS = """[...document.querySelectorAll("#memory > p:not(.key)")].map(
    (p) => p.textContent).join("")"""


def squeezed(text):
    return "".join(text.replace("`", "").split())


class Memory(PageCase):
    def save(self, program):
        return program.save(self.folder / "run.krec")

    def assert_agrees(self, *arguments):
        page = self.open(*arguments)
        (device,) = self.report("memory", *arguments)["devices"]
        lines = self.ktrace("memory", *arguments).stdout.splitlines()
        chart = next(at for at, text in enumerate(lines) if " |" in text)
        self.assertEqual(squeezed(page.ask(WORDS)),
                         squeezed("".join(lines[:chart] + lines[chart + 6:])))
        most = page.ask(HEIGHTS % "most")
        for at, size in enumerate(device["chart"]):
            self.assertAlmostEqual(max(most[5 * at:5 * at + 5]), size / device["peak_bytes"],
                                   delta=0.002)
        return page

    def test_its_words_and_its_chart_are_the_command_s(self):
        self.assert_agrees(TRANSFORMER)
        self.assert_agrees(TRANSFORMER, "--to", "4.5s")
        program = training(keeps=lambda step: 64 * MIB)
        program.read(14 * GIB, others=GIB)
        program.step()
        trace = self.save(program)
        for options in (("--read", "segments"), ("--range", "backward"), ()):
            page = self.assert_agrees(trace, *options)
        self.assertIn("each step keeps 64 MiB more", page.text_of("#memory"))
        self.assertIn("other processes", page.text_of("#memory"))

    def test_steps_too_short_to_draw_show_as_a_band(self):
        page = self.open(self.save(training(1000, weights=5 * GIB, activations=4 * GIB)))
        self.assertEqual(set(page.ask(HEIGHTS % "most")[20:-20]), {1})
        self.assertEqual(set(page.ask(HEIGHTS % "least")[20:-20]), {0.5})

    def test_the_flame_graph_has_the_folded_stacks(self):
        expected = collections.Counter()
        for folded in self.ktrace("memory", TRANSFORMER, "--folded").stdout.splitlines():
            stack, size = folded.rsplit(" ", 1)
            for depth in range(stack.count(";") + 1):
                expected[";".join(stack.split(";")[:depth + 1])] += int(size)
        page = self.open(TRANSFORMER, width=390)
        self.assertEqual(page.text_of("#peaks h3"), "Live at the peak of GPU 0: 110 MiB")
        self.assertLessEqual(page.ask("document.documentElement.scrollWidth"), 390)
        self.assertEqual([name for name, _ in page.ask(BARS) if "transformer.py" not in name],
                         ["all"])
        page.click("#peak-libraries")
        self.assertEqual(dict(page.ask(SIZES)), expected)

    def test_the_address_holds_its_zoom(self):
        page = self.open(self.save(training(3)))
        page.click("#peaks .flame .flame:nth-of-type(2) button")
        self.assertEqual(page.ask(BARS)[1:], [["main.py:20 in main", "1 GiB, 8.9%"]])
        self.reload()
        self.assertEqual(len(page.ask(BARS)), 2)
        self.assert_in_view("#peaks")

    def test_the_peak_the_chart_and_a_line_lead_to_the_timeline(self):
        (device,) = self.report("memory", TRANSFORMER)["devices"]
        page = self.open(TRANSFORMER)
        page.click(".allocated a")
        start, length = page.ask(WINDOW)
        self.assertAlmostEqual(start + length / 2, device["peak_ns"], delta=1)
        self.assert_in_view("#canvas")
        page.click(".held a")
        self.assertEqual(page.ask("$('#search').value"), "transformer.py:17")
        self.assertRegex(page.text_of("#found"), r"\d+ operations")
        page = self.open(self.save(training(20)))
        page.click(".allocated svg")
        start, length = page.ask(WINDOW)
        end = int(page.ask("$('.allocated').dataset.to"))
        self.assertAlmostEqual((start + length / 2) / end, 0.5, delta=0.005)
        self.assertNotIn("main.py:5",
                         page.ask("[...document.querySelectorAll('.held a')].map((a) => a.text)"))

    def test_stacks_beyond_the_limit_still_count(self):
        program = training(3)
        for number in range(600):
            program.allocate(GIB // 64, line(100 + number))
        program.step()
        trace = self.save(program)
        sizes = dict(self.open(trace).ask(SIZES))
        self.assertEqual(sizes["GPU 0"], self.report("memory", trace)["devices"][0]["peak_bytes"])
        self.assertEqual(sizes["GPU 0;103 other stacks"], 103 * GIB // 64)

    def test_frames_stay_text(self):
        name = '"><img src=x onerror=alert(1)></script>&amp;@;x'
        program = training(3)
        program.allocate(20 * GIB, line(7, name + "\r1 0", "<img src=y>.py"))
        program.step()
        page = self.open(self.save(program))
        self.assertEqual(page.ask(BARS)[1][0], f"<img src=y>.py:7 in {name}?1 0")
        self.assertIn(name, page.text_of(".held"))
        self.assertEqual(page.ask("[document.images.length, document.scripts.length]"), [0, 2])

    def test_a_trace_without_allocations_has_no_section(self):
        page = self.open(kineto.write(self.folder / "one.json", [kineto.kernel("work", 0, 100, 1)]))
        self.assertEqual(page.ask("document.querySelectorAll('#memory, #stalls').length"), 0)
        page = self.open(self.save(training(3)), "--from", "1ms")
        self.assertIn("a peak of 11.2 GiB", page.text_of("#memory"))
        self.assertEqual(page.text_of("#peaks h3"), "Live at the peak of GPU 0: 11.2 GiB")


class WithoutWork(Case):
    def test_a_program_that_launched_nothing_still_has_its_memory(self):
        program = Allocating()
        program.allocate(70 * GIB, WEIGHTS, device=1)
        program.die(20 * GIB)
        self.ktrace("report", program.save(self.folder / "run.krec"))
        self.assertIn("a peak of 70 GiB", (self.folder / "report.html").read_text())


class InChromium(Memory, Case):
    BROWSER = browser.Chromium


class InFirefox(Memory, Case):
    BROWSER = browser.Firefox
