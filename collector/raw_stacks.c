#include "collector/raw_stacks.h"

#include <stdio.h>

struct raw_frame {
    uint32_t parent, native; /* lower indices, or NONE */
    uint32_t line;
};

void raw_stacks_add_frame(struct raw_stacks *stacks, const struct record *frame)
{
    struct raw_frame added = {.parent = map_get(&stacks->indices, frame->as.raw_frame.parent),
                              .native = map_get(&stacks->indices, frame->as.raw_frame.native),
                              .line = intern_text(&stacks->lines, frame->text, NULL)};
    if (map_number(&stacks->indices, frame->as.raw_frame.key) == stacks->frames.count)
        array_push(&stacks->frames, added);
}

static void print_under_python(const struct raw_stacks *stacks, uint32_t at, FILE *text)
{
    for (; at != NONE; at = stacks->frames.items[at].parent) {
        const char *line = intern_get(&stacks->lines, stacks->frames.items[at].line);
        if (*line)
            fprintf(text, "U%s\n", line + 1);
    }
}

static void print_stack(const struct raw_stacks *stacks, uint64_t key, FILE *text)
{
    for (uint32_t at = map_get(&stacks->indices, key); at != NONE;
         at = stacks->frames.items[at].parent) {
        const char *line = intern_get(&stacks->lines, stacks->frames.items[at].line);
        print_under_python(stacks, stacks->frames.items[at].native, text);
        if (*line)
            fprintf(text, "%s\n", line);
    }
}

char *raw_stacks_text(const struct raw_stacks *stacks, uint64_t key)
{
    char *lines = NULL;
    size_t size;
    FILE *text = memory_require(open_memstream(&lines, &size));
    print_stack(stacks, key, text);
    fclose(text);
    return memory_require(lines);
}

char *raw_stacks_unwind(struct raw_stacks *stacks, struct record *sample)
{
    struct stack_copy copy;
    uint64_t places[MOST_UNWOUND];
    size_t count =
        stack_copy_decode(&copy, sample->text) ? unwinder_run(&stacks->unwinder, &copy, places) : 0;
    sample->text = "";
    uint64_t python = sample->as.sample.stack;
    if (!count)
        return NULL;
    uint64_t key = sample->as.sample.stack = hash_bytes(places, count * sizeof *places) ^ python;
    size_t known = stacks->copied.count;
    if (map_number(&stacks->copied, key) != known)
        return NULL;
    char *lines = NULL;
    size_t size;
    FILE *text = memory_require(open_memstream(&lines, &size));
    unwinder_print(&stacks->unwinder, places, count, python ? 'U' : 'N', text);
    print_stack(stacks, python, text);
    fclose(text);
    return memory_require(lines);
}

void raw_stacks_free(struct raw_stacks *stacks)
{
    map_free(&stacks->indices);
    array_free(&stacks->frames);
    intern_free(&stacks->lines);
    map_free(&stacks->copied);
    unwinder_free(&stacks->unwinder);
}
