/* The man page and the bash completion, from the table of commands. */
#pragma once

#include "viewer-cli/commands/command.h"

void manual_print(const struct command *const *commands, size_t count);
void manual_print_completion(const struct command *const *commands, size_t count);
