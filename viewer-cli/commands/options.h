/* Reading a command's arguments, and showing its help. A failure sets the invocation's error. */
#pragma once

#include "viewer-cli/analysis/measure/selection.h"
#include "viewer-cli/commands/command.h"
#include "viewer-cli/model/cause.h"

enum {
    MAX_OPTIONS = 32
};

/* Fills in a command's own options and the common ones, and returns their number. */
size_t options_of(const struct command *command, const struct option_spec **specs);

/* `argv[0]` is the command's name. */
bool options_parse(struct invocation *invocation, int argc, char **argv);

/* The last value given, or NULL. */
const char *option_value(const struct invocation *invocation, const char *name);

/* Reads a whole number. `what` names it in the error. */
bool options_read_integer(struct invocation *invocation, const char *what, const char *text,
                          int64_t least, int64_t *value);

/* These leave `value` as it is if the option was not given. */
bool option_integer(struct invocation *invocation, const char *name, int64_t least, int64_t *value);
bool option_bounded(struct invocation *invocation, const char *name, int64_t least, int64_t most,
                    int64_t *value);

/* A bare number is in seconds. */
bool option_length(struct invocation *invocation, const char *name, int64_t *ns);

bool options_filter(struct invocation *invocation, struct filter *filter, bool *is_filtered);

/* Returns a new string: the filters as they were given, or nothing. */
char *options_filter_text(const struct invocation *invocation);

void options_print_help(const struct command *command);

/* Adds the causes that each such option lists to a set. */
bool option_causes(struct invocation *invocation, const char *name, cause_set *causes);
