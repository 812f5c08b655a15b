#include "viewer-cli/analysis/steps/range_names.h"

#include "base/map.h"

#include <ctype.h>
#include <fnmatch.h>

/* Patterns as the shell has them, in any case. The first that fits counts. */
static const struct name_row {
    enum range_meaning meaning;
    const char *pattern;
} rows[] = {
    {.meaning = RANGE_PROFILER_STEP, .pattern = "ProfilerStep#*"},
    /* vLLM's, and then SGLang's. A draft model's passes are parts of the next step. */
    {.meaning = RANGE_ENGINE_STEP, .pattern = "execute_*context_*generation_*"},
    {.meaning = RANGE_NO_STEP, .pattern = "step\\[draft*"},
    {.meaning = RANGE_ENGINE_STEP, .pattern = "step\\[[a-z]* bs=*"},

    {.meaning = RANGE_COMPILATION, .pattern = "XlaCompile*"},
    {.meaning = RANGE_COMPILATION, .pattern = "XlaAutotun*"},
    {.meaning = RANGE_COMPILED_CALL, .pattern = "XlaModule:*"},
    {.meaning = RANGE_NO_STEP, .pattern = "Xla*:#*"},
    {.meaning = RANGE_NO_STEP, .pattern = "Thunk:*"},

    /* emit_nvtx adds one of these numbers to the name of each operator. */
    {.meaning = RANGE_NO_STEP, .pattern = "*, op_id = *"},
    {.meaning = RANGE_NO_STEP, .pattern = "*, seq = *"},
    {.meaning = RANGE_NO_STEP, .pattern = "aten::*"},
    {.meaning = RANGE_NO_STEP, .pattern = "*autograd::*"},
    {.meaning = RANGE_NO_STEP, .pattern = "c10d::*"},
    {.meaning = RANGE_NO_STEP, .pattern = "FSDP::*"},
    {.meaning = RANGE_NO_STEP, .pattern = "Optimizer.*#*"},
    {.meaning = RANGE_NO_STEP, .pattern = "enumerate(DataLoader)*"},
    {.meaning = RANGE_NO_STEP, .pattern = "*CompiledFxGraph*"},
    {.meaning = RANGE_NO_STEP, .pattern = "Torch-Compiled Region*"},
    {.meaning = RANGE_NO_STEP, .pattern = "nccl*"},
    {.meaning = RANGE_NO_STEP, .pattern = "MPI_*"},
    {.meaning = RANGE_NO_STEP, .pattern = "cub::*"},
    {.meaning = RANGE_NO_STEP, .pattern = "thrust::*"},
    {.meaning = RANGE_NO_STEP, .pattern = "cublas*"},
    {.meaning = RANGE_NO_STEP, .pattern = "cudnn*"},

    {.meaning = RANGE_NO_STEP, .pattern = "*micro*step*"},
    {.meaning = RANGE_NO_STEP, .pattern = "*micro*batch*"},
    {.meaning = RANGE_CALLED_STEP, .pattern = "*step*"},
    {.meaning = RANGE_CALLED_STEP, .pattern = "iter*"},
    {.meaning = RANGE_CALLED_STEP, .pattern = "*[ _]iter*"},
    {.meaning = RANGE_UNKNOWN, .pattern = "*epoch*batch*"},
    {.meaning = RANGE_NO_STEP, .pattern = "*epoch*"},
    {.meaning = RANGE_NO_STEP, .pattern = "*layer*"},
    {.meaning = RANGE_NO_STEP, .pattern = "*block*"},
};

static const char *const library_domains[] = {"CCCL", "NCCL", "MPI", "cuBLAS", "cuDNN", "TensorRT"};

static const struct name_row *row_of(const char *name)
{
    for (const struct name_row *row = rows; row < rows + COUNT_OF(rows); row++)
        if (fnmatch(row->pattern, name, FNM_CASEFOLD) == 0)
            return row;
    return NULL;
}

static enum range_meaning meaning_of(const struct trace *trace, const struct trace_range *range)
{
    for (size_t i = 0; range->domain != NONE && i < COUNT_OF(library_domains); i++)
        if (strcmp(trace->names.items[range->domain].text, library_domains[i]) == 0)
            return RANGE_NO_STEP;
    const struct name_row *row = row_of(trace->names.items[range->name].text);
    return row ? row->meaning : RANGE_UNKNOWN;
}

enum range_meaning *range_meanings(const struct trace *trace)
{
    enum range_meaning *meanings = memory_zeroed(trace->ranges.count, sizeof *meanings);
    struct map known = {0};
    array_each (range, &trace->ranges) {
        uint64_t key = pair_key(range->domain, range->name);
        if (map_get(&known, key) == NONE)
            map_put(&known, key, meaning_of(trace, range));
        meanings[range - trace->ranges.items] = map_get(&known, key);
    }
    map_free(&known);
    return meanings;
}

/* An engine also names the kind of each step, as in "step[DECODE bs=4]". */
char *range_stem(const char *name)
{
    const struct name_row *row = row_of(name);
    char *stem = text_copy(row && row->meaning == RANGE_ENGINE_STEP ? row->pattern : name);
    char *end = stem;
    for (const char *at = stem; *at; at++)
        if (!isdigit((unsigned char)*at))
            *end++ = *at;
    *end = '\0';
    return stem;
}
