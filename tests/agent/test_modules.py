"""What the agent proves from a module's variables and code, on real cubins."""

import re
import shutil
import unittest

from tests.harness import LIVE, Case

NVCC = shutil.which("nvcc")
KERNELS = """\
#define I threadIdx.x
struct Pair { float *a; const float *b; };
__global__ void plain(float *out, const float *in) { out[I] = sinf(in[I]) + atomicAdd(out, 1); }
__global__ void doubles(double *out, const float4 *in) { out[I] += in[I].x + in[I].w + in[I].y; }
__global__ void in_struct(int *out, Pair pair) { out[I] = pair.a[I] + pair.b[I]; }
__global__ void table(int *out, int *const *in) { out[I] = in[0][I]; }
__global__ void longs(double *out, const long *in) { out[I] += ((int *)in[0])[I]; }
__global__ void cast(int *out, const float *in) { out[I] = (*(int **)in)[I]; }
__global__ void copied(int *out, const int *in) { int *p; memcpy(&p, in, 8); out[I] = p[I]; }
__global__ void swapped(int *out, int *in) { out[I] = *(int *)atomicExch((unsigned long long *)in, 0); }
__global__ void textured(int *out, const int *in) { out[I] = tex1Dfetch<int>(*in, I); }
__global__ void printing(int *out, const int *in) { printf("%d", *out + *in); }
"""  # noqa: E501
OPACITIES = {"plain": None, "doubles": None, "in_struct": None, "table": "loads", "longs": "loads",
             "cast": "loads", "copied": "loads", "swapped": "loads", "textured": "code",
             "printing": "code"}
SIMPLE = "__global__ void plain(float *out, const float *in) { *out = *in; }\n"
QUERY = """SELECT kernels.name, opacity FROM kernels JOIN call USING (correlation)
           JOIN touch_set ON touch_set.id = touch_set"""


@unittest.skipUnless(NVCC, "there is no nvcc")
class Modules(Case):
    def compile(self, source, *options):
        (self.folder / "module.cu").write_text("#include <cstdio>\n" + source)
        self.execute(NVCC, "-cubin", "-w", *options, "module.cu")
        names = re.findall(rb"\.text\.(_Z\w+)", (self.folder / "module.cubin").read_bytes())
        return {"MODULE": "module.cubin", "KERNELS": b" ".join(sorted(set(names))).decode()}

    def opacities(self, env, steps=("module", "kernels"), options=()):
        self.ktrace("run", *options, LIVE, "name-buffers", "init", *steps, env=env)
        return {name.split("(")[0]: opacity for name, opacity in self.rows("trace.db", QUERY)}

    def test_only_a_kernel_that_cannot_fetch_an_address_is_clear(self):
        for architecture in self.execute(NVCC, "--list-gpu-code").stdout.split():
            if int(architecture[3:]) in (75, 80, 90, 100, 120):
                with self.subTest(architecture):
                    self.assertEqual(self.opacities(self.compile(KERNELS, "-arch", architecture)),
                                     OPACITIES)

    def test_any_variable_counts(self):
        for variable, *options in (
                ("__constant__ float *v;",), ("__device__ char v;",),
                ("static __device__ int v;", "-rdc=true"),
                ("__device__ int __v[2];\n#define v __v",),
                ("template <int> __device__ bool w;\n#define v w<0>",),
                ("__device__ int *f() { static int kept; return &kept; }\n#define v *f()",)):
            with self.subTest(variable):
                user = "\n__global__ void user(void **out, int *) { *out = &v; }\n"
                env = self.compile(variable + user + SIMPLE, *options)
                self.assertEqual(self.opacities(env)["plain"], "variables")

    def test_the_empty_objects_of_the_toolkit_s_headers_do_not(self):
        env = self.compile("#include <thrust/execution_policy.h>\n" + SIMPLE)
        self.assertIsNone(self.opacities(env)["plain"])

    def test_a_module_that_was_not_seen_proves_nothing(self):
        env = self.compile(SIMPLE)
        self.assertEqual(self.opacities(env, ["kernels"]), {"plain": "unexamined"})
        self.assertEqual(self.opacities(env, ["sleep=1000", "module", "kernels"], ["--delay=50ms"]),
                         {"plain": "unexamined"})

    def test_a_damaged_module_does_not_end_the_program(self):
        env = self.compile(KERNELS)
        for seed in range(4):
            self.assertEqual(
                set(self.opacities(env, [f"bad-modules={seed}", "module", "kernels"]).values()),
                {"unexamined"})
