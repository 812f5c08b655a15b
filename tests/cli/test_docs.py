"""The output that the docs show is what ktrace prints.

A `console` block's commands run in tests/recordings, and so does the command in a comment of the
form <!-- $ ktrace ... -->, whose output is the rest of the page. KTRACE_UPDATE_DOCS=1 rewrites
them."""

import os
import re
import shlex

from tests.harness import RECORDINGS, ROOT, Case

PAGES = [*sorted(ROOT.glob("*.md")), *sorted((ROOT / "docs").glob("*.md"))]


class Docs(Case):
    def output_of(self, command):
        command, _, status = command.replace("\\\n", "").partition("# exits with ")
        return self.ktrace(*shlex.split(command), cwd=RECORDINGS, status=int(status or 0)).stdout

    def refreshed(self, text):
        def block(match):
            commands = re.findall(r"^\$ ktrace ((?:.*\\\n)*.*)", match[0], re.MULTILINE)
            return "```console\n{}```".format("\n".join(
                f"$ ktrace {command}\n{self.output_of(command)}" for command in commands))

        text = re.sub(r"```console\n.*?```", block, text, flags=re.DOTALL)
        return re.sub(r"(<!-- \$ ktrace ([^\n]*) -->\n).*",
                      lambda match: match[1] + self.output_of(match[2]), text, flags=re.DOTALL)

    def test_examples_are_current(self):
        for page in PAGES:
            with self.subTest(page.name):
                text = self.refreshed(page.read_text())
                if os.environ.get("KTRACE_UPDATE_DOCS"):
                    page.write_text(text)
                self.assertEqual(page.read_text(), text)

    def test_links_lead_somewhere(self):
        for page in PAGES:
            for target, anchor in re.findall(r"\]\(([^):#]*)#?([^):]*)\)", page.read_text()):
                with self.subTest(page.name, target=target, anchor=anchor):
                    path = page.parent / (target or page.name)
                    self.assertTrue(path.exists())
                    if anchor:
                        headings = re.findall(r"^#+ (.*)", path.read_text(), re.MULTILINE)
                        self.assertIn(anchor, [re.sub(r"[^\w -]", "", heading).replace(" ", "-")
                                               .lower() for heading in headings])
