/* Picks from a stack the frames that a person would name, beside the user's own line:
 *
 *     finetune.py:24 in <module>                  the user's line
 *     transformers/trainer.py:1520 in train
 *     transformers/.../modeling_bert.py:348       library
 *     torch/nn/modules/module.py in _call_impl
 *     torch/nn/modules/linear.py:134 in forward   via
 *     at::_ops::linear::call                      work
 *     at::_ops::addmm::call
 */
#pragma once

#include "viewer-cli/model/frames.h"
#include "viewer-cli/model/model.h"

struct frame_facts {
    enum frame_kind kind;
    /* The innermost line, up to this frame and under the user's last, of a library that drives the
     * GPU as a user's program would; or NONE. */
    uint32_t library;
    uint32_t planning; /* the outermost frame up to this one with FRAME_CUDNN_PLANNING; or NONE */
};

/* Each is a frame, or NONE. */
struct origin {
    uint32_t library;
    uint32_t via;      /* what that line, or else the user's, called */
    uint32_t work;     /* an operator or an autograd node */
    uint32_t planning; /* see struct frame_facts */
    uint32_t caller;   /* of a native function */
    uint32_t common;   /* the innermost frame that nearly all of the stacks share */
    bool has_other_callers;
};

#define NO_ORIGIN                      \
    ((struct origin){.library = NONE,  \
                     .via = NONE,      \
                     .work = NONE,     \
                     .planning = NONE, \
                     .caller = NONE,   \
                     .common = NONE})

void origins_index(struct model *model);

/* `key` is a frame of the stack that must be named, as one that advice goes by, or NONE. What it
 * calls is then no place of its own. Either frame may be NONE. */
struct origin origin_of(const struct model *model, uint32_t frame, uint32_t key);

/* The innermost line of a stack that is the user's or such a library's, or NONE. */
uint32_t origin_line(const struct model *model, uint32_t frame);

/* An autograd node, or else the operator that the innermost Python code called; or NONE. */
uint32_t origin_work(const struct model *model, uint32_t frame);

/* The frame that names the innermost module of a model: its class, or else its `forward`; or NONE.
 */
uint32_t origin_module(const struct model *model, uint32_t frame);

/* The same, if this very frame is a module's. */
uint32_t origin_module_at(const struct model *model, uint32_t frame);
