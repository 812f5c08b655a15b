/* The stacks in another tool's file: what each call was made under, and what its thread did between
 * calls. A stack goes by the number of its innermost frame, and 0 is none. */
#pragma once

#include "base/map.h"
#include "schema/frames.h"
#include "schema/writer.h"

struct foreign;

struct foreign_frame {
    uint64_t offset;
    uint32_t parent;
    uint32_t function, file, module, shapes; /* in `texts` */
    uint32_t line;
    uint64_t is_own; /* wide, since padding would spoil the struct as a key */
};

/* A time that a thread spent in a function or an operator. */
struct foreign_scope {
    int64_t start_ns, end_ns;
    uint32_t pid, thread;
    uint32_t base;  /* the stack above it; one inside another with the same base goes under that */
    uint32_t frame; /* a stack of one, or 0 */
    bool is_leaf;   /* stands for samples only, and not for the calls in its time */
    uint16_t state, wait;
};

/* A zeroed one is empty. */
struct foreign_stacks {
    struct intern known;
    ARRAY(struct foreign_frame) frames;
    ARRAY(struct foreign_scope) scopes;
    struct frame_tree tree;
    struct map written, sites; /* by source and stack */
};

uint32_t foreign_stack(struct foreign *foreign, uint32_t parent, const struct frame *frame);

/* Takes the thread's state from the function's name, where that tells. */
void foreign_add_scope(struct foreign *foreign, struct foreign_scope scope, const char *function);

/* Gives a stack to each call that has none, and adds samples. The calls are in order of time. */
void foreign_stacks_apply(struct foreign *foreign);

/* Writes a stack's frames and site, once for each source. */
void foreign_stack_write(struct foreign *foreign, struct writer *writer, uint32_t source,
                         uint32_t stack);

void foreign_stacks_free(struct foreign_stacks *stacks);
