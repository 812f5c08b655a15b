"""A job's traces, read by the workers of a real Dask cluster on loopback."""

import json
import os
import shutil
import socket
import subprocess
import unittest

from bench.simulator import Plan, simulate
from tests.harness import Case, environment, python_with

PYTHON = python_with("distributed")
LOOPBACK = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
AWAIT_WORKERS = "import distributed, sys; distributed.Client(sys.argv[1]).wait_for_workers({})"
DIES_IN_ITS_SECOND_TASK = """\
import os, subprocess
run, turns = subprocess.run, iter([True])
def dask_setup(worker):
    subprocess.run = lambda *words, **options: (
        run(*words, **options) if next(turns, False) else os._exit(1))
"""
FREEZES_IN_ITS_FIRST_TASK = """\
import os, signal, subprocess
run = subprocess.run
def dask_setup(worker):
    subprocess.run = lambda words, **options: (
        os.kill(os.getpid(), signal.SIGSTOP) if "--summary" in words else run(words, **options))
"""
RAISES = """\
import os, subprocess
listdir = os.listdir
def refuse(what):
    raise PermissionError(what)
def dask_setup(worker):
    subprocess.run = lambda *words, **options: refuse("no programs")
    os.listdir = lambda path: refuse("no listing") if "closed" in str(path) else listdir(path)
"""
# Each worker finds a folder of its own at this path, as each host would on its local disk.
LOCAL = "/proc/self/cwd/local"


@unittest.skipUnless(PYTHON, "Dask is not installed")
class Dask(Case):
    def setUp(self):
        super().setUp()
        simulate(Plan(4, 2, 2, steps=4, late=(11,), slowdown=1.4), self.folder / "job")
        (self.folder / "job/notes.txt").write_text("not a trace\n")
        (self.folder / "bin").mkdir()
        (self.folder / "bin/python3").write_text(f'#!/bin/sh\nexec "{PYTHON}" "$@"\n')
        (self.folder / "bin/python3").chmod(0o755)
        self.with_dask = {"PATH": f"{self.folder}/bin:{os.environ['PATH']}"}

    def serve(self, module, *options, cwd):
        server = subprocess.Popen([PYTHON, "-m", f"distributed.cli.{module}", *LOOPBACK, *options],
                                  cwd=cwd, env=environment(TMPDIR=cwd), stderr=subprocess.DEVNULL)
        self.addCleanup(server.wait)
        self.addCleanup(server.kill)
        return server

    def start_cluster(self, preload=None):
        """Only the second worker gets the preloaded script."""
        found = self.folder / "scheduler.json"
        self.serve("dask_scheduler", "--port", "0", "--scheduler-file", found, cwd=self.folder)
        self.wait_until(lambda: found.exists() and found.read_text().endswith("}"))
        self.address = json.loads(found.read_text())["address"]
        (self.folder / "faulty.py").write_text(preload or "")
        self.workers = []
        for number in range(2):
            (self.folder / f"host{number}/local").mkdir(parents=True)
            doom = ["--preload", self.folder / "faulty.py"] if preload and number else []
            self.workers.append(self.serve("dask_worker", self.address, "--no-nanny", "--nthreads",
                                           "1", *doom, cwd=self.folder / f"host{number}"))
        self.execute(PYTHON, "-c", AWAIT_WORKERS.format(2), self.address)

    def deal_files(self):
        for rank in range(16):
            shutil.copy(self.folder / f"job/rank{rank}.json",
                        self.folder / f"host{rank // 8}/local")

    def through_dask(self, *arguments, **options):
        return self.report(*arguments, "--dask", self.address, env=self.with_dask, **options)

    def test_the_answers_are_the_same(self):
        self.start_cluster()
        for arguments in (["ranks", "job"], ["ranks", "job", "--from", "30ms"],
                          ["whatif", "job", "--remove", "late-rank", "--scale", "gemm=0.5"]):
            self.assertEqual(self.through_dask(*arguments), self.report(*arguments))
        self.assertEqual(self.through_dask("overlap", "job")["job"],
                         self.report("overlap", "job")["job"])
        self.deal_files()
        report = self.through_dask("ranks", LOCAL)
        self.assertEqual((len(report["ranks"]), report["late"]["rank"]), (16, 11))
        self.assertIn("none of its 2 workers has elsewhere",
                      self.through_dask("ranks", "elsewhere", status=3)["error"])

    def test_the_answer_survives_the_loss_of_a_worker(self):
        self.start_cluster(preload=DIES_IN_ITS_SECOND_TASK)
        self.assertEqual(self.through_dask("ranks", "job"), self.report("ranks", "job"))
        self.assertEqual([worker.poll() for worker in self.workers], [None, 1])

    def test_files_that_only_a_lost_worker_had_are_named(self):
        self.start_cluster(preload=DIES_IN_ITS_SECOND_TASK)
        self.deal_files()
        report = self.through_dask("ranks", LOCAL)
        self.assertGreaterEqual(len(report["missing_ranks"]), 7)
        self.assertIn("the workers that had it were lost", " ".join(report["health"]["warnings"]))

    def test_a_frozen_worker_is_passed_over(self):
        self.start_cluster(preload=FREEZES_IN_ITS_FIRST_TASK)
        self.assertEqual(self.through_dask("ranks", "job"), self.report("ranks", "job"))
        self.assertIn("it did not answer", str(self.through_dask("ranks", "job")["health"]))

    def test_a_worker_s_errors_are_shown(self):
        self.start_cluster(preload=RAISES)
        self.deal_files()
        self.assertIn("its worker raised PermissionError: no programs",
                      str(self.through_dask("ranks", LOCAL)["health"]))
        (self.folder / "closed").mkdir()
        self.assertIn("PermissionError: no listing",
                      self.through_dask("ranks", "closed", status=3)["error"])

    def test_no_module_of_the_current_folder_runs(self):
        self.start_cluster()
        for name in ("logging", "distributed", "__future__"):
            (self.folder / f"{name}.py").write_text("open('ran', 'w'); raise SystemExit(9)")
        self.assertEqual(self.through_dask("ranks", "job"), self.report("ranks", "job"))
        self.assertFalse((self.folder / "ran").exists())

    def test_no_scheduler_and_no_dask_are_each_one_line(self):
        with socket.socket() as silent:
            silent.bind(("127.0.0.1", 0))
            address = "tcp://{}:{}".format(*silent.getsockname())
            self.assert_one_line(self.ktrace("ranks", "job", "--dask", address, env=self.with_dask,
                                             status=3), f"scheduler at {address}")
            (self.folder / "bin/python3").write_text(f'#!/bin/sh\nexec "{PYTHON}" -I -S "$@"\n')
            self.assert_one_line(self.ktrace("ranks", "job", "--dask", address, env=self.with_dask,
                                             status=3), "pip install")
