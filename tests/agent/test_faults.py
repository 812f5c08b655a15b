"""The program runs on as it would have, and the trace tells the truth."""

import os
import resource
import socket
import sqlite3
import subprocess
import sys
import unittest
from contextlib import closing
from pathlib import Path

from tests.fault_checks import WORK, FaultChecks, collector_stopped, collectors_in
from tests.harness import INJECTED, IS_SANITIZED, KTRACE, LIVE, Case

NOBODY = 65534


class Faults(FaultChecks, Case):
    program = LIVE

    def test_a_full_disk(self):
        def limit():
            resource.setrlimit(resource.RLIMIT_FSIZE, (2 << 20, 2 << 20))
            resource.setrlimit(resource.RLIMIT_CORE, (0, 0))

        bursts = ("launch=4000", "sleep=50") * 40
        result = self.execute(LIVE, "init", *bursts, "exit=3", status=3,
                              env=INJECTED | {"KAGENT_BUFFER_MIB": 1}, preexec_fn=limit)
        self.assert_not_recorded(result, "cannot write trace.db")
        kernels, problems = self.outcome()
        self.assertIn("not-closed", problems)
        self.assertGreater(kernels, 0)

    def test_a_limit_on_file_size_below_the_ring_s(self):
        result = self.execute(LIVE, *WORK, "exit=3", status=3, env=INJECTED, preexec_fn=lambda:
                              resource.setrlimit(resource.RLIMIT_FSIZE, (1 << 20, 1 << 20)))
        self.assert_not_recorded(result, "ulimit -f")

    def test_a_link_stays_a_link(self):
        (self.folder / "big disk").mkdir()
        (self.folder / "trace.db").symlink_to("big disk/my run.db")
        for _ in range(2):
            self.execute(LIVE, *WORK, env=INJECTED)
        self.assertEqual(self.outcome("big disk/my run.1.db"), (100, []))
        self.assertEqual(self.outcome(), (100, []))
        self.assertTrue((self.folder / "trace.db").is_symlink())

    def test_a_reader_that_holds_the_file_throughout(self):
        program = self.start_ready("wait", "launch=50000")
        self.await_kernels(100)
        with closing(sqlite3.connect(self.folder / "trace.db")) as reader:
            reader.execute("BEGIN")
            reader.execute("SELECT count(*) FROM kernels").fetchall()
            self.assertIn("recorded 50100 kernels", program.communicate("\n")[1])
            self.assertEqual(self.counts("trace.db"), (50100, 0, 0))
            self.execute(LIVE, *WORK, env=INJECTED)
        self.assertEqual((self.outcome("trace.1.db"), self.outcome()), ((50100, []), (100, [])))

    def test_runs_that_start_at_once_lose_nothing(self):
        for program in [self.start(LIVE, *WORK, env=INJECTED) for _ in range(12)]:
            self.assertEqual(program.wait(), 0)
        outcomes = [self.outcome(path.name) for path in self.folder.glob("*.db")]
        self.assertEqual((sum(kernels for kernels, _ in outcomes),
                          [problems for _, problems in outcomes if problems]), (1200, []))

    def test_a_program_starts_although_the_collector_of_its_run_is_stopped(self):
        run = self.start(KTRACE, "run", "sh", "-c", 'echo; read line; exec "$@"', "-", LIVE, *WORK,
                         "ready", "wait")
        run.stdout.readline()
        with collector_stopped(self):
            print(file=run.stdin, flush=True)
            self.assertEqual(run.stdout.readline(), "ready\n")
        self.assertIn("recorded 100 kernels", run.communicate("\n")[1])

    def test_a_program_that_closes_its_descriptors(self):
        result = self.execute(LIVE, *WORK, "close=0", *WORK[1:], env=INJECTED)
        self.assertEqual((result.stderr, self.outcome()), ("", (200, [])))

    def test_a_pipeline_ends_with_its_program_while_the_collector_lives_on(self):
        self.start_ready("wait")
        os.kill(*collectors_in(self.folder), 0)
        variables = [f"{name}={value}" for name, value in INJECTED.items()]
        result = self.execute("sh", "-c", '"$@" 2>&1 | cat', "-", "env", *variables, LIVE, *WORK)
        self.assertIn("1 process is still recording", result.stdout)

    @unittest.skipIf(IS_SANITIZED, "a sanitizer's library must be loaded first")
    def test_a_program_with_its_own_sqlite(self):
        script = f"""if True:
            import ctypes, sqlite3
            own = sqlite3.connect("own.db")
            own.execute("CREATE TABLE mine AS SELECT 42")
            cuda = ctypes.CDLL({str(LIVE.with_name("libcudart.so.13"))!r})
            cuda.runtime_start()
            cuda.runtime_launch()
            print(own.execute("SELECT * FROM mine").fetchall())"""
        result = self.execute(sys.executable, "-c", script, env=INJECTED)
        self.assertEqual((result.stdout, self.outcome()), ("[(42,)]\n", (1, [])))

    def test_a_container_s_first_process(self):
        contained = ("unshare", "--user", "--map-root-user", "--pid", "--fork")
        if IS_SANITIZED or subprocess.run([*contained, "true"], capture_output=True).returncode:
            self.skipTest("there are no namespaces to be had")
        self.execute(*contained, LIVE, *WORK, env=INJECTED)
        self.assertEqual(self.outcome(), (100, []))

    def collector_s_sockets(self):
        (collector,) = collectors_in(self.folder)
        local = {f"socket:[{line.split()[6]}]": line.split()[-1]
                 for line in Path("/proc/net/unix").read_text().splitlines()[1:]}
        links = map(os.readlink, Path(f"/proc/{collector}/fd").iterdir())
        return [local.get(link) for link in links if link.startswith("socket:")]

    def test_the_collector_has_one_local_socket(self):
        self.start_ready("wait")
        self.await_kernels(100)
        (name,) = self.collector_s_sockets()
        self.assertTrue(name.startswith("@ktrace-"))

    @unittest.skipUnless(os.geteuid() == 0, "only root can act as another user")
    def test_another_user_is_turned_away(self):
        self.start_ready("wait")
        self.await_kernels(100)
        (name,) = self.collector_s_sockets()
        for user, answered in ((0, True), (NOBODY, False)):
            with socket.socket(socket.AF_UNIX) as client:
                os.seteuid(user)
                try:
                    client.connect("\0" + name[1:])
                    socket.send_fds(client, [b"x"], [client.fileno()])
                    answer = client.recv(1)
                except ConnectionError:
                    answer = b""
                finally:
                    os.seteuid(0)
                self.assertEqual(bool(answer), answered)
