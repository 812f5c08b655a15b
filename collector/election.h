/* How the kcollect processes started for one output find each other. The first to bind the output's
 * socket collects; the others hand it their ring and exit. The socket is an abstract Unix one: it
 * leaves no file, and both ends refuse another user. */
#pragma once

#include "collector/output.h"

enum election_outcome {
    ELECTION_WON,    /* `listener` is ours */
    ELECTION_JOINED, /* another collector has the ring */
    ELECTION_FAILED,
};

enum election_outcome election_enter(const struct output *output, int ring_descriptor,
                                     int *listener, struct error *error);

/* Returns the descriptor of a ring that another process handed over, or -1 if none is waiting. */
int election_receive(int listener);
