"""What scripts/package built, away from the checkout and on glibc 2.28."""

import re
import subprocess
import unittest

from tests.agent.test_python import RECORDS_A_PART
from tests.harness import CAN_MOUNT, ROOT, Case

DIST = ROOT / "build" / "dist"
TOOLS = ROOT / "build" / "package-tools"
SYSROOT = TOOLS / "x86_64-conda-linux-gnu" / "sysroot"
DOUBLE = ROOT / "build" / "package-double" / "tests" / "double"
# Every program that starts under this gets the old loader, and so the old libraries.
ON_OLD_GLIBC = ("unshare", "-rm", "sh", "-c", 'mount --bind /dev/null /etc/ld.so.cache && '
                'mount --bind "$0" /lib64 && exec "$@"', SYSROOT / "lib64")
TRAIN = """\
import ctypes, os
cuda = ctypes.CDLL("libcudart.so.13")
cuda.runtime_start()
for _ in range(5):
    cuda.runtime_launch()
print(os.confstr("CS_GNU_LIBC_VERSION"))
"""


@unittest.skipUnless(CAN_MOUNT, "mount namespaces are not allowed")
class Packages(Case):
    @classmethod
    def setUpClass(cls):
        build = DOUBLE.parent.parent
        for command in (["-S", ROOT, "-B", build, "-DKTRACE_TESTS=ON", "-DKTRACE_SAMPLES=OFF",
                         f"-DCMAKE_TOOLCHAIN_FILE={ROOT}/cmake/OldGlibc.cmake"],
                        ["--build", build, "--target", "live"]):
            subprocess.run(["env", f"KTRACE_SYSROOT={SYSROOT}", "cmake", *command], check=True,
                           stdout=subprocess.DEVNULL)

    def assert_records(self, prefix, python=TOOLS / "bin" / "python", under=ON_OLD_GLIBC):
        (self.folder / "train.py").write_text(TRAIN)
        ktrace = prefix / "bin" / "ktrace"
        result = self.execute(*under, ktrace, "run", "--", python, "train.py",
                              env={"LD_LIBRARY_PATH": DOUBLE})
        self.assertEqual("glibc 2.28" in result.stdout, bool(under))
        self.assertIn("recorded 5 kernels", result.stderr)
        self.assertIn("GPU 0", self.execute(*under, ktrace, "overlap").stdout)
        self.assertIn("train.py:5", self.execute(*under, ktrace, "kernels", "--by", "line").stdout)
        self.assertIn(f"CUDA_INJECTION64_PATH={prefix}/lib/libkagent.so\n",
                      self.execute(*under, ktrace, "doctor", status=1,
                                   env={"KAGENT_CUPTI": "none"}).stdout)

    def install(self, *what, **options):
        self.execute(TOOLS / "bin" / "python", "-m", "venv", "venv")
        self.execute("venv/bin/pip", "install", "--no-index", *what, **options)
        return self.folder / "venv"

    def test_the_tarball(self):
        (archive,) = DIST.glob("*.tar.gz")
        self.execute("tar", "xf", archive)
        prefix = self.folder / archive.name.removesuffix(".tar.gz")
        self.assert_records(prefix)
        program = self.start(*ON_OLD_GLIBC, DOUBLE / "live", "init", "ready", "work=100")
        program.stdout.readline()
        self.assertRegex(self.execute(
            "nsenter", "-t", program.pid, "-U", "-m", "--preserve-credentials", "-w",
            prefix / "bin" / "ktrace", "attach", program.pid, "--for", "300ms").stderr,
            r"recorded [1-9]\d* kernels")

    def test_the_deb(self):
        (deb,) = DIST.glob("*.deb")
        self.assertEqual(self.execute("dpkg-deb", "-f", deb, "Depends").stdout, "libc6 (>= 2.28)\n")
        self.execute("dpkg-deb", "-x", deb, "deb")
        self.assert_records(self.folder / "deb" / "usr")

    def test_the_wheel(self):
        (wheel,) = DIST.glob("*-py3-none-manylinux_2_28_x86_64.whl")
        shown = self.execute(TOOLS / "bin" / "auditwheel", "show", wheel).stdout
        self.assertLessEqual(int(re.search(r'"manylinux_2_(\d+)_', shown)[1]), 28)
        prefix = self.install(wheel)
        self.assert_records(prefix, prefix / "bin" / "python")
        self.assertEqual(self.execute(*ON_OLD_GLIBC, "venv/bin/python", "-c", RECORDS_A_PART,
                                      env={"LD_LIBRARY_PATH": DOUBLE}).stdout, "7\n3\n")

    def test_the_wheel_under_a_target(self):
        (wheel,) = DIST.glob("*.whl")
        python = TOOLS / "bin" / "python"
        self.execute(python, "-m", "pip", "install", "--no-index", "--target", "site", wheel)
        env = {"LD_LIBRARY_PATH": DOUBLE, "PYTHONPATH": self.folder / "site"}
        self.assert_one_line(self.execute("site/bin/ktrace", "run", DOUBLE / "live", "init",
                                          "launch=5"), "recorded 5 kernels")
        self.assertEqual(self.execute(python, "-c", RECORDS_A_PART, env=env).stdout, "7\n3\n")

    def test_a_git_url(self):
        """It builds the last commit against this system's libraries, with the back end at hand."""
        (packages,) = TOOLS.glob("lib/python3.??/site-packages")
        prefix = self.install("--no-build-isolation", f"git+{ROOT.as_uri()}",
                              env={"PYTHONPATH": packages})
        self.assert_records(prefix, prefix / "bin" / "python", under=())
