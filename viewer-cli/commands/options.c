#include "viewer-cli/commands/options.h"

#include "base/duration.h"
#include "viewer-cli/render/output/text.h"
#include "viewer-cli/render/output/words.h"

#include <errno.h>
#include <getopt.h>
#include <inttypes.h>
#include <string.h>

enum {
    FORM_WIDTH = 27, /* of an option and its value, in the help */
    FIRST_LONG_CODE = 256,
};

static const struct option_spec filter_options[] = {
    {.name = "device", .value = "ID", .help = "only this GPU"},
    {.name = "process", .value = "PID", .help = "only this process"},
    {.name = "from",
     .value = "TIME",
     .help = "only work after this time since the trace's start, such as 1.5s or 300ms"},
    {.name = "to",
     .value = "TIME",
     .help = "only work before this time; a bare number is in nanoseconds"},
    {.name = "range",
     .value = "NAME",
     .help = "only work issued inside NVTX ranges of this name; * and ? match"},
    {0},
};

static const struct option_spec reading_options[] = {
    {.name = "read",
     .value = "whole|segments",
     .help = "hold all of a trace in memory, or a part at a time (default: by its length)"},
    {0}};
static const struct option_spec json_options[] = {
    {.name = "json", .is_parent_s = true, .help = "print JSON"}, {0}};
static const struct option_spec help_options[] = {
    {.name = "help", .help = "show this help", .letter = 'h'}, {0}};

size_t options_of(const struct command *command, const struct option_spec **specs)
{
    const struct option_spec *const groups[] = {
        command->options,
        command->traits & COMMAND_JSON ? json_options : NULL,
        command->traits & COMMAND_FILTERS ? filter_options : NULL,
        command->traits & COMMAND_FILTERS ? reading_options : NULL,
        help_options,
    };
    size_t count = 0;
    for (size_t group = 0; group < COUNT_OF(groups); group++)
        for (const struct option_spec *spec = groups[group]; spec && spec->name; spec++)
            specs[count++] = spec;
    return count;
}

static bool check_operands(struct invocation *invocation)
{
    const struct command *command = invocation->command;
    if (option_value(invocation, "help") || (invocation->operand_count >= command->least_operands &&
                                             invocation->operand_count <= command->most_operands))
        return true;
    return fail(&invocation->error, "too %s arguments; usage: ktrace %s [OPTION...] %s",
                invocation->operand_count < command->least_operands ? "few" : "many", command->name,
                command->operands);
}

bool options_parse(struct invocation *invocation, int argc, char **argv)
{
    const struct command *command = invocation->command;
    const struct option_spec *specs[MAX_OPTIONS];
    size_t count = options_of(command, specs);
    struct option table[MAX_OPTIONS + 1] = {0};
    char letters[2 * MAX_OPTIONS + 3] = "";
    char *end = stpcpy(letters, command->traits & COMMAND_RUNS_PROGRAM ? "+:" : ":");
    for (size_t i = 0; i < count; i++) {
        table[i] =
            (struct option){.name = specs[i]->name,
                            .has_arg = specs[i]->value != NULL,
                            .flag = NULL,
                            .val = specs[i]->letter ? specs[i]->letter : FIRST_LONG_CODE + (int)i};
        if (specs[i]->letter)
            end = stpcpy(mempcpy(end, &specs[i]->letter, 1), specs[i]->value ? ":" : "");
    }

    opterr = 0;
    for (int code; (code = getopt_long(argc, argv, letters, table, NULL)) != -1;) {
        if (code == ':')
            return fail(&invocation->error, "%s needs a value", argv[optind - 1]);
        if (code == '?')
            return fail(&invocation->error, "%s has no option '%s'; see \"ktrace %s --help\"",
                        command->name,
                        optopt > 0 && optopt < FIRST_LONG_CODE ? words_of("-%c", optopt).text
                                                               : argv[optind - 1],
                        command->name);
        for (size_t i = 0; i < count; i++)
            if (table[i].val == code)
                array_push(&invocation->options,
                           (struct given_option){.name = specs[i]->name,
                                                 .value = specs[i]->value ? optarg : "",
                                                 .spec = specs[i]});
    }
    invocation->operands = argv + optind;
    invocation->operand_count = argc - optind;
    invocation->as_json = option_value(invocation, "json");
    return check_operands(invocation);
}

const char *option_value(const struct invocation *invocation, const char *name)
{
    const char *value = NULL;
    array_each (option, &invocation->options)
        if (strcmp(option->name, name) == 0)
            value = option->value;
    return value;
}

