#include "schema/writer_state.h"

#include "base/number.h"

#include <stdio.h>

int64_t writer_time(struct writer *writer, int64_t clock_ns)
{
    if (!writer->has_origin)
        writer->origin_ns = clock_ns;
    writer->has_origin = true;
    return writer_duration(writer->origin_ns, clock_ns);
}

/* Records arrive nearly in order, so the wide id is the one nearest to the latest. */
int64_t writer_correlation(struct writer_process *process, uint32_t correlation)
{
    if (!correlation)
        return 0;
    int64_t wide = process->correlation + (int32_t)(correlation - (uint32_t)process->correlation);
    process->correlation = wide > 0 ? wide : correlation;
    return process->correlation;
}

void writer_problem(struct writer *writer, const struct writer_process *process,
                    const struct record_health *health, const char *detail)
{
    const struct problem_kind *problem = problem_kind_of(health->kind);
    char since[48] = "";
    if (health->since_ns)
        snprintf(since, sizeof since, " from %.3f ms on",
                 (double)writer_time(writer, health->since_ns) / MILLISECOND_NS);
    char *message = text_format("%s%s%s%s", problem->message, since, *detail ? ": " : "", detail);
    rows_insert(&writer->rows, TABLE_PROBLEM, cell_int(process ? process->id : 0),
                cell_text(problem->name), cell_text(message), cell_int((int64_t)health->count));
    if (health->kind == HEALTH_NO_STALLS)
        error_set(&writer->totals.why_no_stalls, "%s", message);
    free(message);
    writer->totals.problems += problem->weight != PROBLEM_DOUBT;
    writer->totals.unrecorded_processes += health->kind == HEALTH_NOT_RECORDING;
    if (problem->weight == PROBLEM_DROPS)
        writer->totals.dropped_records += health->count;
}

static bool device_id_is_taken(const struct writer *writer, uint32_t id)
{
    array_each (device, &writer->devices)
        if (device->id == id)
            return true;
    return false;
}

/* Processes number the GPUs differently under CUDA_VISIBLE_DEVICES, so the UUID tells them apart.
 * A GPU keeps its first process's ordinal as its id unless another GPU has that. */
struct writer_device *writer_identify_device(struct writer *writer, struct writer_process *process,
                                             uint32_t ordinal, const uint8_t *uuid)
{
    static const uint8_t no_uuid[16];
    uint32_t index = map_get(&process->devices, ordinal);
    bool has_uuid = uuid && memcmp(uuid, no_uuid, sizeof no_uuid) != 0;
    for (uint32_t i = 0; index == NONE && i < writer->devices.count; i++) {
        const struct writer_device *known = &writer->devices.items[i];
        if (has_uuid ? memcmp(known->uuid, uuid, sizeof no_uuid) == 0 : known->id == ordinal)
            index = i;
    }
    if (index == NONE) {
        struct writer_device device = {.id = ordinal};
        while (device_id_is_taken(writer, device.id))
            device.id++;
        index = (uint32_t)writer->devices.count;
        array_push(&writer->devices, device);
        rows_insert(&writer->rows, TABLE_DEVICE, cell_int(device.id));
    }
    map_put(&process->devices, ordinal, index);
    return &writer->devices.items[index];
}

const struct writer_device *writer_device(struct writer *writer, struct writer_process *process,
                                          uint32_t ordinal)
{
    uint32_t index = map_get(&process->devices, ordinal);
    return index != NONE ? &writer->devices.items[index]
                         : writer_identify_device(writer, process, ordinal, NULL);
}

struct cell writer_device_cell(struct writer *writer, struct writer_process *process,
                               uint32_t device)
{
    return cell_if(device, device ? writer_device(writer, process, device - 1)->id : 0);
}

uint32_t writer_site(struct writer *writer, const struct writer_process *process, uint64_t stack)
{
    uint64_t key[] = {process->id, stack};
    uint32_t id = stack ? intern_bytes(&writer->stacks, key, sizeof key, NULL) + 1 : 0;
    shelf_need_site(&writer->shelf, &writer->rows, id);
    return id;
}

void writer_forget(struct writer *writer, enum dictionary_kind kind)
{
    struct dictionary *dictionary = &writer->dictionaries[kind];
    dictionary->first_id += (uint32_t)dictionary->known.entries.count;
    intern_free(&dictionary->known);
    dictionary->known = (struct intern){0};
}
