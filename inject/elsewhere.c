#include "inject/inject.h"

bool inject_library(int pid, const char *library, const char *entry, int64_t patience_ns,
                    struct error *error)
{
    (void)pid, (void)library, (void)entry, (void)patience_ns;
    return fail(error, "the agent can be loaded into a running process only on x86-64");
}
