/* Loads a library into a running process through ptrace, as a debugger would. */
#pragma once

#include "base/error.h"

#include <stdint.h>

/* Borrows a thread at a safe point, has it load `library` and call `entry`, and puts it back as it
 * was. If no safe point comes within `patience_ns`, fails with nothing changed. */
bool inject_library(int pid, const char *library, const char *entry, int64_t patience_ns,
                    struct error *error);
