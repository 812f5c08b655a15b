#include "agent/stacks.h"

#include "agent/publish.h"
#include "agent/python.h"
#include "agent/seen.h"
#include "agent/unwind.h"

#include <inttypes.h>
#include <limits.h>
#include <link.h>
#include <stdlib.h>
#include <unistd.h>

enum {
    PYTHON_FRAMES = 160, /* the user's own can lie under those of a deep model */
};

struct search {
    uintptr_t address;
    FILE *text;
};

static char program_path[PATH_MAX];

void stacks_prepare(void)
{
    unwind_prepare();
    if (!*program_path && readlink("/proc/self/exe", program_path, sizeof program_path - 1) < 0)
        *program_path = '\0';
    python_find();
}

static int print_if_inside(struct dl_phdr_info *module, size_t size, void *context)
{
    (void)size;
    const struct search *search = context;
    uintptr_t offset = search->address - module->dlpi_addr;
    for (int i = 0; i < module->dlpi_phnum; i++) {
        const ElfW(Phdr) *segment = &module->dlpi_phdr[i];
        if (segment->p_type != PT_LOAD || offset - segment->p_vaddr >= segment->p_memsz)
            continue;
        const char *name = *module->dlpi_name ? module->dlpi_name : program_path;
        char *absolute = *name == '/' ? NULL : realpath(name, NULL);
        fprintf(search->text, "N\t%" PRIuPTR "\t%s\n", offset, absolute ? absolute : name);
        free(absolute);
        return 1;
    }
    return 0;
}

static void publish_stack(uint64_t key, const struct python_frame *frames, size_t frame_count,
                          const uintptr_t *addresses, size_t address_count)
{
    char *lines = NULL;
    size_t size;
    FILE *text = open_memstream(&lines, &size);
    if (!text)
        return;
    for (size_t i = 0; i < frame_count; i++)
        python_print(text, frames[i]);
    /* One byte back from where it returns to is inside the call. */
    for (size_t i = 0; i < address_count; i++)
        dl_iterate_phdr(print_if_inside, &(struct search){addresses[i] - 1, text});
    if (fclose(text) == 0)
        publish(&(struct record){RECORD_STACK, .as.site = {key}, .text = lines});
    free(lines);
}

uint64_t stacks_take(uint64_t hint)
{
    struct python_frame frames[PYTHON_FRAMES];
    uintptr_t addresses[UNWIND_FRAMES];
    uint64_t key = 0;
    size_t frame_count = python_frames(frames, PYTHON_FRAMES, &key);
    size_t address_count = frame_count ? 0 : unwind_stack(addresses, hint);
    for (size_t i = 0; i < address_count; i++)
        key = seen_mix(key, addresses[i]);
    if (key && seen_first_time(key))
        publish_stack(key, frames, frame_count, addresses, address_count);
    return key;
}
