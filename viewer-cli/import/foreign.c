#include "viewer-cli/import/foreign.h"

#include "base/arch.h"

#include <string.h>
#include <strings.h>

uint32_t foreign_text(struct foreign *foreign, const char *text)
{
    return intern_text(&foreign->texts, text ? text : "", NULL);
}

void foreign_add(struct foreign *foreign, uint32_t pid, struct record record)
{
    array_push(&foreign->records,
               (struct foreign_record){
                   .pid = pid, .text = foreign_text(foreign, record.text), .record = record});
}

static void fill_in(int32_t *limit, int32_t usual)
{
    *limit = *limit > 0 ? *limit : usual;
}

void foreign_add_device(struct foreign *foreign, uint32_t pid, struct record_device device,
                        const char *name)
{
    const struct arch *arch = arch_find(device.major, device.minor);
    if (arch) {
        fill_in(&device.sm_threads, arch->max_threads);
        fill_in(&device.sm_blocks, arch->max_blocks);
        fill_in(&device.sm_registers, arch->registers);
        fill_in(&device.sm_shared_bytes, arch->shared_bytes);
        fill_in(&device.block_registers, arch->block_registers);
        fill_in(&device.block_shared_bytes, arch->block_shared_bytes);
        fill_in(&device.reserved_shared_bytes, arch->reserved_shared_bytes);
    }
    /* What a block may not ask for is the driver's own part of it. */
    if (device.major && device.block_shared_bytes > 0 &&
        device.sm_shared_bytes > device.block_shared_bytes && !arch)
        device.reserved_shared_bytes = device.sm_shared_bytes - device.block_shared_bytes;
    if (device.sms <= 0)
        device.sm_threads = 0;
    foreign_add(foreign, pid,
                (struct record){.type = RECORD_DEVICE, .as.device = device, .text = name});
}

void foreign_add_migration(struct foreign *foreign, uint32_t pid, struct record_migration migration,
                           int64_t cause)
{
    const int64_t by_user = 1;
    migration.was_requested = cause == by_user;
    foreign_add(foreign, pid, (struct record){.type = RECORD_MIGRATION, .as.migration = migration});
}

uint16_t foreign_copy_direction(int64_t kind)
{
    static const uint16_t directions[] = {COPY_UNKNOWN,   COPY_TO_DEVICE, COPY_TO_HOST,
                                          COPY_TO_DEVICE, COPY_TO_HOST,   COPY_IN_DEVICE,
                                          COPY_IN_DEVICE, COPY_IN_DEVICE, COPY_IN_DEVICE,
                                          COPY_IN_HOST,   COPY_PEER};
    return (uint64_t)kind < COUNT_OF(directions) ? directions[kind] : COPY_UNKNOWN;
}

uint16_t foreign_memory_kind(int64_t kind)
{
    static const uint16_t kinds[] = {MEMORY_UNKNOWN, MEMORY_PAGEABLE, MEMORY_PINNED,
                                     MEMORY_DEVICE,  MEMORY_ARRAY,    MEMORY_MANAGED,
                                     MEMORY_DEVICE,  MEMORY_MANAGED};
    return (uint64_t)kind < COUNT_OF(kinds) ? kinds[kind] : MEMORY_UNKNOWN;
}

uint16_t foreign_copy_direction_in(const char *name)
{
    static const char *const kinds[] = {"HtoD", "DtoH", "HtoA", "AtoH", "AtoA",
                                        "AtoD", "DtoA", "DtoD", "HtoH", "PtoP"};
    for (size_t i = 0; i < COUNT_OF(kinds); i++)
        if (strstr(name, kinds[i]) || strstr(name, (char[]){kinds[i][0], '2', kinds[i][3], '\0'}))
            return foreign_copy_direction((int64_t)i + 1);
    return COPY_UNKNOWN;
}

uint16_t foreign_memory_named(const char *text)
{
    for (unsigned kind = 1; kind < memory_kinds.count; kind++)
        if (strncasecmp(text, memory_kinds.words[kind], strlen(memory_kinds.words[kind])) == 0)
            return (uint16_t)kind;
    return MEMORY_UNKNOWN;
}

uint32_t foreign_overhead_kind(const char *name)
{
    static const char *const words[OVERHEAD_KIND_COUNT] = {
        [OVERHEAD_COMPILER] = "Compiler",           [OVERHEAD_MODULE_LOAD] = "Module Load",
        [OVERHEAD_FUNCTION_LOAD] = "Function Load", [OVERHEAD_QUEUE_FULL] = "Buffer Full",
        [OVERHEAD_PROFILER_FLUSH] = "Flush",        [OVERHEAD_PROFILER_BUFFER] = "Buffer Request",
        [OVERHEAD_PROFILER_SETUP] = "Instrument"};
    for (uint32_t kind = 0; kind < OVERHEAD_KIND_COUNT; kind++)
        if (words[kind] && strcasestr(name, words[kind]))
            return kind;
    return strcasestr(name, "Resource") || strcasestr(name, "Profil") ? OVERHEAD_PROFILER_SETUP
                                                                      : OVERHEAD_OTHER;
}

void foreign_free(struct foreign *foreign)
{
    intern_free(&foreign->texts);
    array_free(&foreign->ops);
    array_free(&foreign->calls);
    array_free(&foreign->targets);
    array_free(&foreign->records);
    intern_free(&foreign->stacks.known);
    array_free(&foreign->stacks.frames);
    array_free(&foreign->stacks.scopes);
    intern_free(&foreign->stacks.tree.known);
    map_free(&foreign->stacks.written);
    map_free(&foreign->stacks.sites);
}
