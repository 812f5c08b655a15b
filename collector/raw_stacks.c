#include "collector/raw_stacks.h"

#include <stdio.h>

struct raw_frame {
    uint32_t parent; /* a lower index, or NONE */
    uint32_t line;
};

void raw_stacks_add_frame(struct raw_stacks *stacks, const struct record *frame)
{
    struct raw_frame added = {map_get(&stacks->indices, frame->as.raw_frame.parent),
                              intern_text(&stacks->lines, frame->text, NULL)};
    if (map_number(&stacks->indices, frame->as.raw_frame.key) == stacks->frames.count)
        array_push(&stacks->frames, added);
}

char *raw_stacks_text(const struct raw_stacks *stacks, uint64_t key)
{
    char *lines = NULL;
    size_t size;
    FILE *text = memory_require(open_memstream(&lines, &size));
    for (uint32_t at = map_get(&stacks->indices, key); at != NONE;
         at = stacks->frames.items[at].parent) {
        const char *line = intern_get(&stacks->lines, stacks->frames.items[at].line);
        if (*line)
            fprintf(text, "%s\n", line);
    }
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
    if (!count)
        return NULL;
    uint64_t key = sample->as.sample.stack = hash_bytes(places, count * sizeof *places);
    size_t known = stacks->copied.count;
    return map_number(&stacks->copied, key) == known
               ? unwinder_text(&stacks->unwinder, places, count)
               : NULL;
}

void raw_stacks_free(struct raw_stacks *stacks)
{
    map_free(&stacks->indices);
    array_free(&stacks->frames);
    intern_free(&stacks->lines);
    map_free(&stacks->copied);
    unwinder_free(&stacks->unwinder);
}
