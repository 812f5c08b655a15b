#include "schema/format.h"
#include "viewer-cli/commands/manual.h"
#include "viewer-cli/commands/options.h"
#include "viewer-cli/commands/watcher.h"
#include "viewer-cli/render/output/json.h"
#include "viewer-cli/render/output/text.h"
#include "viewer-cli/render/phrases/common.h"

#include <errno.h>
#include <stdio_ext.h>
#include <string.h>

static const struct command *const commands[] = {
    &run_command,       &attach_command, &overlap_command,  &gaps_command,    &steps_command,
    &ranks_command,     &why_command,    &whatif_command,   &kernels_command, &memory_command,
    &occupancy_command, &share_command,  &timeline_command, &report_command,  &diff_command,
    &check_command,     &info_command,   &sql_command,      &import_command,  &export_command,
    &explain_command,   &doctor_command,
};

static void print_overview(void)
{
    text_line("ktrace records an unmodified CUDA program, and says why its GPU work waited.");
    text_blank();
    text_line("usage: ktrace COMMAND [OPTION...] [ARGUMENT...]");
    text_blank();
    for (size_t i = 0; i < COUNT_OF(commands); i++)
        text_line("  %-11s%s", commands[i]->name, commands[i]->summary);
    text_blank();
    text_line("example: ktrace run -- ./app && ktrace overlap trace.db");
    text_line("more: ktrace COMMAND --help");
}

static const struct command *find_command(const char *name)
{
    for (size_t i = 0; i < COUNT_OF(commands); i++)
        if (strcmp(commands[i]->name, name) == 0)
            return commands[i];
    return NULL;
}

/* For the errors that come before the options are understood. */
static bool mentions_json(char **arguments)
{
    for (; *arguments && strcmp(*arguments, "--") != 0; arguments++)
        if (strcmp(*arguments, "--json") == 0)
            return true;
    return false;
}

static int dispatch(struct invocation *invocation, int argc, char **argv)
{
    const char *name = argv[0];
    if (!name)
        return refuse(invocation, STATUS_USAGE, "no command given; \"ktrace --help\" lists them");
    if (strcmp(name, "--version") == 0) {
        text_line("ktrace " KTRACE_VERSION " (trace format %d)", TRACE_FORMAT);
        return STATUS_DONE;
    }
    if (strcmp(name, "--manual") == 0) {
        manual_print(commands, COUNT_OF(commands));
        return STATUS_DONE;
    }
    if (strcmp(name, "--completion") == 0) {
        manual_print_completion(commands, COUNT_OF(commands));
        return STATUS_DONE;
    }
    bool wants_help =
        strcmp(name, "help") == 0 || strcmp(name, "--help") == 0 || strcmp(name, "-h") == 0;
    if (wants_help && argc == 1) {
        print_overview();
        return STATUS_DONE;
    }
    name = argv[wants_help];
    invocation->command = find_command(name);
    if (!invocation->command)
        return refuse(invocation, STATUS_USAGE,
                      "'%s' is not a command; \"ktrace --help\" lists them", name);
    invocation->as_json &= !(invocation->command->traits & COMMAND_RUNS_PROGRAM);
    if (!wants_help && !options_parse(invocation, argc, argv))
        return STATUS_USAGE;
    if (!wants_help && !option_value(invocation, "help"))
        return invocation->command->run(invocation);
    options_print_help(invocation->command);
    return STATUS_DONE;
}

#define OUT_OF_MEMORY                                                                             \
    "out of memory; take a part of the trace with --from and --to, give --read segments, or use " \
    "fewer cores"

static const struct invocation *running;

/* The lock is never given back, so only one thread speaks. */
static void run_out_of_memory(void)
{
    flockfile(stdout);
    __fpurge(stdout);
    if (running->as_json)
        fputs("{\"error\": \"" OUT_OF_MEMORY "\"}\n", stdout);
    fflush(stdout);
    fputs("ktrace: " OUT_OF_MEMORY "\n", stderr);
    _Exit(watcher_finish(STATUS_BAD_INPUT));
}

int main(int argc, char **argv)
{
    static struct invocation invocation;
    invocation.as_json = mentions_json(argv);
    running = &invocation;
    watcher_start();
    memory_on_exhaustion(run_out_of_memory);
    sqlite3_config(SQLITE_CONFIG_MEMSTATUS, 0); /* which would have threads take turns */
    int status = dispatch(&invocation, argc - 1, argv + 1);
    if (invocation.error.text[0])
        render_error(invocation.error.text, invocation.as_json);
    json_end_if_open();
    array_free(&invocation.options);
    if (fflush(stdout) != 0 || ferror(stdout)) {
        fprintf(stderr, "ktrace: cannot write the output: %s\n", strerror(errno));
        status = STATUS_BAD_INPUT;
    }
    return watcher_finish(status);
}
