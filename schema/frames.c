#include "schema/frames.h"

#include <inttypes.h>
#include <string.h>

static const char *or_empty(const char *text)
{
    return text ? text : "";
}

uint32_t frame_tree_add(struct frame_tree *tree, uint32_t process, uint32_t parent,
                        const struct frame *frame, struct record *record)
{
    struct record_frame body = {.frame = 0,
                                .parent = parent,
                                .line = frame->line,
                                .flags = frame->is_own ? FRAME_IS_OWN : 0,
                                .offset = frame->line ? 0 : frame->offset};
    char *key = text_format("%" PRIu32 " %" PRIu32 " %" PRIu32 " %" PRIu64 "\n%s\n%s\n%s\n%s\n%s\n",
                            process, parent, body.line, body.offset, or_empty(frame->function),
                            or_empty(frame->file), or_empty(frame->module), or_empty(frame->shapes),
                            or_empty(frame->class_name));
    bool is_new;
    body.frame = intern_text(&tree->known, key, &is_new) + 1;
    free(key);
    *record = (struct record){.type = is_new ? RECORD_FRAME : RECORD_PADDING,
                              .as.frame = body,
                              .text = strchr(intern_get(&tree->known, body.frame - 1), '\n') + 1};
    return body.frame;
}

bool frames_is_library_file(const char *path)
{
    static const char *const parts[] = {"/site-packages/", "/dist-packages/", "/lib/python3",
                                        "/lib64/python3",  "/torchinductor_", "<frozen ",
                                        "<eval_with_key>", "/usr/include/",   "/include/c++/"};
    for (size_t i = 0; i < COUNT_OF(parts); i++)
        if (strstr(path, parts[i]))
            return true;
    return false;
}

const char *frames_path_in_package(const char *path)
{
    static const char *const roots[] = {"/site-packages/", "/dist-packages/", "/lib/python3",
                                        "/lib64/python3"};
    for (size_t i = 0; i < COUNT_OF(roots); i++) {
        const char *root = strstr(path, roots[i]);
        const char *end = root ? strchr(root + strlen(roots[i]) - 1, '/') : NULL;
        if (end)
            return end + 1;
    }
    return path;
}

char *frames_site_text(const struct frame *own, const struct frame *inner, const char *source)
{
    char *place = inner->line ? text_format("%s:%" PRIu32, inner->file, inner->line)
                              : text_copy(or_empty(inner->module));
    char *via = text_format("%s%s%s", place, *place && *or_empty(inner->function) ? " in " : "",
                            or_empty(inner->function));
    char *text = text_format("%s\n%s\n%s\n%s\n%s\n", or_empty(own->function), or_empty(own->file),
                             or_empty(own->module), source, inner == own ? "" : via);
    free(via);
    free(place);
    return text;
}
