#include "transport/plan.h"

#include "base/duration.h"
#include "base/number.h"

#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define USUAL_BURST_NS (500 * MILLISECOND_NS)

enum {
    PART_BYTES = 256,
    USUAL_READING_PERIOD_MS = 200,
    USUAL_RING_MIB = 32,
    MOST_RING_MIB = 4096,
};

static bool read_length(const char *variable, int64_t *ns, struct error *error)
{
    const char *text = getenv(variable);
    return !text || !*text || (duration_parse(text, SECOND_NS, ns) && *ns >= 0) ||
           fail(error, "%s takes a length of time such as 10s or 5min, not '%s'", variable, text);
}

static bool read_ring_size(size_t *bytes, struct error *error)
{
    const char *text = getenv("KAGENT_BUFFER_MIB");
    char *end = "";
    unsigned long size = text && *text ? strtoul(text, &end, 10) : USUAL_RING_MIB;
    if (*end || !size || size > MOST_RING_MIB || size & (size - 1))
        return fail(error, "KAGENT_BUFFER_MIB takes a power of two from 1 to %d, not '%s'",
                    MOST_RING_MIB, text);
    *bytes = size << 20;
    return true;
}

/* With a period, the duration is that of each burst. */
static bool read_cadence(struct plan *plan, struct error *error)
{
    struct cadence *cadence = &plan->cadence;
    if (!read_length("KAGENT_EVERY", &cadence->period_ns, error))
        return false;
    if (!cadence->period_ns)
        return true;
    cadence->burst_ns = plan->duration_ns ? plan->duration_ns : USUAL_BURST_NS;
    plan->duration_ns = 0;
    if (plan->start == START_PROFILER)
        return fail(error, "bursts (--every, KAGENT_EVERY) do not go with a start at "
                           "cudaProfilerStart; choose one");
    return cadence->burst_ns < cadence->period_ns ||
           fail(error, "a burst (--duration, KAGENT_DURATION, or else 0.5s) must be shorter than "
                       "its period (--every, KAGENT_EVERY)");
}

static bool read_graphs(struct plan *plan, struct error *error)
{
    const char *text = getenv("KAGENT_GRAPHS");
    plan->times_whole_graphs = text && strcmp(text, "whole") == 0;
    /* CUPTI 13.0 crashes at the launch of a graph that was made before it timed whole ones. */
    if (plan->times_whole_graphs)
        return (plan->start == START_AT_ONCE && !plan->delay_ns && !plan->cadence.period_ns) ||
               fail(error, "whole graphs (--graphs, KAGENT_GRAPHS) can be timed only from the "
                           "start of the program on: not after a delay or a pause, nor in bursts");
    return !text || !*text || strcmp(text, "nodes") == 0 ||
           fail(error, "--graphs and KAGENT_GRAPHS take nodes or whole, not '%s'", text);
}

static bool read_switch(const char *variable, bool *is_on, struct error *error)
{
    const char *text = getenv(variable);
    *is_on = text && strcmp(text, "1") == 0;
    return *is_on || !text || !*text || strcmp(text, "0") == 0 ||
           fail(error, "%s takes 1 or 0, not '%s'", variable, text);
}

bool plan_wants_tensors(void)
{
    bool is_on;
    return read_switch(PLAN_MEMORY_VARIABLE, &is_on, &(struct error){0}) && is_on;
}

bool plan_read(struct plan *plan, struct error *error)
{
    static const char *const starts[] = {"now", "paused", "profiler"};
    const char *start = getenv("KAGENT_START");
    *plan = (struct plan){.sample_period_ns = MILLISECOND_NS,
                          .reading_period_ns = USUAL_READING_PERIOD_MS * MILLISECOND_NS,
                          .ring_bytes = (size_t)USUAL_RING_MIB << 20};
    while (start && *start && strcmp(start, starts[plan->start]) != 0)
        if (plan->start++ == START_PROFILER)
            return fail(error, "KAGENT_START takes now, paused or profiler, not '%s'", start);
    return read_ring_size(&plan->ring_bytes, error) &&
           read_length("KAGENT_DELAY", &plan->delay_ns, error) &&
           read_length("KAGENT_DURATION", &plan->duration_ns, error) &&
           read_length("KAGENT_SAMPLE_PERIOD", &plan->sample_period_ns, error) &&
           read_length("KAGENT_READING_PERIOD", &plan->reading_period_ns, error) &&
           read_length("KAGENT_KEEP_LAST", &plan->keep_ns, error) && read_cadence(plan, error) &&
           read_switch(PLAN_STALLS_VARIABLE, &plan->samples_stalls, error) &&
           read_switch(PLAN_MEMORY_VARIABLE, &(bool){0}, error) && read_graphs(plan, error);
}

void plan_terms(const struct plan *plan, char terms[PLAN_TERMS_BYTES])
{
    const char *records = getenv("KAGENT_RECORDS");
    const char *held = getenv(PLAN_HELD_VARIABLE);
    /* `ktrace run` takes the first from its command, since the file cannot be created twice. */
    const char *inherited = held && strchr(held, ' ') ? strchr(held, ' ') + 1 : "";
    records = records && *records ? records : inherited;
    *terms = '\0';
    if (plan->keep_ns || *records)
        snprintf(terms, PLAN_TERMS_BYTES, "%" PRId64 " %s", plan->keep_ns, records);
}

const char *plan_output_pattern(void)
{
    const char *output = getenv("KAGENT_OUTPUT");
    return output && *output ? output : "trace.db";
}

/* Returns 0 if the text does not start with a field. */
static size_t field_length(const char *at)
{
    if (strncmp(at, "%q{", 3) == 0 && strchr(at, '}'))
        return strcspn(at, "}") + 1;
    return at[0] == '%' && at[1] && strchr("hp%", at[1]) ? 2 : 0;
}

/* Writes what the start of `at` stands for, and returns its length there; 0 on failure. */
static size_t expand_one(const char *at, char *part, struct error *error)
{
    memset(part, 0, PART_BYTES);
    size_t length = field_length(at);
    if (length && at[1] == 'q') {
        snprintf(part, PART_BYTES, "%.*s", (int)length - 4, at + 3);
        const char *value = getenv(part);
        if (!value)
            return fail(error, "the output's path needs the variable %s, which is not set", part);
        snprintf(part, PART_BYTES, "%s", value);
        return length;
    }
    if (length && at[1] == 'h')
        gethostname(part, PART_BYTES - 1);
    else if (length && at[1] == 'p')
        snprintf(part, PART_BYTES, "%d", getpid());
    else
        part[0] = at[0];
    return length ? length : 1;
}

bool plan_expand_output(const char *pattern, char *path, struct error *error)
{
    size_t used = 0;
    *path = '\0';
    while (*pattern) {
        char part[PART_BYTES];
        size_t length = expand_one(pattern, part, error);
        if (!length)
            return false;
        pattern += length;
        used += (size_t)snprintf(path + used, PATH_MAX - used, "%s", part);
        if (used >= PATH_MAX)
            return fail(error, "the output's path is too long");
    }
    return true;
}

void plan_output_glob(const char *pattern, char *glob, size_t room)
{
    char *end = glob;
    for (size_t length; *pattern && end + 2 < glob + room; pattern += length) {
        length = field_length(pattern);
        bool is_literal = !length || pattern[1] == '%';
        if (is_literal && strchr("*?[\\", *pattern))
            *end++ = '\\';
        *end++ = (char)(is_literal ? *pattern : '*');
        length = length ? length : 1;
    }
    *end = '\0';
}
