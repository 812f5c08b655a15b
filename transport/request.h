/* How `ktrace attach` wakes an agent. It leaves a private file, named for the process, and the
 * agent records for as long as that stays. Looking for it takes no descriptor, signal or socket
 * from the program. */
#pragma once

#include "base/error.h"
#include "transport/plan.h"

#include <limits.h>
#include <stdint.h>

/* What a process's agent is known by among its threads. */
#define REQUEST_LISTENER "kagent"
#define REQUEST_RECORDER "kagent-ring" /* there only while it records */

enum request_state {
    REQUEST_RESERVED, /* the asker is not ready yet */
    REQUEST_MADE,
    REQUEST_GRANTED,
    REQUEST_REFUSED, /* the message says why */
};

/* The file's content. */
struct request {
    int64_t id; /* differs from one request to the next */
    int32_t asker;
    uint32_t state;
    char output[PATH_MAX];
    struct error message;
    struct cadence cadence; /* 0 from a release that lacks it */
    char terms[PLAN_TERMS_BYTES];
    uint32_t samples_stalls;
};

/* Fails if another asker's request stands. */
bool request_reserve(int pid, struct request *request, struct error *error);
void request_withdraw(int pid);

/* Returns false if there is none, if it is not this user's alone, or if its asker has died. */
bool request_read(int pid, struct request *request);

/* Does nothing if that request no longer stands. */
void request_update(int pid, const struct request *request);
