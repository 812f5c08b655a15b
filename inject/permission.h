/* Whether this user may trace a process. */
#pragma once

#include "base/error.h"

/* Names the setting that keeps this user from tracing a process of their own, with its remedy; NULL
 * if none is known to. */
const char *inject_obstacle(void);

/* Why ptrace refused this process. */
void inject_explain_refusal(int pid, struct error *error);
