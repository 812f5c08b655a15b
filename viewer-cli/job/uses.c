#include "viewer-cli/job/uses.h"

#include "base/demangle.h"
#include "viewer-cli/analysis/kernels/kernels.h"
#include "viewer-cli/analysis/measure/ranges.h"
#include "viewer-cli/analysis/waits/parts.h"
#include "viewer-cli/analysis/waits/sites.h"

enum {
    MOST_USES = 1024, /* of each sort; bounds a summary */
    NOT_SAMPLED = THREAD_STATE_COUNT,
};

struct place {
    uint32_t cause, state, site, range;
};

struct survey {
    const struct model *model;
    struct rank *rank;
    struct range_index ranges;
    struct intern places, names;
    ARRAY(uint32_t) of_places;       /* uses; several sites can be on one line */
    uint32_t of_causes[CAUSE_COUNT]; /* the uses that have no place, plus one */
    struct place place;              /* of the piece at hand */
    /* The use that has had more idle time than all the others since the last kernel, if any has.
     */
    uint16_t main_use;
    int64_t margin_ns, idle_ns;
};

static struct time_use describe(const struct trace *trace, struct place place)
{
    const char *doing = place.state == NOT_SAMPLED ? "" : thread_state_doing(place.state);
    char *site = place.site == NONE ? text_copy("") : site_text(&trace->sites.items[place.site]);
    bool is_before = place.cause == CAUSE_HOST_BUSY && place.state == NOT_SAMPLED;
    char *range = place.range == NONE
                      ? text_copy("")
                      : text_format(", in range `%s`", trace->names.items[place.range].text);
    char *name = text_format("%s%s%s%s%s", range,
                             !*site      ? ""
                             : is_before ? ", before "
                                         : ", at ",
                             site, *doing ? ", " : "", doing);
    free(range);
    return (struct time_use){name, site, .cause = place.cause};
}

static uint32_t use_at(struct survey *survey, struct place place)
{
    bool is_full = survey->rank->uses.count >= MOST_USES;
    if (is_full)
        place = (struct place){place.cause, NOT_SAMPLED, NONE, NONE};
    bool is_new;
    uint32_t number = intern_bytes(&survey->places, &place, sizeof place, &is_new);
    if (!is_new && survey->of_places.items)
        return survey->of_places.items[number];
    struct time_use use = describe(survey->model->trace, place);
    char *key = text_format("%u%s", use.cause, use.name);
    number = intern_text(&survey->names, key, &is_new);
    free(key);
    array_push(&survey->of_places, number);
    if (is_new) {
        array_push(&survey->rank->uses, use);
    } else {
        free(use.name);
        free(use.site);
    }
    return number;
}

static void add_idle(struct survey *survey, uint32_t use, int64_t ns)
{
    survey->rank->uses.items[use].ns += ns;
    survey->rank->is.idle_ns += ns;
    survey->idle_ns += ns;
    survey->margin_ns += use == survey->main_use ? ns : -ns;
    if (survey->margin_ns < 0) {
        survey->main_use = (uint16_t)use;
        survey->margin_ns = -survey->margin_ns;
    }
}

/* A collection comes at whichever line happens to allocate. */
static void add_host_time(void *context, struct host_time time)
{
    struct survey *survey = context;
    struct place place = survey->place;
    if (time.sample)
        place = time.sample->state == THREAD_GC ? (struct place){place.cause, THREAD_GC, NONE, NONE}
                                                : (struct place){place.cause, time.sample->state,
                                                                 time.sample->site, place.range};
    add_idle(survey, use_at(survey, place), time.idle_ns);
}

static void add_piece(void *context, struct idle_piece piece)
{
    struct survey *survey = context;
    const struct trace *trace = survey->model->trace;
    survey->place = (struct place){piece.cause, NOT_SAMPLED, NONE, NONE};
    if (piece.call == NONE || piece.cause == CAUSE_LAUNCH_BOUND ||
        !cause_has(piece.cause, CAUSE_ON_HOST)) {
        if (!survey->of_causes[piece.cause])
            survey->of_causes[piece.cause] = use_at(survey, survey->place) + 1;
        add_idle(survey, survey->of_causes[piece.cause] - 1, piece.end_ns - piece.start_ns);
        return;
    }
    uint32_t range =
        ranges_at(&survey->ranges, piece.call, (piece.start_ns + piece.end_ns) / 2, NULL);
    survey->place.site = trace_call_info_of(trace, piece.call)->site;
    survey->place.range = range == NONE ? NONE : trace->ranges.items[range].name;
    if (piece.cause == CAUSE_HOST_BUSY)
        parts_visit_piece(survey->model, piece, add_host_time, survey);
    else
        add_idle(survey, use_at(survey, survey->place), piece.end_ns - piece.start_ns);
}

static void find_idle_uses(struct rank *rank, const struct rank_view *view, const bool *steady)
{
    struct survey survey = {view->model, rank, .main_use = NO_USE};
    ranges_index(&survey.ranges, view->model, NULL);
    idle_list stretches = idle_find(view->model, steady);
    size_t next = 0;
    for (uint32_t op = 0; op < view->model->trace->ops.count; op++) {
        if (next < stretches.count && stretches.items[next].ended_by == op)
            idle_visit(view->model, &stretches.items[next++], add_piece, &survey);
        if (view->kernel_of[op] == NONE)
            continue;
        struct collective_kernel *kernel = &rank->kernels.items[view->kernel_of[op]];
        kernel->idle_ns = (float)survey.idle_ns;
        kernel->idle_use = survey.idle_ns ? survey.main_use : NO_USE;
        survey.idle_ns = survey.margin_ns = 0;
    }
    array_free(&stretches);
    intern_free(&survey.places);
    intern_free(&survey.names);
    array_free(&survey.of_places);
    ranges_free(&survey.ranges);
}

static void find_work_uses(struct rank *rank, const struct rank_view *view, const bool *steady)
{
    const struct trace *trace = view->model->trace;
    size_t first = rank->uses.count;
    struct map numbers = {0};
    for (uint32_t op = 0; op < trace->ops.count; op++) {
        const struct trace_shape *shape = trace_shape_of(trace, op);
        if (!steady[op] || view->kernel_of[op] != NONE)
            continue;
        rank->is.busy_ns += trace_length_of(trace, op);
        size_t number = map_number(&numbers, pair_key(shape->kind, shape->name));
        if (number >= MOST_USES)
            continue;
        if (first + number == rank->uses.count)
            array_push(
                &rank->uses,
                (struct time_use){shape->kind == OP_KERNEL
                                      ? signature_shorten(kernel_name(trace, shape))
                                      : text_copy(shape->kind == OP_COPY ? "copies" : "fills"),
                                  text_copy("")});
        struct time_use *use = &rank->uses.items[first + number];
        use->ns += trace_length_of(trace, op);
        use->blocks += min64(shape->blocks, INT32_MAX);
    }
    map_free(&numbers);
}

void uses_find(struct rank *rank, const struct rank_view *view)
{
    const struct trace *trace = view->model->trace;
    uint32_t first = rank->is.first_steady ? view->ops.items[rank->is.first_steady - 1] : 0;
    bool *steady = memory_zeroed(trace->ops.count, sizeof *steady);
    for (uint32_t op = first; op < trace->ops.count; op++)
        steady[op] = view->scope[op];
    find_idle_uses(rank, view, steady);
    find_work_uses(rank, view, steady);
    free(steady);
}
