/* A kernel's instructions, and which of them a stalled warp waits for.
 *
 * The GPU samples the instruction that a warp is to run next. For a slow load, that is the first
 * use of its value:
 *
 *     0090  LDG  R3, [R2]      takes scoreboard 2
 *     00a0  IADD R4, R0, R6
 *     00b0  FMUL R3, R3, 2     waits for scoreboard 2: sampled as long_scoreboard
 *
 * The compiler writes both facts into the instructions. So a walk back along the branches, as far
 * as an earlier wait for that scoreboard, finds the load. */
#pragma once

#include "base/opcodes.h"
#include "schema/record.h"

#include <stddef.h>

enum {
    MOST_BLAMED = 8
};

struct sass {
    struct instruction *instructions;
    uint32_t count;
    int architecture;
    uint32_t *first_jump, *next_jump; /* by instruction: lists of the branches that lead to it */
    uint32_t *visits, walks;
};

/* Copies the code. The architecture's opcodes must be known. */
struct sass sass_read(const void *code, size_t size, int architecture);
void sass_free(struct sass *sass);

enum instruction_kind sass_kind(const struct sass *sass, uint32_t index);

/* For each thread; 0 if it is no access to memory. */
uint8_t sass_access_bytes(const struct sass *sass, uint32_t index);

/* Gives the instructions that may have held a warp before this one, the nearest first, and returns
 * their number. That is at least 1: it may be the instruction itself. */
size_t sass_blame(struct sass *sass, uint32_t index, enum warp_state state,
                  uint32_t blamed[MOST_BLAMED]);
