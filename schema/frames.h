/* Turns stacks with names into the records of a frame tree and its sites, for the collector and the
 * importers. */
#pragma once

#include "base/array.h"
#include "base/intern.h"
#include "schema/record.h"

/* What is not known is NULL or 0. */
struct frame {
    const char *function, *file, *module;
    const char *shapes;     /* of an operator's inputs */
    const char *class_name; /* that defines a Python method */
    const char *folder;     /* in which a relative file was compiled */
    uint64_t offset;
    uint32_t line;
    bool is_own;         /* the user's code, and no library's */
    bool may_be_runtime; /* its module has CUDA's runtime linked in, and no symbol tells it apart */
};

typedef ARRAY(struct frame) frame_list;

/* A zeroed one is empty. */
struct frame_tree {
    struct intern known;
};

/* Returns the frame's number, which is never 0. If it is new, `record` receives its RECORD_FRAME,
 * whose text lasts as long as the tree; otherwise its type is RECORD_PADDING. */
uint32_t frame_tree_add(struct frame_tree *tree, uint32_t process, uint32_t parent,
                        const struct frame *frame, struct record *record);

/* Whether a source file is a library's, by its full path. */
bool frames_is_library_file(const char *path);

/* Relative to the folder that holds its package, if there is one. */
const char *frames_path_in_package(const char *path);

/* Returns the new text of a RECORD_SITE. `inner` is the library frame through which the user's
 * `own` reached CUDA, or else `own`. */
char *frames_site_text(const struct frame *own, const struct frame *inner, const char *source);
