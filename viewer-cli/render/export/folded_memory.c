#include "viewer-cli/render/export/folded_memory.h"

#include "viewer-cli/render/output/utf8.h"
#include "viewer-cli/render/phrases/holdings.h"

#include <inttypes.h>

void render_folded_memory(FILE *file, const struct memory_use *use)
{
    const struct trace *trace = use->ledger.trace;
    array_each (memory, &use->devices) {
        array_each (stack, &memory->stacks) {
            frame_texts frames = holding_frames(trace, stack->place);
            fprintf(file, "GPU %" PRId64, trace->devices.items[memory->device].id);
            array_each (frame, &frames) {
                /* The format has no way to escape its separators. */
                for (char *at = *frame; (at = strpbrk(at, ";\n\r"));)
                    *at = ' ';
                fputc(';', file);
                utf8_write(file, *frame, strlen(*frame));
            }
            fprintf(file, " %" PRId64 "\n", stack->bytes);
            frame_texts_free(&frames);
        }
    }
}