bool options_read_integer(struct invocation *invocation, const char *what, const char *text,
                          int64_t least, int64_t *value)
{
    char *end;
    errno = 0;
    *value = strtoll(text, &end, 10);
    return (end != text && !*end && !errno && *value >= least) ||
           fail(&invocation->error, "%s must be a whole number from %" PRId64 " up, not '%s'", what,
                least, text);
}

bool option_integer(struct invocation *invocation, const char *name, int64_t least, int64_t *value)
{
    const char *text = option_value(invocation, name);
    return !text ||
           options_read_integer(invocation, words_of("--%s", name).text, text, least, value);
}

bool option_bounded(struct invocation *invocation, const char *name, int64_t least, int64_t most,
                    int64_t *value)
{
    return option_integer(invocation, name, least, value) &&
           (*value <= most || fail(&invocation->error, "--%s can be at most %" PRId64, name, most));
}

static bool option_time(struct invocation *invocation, const char *name, int64_t *ns)
{
    const char *text = option_value(invocation, name);
    return !text || duration_parse(text, 1, ns) ||
           fail(&invocation->error, "--%s takes a time such as 1.5s, 300ms or 20us, not '%s'", name,
                text);
}

bool option_length(struct invocation *invocation, const char *name, int64_t *ns)
{
    const char *text = option_value(invocation, name);
    return !text || (duration_parse(text, SECOND_NS, ns) && *ns >= 0) ||
           fail(&invocation->error, "--%s takes a length of time such as 10s or 5min, not '%s'",
                name, text);
}

bool option_causes(struct invocation *invocation, const char *name, cause_set *causes)
{
    bool ok = true;
    array_each (option, &invocation->options) {
        char *list = strcmp(option->name, name) == 0 ? text_copy(option->value) : NULL;
        for (char *rest = list, *word; ok && (word = strsep(&rest, ","));) {
            *causes |= CAUSE_BIT(cause_named(word));
            ok = cause_named(word) ||
                 fail(&invocation->error, "'%s' is not a cause; \"ktrace explain\" lists them",
                      word);
        }
        free(list);
    }
    return ok;
}

bool options_filter(struct invocation *invocation, struct filter *filter, bool *is_filtered)
{
    *filter = FILTER_ALL;
    filter->has_device = option_value(invocation, "device");
    filter->has_process = option_value(invocation, "process");
    filter->range = option_value(invocation, "range");
    *is_filtered = false;
    for (const struct option_spec *spec = filter_options; spec->name; spec++)
        *is_filtered |= option_value(invocation, spec->name) != NULL;
    return option_integer(invocation, "device", 0, &filter->device) &&
           option_integer(invocation, "process", 0, &filter->process) &&
           option_time(invocation, "from", &filter->from_ns) &&
           option_time(invocation, "to", &filter->to_ns) &&
           (filter->from_ns < filter->to_ns ||
            fail(&invocation->error, "--from must be before --to"));
}

char *options_filter_text(const struct invocation *invocation)
{
    char *text = text_copy("");
    for (const struct option_spec *spec = filter_options; spec->name; spec++) {
        const char *value = option_value(invocation, spec->name);
        if (!value)
            continue;
        char *word = text_shell_word(value);
        char *longer = text_format("%s%s--%s %s", text, *text ? " " : "", spec->name, word);
        free(word);
        free(text);
        text = longer;
    }
    return text;
}

void options_print_help(const struct command *command)
{
    const struct option_spec *specs[MAX_OPTIONS];
    size_t count = options_of(command, specs);
    text_line("usage: ktrace %s [OPTION...] %s", command->name, command->operands);
    text_blank();
    text_wrapped(STYLE_PLAIN, "", "%s", command->details);
    text_blank();
    for (size_t i = 0; i < count; i++) {
        const struct option_spec *spec = specs[i];
        struct words form =
            words_of("%s --%s %s", spec->letter ? words_of("-%c,", spec->letter).text : "   ",
                     spec->name, spec->value ? spec->value : "");
        bool fits = strlen(form.text) < FORM_WIDTH;
        if (!fits)
            text_line("  %s", form.text);
        text_wrapped(STYLE_PLAIN, words_of("  %-*s", FORM_WIDTH, fits ? form.text : "").text, "%s",
                     spec->help);
    }
    text_blank();
    text_line("example: %s", command->example);
}
