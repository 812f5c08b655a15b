#include "schema/reader_collectives.h"

void load_group(struct loader *loader)
{
    struct trace_group group = {.process = take_reference(loader, &loader->processes)};
    group.id = (uint64_t)take_integer(loader);
    group.size = take_count(loader);
    group.place = take_integer(loader);
    array_push(&loader->trace->groups, group);
}

void load_collective(struct loader *loader)
{
    struct trace_collective collective;
    int64_t end_ns;
    bool ok = take_times(loader, &collective.start_ns, &end_ns);
    collective.process = take_reference(loader, &loader->processes);
    int64_t thread = take_integer(loader);
    collective.thread = thread ? thread_of(loader, collective.process, thread) : NONE;
    collective.correlation = (uint32_t)take_integer(loader);
    collective.kind = vocabulary_value(&collective_kinds, take_text(loader));
    collective.group = (uint64_t)take_integer(loader);
    collective.bytes = clamp64(take_integer(loader), 0, INT64_C(1) << 40);
    collective.peer = (int32_t)clamp64(take_integer(loader), -1, INT32_MAX);
    collective.sequence = clamp64(take_integer(loader), -1, LATEST_NS);
    if (ok)
        array_push(&loader->trace->collectives, collective);
}
