"""Traces on shared disks, in containers, under awkward paths, and copied while being written."""

import gzip
import os
import shutil
import unittest

from tests import kineto
from tests.fault_checks import collector_stopped
from tests.harness import (AGENT, BUILD, CAN_MOUNT, INJECTED, IS_SANITIZED, KTRACE, LIVE, Case,
                           recording)

AWKWARD = "données 100%25 a?b=c#d 表"


def locks(kind):
    return {"LD_PRELOAD": LIVE.with_name("liblockless.so"), "LOCKS": kind}


class Live(Case):
    def start_recording(self, env=None):
        """Returns once the first 50 of the program's 80 kernels can be read."""
        program = self.start(KTRACE, "run", LIVE, "init", "launch=50", "ready", "wait", "launch=30",
                             env=env)
        program.stdout.readline()  # an earlier reader could hold back the first checkpoint
        self.wait_until(lambda: self.is_readable("trace.db") and self.counts("trace.db")[0] == 50)
        return program

    def assert_ends_whole(self, program):
        self.assertIn("recorded 80 kernels", program.communicate("\n")[1])
        self.assertEqual((self.counts("trace.db"), self.problems("trace.db")), ((80, 0, 0), []))
        self.assertEqual(os.listdir(self.folder), ["trace.db"])

    def kernels(self, trace="trace.db", **options):
        return self.report("sql", trace, "SELECT count(*) FROM kernels", **options)["rows"][0][0]


@unittest.skipIf(IS_SANITIZED, "a sanitizer must be the first library that is loaded")
class SharedDisks(Live):
    def test_a_reader_whose_locks_do_not_reach_the_writer_leaves_it_alone(self):
        program = self.start_recording()
        index = self.folder / "trace.db-shm"
        with collector_stopped(self):  # or it might commit a late sample
            before = index.read_bytes()
            for kind in ("local", "none"):
                self.assertEqual(self.kernels(env=locks(kind) | {"TMPDIR": self.folder}), 50)
            self.assertEqual(index.read_bytes(), before)
        self.assert_ends_whole(program)

    def test_such_a_reader_gets_a_sound_trace_while_the_log_starts_over(self):
        program = self.start(KTRACE, "run", LIVE, "init", "work=0")
        self.wait_until(lambda: self.is_readable("trace.db"))
        while (self.folder / "trace.db").stat().st_size < 12 << 20:
            self.assertEqual(self.report("sql", "trace.db", "SELECT * FROM pragma_quick_check",
                                         env=locks("local"))["rows"], [["ok"]])
        self.assertIn("recorded", program.communicate("\n")[1])
        self.assertNotIn("not-closed", self.problems("trace.db"))

    def test_recording_and_reading_need_no_locks(self):
        program = self.start_recording(locks("none"))
        self.assertNotIn("trace.db-shm", os.listdir(self.folder))
        self.assert_ends_whole(program)
        self.assertEqual(self.kernels(env=locks("none")), 80)
        (self.folder / "packed").write_bytes(gzip.compress((self.folder / "trace.db").read_bytes()))
        self.ktrace("import", "packed", "-o", "copy.db", env=locks("none"))
        self.assertEqual(self.kernels("copy.db", env=locks("none")), 80)


class Copies(Live):
    def copy_live(self, *endings):
        program = self.start_recording()
        (self.folder / "copy").mkdir()
        for ending in endings:
            shutil.copy(self.folder / f"trace.db{ending}", self.folder / "copy")
        program.communicate("\n")

    def test_a_copy_without_its_log_says_so(self):
        self.copy_live("")
        output = self.text("overlap", "copy/trace.db")
        self.assertIn("-wal file", output)
        self.assertIn("cut short", output)

    def test_so_does_one_from_before_the_first_checkpoint(self):
        self.change("early.db", "PRAGMA journal_mode = WAL")
        self.assert_one_line(self.ktrace("overlap", "early.db", status=3), "without its -wal")

    @unittest.skipUnless(CAN_MOUNT, "mount namespaces are not allowed")
    def test_a_copy_with_its_log_opens_in_a_read_only_folder(self):
        self.copy_live("", "-wal")
        output = self.execute(
            "unshare", "-rm", "sh", "-c", 'mount --bind -o ro copy copy && "$@"', "-", KTRACE,
            "sql", "copy/trace.db", "SELECT count(*) FROM kernels").stdout
        self.assertEqual(output.split()[-1], "50")

    def test_reading_a_copy_leaves_no_file(self):
        self.copy_live("", "-wal")
        self.assertEqual(self.kernels("copy/trace.db"), 50)
        self.assertEqual(sorted(os.listdir(self.folder / "copy")), ["trace.db", "trace.db-wal"])


