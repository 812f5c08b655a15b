"""Runs the built programs as a user would."""

import json
import os
import re
import shutil
import sqlite3
import subprocess
import sys
import tempfile
import time
import unittest
from contextlib import closing
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
BUILD = Path(os.environ.get("KTRACE_BUILD", ROOT / "build")).resolve()
KTRACE = BUILD / "ktrace"
AGENT = BUILD / "libkagent.so"
RECORDINGS = ROOT / "tests" / "recordings"
INJECTED = {"CUDA_INJECTION64_PATH": AGENT, "NVTX_INJECTION64_PATH": AGENT}
PLAYER = BUILD / "tests" / "double" / "player"
LIVE = PLAYER.with_name("live")
IS_SANITIZED = bool(os.environ.get("KTRACE_SANITIZE"))
TIMEOUT_S = 300
IN_KERNELS = {"no-tensor-cores", "misaligned", "layout", "unfused", "small-block", "slow-kernel"}
FROM_SOURCE = {"PYTHONPATH": ROOT / "python", "PATH": f"{BUILD}:{os.environ['PATH']}"}


def succeeds(*command):
    return bool(shutil.which(command[0])) and not subprocess.run(
        command, capture_output=True, check=False).returncode


CAN_MOUNT = succeeds("unshare", "-rm", "true")


def python_with(module):
    """Debian's packages serve only Debian's interpreter."""
    return next((python for python in (sys.executable, "/usr/bin/python3")
                 if succeeds(python, "-c", f"import {module}")), None)


def recording(name):
    return RECORDINGS / f"{name}.krec"


def environment(**added):
    """The caller's environment, less all that would change what is recorded or printed."""
    steering = ("KAGENT_", "CUDA_INJECTION", "NVTX_INJECTION", "NO_COLOR")
    kept = {name: value for name, value in os.environ.items() if not name.startswith(steering)}
    return kept | {name: str(value) for name, value in added.items()}


def launched(output):
    """The kernels, copies and fills that a sample says it issued."""
    counts = re.search(r"launched (\d+) kernels, (\d+) copies, (\d+) fills", output)
    return tuple(int(count) for count in counts.groups())


def recorded_counts(name):
    """The same, for a committed recording."""
    lines = map(str.split, (RECORDINGS / "launched.txt").read_text().splitlines())
    return next(tuple(map(int, counts)) for each, *counts in lines if each == name)


def place_of(path, mark):
    """The line that ends in that comment, as a site begins."""
    (number,) = [number for number, text in enumerate(path.read_text().splitlines(), 1)
                 if text.endswith((f"# {mark}", f"// {mark}"))]
    return f"{path.name}:{number} "


def causes_of_note(report):
    return [finding["cause"] for finding in report["findings"] if finding["of_note"]]


def parts_of(device):
    return {part["kind"]: part["bytes"] for part in device["driver"]["parts"]}


def waits_of(report):
    """The findings, less those on what a kernel does in its own time."""
    return [finding for finding in report["findings"] if finding["cause"] not in IN_KERNELS]


class Case(unittest.TestCase):
    """Each test works in a folder of its own."""

    maxDiff = None

    def setUp(self):
        folder = tempfile.TemporaryDirectory(prefix="ktrace-test-")
        self.addCleanup(folder.cleanup)
        self.folder = Path(folder.name).resolve()

    def execute(self, *command, status=0, env=None, **options):
        options = {"cwd": self.folder, "timeout": TIMEOUT_S} | options
        result = subprocess.run(
            [str(word) for word in command], env=environment(**(env or {})),
            capture_output=True, text=True, errors="replace", check=False, **options)
        self.assertEqual(result.returncode, status, f"{command}\n{result.stdout}{result.stderr}")
        return result

    def start(self, *command, env=None):
        """Starts a program that the test talks to through its input and output."""
        program = subprocess.Popen(
            [str(word) for word in command], env=environment(**(env or {})), cwd=self.folder,
            stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True)
        self.addCleanup(program.__exit__, None, None, None)
        self.addCleanup(program.kill)
        return program

    def ktrace(self, *arguments, **options):
        return self.execute(KTRACE, *arguments, **options)

    def text(self, *arguments):
        """A command's output as one line, whatever its wrapping."""
        return " ".join(self.ktrace(*arguments).stdout.split())

    def report(self, *arguments, **options):
        return json.loads(self.ktrace(*arguments, "--json", **options).stdout)

    def rows(self, trace, query):
        return [tuple(row) for row in self.report("sql", trace, query)["rows"]]

    def value(self, trace, query):
        ((value,),) = self.rows(trace, query)
        return value

    def counts(self, trace):
        return tuple(self.value(trace, f"SELECT count(*) FROM {view}")
                     for view in ("kernels", "copies", "fills"))

    def change(self, trace, sql):
        with closing(sqlite3.connect(self.folder / trace)) as database:
            database.executescript(sql)

    def is_readable(self, trace):
        return subprocess.run([KTRACE, "info", trace], cwd=self.folder, capture_output=True,
                              check=False).returncode == 0

    def problems(self, trace):
        return [kind for (kind,) in self.rows(trace, "SELECT kind FROM health ORDER BY kind")]

    def assert_one_line(self, result, *parts):
        self.assertEqual(len(result.stderr.splitlines()), 1, result.stderr)
        self.assertTrue(result.stderr.startswith("ktrace: "), result.stderr)
        for part in parts:
            self.assertIn(str(part), result.stderr)

    def assert_not_recorded(self, result, reason):
        """It is said as soon as it is known, and at the end."""
        (line,) = set(result.stderr.splitlines())
        self.assertTrue(line.startswith("ktrace: not recording: "), line)
        self.assertIn(reason, line)

    def wait_until(self, condition):
        deadline = time.monotonic() + TIMEOUT_S / 10
        while not condition():
            self.assertLess(time.monotonic(), deadline, "waited in vain")
            time.sleep(0.05)
