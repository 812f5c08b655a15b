#include "schema/writer_host.h"

#include "base/number.h"
#include "schema/writer_stacks.h"
#include "schema/writer_touches.h"

#include <string.h>

static uint32_t call_info_of(struct writer *writer, const struct writer_process *process,
                             const struct record_call *call, bool returned)
{
    uint32_t name = map_get(&process->call_names, call->name);
    uint32_t site = writer_site(writer, process, call->stack);
    uint32_t key[] = {process->id,
                      site,
                      call->thread,
                      name,
                      call->context,
                      call->stream,
                      call->result,
                      call->flags,
                      !call->event + 2U * returned,
                      (uint32_t)call->priority};
    enum call_effect effect = call->flags & CALL_WAITS     ? EFFECT_WAITS
                              : call->flags & CALL_SIGNALS ? EFFECT_SIGNALS
                                                           : EFFECT_NONE;
    bool is_new;
    uint32_t id = writer_look_up(writer, DICTIONARY_CALL_INFOS,
                                 call->name + 31 * site + call->thread, key, sizeof key, &is_new);
    if (is_new)
        rows_insert(&writer->rows, TABLE_CALL_INFO, cell_int(id), cell_int(process->id),
                    cell_int(call->thread),
                    cell_text(name == NONE ? "unknown" : intern_get(&writer->call_names, name)),
                    cell_nonzero(call->context), cell_nonzero(call->stream),
                    cell_if(returned, call->result), cell_int(!!(call->flags & CALL_POLLED)),
                    cell_int(call->event != 0), cell_nonzero(site),
                    cell_nonempty(vocabulary_word(&call_effects, effect)),
                    cell_if(call->flags & CALL_HAS_PRIORITY, call->priority));
    return id;
}

/* After one of these errors, every call of the context returns it. */
static void note_fault(struct writer *writer, struct writer_process *process, uint32_t result)
{
    static const struct {
        uint32_t result;
        const char *meaning;
    } faults[] = {{700, "illegal address"},       {702, "timeout"},
                  {710, "failed assertion"},      {714, "stack error"},
                  {715, "illegal instruction"},   {716, "misaligned address"},
                  {717, "invalid address space"}, {718, "invalid program counter"},
                  {719, "launch failure"}};
    for (size_t i = 0; i < COUNT_OF(faults) && !process->has_faulted; i++) {
        process->has_faulted = faults[i].result == result;
        if (process->has_faulted)
            writer_problem(writer, process, &(struct record_health){.kind = HEALTH_FAULT},
                           faults[i].meaning);
    }
}

static void add_call(struct writer *writer, struct writer_process *process,
                     const struct record_call *call, bool returned, const char *touches)
{
    int64_t argument = (int64_t)call->bytes;
    if (call->event)
        argument = (int64_t)map_number(&process->events, call->event) + 1;
    if (call->result)
        note_fault(writer, process, call->result);
    uint32_t info = call_info_of(writer, process, call, returned);
    int64_t start_ns = writer_time(writer, call->start_ns);
    struct set_use use = {.from_ns = start_ns, .to_ns = start_ns};
    struct cell touch_set = writer_touch_set(writer, process, touches, &use);
    int64_t correlation = writer_correlation(process, call->correlation);
    int64_t duration_ns = returned ? writer_duration(call->start_ns, call->end_ns) : 0;
    writer_append(writer, SERIES_CALLS, start_ns, duration_ns, cell_int(start_ns),
                  cell_if(returned, duration_ns), cell_int(correlation), cell_int(info),
                  cell_nonzero(argument), touch_set, cell_nonzero(call->tracer_ns));
    writer->totals.calls++;
    spans_add_call(writer, process, call, info, &use);
}

static struct record_call *open_call_of(struct writer_process *process, uint32_t thread)
{
    uint32_t index = map_number(&process->threads, thread);
    if (index == process->open_calls.count)
        array_push(&process->open_calls, (struct record_call){0});
    return &process->open_calls.items[index];
}

void writer_abandon_calls(struct writer *writer, struct writer_process *process)
{
    array_each (call, &process->open_calls)
        if (call->start_ns)
            add_call(writer, process, call, false, "");
    array_free(&process->open_calls);
    map_free(&process->threads);
}

static void add_overhead(struct writer *writer, struct writer_process *process,
                         const struct record_overhead *overhead)
{
    int64_t start_ns = writer_time(writer, overhead->start_ns);
    int64_t correlation = writer_correlation(process, overhead->correlation);
    int64_t duration_ns = writer_duration(overhead->start_ns, overhead->end_ns);
    writer_append(writer, SERIES_OVERHEADS, start_ns, duration_ns, cell_int(process->id),
                  cell_nonzero(overhead->thread),
                  cell_text(vocabulary_word(&overhead_kinds, overhead->kind)), cell_int(start_ns),
                  cell_int(duration_ns), cell_nonzero(correlation));
}

