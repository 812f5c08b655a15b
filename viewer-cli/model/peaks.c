#include "viewer-cli/model/peaks.h"

#include "viewer-cli/model/device_names.h"

/* The figures are those of the makers' data sheets, without sparsity, as these collect them:
 *
 *   [E] github.com/stas00/ml-engineering, compute/accelerator/README.md
 *   [L] github.com/Lightning-AI/pytorch-lightning, src/lightning/fabric/utilities/throughput.py
 *   [P] github.com/pytorch/pytorch, torch/_inductor/analysis/device_info.py
 *   [S] github.com/winston-zhang-orz/gpu-specs, specs.md
 *   [D] github.com/astroC86/gpu-datasheet, README.md
 *
 * [L] lacks the tensor cores' rate for 16-bit inputs on desktop cards. It is twice that for TF32
 * where sums are kept in FP32, as frameworks keep them. A bandwidth of 0 is left to the trace.
 * The first row that matches counts. */
static const struct {
    const char *pattern;
    double fp64, fp32, tf32, half, fp8, int8, fp4, gb_per_s;
} rows[] = {
    /* clang-format off */
    /* These bear the name of a GPU below, and are slower. */
    {WORD("Laptop|Mobile|Max-Q|MIG|NVL|Ti|SUPER|D"), 0, 0, 0, 0, 0, 0, 0, 0},
    /*                      FP64   FP32   TF32    half    FP8   INT8    FP4  GB/s */
    {WORD("GB200"),            0,     0,  1250,   2500,  5000,  5000, 10000, 8000}, /* E */
    {WORD("B200"),             0,     0,  1125,   2250,  4500,  4500,  9000, 8000}, /* E */
    {WORD("H100 PCIe"),       51,  51.2,   378,    756,  1513,  1513,     0, 2000}, /* E L S */
    {WORD("H100"),            67,    67, 494.5,    989,  1979,  1979,     0, 3350}, /* E P */
    {WORD("H200"),            67,    67, 494.5,    989,  1979,  1979,     0, 4800}, /* E P */
    {WORD("GH200"),           67,    67, 494.5,    989,  1979,  1979,     0,    0}, /* E */
    {WORD("A100*80GB PCIe"), 19.5, 19.5,   156,    312,     0,   624,     0, 1940}, /* D P */
    {WORD("A100*80GB"),     19.5,  19.5,   156,    312,     0,   624,     0, 2039}, /* P */
    {WORD("A100*40GB"),     19.5,  19.5,   156,    312,     0,   624,     0, 1550}, /* D P */
    {WORD("A100"),          19.5,  19.5,   156,    312,     0,   624,     0,    0}, /* P */
    {WORD("L40S"),           1.4,  91.6,   183,    362,   733,   733,     0,  860}, /* E S */
    {WORD("L40"),              0,  90.5,  90.5,    181,     0,   362,     0,    0}, /* L */
    {WORD("L4"),             0.5,  30.3,    60,    121,   242,   242,     0,    0}, /* L S */
    {WORD("A40"),              0,  37.4,  74.8,  149.7,     0, 299.3,     0,  696}, /* D L */
    {WORD("A10"),              1,  31.2,  62.5,    125,     0,   250,     0,  600}, /* D S */
    {WORD("RTX A6000"),        0,  38.7,  77.4,  154.8,     0, 309.7,     0,    0}, /* L */
    {WORD("RTX 4090"),         0,  82.6,  82.6,  165.2,     0, 660.6,     0,    0}, /* L */
    {WORD("RTX 4080"),         0,  48.7,  48.7,   97.4,     0, 389.9,     0,    0}, /* L */
    {WORD("RTX 3090"),         0,  35.6,  35.6,   71.2,     0,   284,     0,    0}, /* L */
    {WORD("RTX 3080"),         0,  29.8,  29.8,   59.6,     0,   238,     0,    0}, /* L */
    {WORD("T4"),               0,   8.1,     0,     65,     0,   130,     0,    0}, /* L */
    {WORD("V100-PCIE"),        7,    14,     0,    112,     0,     0,     0,  900}, /* L */
    {WORD("V100"),           7.8,  15.7,     0,    125,     0,     0,     0,  900}, /* L */
    {WORD("MI350X"),        72.1, 144.2,     0, 2309.6,  4614,  4614,     0, 8000}, /* P */
    {WORD("MI300X"),       163.4, 163.4, 653.7, 1307.4,  2615,  2615,     0, 5300}, /* P */
    {WORD("MI300A"),       122.6, 122.6, 490.3,  980.6,  1961,  1961,     0, 5300}, /* P */
    {WORD("MI210"),         45.3,  45.3,     0,    181,     0,   181,     0, 1600}, /* P */
    /* clang-format on */
};

struct peaks peaks_of(const struct trace_device *device)
{
    size_t at = 0;
    while (at < COUNT_OF(rows) && !device_is_named(device, rows[at].pattern))
        at++;
    if (at == COUNT_OF(rows) || rows[at].half == 0 || device->is_mig)
        return (struct peaks){0};
    return (struct peaks){.tflops = {[NUMBER_FP64] = rows[at].fp64,
                                     [NUMBER_FP32] = rows[at].fp32,
                                     [NUMBER_TF32] = rows[at].tf32,
                                     [NUMBER_FP16] = rows[at].half,
                                     [NUMBER_BF16] = rows[at].half,
                                     [NUMBER_FP8] = rows[at].fp8,
                                     [NUMBER_FP4] = rows[at].fp4,
                                     [NUMBER_INT8] = rows[at].int8},
                          .gb_per_s = device->memory_gb_per_s ? device->memory_gb_per_s
                                                              : rows[at].gb_per_s};
}
