#include "schema/writer_stacks.h"

#include "base/number.h"

/* The fields point into the new string that is returned. One that is missing or empty is NULL. */
static char *split_fields(const char *text, struct cell *fields, size_t count)
{
    char *copy = text_copy(text ? text : "");
    char *rest = copy;
    for (size_t field = 0; field < count; field++)
        fields[field] = cell_nonempty(strsep(&rest, "\n"));
    return copy;
}

static struct cell known_frame(struct writer *writer, const struct writer_process *process,
                               uint32_t frame)
{
    uint32_t index = map_get(&writer->frames, pair_key(process->id, frame));
    if (index != NONE)
        shelf_need_frame(&writer->shelf, &writer->rows, index + 1);
    return cell_if(index != NONE, (int64_t)index + 1);
}

static void add_frame(struct writer *writer, const struct writer_process *process,
                      const struct record *record)
{
    const struct record_frame *frame = &record->as.frame;
    if (!frame->frame || map_get(&writer->frames, pair_key(process->id, frame->frame)) != NONE)
        return;
    struct cell fields[FRAME_FIELD_COUNT];
    char *text = split_fields(record->text, fields, COUNT_OF(fields));
    struct cell parent = known_frame(writer, process, frame->parent);
    int64_t id = (int64_t)map_number(&writer->frames, pair_key(process->id, frame->frame)) + 1;
    rows_insert(&writer->rows, TABLE_FRAME, cell_int(id), parent, fields[FRAME_FUNCTION],
                fields[FRAME_FILE], fields[FRAME_MODULE], fields[FRAME_SHAPES],
                cell_nonzero(frame->line), cell_nonzero((int64_t)frame->offset),
                cell_int(!!(frame->flags & FRAME_IS_OWN)), fields[FRAME_CLASS]);
    free(text);
}

static void add_site(struct writer *writer, const struct writer_process *process,
                     const struct record *record)
{
    const struct record_site *site = &record->as.site;
    struct cell fields[SITE_FIELD_COUNT];
    char *text = split_fields(record->text, fields, COUNT_OF(fields));
    rows_insert(&writer->rows, TABLE_SITE, cell_int(writer_site(writer, process, site->stack)),
                fields[SITE_FUNCTION], fields[SITE_FILE], fields[SITE_MODULE], fields[SITE_SOURCE],
                fields[SITE_VIA], cell_nonzero(site->line), cell_nonzero((int64_t)site->offset),
                known_frame(writer, process, site->frame));
    free(text);
}

static void add_sample(struct writer *writer, const struct writer_process *process,
                       const struct record_sample *sample)
{
    int64_t start_ns = writer_time(writer, sample->start_ns);
    int64_t duration_ns = writer_duration(sample->start_ns, sample->end_ns);
    writer_append(writer, SERIES_SAMPLES, start_ns, duration_ns, cell_int(process->id),
                  cell_int(sample->thread), cell_int(start_ns), cell_int(duration_ns),
                  cell_text(vocabulary_word(&thread_states, sample->state)),
                  cell_nonempty(vocabulary_word(&wait_kinds, sample->wait)),
                  cell_nonzero(sample->holder),
                  cell_nonzero(writer_site(writer, process, sample->stack)));
}

void writer_add_stack_record(struct writer *writer, struct writer_process *process,
                             const struct record *record)
{
    if (record->type == RECORD_FRAME)
        add_frame(writer, process, record);
    else if (record->type == RECORD_SITE)
        add_site(writer, process, record);
    else if (record->type == RECORD_SAMPLE)
        add_sample(writer, process, &record->as.sample);
}
