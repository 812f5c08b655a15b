#include "viewer-cli/render/answers/occupancy.h"

#include "viewer-cli/render/output/json.h"
#include "viewer-cli/render/output/table.h"
#include "viewer-cli/render/output/text.h"
#include "viewer-cli/render/output/words.h"
#include "viewer-cli/render/phrases/common.h"

#include <inttypes.h>

enum {
    PLAIN_SHARED_BYTES = 48 * KIB /* a kernel must opt in to more */
};

static const char spill_warning[] =
    "capping registers (__launch_bounds__, --maxrregcount) can spill them to local memory, which "
    "may cost more than the occupancy gains; look for spills with -Xptxas -v, and time both";
static const char opt_in_warning[] =
    "over 48 KiB of shared memory must be dynamic, and allowed with "
    "cudaFuncAttributeMaxDynamicSharedMemorySize";

static int64_t threads_of(const struct launch *launch)
{
    return launch->block[0] * launch->block[1] * launch->block[2];
}

static bool limits(const struct occupancy *occupancy, enum limiter limiter)
{
    return occupancy->allowed[limiter] == occupancy->blocks_per_sm;
}

static struct words outcome_of(const struct occupancy *occupancy)
{
    return words_of("%s per SM, %.0f%% occupancy",
                    words_count(occupancy->blocks_per_sm, "block", "blocks").text,
                    100 * occupancy->fraction);
}

static void print_limits(const struct launch *launch, const struct occupancy *occupancy)
{
    struct table_text table = {.alignment = "lrrrl"};
    table_row(&table, "", "a block takes", "an SM has", "blocks", "");
    for (enum limiter limiter = 0; limiter < LIMITER_COUNT; limiter++)
        table_row(&table, words_limiter(limiter), words_of("%d", occupancy->taken[limiter]).text,
                  words_of("%d", limiter_capacity(&launch->arch, limiter)).text,
                  occupancy->taken[limiter] ? words_of("%d", occupancy->allowed[limiter]).text
                                            : "any",
                  limits(occupancy, limiter) ? "limits" : "");
    table_print(&table, 2);
}

static void print_waves(const struct launch *launch, const struct fit *fit)
{
    if (!fit->blocks) {
        text_line("%" PRId64 " blocks fit at once on %" PRId64 " SMs.", fit->wave_blocks,
                  launch->sms);
        return;
    }
    int64_t waves = divide_up(fit->blocks, fit->wave_blocks);
    text_wrapped(STYLE_PLAIN, "",
                 "%" PRId64 " blocks fit at once on %" PRId64 " SMs, so the grid of %" PRId64
                 " takes %s, %s%s full.%s",
                 fit->wave_blocks, launch->sms, fit->blocks,
                 words_count(waves, "wave", "waves").text, waves > 1 ? "the last " : "",
                 words_share(fit->blocks - (waves - 1) * fit->wave_blocks, fit->wave_blocks).text,
                 waves > 1
                     ? " Occupancy is not spare room: a later kernel starts only in that last "
                       "wave, and splitting the grid cannot help."
                     : "");
}

static void print_steps(const struct fit *fit)
{
    static const char *const labels[] = {
        "  registers:     ", "  shared memory: ", "  block size:    "};
    static const char *const units[] = {"or fewer", "bytes or less", "threads"};
    text_line(fit->occupancy.fraction < 1 ? "The next step up, by each alone:"
                                          : "That is the most that an SM holds.");
    for (enum knob knob = 0; fit->occupancy.fraction < 1 && knob < KNOB_COUNT; knob++) {
        const struct fit_step *step = &fit->steps[knob];
        if (step->helps)
            text_line("%s%" PRId64 " %s: %s", labels[knob], step->value, units[knob],
                      outcome_of(&step->occupancy).text);
        else
            text_line("%sno gain", labels[knob]);
    }
    text_line("Up to %" PRId64 " registers, or %" PRId64
              " bytes of shared memory, cost no occupancy.",
              fit->free_registers, fit->free_shared_bytes);
}

static size_t gather_warnings(const struct launch *launch, const struct fit *fit,
                              const char *warnings[2])
{
    size_t count = 0;
    if (limits(&fit->occupancy, LIMITER_REGISTERS))
        warnings[count++] = spill_warning;
    if (launch->shared_bytes > PLAIN_SHARED_BYTES)
        warnings[count++] = opt_in_warning;
    return count;
}

void render_occupancy_text(const struct health *health, const struct launch *launch,
                           const struct fit *fit)
{
    if (health)
        render_health_text(health);
    text_line("sm_%d%d: %" PRId64 " threads, %" PRId64 " registers, %s of shared memory",
              launch->arch.major, launch->arch.minor, threads_of(launch), launch->registers,
              words_bytes(launch->shared_bytes).text);
    text_styled(stdout, STYLE_STRONG, outcome_of(&fit->occupancy).text);
    text_line(", limited by %s", words_limiter(fit->occupancy.limiter));
    text_blank();
    print_limits(launch, &fit->occupancy);
    text_blank();
    if (fit->wave_blocks) {
        print_waves(launch, fit);
        text_blank();
    }
    print_steps(fit);
    const char *warnings[2];
    for (size_t i = 0, count = gather_warnings(launch, fit, warnings); i < count; i++)
        text_wrapped(STYLE_WARNING, "warning: ", "%s", warnings[i]);
}

static void steps_json(const struct fit *fit)
{
    static const char *const keys[] = {"registers", "shared_bytes", "threads"};
    json_object("next");
    for (enum knob knob = 0; knob < KNOB_COUNT; knob++) {
        const struct fit_step *step = &fit->steps[knob];
        if (!step->helps) {
            json_null(keys[knob]);
            continue;
        }
        json_object(keys[knob]);
        json_int("value", step->value);
        json_int("blocks_per_sm", step->occupancy.blocks_per_sm);
        json_real("occupancy", step->occupancy.fraction);
        json_object_end();
    }
    json_object_end();
}

void render_occupancy_json(const struct health *health, const struct launch *launch,
                           const struct fit *fit)
{
    json_begin();
    if (health)
        render_health_json(health);
    json_text("arch", words_of("sm_%d%d", launch->arch.major, launch->arch.minor).text);
    json_int("threads", threads_of(launch));
    json_int("registers", launch->registers);
    json_int("shared_bytes", launch->shared_bytes);
    json_int("blocks_per_sm", fit->occupancy.blocks_per_sm);
    json_real("occupancy", fit->occupancy.fraction);
    json_text("limiter", limiter_name(fit->occupancy.limiter));
    json_array("limiters");
    for (enum limiter limiter = 0; limiter < LIMITER_COUNT; limiter++)
        if (limits(&fit->occupancy, limiter))
            json_text(NULL, limiter_name(limiter));
    json_array_end();
    json_int_if("blocks_at_once", fit->wave_blocks, fit->wave_blocks);
    if (fit->blocks) {
        json_real("waves", (double)fit->blocks / (double)fit->wave_blocks);
        json_int("whole_waves", divide_up(fit->blocks, fit->wave_blocks));
    }
    steps_json(fit);
    json_int("free_registers", fit->free_registers);
    json_int("free_shared_bytes", fit->free_shared_bytes);
    const char *warnings[2];
    json_array("warnings");
    for (size_t i = 0, count = gather_warnings(launch, fit, warnings); i < count; i++)
        json_text(NULL, warnings[i]);
    json_array_end();
    json_end();
}
