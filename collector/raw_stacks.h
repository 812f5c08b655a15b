/* One process's stacks before they have names: the raw frames that its agent has published, and the
 * copies of native stacks in its samples. */
#pragma once

#include "base/array.h"
#include "base/intern.h"
#include "collector/unwinder.h"
#include "schema/record.h"

/* A zeroed one is empty. */
struct raw_stacks {
    struct map indices; /* key -> index in frames */
    ARRAY(struct raw_frame) frames;
    struct intern lines;
    struct map copied; /* the keys of the copies so far */
    struct unwinder unwinder;
};

void raw_stacks_add_frame(struct raw_stacks *stacks, const struct record *frame);

/* Returns a new string, as site_of_stack takes it. */
char *raw_stacks_text(const struct raw_stacks *stacks, uint64_t key);

/* Unwinds a sample's copy, and gives the sample that stack, under its Python frames if it has any.
 * Returns its text as a new string if it is new, and otherwise NULL. */
char *raw_stacks_unwind(struct raw_stacks *stacks, struct record *sample);

void raw_stacks_free(struct raw_stacks *stacks);
