/* NVIDIA's names, in the order of enum warp_state. The agent reads them, and a trace stores them.
 */
#pragma once

#define WARP_STATE_NAMES                                                                          \
    "other", "selected", "not_selected", "wait", "math_pipe_throttle", "dispatch_stall",          \
        "branch_resolving", "long_scoreboard", "short_scoreboard", "lg_throttle", "tex_throttle", \
        "mio_throttle", "drain", "barrier", "membar", "gmma", "no_instructions", "imc_miss",      \
        "sleeping"
