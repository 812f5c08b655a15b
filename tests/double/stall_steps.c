#include "tests/double/stall_steps.h"

#include "base/clock.h"
#include "tests/double/double.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <cupti.h>

static uint32_t take_number(char **line)
{
    return (uint32_t)strtoul(strsep(line, " "), NULL, 10);
}

static void each_line(const char *path, long times, void (*take)(char *line))
{
    FILE *file = fopen(path, "r");
    if (!file)
        abort();
    char line[256];
    for (long time = 0; time < times && fseek(file, 0, SEEK_SET) == 0; time++)
        while (fgets(line, sizeof line, file))
            take(line);
    fclose(file);
}

/* Each name has its own handle. */
static struct record *function_of(const char *name)
{
    enum {
        MOST_FUNCTIONS = 64
    };
    static struct record functions[MOST_FUNCTIONS];
    for (size_t at = 0; at < MOST_FUNCTIONS; at++) {
        if (!functions[at].text)
            functions[at] = (struct record){.type = RECORD_FUNCTION, .text = strdup(name)};
        if (strcmp(functions[at].text, name) == 0)
            return &functions[at];
    }
    abort();
}

static void launch(char *line)
{
    static int64_t free_ns;
    struct record *function = function_of(strsep(&line, " "));
    struct record_kernel kernel = {.grid = {1, 1, 1}, .block = {1, 1, 1}, .registers = 16};
    kernel.grid[0] = take_number(&line);
    kernel.block[0] = take_number(&line);
    int64_t length_ns = take_number(&line) * MICROSECOND_NS;
    kernel.op = (struct record_op){.context = FIRST_CONTEXT, .stream = take_number(&line)};
    cuLaunchKernel_params call = {.f = (CUfunction)function,
                                  .hStream = handle_of(kernel.op.stream)};
    kernel.op.correlation = cupti_make_launch("cuLaunchKernel", &call, function->text);
    kernel.op.start_ns = (free_ns > clock_now_ns() ? free_ns : clock_now_ns()) + MICROSECOND_NS;
    kernel.op.end_ns = free_ns = kernel.op.start_ns + length_ns;
    cupti_add_activity(&(struct record){.type = RECORD_KERNEL, .as.kernel = kernel},
                       function->text);
}

void stall_steps_launch(long rounds)
{
    each_line("launches.txt", rounds, launch);
}

static void sample(char *line)
{
    const char *symbol = strsep(&line, " ");
    uint32_t offset = take_number(&line);
    const char *state = strsep(&line, " ");
    uint32_t samples = take_number(&line);
    cupti_add_samples(symbol, offset, state, samples, take_number(&line));
}

void stall_steps_sample(long times)
{
    each_line("samples.txt", times, sample);
}
