"""Where in the program a call was made, and what the program calls things."""

import os
import shutil
import sys
import unittest

from tests.harness import IS_SANITIZED, LIVE, ROOT, Case

SITE = "SELECT function, file, line, module, offset, via FROM calls WHERE name LIKE '%Synchronize'"
# Other interpreters to try, separated as in PATH.
PYTHONS = [sys.executable, *filter(None, os.environ.get("KTRACE_PYTHONS", "").split(os.pathsep))]

PROGRAM = """\
import sys
sys.path.append("env/site-packages")
import engine

def étape():
    engine.cuda.runtime_launch()
    engine.fetch()  # waits

engine.cuda.runtime_start()
for _ in range(100):
    étape()
engine.cuda.runtime_launch()
"""
LIBRARY = """\
import ctypes, sys
cuda = ctypes.CDLL(sys.argv[1])

def fetch():
    cuda.runtime_synchronize(300)
"""
EDITS_ITSELF = """\
import ctypes, sys, time
cuda = ctypes.CDLL(sys.argv[1])
if sys.argv[2] == "edits":
    time.sleep(0.1)
    open(__file__, "w").write("password = 'secret'\\n" * 20)
cuda.runtime_start()
cuda.runtime_launch()
"""


class Sites(Case):
    @unittest.skipIf(IS_SANITIZED, "a sanitizer's library must be loaded first")
    def test_no_text_is_taken_from_a_script_that_changed_after_it_started(self):
        for what, source in (("stays", "cuda.runtime_launch()"), ("edits", None)):
            (self.folder / "app.py").write_text(EDITS_ITSELF)
            self.ktrace("run", sys.executable, "app.py", LIVE.with_name("libcudart.so.13"), what)
            self.assertEqual(self.rows("trace.db", "SELECT file, source FROM site WHERE line = 7"),
                             [("app.py", source)])

    def test_no_export_holds_the_program_s_arguments(self):
        self.ktrace("run", LIVE, "init", "launch=3", "sync", "sleep=0TOKEN")
        self.assertIn("TOKEN", self.value("trace.db", "SELECT command FROM processes"))
        for command in (["report"], *(["export", "--format", each]
                                      for each in ("perfetto", "csv", "folded"))):
            self.ktrace(*command, "-o", "out.json")
            self.assertNotIn("TOKEN", (self.folder / "out.json").read_text())

    def test_native_code_has_function_file_and_line(self):
        self.ktrace("run", LIVE, "init", "sync")
        source = (ROOT / "tests" / "double" / "live.c").read_text().splitlines()
        ((function, file, line, module, _, via),) = self.rows("trace.db", SITE)
        self.assertEqual((function, module, via), ("wait_inlined", "live", None))
        self.assertTrue(file.endswith("tests/double/live.c"), file)
        self.assertIn("the site", source[line - 1])

    def test_two_lines_of_one_function_are_told_apart_each_time(self):
        self.ktrace("run", LIVE, "init", "alternate=50")
        source = (ROOT / "tests" / "double" / "live.c").read_text().splitlines()
        self.assertEqual([source[row[2] - 1].split("/*")[1] for row in self.rows("trace.db", SITE)],
                         [" the first line */", " the second line */"] * 50)

    def test_a_stripped_program_has_module_and_offset(self):
        self.execute("strip", "-o", "bare", LIVE)
        self.ktrace("run", "./bare", "init", "sync")
        ((function, file, _, module, offset, _),) = self.rows("trace.db", SITE)
        self.assertEqual((function, file, module), (None, None, "bare"))
        self.assertIn("wait_inlined", self.execute("addr2line", "-fe", LIVE, hex(offset)).stdout)

    def test_each_launch_has_its_stack(self):
        self.ktrace("run", LIVE, "init", "launch=1000")
        self.assertEqual(self.rows("trace.db", """
            SELECT calls.function, caller.function, count(*) FROM calls
            JOIN frames ON frames.id = frame JOIN frames AS caller ON caller.id = frames.parent
            GROUP BY 1, 2"""), [("launch", "take_from", 1000)])

    @unittest.skipIf(IS_SANITIZED, "a sanitizer's library must be loaded first")
    def test_python_has_the_user_s_line_and_the_library_s(self):
        (self.folder / "train.py").write_text(PROGRAM)
        (self.folder / "env" / "site-packages").mkdir(parents=True)
        (self.folder / "env" / "site-packages" / "engine.py").write_text(LIBRARY)
        for python in map(shutil.which, PYTHONS):
            with self.subTest(python):
                self.ktrace("run", python, "train.py", LIVE.with_name("libcudart.so.13"))
                self.assertEqual(set(self.rows("trace.db", SITE)),
                                 {("étape", "train.py", 7, None, None, "engine.py:5 in fetch")})
                prompt = self.value("trace.db", """
                    SELECT k.id FROM kernels k JOIN calls c USING (process, correlation)
                    WHERE k.id > 1 ORDER BY k.start_ns - c.start_ns LIMIT 1""")
                self.assertIn("at train.py:7 in étape: `engine.fetch() # waits`",
                              self.text("why", "trace.db", prompt))


class Names(Case):
    def test_domains_threads_and_streams(self):
        self.ktrace("run", LIVE, "init", "launch", "annotate", "launch")
        self.assertEqual(self.rows("trace.db", "SELECT domain, name FROM ranges"),
                         [("engine", "decode")])
        self.assertEqual(self.value("trace.db", "SELECT name FROM threads"), "feeder")
        self.assertEqual(self.value("trace.db", "SELECT name FROM streams"), "uploads")
        for name in ("decode", "engine:decode"):
            self.assertEqual(self.report("info", "--range", name)["devices"][0]["kernels"], 1)
        self.assertEqual(self.report("why", "trace.db", 2)["range"], "decode")
