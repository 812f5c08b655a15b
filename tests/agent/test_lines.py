"""Lines of a native program that has CUDA's runtime linked in, and why they can be missing."""

import fcntl
import os
import signal
import time
import unittest

from tests.harness import IS_SANITIZED, KTRACE, LIVE, Case

LINES = 500
# Named as the static runtime's functions are, and built without debugging data as it is.
RUNTIME = """\
void runtime_launch(void);
static void libcudart_static_0a1b(void) { runtime_launch(); }
void cudaLaunchKernel(void) { libcudart_static_0a1b(); }
"""
START = """\
void runtime_start(void), cudaLaunchKernel(void);
#define INLINE static inline __attribute__((always_inline))
INLINE void launch(void) { cudaLaunchKernel(); }
"""
SITES = "SELECT DISTINCT function, file, line FROM calls"


@unittest.skipIf(IS_SANITIZED, "a sanitizer's library must be loaded first")
class Lines(Case):
    def build(self, *flags, lines=1, types=0):
        """The types stand for a template library, whose entries a search must pass over."""
        (self.folder / "runtime.c").write_text(RUNTIME)
        (self.folder / "app.c").write_text(
            START + "int main(void) { runtime_start();\n" + "launch();\n" * lines + "}\n"
            + "".join(f"struct type{number} {{ int a, b, c; }};\n" for number in range(types)))
        self.execute("cc", "-c", "runtime.c")
        self.execute("cc", *flags, "app.c", "runtime.o", LIVE.with_name("libcudart.so.13"),
                     f"-Wl,-rpath,{LIVE.parent}", "-o", "app")

    def record(self, *command):
        """Returns what the trace says of missing lines."""
        self.ktrace("run", *command or ["./app"])
        return " ".join(message for (message,) in self.rows(
            "trace.db", "SELECT message FROM health WHERE kind = 'no-lines'"))

    def test_many_stacks_in_a_large_unit_all_get_lines(self):
        self.build("-g", "-fno-eliminate-unused-debug-types", lines=LINES, types=60000)
        self.assertEqual(self.record(), "")
        self.assertEqual(self.rows("trace.db", SITES + " WHERE frame"), [("launch", "app.c", 3)])
        self.assertEqual(
            self.rows("trace.db", "SELECT line FROM frames WHERE function = 'main' ORDER BY 1"),
            [(5 + line,) for line in range(LINES)])

    def test_without_debugging_data(self):
        self.build()
        self.assertIn(": app has no debug information; build it with -g", self.record())
        self.assertEqual(self.rows("trace.db", SITES), [("main", None, None)])
        self.assertIn("build it with -g", self.text("overlap", "trace.db"))

    def test_stripped(self):
        self.build("-g", "-s")
        self.assertIn("app is stripped", self.record())

    def split(self):
        self.build("-g")
        self.execute("objcopy", "--only-keep-debug", "app", "app.debug")
        self.execute("objcopy", "--strip-debug", "--add-gnu-debuglink=app.debug", "app")

    def test_a_separate_file_is_read_or_asked_for(self):
        self.split()
        self.assertEqual((self.record(), self.rows("trace.db", SITES)),
                         ("", [("launch", "app.c", 3)]))
        (self.folder / "app.debug").unlink()
        self.assertIn("its debug information in app.debug", self.record())

    def test_run_waits_for_a_file_that_is_slow_to_open(self):
        self.split()
        self.addCleanup(signal.signal, signal.SIGIO, signal.signal(signal.SIGIO, signal.SIG_IGN))
        with open(self.folder / "app.debug", "r+b") as held:
            try:
                fcntl.fcntl(held, fcntl.F_SETLEASE, fcntl.F_WRLCK)
            except OSError:
                self.skipTest("this file system has no leases")
            run = self.start(KTRACE, "run", "./app")
            self.wait_until(lambda: fcntl.fcntl(held, fcntl.F_GETLEASE) != fcntl.F_WRLCK)
            time.sleep(1.5)
        self.assertEqual((run.wait(), self.rows("trace.db", SITES)), (0, [("launch", "app.c", 3)]))

    def test_a_file_that_never_answers_costs_only_the_lines(self):
        self.split()
        (self.folder / "app.debug").unlink()
        os.mkfifo(self.folder / "app.debug")
        self.assertIn("took too long", self.record())
        self.assertEqual(self.rows("trace.db", SITES), [("main", None, None)])

    def test_nobody_is_told_to_build_python(self):
        self.build("-s")
        (self.folder / "app").rename(self.folder / "python3.12")
        self.assertEqual(self.record("./python3.12"), "")
