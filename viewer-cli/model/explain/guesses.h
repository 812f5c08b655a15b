/* Other tools often record that a thread or a stream waited, but not for what. The operation that
 * ended just before it went on is the likeliest. */
#pragma once

#include "viewer-cli/model/model.h"

struct guesser;

/* Gives each synchronization without a target its blocker. Returns NULL if no process was imported.
 */
struct guesser *guesses_start(struct model *model);

/* Adds the operation's link, if timing shows one. Operations come in order of start. */
void guesses_link(struct guesser *guesser, uint32_t op);

void guesses_free(struct guesser *guesser);
