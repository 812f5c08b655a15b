"""A kernel's stalls in the report, in real browsers. The samples are made up."""

from tests import browser
from tests.harness import LIVE
from tests.page_case import NAME, PageCase
from tests.stalled_kernels import ALL_BLOCKS, RED, Stalled, guilty_line

LISTING = """[...document.querySelectorAll("#stalls details[open] .listing tbody tr")].map(
    (row) => [...row.cells].map((cell) => cell.textContent))"""
BOUNDS = """Object.fromEntries([...$("#kernels").tBodies[0].rows].map(
    (row) => [row.cells[0].textContent, row.cells[1].textContent]))"""
OPEN = """[...document.querySelectorAll("#stalls details[open] summary code")].map(
    (name) => name.textContent)"""
LINKS = """document.querySelectorAll('%s [href^="#stalls"]').length"""
SECOND = "#stalls details:nth-of-type(2)"


def squeezed(text):
    return "".join(text.split())


class Stalls(PageCase):
    def record_three(self):
        """The last has no samples."""
        atomic = self.offsets("atomics", RED)
        self.write(self.strided() + self.profile("atomics", 0.002, (atomic, "long_scoreboard", 1)),
                   [("strided", ALL_BLOCKS, 256, 20000, 13),
                    ("atomics", ALL_BLOCKS, 256, 15000, 13),
                    ("barrier", ALL_BLOCKS, 256, 1000, 13)])
        self.play()

    def test_it_says_what_the_command_says(self):
        self.record_three()
        kernels = self.report("kernels")["kernels"]
        page = self.open("trace.db")
        self.assertEqual(page.ask(BOUNDS), {
            "strided": kernels[0]["bound"], "atomics": kernels[1]["bound"], "barrier": "-"})
        self.assertEqual(page.ask("document.querySelectorAll('#stalls details').length"), 2)
        for number, name in enumerate(("strided", "atomics"), 1):
            # The page has its warnings at the top, and never holds the command line.
            text = self.text("kernels", "--stalls", name).split(f"`{name}`:")[1].split(str(LIVE))[0]
            self.assertEqual(
                squeezed(page.text_of(f"#stalls details:nth-of-type({number})")),
                squeezed(f"{name}:{text} YOUR_COMMAND Find its launches on the timeline"))
        bars = dict(page.ask("""[...document.querySelectorAll("details[open] tr[style]")].map(
            (row) => [row.cells[2].textContent,
                      parseFloat(row.style.getPropertyValue("--share"))])"""))
        shares = {str(line["line"]): line["share"] for line in kernels[0]["stalls"]
                  if line["share"] >= 0.005}
        self.assertEqual(bars.keys(), shares.keys())
        for line, share in shares.items():
            self.assertAlmostEqual(bars[line], 100 * share, delta=0.1)
        self.assertEqual(page.text_of(".guilty td:nth-child(3)"), str(guilty_line("strided")))

    def test_the_table_and_a_finding_lead_to_it_and_it_to_the_timeline(self):
        self.record_three()
        page = self.open("trace.db", width=390, height=700)
        self.assertEqual(page.ask(OPEN), ["strided"])
        page.click("#kernels tbody tr:nth-child(2) td:nth-child(2) a")
        self.assertEqual(page.ask(OPEN), ["strided", "atomics"])
        self.assert_in_view(f"{SECOND} .guilty")
        self.assertLessEqual(page.ask("document.documentElement.scrollWidth"), 390)
        self.reload()
        self.assert_in_view(f"{SECOND} .guilty")
        page.click(f"{SECOND} > p:last-child a")
        self.assertEqual(page.ask(NAME), "atomics")
        self.assert_selection_is_drawn()
        self.assertNotIn("stalls", page.ask("location.hash"))
        page.click("#stalls summary")
        page.click("#findings a[href^='#stalls']")
        finding = next(each for each in self.report("overlap")["findings"]
                       if each["cause"] == "slow-kernel")
        section = f"[id='{page.ask('explorer.section')}']"
        self.assert_in_view(f"{section} .guilty")
        self.assertIn(page.text_of(f"{section} code"), finding["kernel"])

    def test_a_point_of_the_roofline_leads_to_stalls_or_else_to_launches(self):
        self.record_three()
        self.change("trace.db", """UPDATE shape SET work = 'matmul', type = 'fp32',
            flops = 1000000000 * (id + 1) * (id + 1), operand_bytes = 1000000000
            WHERE kind = 'kernel'""")
        page = self.open("trace.db", height=600)
        page.click(".roofs a:nth-of-type(2) circle")
        self.assertEqual(page.ask(OPEN), ["strided", "atomics"])
        self.assert_in_view(f"{SECOND} summary")
        page.click(".roofs a:nth-of-type(3) circle")
        self.assertEqual(page.ask(NAME), "barrier")

    def test_only_the_costliest_kernels_have_their_source(self):
        self.write(self.strided(), [("strided", ALL_BLOCKS, 256, 20000, 13),
                                    *((f"copy{at}", ALL_BLOCKS, 256, 2000 - at, 13)
                                      for at in range(34))])
        self.play()
        self.change("trace.db", """INSERT INTO stall SELECT device, name.id, offset, blamed_offset,
            source_line, state, instruction, access_bytes, samples, idle_samples FROM stall, name
            WHERE name.text GLOB 'copy*'""")
        page = self.open("trace.db")
        self.assertEqual(page.ask(LINKS % "#kernels"), 30)
        self.assertIn("the stalls of 5 more kernels", page.text_of("#stalls > p:last-child"))
        self.assertEqual(page.ask(BOUNDS), {kernel["name"]: kernel["bound"] for kernel in
                                            self.report("kernels", "--top", "50")["kernels"]})

    def test_source_and_files_stay_text(self):
        self.record(self.strided())
        source = ('  </td></table></details><img src=x onerror=alert(1)></script>'
                  '<!-- &amp; @ `a` b.cu:1 "')
        file = "/<script>alert(1)</script>/'><img src=y>@.cu"
        quoted = file.replace("'", "''")
        self.change("trace.db", f"UPDATE source_line SET file = '{quoted}', "
                                f"text = '{source}' || char(9, 27, 8238) || CAST(x'ff' AS TEXT)")
        page = self.open("trace.db")
        (*_, shown_file), *rows = page.ask(LISTING)
        self.assertEqual(shown_file, file)
        self.assertEqual({text for _, _, number, text in rows if number}, {source + "    ???"})
        self.assertEqual(page.ask("[document.images.length, document.scripts.length, "
                                  "document.querySelectorAll('.listing td *').length]"), [0, 2, 0])

    def test_a_long_kernel_keeps_its_costliest_lines(self):
        self.record(self.strided())
        self.change("trace.db", """WITH RECURSIVE n(i) AS (SELECT 1000 UNION ALL SELECT i + 1 FROM n
            WHERE i < 1999) INSERT INTO source_line SELECT i, '/a.cu', i, 'x++;' FROM n""")
        self.change("trace.db", """INSERT INTO stall SELECT device, name, 16 * id, 16 * id, id,
            state, instruction, 0, 1, 1
            FROM source_line, (SELECT * FROM stall WHERE state = 'drain' LIMIT 1)
            WHERE id >= 1000""")
        page = self.open("trace.db", height=600)
        self.assertEqual(len([row for row in page.ask(LISTING) if row[2]]), 300)
        self.assertRegex(page.text_of("#stalls"), r"lists 7\d\d more lines")
        page.click("#findings a[href^='#stalls']")
        self.assert_in_view(".guilty")

    def test_without_lines_it_has_totals_and_without_stalls_nothing(self):
        self.compile(lines=False)
        self.record(self.strided())
        page = self.open("trace.db")
        self.assertIn("-lineinfo", page.text_of("#stalls"))
        self.assertIn("scattered-loads", page.text_of("#stalls table"))
        self.change("trace.db", "DELETE FROM stall")
        page = self.open("trace.db")
        self.assertEqual([page.ask("$('#stalls')"), page.ask(LINKS % "body")], [None, 0])
        self.assertNotIn("bound", page.text_of("#kernels thead"))


class InChromium(Stalls, Stalled):
    BROWSER = browser.Chromium


class InFirefox(Stalls, Stalled):
    BROWSER = browser.Firefox
