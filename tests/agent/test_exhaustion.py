"""Fails the Nth allocation and the Nth write, for every N.

The collector makes tens of thousands of allocations, nearly all inside SQLite and libdw. Without
KTRACE_EVERY_N=1, a sample of those is failed."""

import itertools
import os
import resource
import shutil
import subprocess
import unittest
from concurrent.futures import ThreadPoolExecutor

from tests import kineto
from tests.fault_checks import WORK, inspect
from tests.harness import (AGENT, BUILD, INJECTED, IS_SANITIZED, KTRACE, LIVE, TIMEOUT_S, Case,
                           environment, recording)

FAILING = LIVE.with_name("libfailing.so")
AT_ONCE = 8
STRIDE = 1 if os.environ.get("KTRACE_EVERY_N") else 37


@unittest.skipIf(IS_SANITIZED, "a sanitizer has its own allocator")
class Exhaustion(Case):
    def for_every_n(self, variable, attempt, stride=1):
        """`attempt(folder, variables)` runs until the failure no longer comes about."""
        def once(n):
            folder = self.folder / str(n)
            folder.mkdir()
            mark = self.folder / f"{n}.failed"
            try:
                attempt(folder, {"LD_PRELOAD": FAILING, variable: n, "FAIL_MARK": mark})
            except Exception as error:
                raise AssertionError(f"{variable}={n}: {error!r}") from error
            shutil.rmtree(folder, ignore_errors=True)
            return mark.exists()

        with ThreadPoolExecutor(AT_ONCE) as pool:
            for first in itertools.count(1, AT_ONCE * stride):
                if not any(list(pool.map(once, range(first, first + AT_ONCE * stride, stride)))):
                    break
        self.assertGreater(first, 1, "nothing failed")

    def record(self, folder, variables):
        result = self.execute(LIVE, *WORK, "ready", "exit=3", status=3, cwd=folder,
                              env=variables | {"KAGENT_BUFFER_MIB": 1})
        self.assertEqual(result.stdout, "ready\n")
        trace = folder / "trace.db"
        if subprocess.run([KTRACE, "sql", trace, "SELECT 1"], capture_output=True).returncode:
            self.assertNotIn("recorded 100", result.stderr)
        else:
            kernels, problems = inspect(trace)
            self.assertTrue(kernels == 100 or problems, result.stderr)

    def test_the_agent_s_allocations(self):
        self.for_every_n("FAIL_ALLOCATION",
                         lambda folder, variables: self.record(folder, INJECTED | variables))

    def for_every_n_in_the_collector(self, variable, stride=1):
        """Only variables that begin with KAGENT_ reach it, so a script stands in its place."""
        agent = shutil.copy(AGENT, self.folder)
        script = self.folder / "kcollect"
        script.write_text(f'#!/bin/sh\nexec env $KAGENT_FAILING "{BUILD}/kcollect" "$@"\n')
        script.chmod(0o700)
        self.for_every_n(variable, lambda folder, variables: self.record(
            folder, dict.fromkeys(INJECTED, agent) | {"KAGENT_FAILING": " ".join(
                f"{name}={value}" for name, value in variables.items())}), stride)

    def test_the_collector_s_allocations(self):
        self.for_every_n_in_the_collector("FAIL_ALLOCATION", STRIDE)

    def test_the_collector_s_writes(self):
        self.for_every_n_in_the_collector("FAIL_WRITE")

    def assert_whole_or_refused(self, variable, *arguments):
        def run(folder, variables):
            result = subprocess.run([KTRACE, *arguments], cwd=folder, timeout=TIMEOUT_S, text=True,
                                    env=environment(**variables), capture_output=True)
            return result, [path.read_bytes() for path in folder.iterdir() if path.is_file()]

        (self.folder / "plain").mkdir()
        expected, files = run(self.folder / "plain", {})

        def attempt(folder, variables):
            result, written = run(folder, variables)
            if result.returncode:
                self.assertEqual(result.returncode, 3, result.stderr)
                self.assertIn(written, ([], files))
                self.assertIn("ktrace: ", result.stderr)
            else:
                self.assertEqual((result.stdout, written), (expected.stdout, files))

        self.for_every_n(variable, attempt)

    def test_the_allocations_of_an_analysis(self):
        self.ktrace("import", recording("tour"))
        self.assert_whole_or_refused("FAIL_ALLOCATION", "report", self.folder / "trace.db")

    def test_the_writes_of_an_import(self):
        trace = kineto.write(self.folder / "trace.json", kineto.serialized())
        self.assert_whole_or_refused("FAIL_WRITE", "import", trace)

    def test_an_export_that_runs_out_of_room_leaves_the_earlier_file(self):
        for size in range(0, 20000, 2500):
            (self.folder / "out.csv").write_text("earlier")
            self.ktrace("export", recording("launch-bound"), "--format", "csv", "-o", "out.csv",
                        status=3,
                        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (size, size)))
            self.assertEqual((os.listdir(self.folder), (self.folder / "out.csv").read_text()),
                             (["out.csv"], "earlier"))
