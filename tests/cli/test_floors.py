"""The lint check that keeps the folders in order."""

import sys

from tests.harness import ROOT, Case


class Floors(Case):
    def check(self, files, status, top="viewer-cli/model"):
        for name, text in files.items():
            path = self.folder / top / name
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

    def test_no_folder_may_have_a_cycle(self):
        for top in ("agent", "collector", "schema", "viewer-cli/import"):
            with self.subTest(top):
                files = {"a.c": f'#include "{top}/b.h"\n', "b.c": f'#include "{top}/a.h"\n'}
                self.assertIn(f"a cycle: {top}/", self.check(files, status=1, top=top))
                (self.folder / top / "b.c").unlink()

    def test_the_agent_may_not_use_the_collector(self):
        self.assertIn("agent/ may not use collector/", self.check(
            {"a.c": '#include "collector/b.h"\n'}, status=1, top="agent"))

    def test_a_file_that_calls_its_own_function_does_not_use_a_namesake(self):
        self.assertEqual("", self.check(
            {"a.c": "static void b(void)\n{\n}\n\nvoid a(void)\n{\n    b();\n}\n",
             "replay/b.c": "void b(void)\n{\n}\n"}, status=0))
