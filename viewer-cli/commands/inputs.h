/* The traces that a command's operands name, taken one at a time. */
#pragma once

#include "viewer-cli/commands/command.h"
#include "viewer-cli/import/folder.h"

/* Returns an exit status, and sets the invocation's error unless that is STATUS_DONE. */
typedef int input_handler(struct invocation *invocation, const char *path, void *context);

/* Adds the traces of the first operand, or of all operands for a command of many traces, or
 * trace.db. Free the list even on failure. */
bool inputs_list(struct invocation *invocation, bool with_strays, path_list *paths);

/* Runs `handle` on each. Several reports each get a heading, or a place in a JSON array. A filter
 * need only fit one of the traces. */
int inputs_each(struct invocation *invocation, input_handler *handle, void *context);
