#include "viewer-cli/render/answers/occupancy.h"

#include "viewer-cli/commands/study.h"

#include <ctype.h>
#include <string.h>
#include <strings.h>

enum {
    MOST_SMS = 1 << 16
};

/* Takes sm_75, compute_75, 75, 7.5 and sm_90a. */
static const struct arch *parse_arch(const char *text)
{
    const char *digits = strchr(text, '_');
    bool has_prefix = strncasecmp(text, "sm_", 3) == 0 || strncmp(text, "compute_", 8) == 0;
    digits = has_prefix ? digits + 1 : text;
    char *end;
    long number = strtol(digits, &end, 10);
    if (!isdigit((unsigned char)*digits) || number > 1000)
        return NULL;
    if (*end == '.' && isdigit((unsigned char)end[1])) {
        number = number * 10 + end[1] - '0';
        end += 2;
    }
    end += *end == 'a' || *end == 'f';
    return *end ? NULL : arch_find((int)number / 10, (int)number % 10);
}

static bool option_arch(struct invocation *invocation, struct arch *arch)
{
    const char *text = option_value(invocation, "arch");
    const struct arch *found = text ? parse_arch(text) : arch;
    if (found) {
        *arch = *found;
        return true;
    }
    size_t count;
    const struct arch *all = arch_all(&count);
    error_set(&invocation->error, "'%s' is not a known architecture; choose one of", text);
    for (size_t i = 0; i < count; i++)
        error_set(&invocation->error, "%s sm_%d%d", invocation->error.text, all[i].major,
                  all[i].minor);
    return false;
}

static bool option_dimensions(struct invocation *invocation, const char *name, int64_t *sizes)
{
    const char *text = option_value(invocation, name);
    if (!text)
        return true;
    sizes[1] = sizes[2] = 1;
    const char *rest = text;
    for (int axis = 0; axis < 3 && isdigit((unsigned char)*rest); axis++) {
        char *end;
        sizes[axis] = strtoll(rest, &end, 10);
        if (sizes[axis] && !*end)
            return true;
        if (!sizes[axis] || (*end != ',' && *end != 'x'))
            break;
        rest = end + 1;
    }
    return fail(&invocation->error,
                "--%s takes one to three positive numbers, such as 256 or 16,16, not '%s'", name,
                text);
}

static bool option_shared(struct invocation *invocation, int64_t *bytes)
{
    const char *text = option_value(invocation, "shared");
    if (!text)
        return true;
    char *end;
    int64_t number = min64(strtoll(text, &end, 10), INT32_MAX);
    bool is_kib =
        strcasecmp(end, "K") == 0 || strcasecmp(end, "KB") == 0 || strcasecmp(end, "KiB") == 0;
    if (!isdigit((unsigned char)*text) || (*end && !is_kib))
        return fail(&invocation->error, "--shared takes bytes, such as 4096 or 48K, not '%s'",
                    text);
    *bytes = is_kib ? number * KIB : number;
    return true;
}

/* The options override what `launch` holds. */
static int answer(struct invocation *invocation, const struct health *health, struct launch launch)
{
    if (!option_arch(invocation, &launch.arch) ||
        !option_bounded(invocation, "sms", 1, MOST_SMS, &launch.sms) ||
        !option_dimensions(invocation, "block", launch.block) ||
        !option_dimensions(invocation, "grid", launch.grid) ||
        !option_integer(invocation, "registers", 0, &launch.registers) ||
        !option_shared(invocation, &launch.shared_bytes))
        return STATUS_USAGE;
    if (!arch_is_whole(&launch.arch) || !launch.block[0])
        return refuse(invocation, STATUS_USAGE,
                      health
                          ? "the trace lacks this launch's limits; give --arch, --sms and --block"
                          : "give --arch and --block, or TRACE KERNEL");
    if (launch.grid[0] && !launch.sms)
        return refuse(invocation, STATUS_USAGE, "give --sms too: the waves of a grid depend on it");
    struct fit fit;
    if (!fit_analyse(&fit, &launch, &invocation->error))
        return refuse(invocation, STATUS_USAGE, "this launch is impossible: %s",
                      invocation->error.text);
    if (invocation->as_json)
        render_occupancy_json(health, &launch, &fit);
    else
        render_occupancy_text(health, &launch, &fit);
    return STATUS_DONE;
}

static int report(struct invocation *invocation, const struct study *study, void *unused)
{
    (void)unused;
    uint32_t index = study_find_kernel(invocation, study, invocation->operands[1]);
    if (index == NONE)
        return STATUS_USAGE;
    const struct trace_op_config *op_config = &study->trace->op_configs.items[index];
    const struct trace_device *device = &study->trace->devices.items[op_config->device];
    struct block_needs needs = block_needs_of(op_config);
    struct launch launch = {.arch = device->arch,
                            .sms = device->sms,
                            .registers = needs.registers,
                            .shared_bytes = needs.shared_bytes,
                            .carveout_bytes = needs.carveout_bytes};
    memcpy(launch.grid, op_config->grid, sizeof launch.grid);
    memcpy(launch.block, op_config->block, sizeof launch.block);
    return answer(invocation, study->subject.health, launch);
}

static int run(struct invocation *invocation)
{
    struct filter filter;
    bool is_filtered;
    if (invocation->operand_count == 2)
        return study_run(invocation, report, NULL);
    if (invocation->operand_count)
        return refuse(invocation, STATUS_USAGE,
                      "name a kernel after the trace; \"ktrace kernels\" lists them");
    if (!options_filter(invocation, &filter, &is_filtered) || is_filtered)
        return refuse(invocation, STATUS_USAGE, "filters need a TRACE and a KERNEL");
    return answer(invocation, NULL, (struct launch){0});
}

const struct command occupancy_command = {
    .name = "occupancy",
    .operands = "[TRACE KERNEL]",
    .most_operands = 2,
    .traits = COMMAND_JSON | COMMAND_FILTERS | COMMAND_IGNORES_CALLS,
    .summary = "how many blocks of a launch fit, and what would fit more",
    .details =
        "Works out a launch's theoretical occupancy, its limiter and its waves. It needs no GPU "
        "and no trace. With TRACE KERNEL, it starts from that kernel's recorded launch, and the "
        "options change it.",
    .example = "ktrace occupancy --arch sm_75 --sms 68 --block 256 --registers 50 --grid 3,568,620",
    .options =
        (const struct option_spec[]){
            {.name = "arch", .value = "sm_NN", .help = "the GPU's compute capability"},
            {.name = "sms", .value = "N", .help = "its number of SMs"},
            {.name = "block", .value = "X[,Y,Z]", .help = "threads in a block"},
            {.name = "registers", .value = "N", .help = "for each thread (default: no limit)"},
            {.name = "shared",
             .value = "BYTES",
             .help = "static and dynamic shared memory for each block (default 0)"},
            {.name = "grid", .value = "X[,Y,Z]", .help = "blocks in the grid"},
            {0},
        },
    .run = run,
};
