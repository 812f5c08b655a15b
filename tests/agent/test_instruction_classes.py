"""The classes of instruction that the agent finds in real cubins."""

import re
import shutil
import unittest

from tests.harness import BUILD, LIVE, ROOT, Case

NVCC = shutil.which("nvcc")
SOURCE = ROOT / "tests" / "data" / "classes.cu"
CLASSES = ("tensor", "floats", "doubles", "widens", "local", "atomics", "barriers")
KNOWN_BIT = 11
QUERY = """SELECT name, uses_tensor_cores, uses_floats, uses_doubles, widens_floats,
                  uses_local_memory, uses_atomics, uses_barriers FROM kernels"""


def classes_in_name(name):
    return set(name.split("_has")[1].split("_")[1:])


@unittest.skipUnless(NVCC, "there is no nvcc")
class InstructionClasses(Case):
    def compile(self, source, *options, to="module.cubin"):
        """Returns each kernel's bytes of stack."""
        (self.folder / "module.cu").write_text(source)
        log = self.execute(NVCC, "-cubin", "-w", "-Xptxas=-v", *options, "-o", to,
                           "module.cu").stderr
        stacks = dict(re.findall(r"properties for (\w+)\s+(\d+) bytes stack", log))
        return {name: stacks[name] for name in re.findall(r"entry function '(\w+)'", log)}

    def survey(self, stacks, modules=("module.cubin",)):
        lines = self.execute(BUILD / "tests" / "survey", *modules, input="".join(
            f"{name} {size}\n" for name, size in stacks.items())).stdout.splitlines()
        flags = {name: int(number) >> KNOWN_BIT for name, number in map(str.split, lines)}
        return {name: {each for at, each in enumerate(CLASSES, 1) if bits >> at & 1}
                if bits else None for name, bits in flags.items()}

    def recorded(self, names):
        self.ktrace("run", LIVE, "name-buffers", "init", "module", "kernels",
                    env={"MODULE": "module.cubin", "KERNELS": " ".join(names)})
        self.change("trace.db", "UPDATE shape SET registers = 16")  # the double gives none
        return self.rows("trace.db", QUERY)

    def assert_as_named(self, *options):
        stacks = self.compile(SOURCE.read_text(), *options)
        self.assertGreater(len(stacks), 20)
        self.assertEqual(self.survey(stacks), {name: classes_in_name(name) for name in stacks})

    def test_on_each_architecture(self):
        for code in self.execute(NVCC, "--list-gpu-code").stdout.split():
            number = int(code[3:])
            if number in (75, 80, 89, 90, 100, 120):
                with self.subTest(code):
                    self.assert_as_named("-arch", code + "a" * (number >= 90))

    def test_a_function_that_was_compiled_apart_counts_for_its_callers(self):
        self.assert_as_named("-arch=sm_80", "-rdc=true")

    def test_a_call_that_could_go_anywhere_leaves_them_unknown(self):
        stacks = self.compile('extern "C" __global__ void given(void (*f)()) { f(); }', "-rdc=true")
        self.assertEqual(self.survey(stacks), {"given": None})

    def test_so_do_two_kernels_of_one_name_that_differ(self):
        source = """extern "C" __global__ void differs(TYPE *x) { *x *= x[1]; }
                    extern "C" __global__ void same(float *x) { *x *= x[1]; }"""
        self.compile(source, "-DTYPE=float", to="first.cubin")
        stacks = self.compile(source, "-DTYPE=double")
        self.assertEqual(self.survey(stacks, ["first.cubin", "module.cubin"]),
                         {"differs": None, "same": {"floats"}})

    def test_the_view_has_them_unless_the_architecture_is_unknown(self):
        stacks = self.compile("__device__ int variable;\n" + SOURCE.read_text(), "-arch=sm_80")
        names = [name for name in stacks if "local" not in name]  # the double gives no stacks
        self.assertEqual(self.recorded(names), [
            (name, *(each in classes_in_name(name) for each in CLASSES)) for name in names])

        cubin = bytearray((self.folder / "module.cubin").read_bytes())
        cubin[cubin.index(80, 0x30)] = 200  # in the ELF header's flags
        (self.folder / "module.cubin").write_bytes(cubin)
        self.assertEqual({row[1:] for row in self.recorded(names)}, {(None,) * len(CLASSES)})