@unittest.skipUnless(CAN_MOUNT, "mount namespaces are not allowed")
class Containers(Case):
    def record_under(self, mounts):
        """Each program sees its folder at another place, and they record at the same time."""
        programs = []
        for count, (folder, place) in enumerate(mounts, 1):
            for name in (folder, place):
                (self.folder / name).mkdir(exist_ok=True)
            programs.append(self.start(
                "unshare", "-rm", "sh", "-c", f'mount --bind {folder} {place} && "$@"', "-",
                KTRACE, "run", "-o", f"{place}/trace.db", LIVE, "init", f"launch={count}", "ready",
                "wait"))
            self.assertEqual(programs[-1].stdout.readline(), "ready\n")
        for program in programs:
            program.communicate("\n")

    def test_one_path_in_two_containers_is_two_traces(self):
        self.record_under([("first", "workspace"), ("second", "workspace")])
        self.assertEqual([self.counts(f"{name}/trace.db")[0] for name in ("first", "second")],
                         [1, 2])

    def test_one_folder_under_two_paths_is_one_trace(self):
        self.record_under([("disk", "here"), ("disk", "there")])
        self.assertEqual(os.listdir(self.folder / "disk"), ["trace.db"])
        self.assertEqual(self.counts("disk/trace.db")[0], 3)


class Paths(Case):
    def setUp(self):
        super().setUp()
        self.folder = self.folder / f"{AWKWARD} %p"
        self.folder.mkdir()
        self.env = {"TMPDIR": self.folder, "HOME": self.folder}

    def test_every_path_that_a_command_takes(self):
        trace, records = f"{AWKWARD}.db", f"{AWKWARD}.krec"
        self.ktrace("run", "-o", trace, "--records", records, LIVE, "init", "launch=5", "sync",
                    env=self.env)
        (self.folder / "packed").write_bytes(gzip.compress((self.folder / trace).read_bytes()))
        imported = kineto.write(self.folder / f"{AWKWARD}.json", kineto.serialized())
        for source in (trace, self.folder / trace, records, "packed", imported):
            for command in (["overlap"], ["overlap", "--read", "segments"], ["steps"], ["why", 1]):
                self.ktrace(command[0], source, *command[1:], env=self.env)
            self.ktrace("diff", source, trace, env=self.env)
            for command in (["import"], ["report"], ["export", "--format", "perfetto"]):
                output = self.folder / f"{AWKWARD}.{command[0]}"
                self.ktrace(*command, source, "-o", output.name, env=self.env)
                self.assertGreater(output.stat().st_size, 0)
                output.unlink()

    def test_a_name_that_looks_like_a_uri(self):
        self.ktrace("run", "-o", "file:a.db?mode=memory", LIVE, "init", "launch=5")
        (self.folder / "file:tmp").mkdir()
        self.ktrace("import", "file:a.db?mode=memory", "-o", "file:b.db",
                    env={"TMPDIR": "file:tmp"})
        self.assertEqual(self.counts("file:b.db")[0], 5)

    def test_a_job_s_folder(self):
        shutil.copy(recording("ranks/late"), self.folder / f"{AWKWARD}.krec")
        self.assertEqual(self.report("ranks", self.folder, env=self.env),
                         self.report("ranks", self.folder / f"{AWKWARD}.krec"))

    def test_the_working_directory_after_a_delay(self):
        self.execute(LIVE, "init", "chdir", "sleep=500", "launch=5",
                     env=INJECTED | {"KAGENT_DELAY": "10ms"})
        self.assertEqual(self.counts("trace.db")[0], 5)

    def test_the_installation(self):
        for part in (KTRACE, AGENT, BUILD / "kcollect", LIVE):
            shutil.copy(part, self.folder)
        self.execute("./ktrace", "run", "./live", "init", "launch=5", "sync")
        self.assertEqual(self.counts("trace.db")[0], 5)
        self.assertIn("live.c", self.value("trace.db", "SELECT max(file) FROM calls"))


class Forks(Case):
    def test_a_child_has_its_own_thread_id(self):
        self.ktrace("run", LIVE, "range", "child", "init", "range", "launch=5")
        self.assertEqual(self.rows("trace.db", "SELECT thread FROM calls UNION "
                                               "SELECT thread FROM ranges"),
                         self.rows("trace.db", "SELECT pid FROM processes"))
