"""The lint check that keeps the folders in order."""

import sys

from tests.harness import ROOT, Case


class Floors(Case):
    def check(self, files, status):
        for name, text in files.items():
            path = self.folder / "viewer-cli" / "model" / name
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(text)
        return self.execute(sys.executable, ROOT / "scripts" / "floors.py", self.folder,
                            status=status).stderr

    def test_a_floor_may_use_those_above_it(self):
        self.assertEqual("", self.check({"replay/a.c": '#include "viewer-cli/model/order/b.h"\n',
                                         "order/b.h": ""}, status=0))

    def test_the_replay_may_not_use_the_explanation(self):
        self.assertIn("replay/ may not use viewer-cli/model/explain/", self.check(
            {"replay/a.c": '#include "viewer-cli/model/explain/b.h"\n'}, status=1))

    def test_a_cycle_through_a_shared_header_is_found(self):
        self.assertIn("a cycle", self.check({"a.c": "void a(void)\n{\n    b();\n}\n",
                                             "b.c": "void b(void)\n{\n    a();\n}\n"}, status=1))
