#include "schema/reader_stacks.h"

void load_frame(struct loader *loader)
{
    int64_t id = take_integer(loader);
    struct trace_frame frame = {.parent = map_get(&loader->frames, (uint64_t)take_integer(loader))};
    const char **const texts[] = {&frame.function, &frame.file, &frame.module, &frame.shapes};
    for (size_t i = 0; i < COUNT_OF(texts); i++)
        *texts[i] = take_text(loader);
    frame.line = take_count(loader);
    frame.offset = take_integer(loader);
    frame.is_own = take_integer(loader);
    frame.class_name = take_text(loader);
    map_put(&loader->frames, (uint64_t)id, (uint32_t)loader->trace->frames.count);
    array_push(&loader->trace->frames, frame);
}

void load_site(struct loader *loader)
{
    int64_t id = take_integer(loader);
    struct trace_site site = {0};
    const char **const texts[] = {&site.function, &site.file, &site.module, &site.source,
                                  &site.via};
    for (size_t i = 0; i < COUNT_OF(texts); i++)
        *texts[i] = take_text(loader);
    site.line = take_count(loader);
    int64_t offset = take_integer(loader);
    site.offset = site.line ? 0 : offset;
    uint32_t frame = map_get(&loader->frames, (uint64_t)take_integer(loader));
    if (frame != NONE)
        map_put(&loader->site_frames, (uint64_t)id, frame);
    bool is_new;
    map_put(&loader->sites, (uint64_t)id,
            intern_bytes(&loader->distinct_sites, &site, sizeof site, &is_new));
    if (is_new)
        array_push(&loader->trace->sites, site);
}

void take_place(struct loader *loader, uint32_t *site, uint32_t *frame)
{
    uint64_t id = (uint64_t)take_integer(loader);
    *site = map_get(&loader->sites, id);
    *frame = map_get(&loader->site_frames, id);
}

void load_sample(struct loader *loader)
{
    struct trace_sample sample;
    bool ok = take_times(loader, &sample.start_ns, &sample.end_ns);
    uint32_t process = take_reference(loader, &loader->processes);
    sample.thread = thread_of(loader, process, take_integer(loader));
    int64_t holder = take_integer(loader);
    sample.holder = holder ? thread_of(loader, process, holder) : NONE;
    sample.state = vocabulary_value(&thread_states, take_text(loader));
    sample.wait = vocabulary_value(&wait_kinds, take_text(loader));
    take_place(loader, &sample.site, &sample.frame);
    if (ok)
        array_push(&loader->trace->samples, sample);
}
