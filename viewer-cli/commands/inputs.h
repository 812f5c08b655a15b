/* The traces that a command's operands name, taken one at a time. */
#pragma once

#include "viewer-cli/commands/command.h"

/* Returns an exit status, and sets the invocation's error unless that is STATUS_DONE. */
typedef int input_handler(struct invocation *invocation, const char *path, void *context);

/* Runs `handle` on each trace of the first operand, or of all operands for a command of many
 * traces, or on trace.db. With `frames`, several reports each get a heading, or a place in a JSON
 * array. A filter need only fit one of the traces. */
int inputs_each(struct invocation *invocation, bool frames, input_handler *handle, void *context);
