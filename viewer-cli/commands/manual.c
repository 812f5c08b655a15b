#include "viewer-cli/commands/manual.h"

#include "viewer-cli/commands/options.h"

#include <stdio.h>

static const char *const variables[][2] = {
    {"CUDA_INJECTION64_PATH=libkagent.so", "records any CUDA program, as ktrace run does"},
    {"KAGENT_OUTPUT", "the trace to write (default trace.db); %h, %p and %q{VAR} give the host, "
                      "the pid and a variable"},
    {"KAGENT_START, KAGENT_DELAY, KAGENT_DURATION, KAGENT_KEEP_LAST, KAGENT_RECORDS",
     "as the options of ktrace run"},
    {"KAGENT_CUPTI", "the libcupti to load"},
    {"KAGENT_BUFFER_MIB", "the shared memory between a process and the collector (default 32)"},
    {"NO_COLOR", "turns colour off"},
};

static void print_line(const char *request, const char *text)
{
    printf("%s\\&", request);
    for (; *text; text++) {
        if (*text == '-' || *text == '\\' || *text == '"')
            fputs(*text == '-' ? "\\-" : *text == '"' ? "\\(dq" : "\\e", stdout);
        else
            putchar(*text);
    }
    putchar('\n');
}

static void print_command(const struct command *command)
{
    char *usage = text_format("ktrace %s %s", command->name, command->operands);
    print_line(".SS ", usage);
    free(usage);
    print_line("", command->details);
    const struct option_spec *specs[MAX_OPTIONS];
    size_t count = options_of(command, specs);
    for (size_t i = 0; i + 1 < count; i++) {
        char letter[] = {'-', specs[i]->letter, ',', ' ', '\0'};
        char *form = text_format("%s--%s %s", specs[i]->letter ? letter : "", specs[i]->name,
                                 specs[i]->value ? specs[i]->value : "");
        print_line(".TP\n.B ", form);
        print_line("", specs[i]->help);
        free(form);
    }
    print_line(".PP\nExample:\n.B ", command->example);
}

void manual_print(const struct command *const *commands, size_t count)
{
    puts(".TH KTRACE 1 \"\" \"ktrace " KTRACE_VERSION "\"\n.SH NAME\n"
         "ktrace \\- say why a CUDA program's GPU work waited, and what a fix would gain\n"
         ".SH SYNOPSIS\n.B ktrace run \\-\\- ./app\n.br\n.B ktrace overlap trace.db\n.SH COMMANDS");
    for (size_t i = 0; i < count; i++)
        print_command(commands[i]);
    puts(".SH ENVIRONMENT");
    for (size_t i = 0; i < COUNT_OF(variables); i++) {
        print_line(".TP\n.B ", variables[i][0]);
        print_line("", variables[i][1]);
    }
    puts(".SH EXIT STATUS\n0 done, 1 a check failed, 2 bad usage, 3 unusable input. ktrace run "
         "returns its program's.\n"
         ".SH SEE ALSO\nThe pages in share/doc/ktrace, and ktrace explain.");
}

void manual_print_completion(const struct command *const *commands, size_t count)
{
    fputs("# shellcheck shell=bash disable=SC2207\n_ktrace() {\n    local "
          "word=${COMP_WORDS[COMP_CWORD]} words\n"
          "    local causes='",
          stdout);
    for (enum cause cause = CAUSE_NONE + 1; cause < CAUSE_COUNT; cause++)
        printf("%s ", cause_info(cause)->name);
    puts("'\n    case $COMP_CWORD:${COMP_WORDS[1]}:${COMP_WORDS[COMP_CWORD - 1]}:$word in");
    fputs("    1:* | 2:help:*) words='", stdout);
    for (size_t i = 0; i < count; i++)
        printf("%s ", commands[i]->name);
    puts("' ;;");
    for (size_t i = 0; i < count; i++) {
        const struct option_spec *specs[MAX_OPTIONS];
        printf("    *:%s:*:-*) words='", commands[i]->name);
        for (size_t at = 0, end = options_of(commands[i], specs); at < end; at++)
            printf("--%s ", specs[at]->name);
        puts("' ;;");
    }
    puts("    *:--format:*) words='perfetto csv' ;;\n"
         "    2:explain:* | *:--remove:* | *:--forbid:*)\n"
         "        COMPREPLY=($(compgen -P \"${word%\"${word##*,}\"}\" -W \"$causes\" -- "
         "\"${word##*,}\"))\n"
         "        return ;;\n    esac\n"
         "    COMPREPLY=($(compgen -W \"$words\" -- \"$word\"))\n}\ncomplete -o default -F _ktrace "
         "ktrace");
}
