"""An installed ktrace, away from the build."""

import re
import shutil
import unittest

from tests.fault_checks import WORK
from tests.harness import BUILD, IS_SANITIZED, LIVE, Case


@unittest.skipIf(IS_SANITIZED, "a sanitized build is not for installing")
class Install(Case):
    def assert_works(self, prefix):
        ktrace = prefix / "bin" / "ktrace"
        self.assertIn("recorded 100 kernels", self.execute(ktrace, "run", LIVE, *WORK).stderr)
        self.assertIn("recorded 100 kernels", self.execute(LIVE, *WORK, env={
            "CUDA_INJECTION64_PATH": "libkagent.so", "LD_LIBRARY_PATH": prefix / "lib"}).stderr)
        self.assertIn("GPU 0", self.execute(ktrace, "overlap").stdout)
        self.assertIn("MIT", (prefix / "share/doc/ktrace/LICENSE").read_text())

    def install(self):
        self.execute("cmake", "--install", BUILD, "--prefix", self.folder / "first")
        return (self.folder / "first").rename(self.folder / "moved since")

    def test_any_prefix(self):
        self.assert_works(self.install())

    @unittest.skipUnless(shutil.which("dpkg-shlibdeps"), "this is not Debian or Ubuntu")
    def test_the_packages(self):
        self.execute("cpack", "--config", BUILD / "CPackConfig.cmake", "-G", "DEB;TGZ", "-B", ".")
        self.execute("dpkg-deb", "-x", *self.folder.glob("*.deb"), "deb")
        self.assert_works(self.folder / "deb" / "usr")
        (archive,) = self.folder.glob("*.tar.gz")
        self.execute("tar", "xf", archive)
        self.assert_works(self.folder / archive.name.removesuffix(".tar.gz"))

    @unittest.skipUnless(shutil.which("groff"), "there is no groff")
    def test_the_man_page_has_every_command(self):
        page = self.execute("groff", "-man", "-ww", "-Tascii", "-P-cbou",
                            self.install() / "share/man/man1/ktrace.1")
        self.assertEqual(page.stderr, "")
        for command in re.findall(r"^  (\w+)", self.ktrace("--help").stdout, re.MULTILINE):
            self.assertIn(f"   ktrace {command}", page.stdout)

    def test_completion(self):
        script = self.install() / "share/bash-completion/completions/ktrace"
        for typed, offered in {"ov": "overlap",
                               "check --m": "--max-idle --min-overlap --max-memory --max-growth",
                               "whatif --remove host-sync,pagea": "host-sync,pageable-copy",
                               "overlap tr": ""}.items():
            self.assertEqual(offered, self.execute(
                "bash", "-c", '. "$0"; COMP_WORDS=(ktrace "$@"); COMP_CWORD=$#; _ktrace; '
                'echo "${COMPREPLY[@]}"', script, *typed.split()).stdout.strip())
