#include "viewer-cli/render/phrases/try.h"

#include "base/shell.h"
#include "viewer-cli/render/output/text.h"

#include <ctype.h>

enum {
    LONGEST_COMMAND = 300
};

/* The line is made to be pasted, so a shell must take all of the command as plain words. */
static bool is_plain_words(const char *command)
{
    bool is_quoted = false;
    for (const unsigned char *at = (const unsigned char *)command; *at; at++) {
        is_quoted ^= *at == '\'';
        if (iscntrl(*at) || (!is_quoted && !strchr(SHELL_PLAIN " '", *at)))
            return false;
    }
    return *command && !is_quoted && strlen(command) <= LONGEST_COMMAND;
}

/* One of several processes was started by something else. A page is made to be passed on, and a
 * command line can hold secrets. */
const char *try_command_of(const struct trace *trace)
{
    const struct trace_process *process = trace->processes.items;
    return trace->processes.count == 1 && !process->is_imported && process->rank < 0 &&
                   !text_diversion() && is_plain_words(process->command)
               ? process->command
               : "YOUR_COMMAND";
}

char *try_of_fix(const struct subject *subject, const struct fix *fix)
{
    const char *after = strstr(subject->path, "after.db") ? "tried.db" : "after.db";
    return fix->setting
               ? text_format("%s ktrace run -o %s -- %s && ktrace diff %s %s", fix->setting, after,
                             try_command_of(subject->model->trace), subject->path, after)
               : NULL;
}
