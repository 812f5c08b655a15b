"""The wheel in a fresh virtual environment, with the CUPTI that PyTorch ships. scripts/package
builds it, or KTRACE_WHEEL names it."""

import os
import sys
import sysconfig
import unittest

from tests.harness import ROOT, Case

WHEEL = os.environ.get("KTRACE_WHEEL") or next((ROOT / "build" / "dist").glob("*.whl"), None)
TRAIN = """\
import torch
model, rows = torch.nn.Linear(4096, 4096).cuda(), torch.randn(4096, 4096, device="cuda")
def train(steps):
    for _ in range(steps):
        with torch.cuda.nvtx.range("step"):
            loss = model(rows).square().mean()
            loss.backward()
train(3)
"""
WHOLE = TRAIN + "print(*{line.split()[-1] for line in open('/proc/self/maps') if 'cupti' in line})"
PARTS = "import ktrace\n" + TRAIN.replace("train(3)", """\
for count in (20, 100):
    with ktrace.record("part.db") as trace:
        train(count)
    train(5)
    kernels = trace.view("kernels")
    print(len(trace.view("ranges")), (kernels.name.str.contains("pow_tensor")).sum() > 0,
          kernels.name.value_counts().min() >= count, trace.overlap()["health"]["complete"])
""")


@unittest.skipUnless(WHEEL, "there is no wheel")
class Wheel(Case):
    def test_a_whole_script_and_parts_of_one(self):
        packages = sysconfig.get_path("purelib")
        self.execute(sys.executable, "-m", "venv", "--without-pip", "venv")
        self.execute(sys.executable, "-m", "pip", "--python", "venv/bin/python", "install",
                     "--no-index", WHEEL)
        (next(self.folder.glob("venv/lib/*/site-packages")) / "torch.pth").write_text(packages)
        (self.folder / "train.py").write_text(WHOLE)
        cupti = self.execute("venv/bin/ktrace", "run", "--", "venv/bin/python", "train.py").stdout
        self.assertTrue(all(path.startswith(packages) for path in cupti.split()), cupti)
        self.assertIn("libcupti", cupti)
        self.assertIn("GPU 0", self.execute("venv/bin/ktrace", "overlap").stdout)
        self.assertEqual(self.execute("venv/bin/python", "-c", PARTS).stdout,
                         "20 True True True\n100 True True True\n")
