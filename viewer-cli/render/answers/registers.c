#include "viewer-cli/render/answers/registers.h"

#include "viewer-cli/render/output/json.h"
#include "viewer-cli/render/output/table.h"
#include "viewer-cli/render/output/text.h"
#include "viewer-cli/render/output/words.h"

#include <inttypes.h>

enum {
    NAME_WIDTH = 40
};

static const struct {
    const char *name, *meaning;
} reasons[REASON_COUNT] = {
    [REASON_NOT_IN_LOG] = {"not-in-log",
                           "the log does not name it: it comes from a library or another build"},
    [REASON_OTHER_ARCH] =
        {"other-arch",
         "the log has it only for another architecture, so the driver compiled it anew"},
    [REASON_OTHER_BUILD] = {"other-build", "the program's own count differs for no visible reason: "
                                           "the log is probably from another build"},
    [REASON_CALLEES] = {"callees", "under separate compilation ptxas counts the kernel alone, and "
                                   "the linker raises that to what its callees need"},
    [REASON_MALLOC] = {"malloc",
                       "it calls malloc or free, whose code the driver adds at load time"},
    [REASON_DEVICE_RUNTIME] =
        {"device-runtime", "it launches kernels, through code that the driver adds at load time"},
    [REASON_PRINTF] = {"printf",
                       "it calls printf or assert, whose code the driver adds at load time"},
    [REASON_FLOOR] = {"floor", "no launch gets fewer than 16"},
    [REASON_UNKNOWN] = {"unknown", "the trace does not show why; callees in other files, malloc, "
                                   "printf and device-side launches all raise the count"},
    [REASON_ROUNDING] = {"rounding", "an SM hands out registers in steps of 8 for each thread"},
    [REASON_SPILLS] = {"spills",
                       "values that found no register go to local memory: bytes stored/loaded"},
};

static struct words count_or_dash(bool is_known, int64_t count)
{
    return is_known ? words_of("%" PRId64, count) : words_of("-");
}

static void add_row(struct table_text *table, const char *name,
                    const struct trace_op_config *op_config, const struct register_counts *counts)
{
    const struct compiled_kernel *compiled = counts->compiled;
    struct words why = {""};
    for (enum register_reason reason = 0; reason < REASON_COUNT; reason++)
        if (counts->reasons[reason])
            why = words_of("%s%s%s", why.text, *why.text ? ", " : "", reasons[reason].name);
    table_row(table, count_or_dash(compiled, compiled ? compiled->registers : 0).text,
              count_or_dash(counts->linked, counts->linked).text,
              count_or_dash(counts->launched, counts->launched).text,
              count_or_dash(counts->allocated, counts->allocated).text,
              compiled ? words_of("%" PRId64 "/%" PRId64, compiled->spill_store_bytes,
                                  compiled->spill_load_bytes)
                             .text
                       : "-",
              words_bytes(op_config->local_bytes).text, why.text, name);
}

void render_registers_text(const struct trace *trace, const struct kernel_stats *rows, size_t count,
                           const build_log *log, bool with_full_names)
{
    struct table_text table = {.alignment = "rrrrrrl"};
    bool is_used[REASON_COUNT] = {0};
    table_row(&table, "ptxas", "linked", "launch", "allocated", "spills", "local", "why", "name");
    for (const struct kernel_stats *row = rows; row < rows + count; row++) {
        struct register_counts counts = registers_account(trace, row->op_config, log);
        add_row(&table,
                with_full_names ? row->name : words_kernel_name(row->short_name, NAME_WIDTH).text,
                row->op_config, &counts);
        for (enum register_reason reason = 0; reason < REASON_COUNT; reason++)
            is_used[reason] |= counts.reasons[reason];
    }
    table_print(&table, 0);
    text_blank();
    for (enum register_reason reason = 0; reason < REASON_COUNT; reason++)
        if (is_used[reason])
            text_wrapped(STYLE_FAINT, words_of("%-16s", reasons[reason].name).text, "%s",
                         reasons[reason].meaning);
    text_line("Profilers show the launch's count, and occupancy follows the allocated one.");
    if (!log->count)
        text_line("For ptxas's counts and spills, build with -Xptxas -v and pass the log to "
                  "--ptxas-log.");
}

void render_registers_json(const struct trace *trace, const struct trace_op_config *op_config,
                           const build_log *log)
{
    struct register_counts counts = registers_account(trace, op_config, log);
    struct compiled_kernel compiled =
        counts.compiled ? *counts.compiled : (struct compiled_kernel){0};
    json_int_if("compiled_registers", counts.compiled, compiled.registers);
    json_int_if("linked_registers", counts.linked, counts.linked);
    json_int("allocated_registers", counts.allocated);
    json_int_if("stack_bytes", counts.compiled, compiled.stack_bytes);
    json_int_if("spill_store_bytes", counts.compiled, compiled.spill_store_bytes);
    json_int_if("spill_load_bytes", counts.compiled, compiled.spill_load_bytes);
    json_array("reasons");
    for (enum register_reason reason = 0; reason < REASON_COUNT; reason++)
        if (counts.reasons[reason])
            json_text(NULL, reasons[reason].name);
    json_array_end();
}
