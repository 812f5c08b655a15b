// Each kernel's name lists what its code holds, after "has".
#include <cstdio>

#define I threadIdx.x
#define KERNEL extern "C" __global__ void
#define FOUR(kind, x) "+" kind(x[0]), "+" kind(x[1]), "+" kind(x[2]), "+" kind(x[3])
#define SIX(x) "r"(x[0]), "r"(x[1]), "r"(x[2]), "r"(x[3]), "r"(x[4]), "r"(x[5])

// clang-format off
KERNEL integers_has(long *x, int *y) { x[I] = x[1] / x[I] + y[1] / y[I]; __syncwarp(); }
KERNEL printing_has(float *x) { printf("%f", x[I]); }
KERNEL division_has_floats(float *x) { x[I] /= x[1]; }
KERNEL sines_has_floats(float *x) { x[I] = sinf(x[I]) * cosf(x[I + 1]) + tanf(x[I + 2]); }
KERNEL functions_has_floats(float *x) { x[I] = powf(x[I], x[1]) + erff(x[2]) + sqrtf(x[3]); }
KERNEL division_has_doubles(double *x) { x[I] /= sqrt(x[1]); }
KERNEL sine_has_doubles(double *x) { x[I] = sin(x[I]); }
KERNEL guesses_has_doubles(double *x) { x[I] = cbrt(x[I]) + erf(x[1]) + tanh(x[2]); }
KERNEL sum_has_doubles(double *x, float *y) { x[I] += y[I]; }
KERNEL literal_has_doubles_widens(float *x) { x[I] *= 0.1; }
KERNEL sine_has_floats_doubles_widens(float *x) { x[I] = 0.1 * sinf(x[I]); }
KERNEL function_has_doubles_widens(float *x) { x[I] = log(double(x[I])); }
KERNEL integer_has_atomics(int *x) { atomicAdd(x + I, 1); }
KERNEL result_has_atomics(int *x) { x[1] = atomicMax(x + I, 1); }
KERNEL swap_has_atomics(int *x) { x[1] = atomicCAS(x + I, 1, 2); }
KERNEL float_has_atomics(float *x) { atomicAdd(x + I, 1); }
KERNEL float_result_has_atomics(float *x) { x[1] = atomicAdd(x + I, 1); }
// clang-format on

KERNEL shared_has_barriers(int *x)
{
    __shared__ int counts[64];
    atomicAdd(counts + x[I], 1);
    __syncthreads();
    x[I] = counts[I];
}

KERNEL array_has_floats_local(float *x, int *at)
{
    float kept[64];
    for (int i = 0; i < 64; i++)
        kept[i] = x[i];
    kept[at[I]] = sinf(x[I]);
    x[I] = kept[at[I + 1]];
}

__device__ __noinline__ float tenth(float x)
{
    return x * 0.1;
}

KERNEL caller_has_doubles_widens(float *x)
{
    x[I] = tenth(x[I]);
}

KERNEL halves_has_tensor(float *c, int *r)
{
    asm("mma.sync.aligned.m16n8k8.row.col.f32.f16.f16.f32 {%0,%1,%2,%3},{%4,%5},{%6},{%0,%1,%2,%3};"
        : FOUR("f", c)
        : SIX(r));
}

KERNEL bytes_has_tensor(int *c, int *r)
{
    asm("mma.sync.aligned.m8n8k16.row.col.s32.s8.s8.s32 {%0,%1},{%4},{%5},{%2,%3};"
        : FOUR("r", c)
        : SIX(r));
}

KERNEL bits_has_tensor(int *c, int *r)
{
    asm("mma.sync.aligned.m8n8k128.row.col.s32.b1.b1.s32.xor.popc {%0,%1},{%4},{%5},{%2,%3};"
        : FOUR("r", c)
        : SIX(r));
}

#if __CUDA_ARCH__ == 750
KERNEL volta_has_tensor(int *c, int *r)
{
    asm("mma.sync.aligned.m8n8k4.row.col.f16.f16.f16.f16 "
        "{%0,%1,%2,%3},{%4,%5},{%6,%7},{%0,%1,%2,%3};"
        : FOUR("r", c)
        : SIX(r));
}
#else
KERNEL matrix_has_tensor_doubles(double *c)
{
    asm("mma.sync.aligned.m8n8k4.row.col.f64.f64.f64.f64 {%0,%1},{%2},{%3},{%0,%1};"
        : FOUR("d", c));
}
#endif

#if __CUDA_ARCH__ == 890 || __CUDA_ARCH__ >= 1200
KERNEL quarters_has_tensor(float *c, int *r)
{
    asm("mma.sync.aligned.m16n8k32.row.col.f32.e4m3.e4m3.f32 "
        "{%0,%1,%2,%3},{%4,%5,%6,%7},{%8,%9},{%0,%1,%2,%3};"
        : FOUR("f", c)
        : SIX(r));
}
#endif

#if __CUDA_ARCH__ == 900
#define WARPGROUP(name, type, kind, form, rest)                                         \
    KERNEL name(type *c, long *at)                                                      \
    {                                                                                   \
        asm volatile("wgmma.fence.sync.aligned; wgmma.mma_async.sync.aligned." form     \
                     " {%0,%1,%2,%3},%4,%5,1" rest "; wgmma.commit_group.sync.aligned;" \
                     "wgmma.wait_group.sync.aligned 0;"                                 \
                     : FOUR(kind, c)                                                    \
                     : "l"(at[0]), "l"(at[1]));                                         \
    }
WARPGROUP(group_halves_has_tensor, float, "f", "m64n8k16.f32.bf16.bf16", ",1,1,0,0")
WARPGROUP(group_quarters_has_tensor, float, "f", "m64n8k32.f32.e4m3.e4m3", ",1,1")
WARPGROUP(group_bytes_has_tensor, int, "r", "m64n8k32.s32.s8.s8", "")
WARPGROUP(group_bits_has_tensor, int, "r", "m64n8k256.s32.b1.b1.and.popc", "")
#elif __CUDA_ARCH__ == 1000
KERNEL fifth_has_tensor(int *r, long *at)
{
    asm volatile("{ .reg .pred p; setp.ne.b32 p,%3,0;"
                 "tcgen05.mma.cta_group::1.kind::f16 [%0],%1,%2,%3,p; }"
                 :
                 : "r"(r[0]), "l"(at[0]), "l"(at[1]), "r"(r[1]));
}

KERNEL pairs_has_floats(float2 *x)
{
    x[I] = __ffma2_rn(x[I], x[1], x[2]);
}
#elif __CUDA_ARCH__ == 1200
KERNEL eighths_has_tensor(float *c, int *r)
{
    asm("mma.sync.aligned.m16n8k64.row.col.kind::mxf4.block_scale.f32.e2m1.e2m1.f32.ue8m0 "
        "{%0,%1,%2,%3},{%4,%5,%6,%7},{%8,%9},{%0,%1,%2,%3},%4,{0,0},%5,{0,0};"
        : FOUR("f", c)
        : SIX(r));
}
#endif