/* The calls that are open when a window closes do return, unseen. */
static void add_window(struct writer *writer, struct writer_process *process,
                       const struct record_window *window)
{
    if (window->is_open && process->paused_ns) {
        spans_add(writer, SPAN_PAUSE, writer_time(writer, process->paused_ns),
                  writer_time(writer, window->at_ns));
        add_overhead(writer, process,
                     &(struct record_overhead){.start_ns = process->paused_ns,
                                               .end_ns = window->at_ns,
                                               .kind = process->is_resting ? OVERHEAD_RESTING
                                                                           : OVERHEAD_PAUSED});
    }
    if (!window->is_open)
        rows_insert(&writer->rows, TABLE_PROCESS_PAUSE, cell_int(process->id));
    process->is_resting = window->is_rest;
    process->paused_ns = window->is_open ? 0 : window->at_ns;
    array_each (call, &process->open_calls)
        call->start_ns = 0;
}

/* These count down from -1, out of the way of the kernels' names. */
static int64_t name_of(struct writer *writer, const char *text, size_t length)
{
    bool is_new;
    int64_t id = -1 - (int64_t)writer_look_up(writer, DICTIONARY_RANGE_NAMES, (uint32_t)length,
                                              text, length, &is_new);
    if (is_new) {
        char *copy = text_format("%.*s", (int)length, text);
        rows_insert(&writer->rows, TABLE_NAME, cell_int(id), cell_text(copy));
        free(copy);
    }
    return id;
}

/* PyTorch's emit_nvtx numbers each operator's range, which would give each a name of its own. */
static size_t length_without_numbers(const char *name)
{
    const char *numbers = strstr(name, ", seq = ");
    numbers = numbers ? numbers : strstr(name, ", op_id = ");
    return numbers ? (size_t)(numbers - name) : strlen(name);
}

static void add_range(struct writer *writer, uint32_t process, const struct record_range *range,
                      const char *text)
{
    size_t domain_length = strnlen(text, range->domain_length);
    int64_t domain = domain_length ? name_of(writer, text, domain_length) : 0;
    int64_t name =
        name_of(writer, text + domain_length, length_without_numbers(text + domain_length));
    int64_t start_ns = writer_time(writer, range->start_ns);
    int64_t duration_ns = writer_duration(range->start_ns, range->end_ns);
    writer_append(writer, SERIES_RANGES, start_ns, duration_ns, cell_int(process),
                  cell_int(range->thread), cell_nonzero(range->end_thread), cell_int(name),
                  cell_nonzero(domain), cell_int(start_ns), cell_int(duration_ns));
}

static void add_collective(struct writer *writer, uint32_t process,
                           const struct record_collective *collective, const char *kind)
{
    int64_t at_ns = writer_time(writer, collective->at_ns);
    writer_append(
        writer, SERIES_COLLECTIVES, at_ns, 0, cell_int(process), cell_nonzero(collective->thread),
        cell_int(at_ns), cell_nonzero(collective->correlation),
        cell_text(vocabulary_word(&collective_kinds, collective_kind_named(kind))),
        cell_nonzero((int64_t)collective->group), cell_nonzero((int64_t)collective->bytes),
        cell_if(collective->peer >= 0, collective->peer),
        cell_if(collective->has_sequence, (int64_t)collective->sequence));
}

void writer_add_host_work(struct writer *writer, struct writer_process *process,
                          const struct record *record)
{
    const char *text = record->text ? record->text : "";
    switch (record->type) {
    case RECORD_CALL_NAME:
        map_put(&process->call_names, record->as.name.name,
                intern_text(&writer->call_names, text, NULL));
        break;
    case RECORD_CALL_ENTRY:
        if (!process->paused_ns)
            *open_call_of(process, record->as.call.thread) = record->as.call;
        break;
    case RECORD_CALL:
        open_call_of(process, record->as.call.thread)->start_ns = 0;
        add_call(writer, process, &record->as.call, true, text);
        break;
    case RECORD_OVERHEAD:
        add_overhead(writer, process, &record->as.overhead);
        break;
    case RECORD_WINDOW:
        add_window(writer, process, &record->as.window);
        break;
    case RECORD_RANGE:
        add_range(writer, process->id, &record->as.range, text);
        break;
    case RECORD_COLLECTIVE:
        add_collective(writer, process->id, &record->as.collective, text);
        break;
    case RECORD_GROUP:
        rows_insert(&writer->rows, TABLE_COMMUNICATOR, cell_int(process->id),
                    cell_int((int64_t)record->as.group.group), cell_nonzero(record->as.group.size),
                    cell_int(record->as.group.place));
        break;
    default:
        writer_add_stack_record(writer, process, record);
    }
}
