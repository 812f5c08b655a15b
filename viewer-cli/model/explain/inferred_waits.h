/* A trace can show that a thread or a stream waited, but not for what: other tools often leave that
 * out, and a value in memory can be set by anyone. The operation that ended just before the waiter
 * went on is the likeliest. */
#pragma once

#include "viewer-cli/model/model.h"

struct inference;

/* Gives each synchronization without a target its blocker. Returns NULL if the trace can have no
 * such wait.
 */
struct inference *inferred_waits_start(struct model *model);

/* Adds the operation's dependency, if timing shows one. Operations come in order of start. */
void inferred_waits_add(struct inference *inference, uint32_t op);

void inferred_waits_free(struct inference *inference);
