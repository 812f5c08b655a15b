#include "agent/loaded_libraries.h"

#include "agent/unwind.h"
#include "base/prefix.h"

#include <dlfcn.h>
#include <limits.h>
#include <link.h>
#include <stdatomic.h>
#include <stdio.h>

enum {
    MOST_RANGES = 32
};

const struct logger *const loggers[LIBRARY_COUNT] = {
    [LIBRARY_CUBLAS] = &cublas_logger, [LIBRARY_CUDNN] = &cudnn_logger};

/* Of their code. Ranges are only added, so any thread may read them. */
static struct {
    uintptr_t start, end;
    enum library library;
} ranges[MOST_RANGES];
static _Atomic size_t range_count;

/* The loader must not be called while it lists its files, so their names are kept for later. */
static struct {
    unsigned long long loads;
    char paths[LIBRARY_COUNT][PATH_MAX];
    uintptr_t zeroed[LIBRARY_COUNT];
} search;

static void add_range(enum library library, uintptr_t start, size_t size)
{
    size_t count = range_count;
    for (size_t i = 0; i < count; i++)
        if (ranges[i].start == start)
            return;
    if (count == MOST_RANGES)
        return;
    ranges[count].start = start;
    ranges[count].end = start + size;
    ranges[count].library = library;
    range_count = count + 1;
}

static void note_file(enum library library, const struct dl_phdr_info *file, const char *name)
{
    const char *const *files = loggers[library]->files;
    bool has_logger = starts_with(name, files[0]) || (files[1] && starts_with(name, files[1]));
    for (size_t i = 0; i < file->dlpi_phnum; i++) {
        const ElfW(Phdr) *segment = &file->dlpi_phdr[i];
        uintptr_t start = file->dlpi_addr + segment->p_vaddr;
        if (segment->p_type != PT_LOAD)
            continue;
        if (segment->p_flags & PF_X)
            add_range(library, start, segment->p_memsz);
        if (has_logger && !search.zeroed[library] && segment->p_memsz > segment->p_filesz) {
            search.zeroed[library] = (start + segment->p_filesz) / sizeof start * sizeof start;
            snprintf(search.paths[library], PATH_MAX, "%s", file->dlpi_name);
        }
    }
}

static int visit(struct dl_phdr_info *file, size_t size, void *context)
{
    (void)size;
    unsigned long long *loads = context;
    *loads = file->dlpi_adds;
    if (*loads == search.loads)
        return 1;
    const char *slash = strrchr(file->dlpi_name, '/');
    const char *name = slash ? slash + 1 : file->dlpi_name;
    for (enum library library = 0; library < LIBRARY_COUNT; library++)
        if (starts_with(name, loggers[library]->family))
            note_file(library, file, name);
    return 0;
}

void loaded_libraries_update(struct loaded_library found[LIBRARY_COUNT])
{
    unsigned long long loads = 0;
    dl_iterate_phdr(visit, &loads);
    search.loads = loads;
    for (enum library library = 0; library < LIBRARY_COUNT; library++) {
        if (found[library].handle || !search.zeroed[library])
            continue;
        found[library] = (struct loaded_library){
            .handle = dlopen(search.paths[library], RTLD_LAZY | RTLD_NOLOAD),
            .zeroed = search.zeroed[library]};
        if (!found[library].handle)
            search.zeroed[library] = 0;
    }
}

unsigned loaded_libraries_on_stack(uint64_t hint)
{
    size_t count = range_count;
    if (!count)
        return 0;
    struct native_stack stack = unwind_stack((struct unwind_request){.hint = hint});
    unsigned libraries = 0;
    for (uint32_t frame = 0; frame < stack.count; frame++)
        for (size_t i = 0; i < count; i++)
            if (ranges[i].start <= stack.addresses[frame] && stack.addresses[frame] < ranges[i].end)
                libraries |= 1U << ranges[i].library;
    return libraries;
}
