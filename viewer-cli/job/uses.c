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

/* For one segment. */
struct counter {
    struct use_tally *tally;
    struct rank *rank;
    const struct model *model;
    struct range_index ranges;
    struct place place; /* of the piece at hand */
};

static struct time_use describe(const struct trace *trace, struct place place)
{
    const char *doing = place.state == NOT_SAMPLED ? "" : thread_state_doing(place.state);
    char *site = place.site == NONE ? text_copy("") : site_text(&trace->sites.items[place.site]);
    bool is_before = place.cause == CAUSE_HOST_BUSY && place.state == NOT_SAMPLED;
    char *name = text_copy("");
    if (place.range != NONE)
        text_append(&name, ", in range `%s`", trace->names.items[place.range].text);
    if (*site)
        text_append(&name, ", %s %s", is_before ? "before" : "at", site);
    if (*doing)
        text_append(&name, ", %s", doing);
    return (struct time_use){.name = name, .site = site, .cause = place.cause};
}

static uint32_t use_at(struct counter *counter, struct place place)
{
    struct use_tally *tally = counter->tally;
    bool is_full = counter->rank->uses.count >= MOST_USES;
    if (is_full)
        place =
            (struct place){.cause = place.cause, .state = NOT_SAMPLED, .site = NONE, .range = NONE};
    bool is_new;
    uint32_t number = intern_bytes(&tally->places, &place, sizeof place, &is_new);
    if (!is_new && tally->of_places.items)
        return tally->of_places.items[number];
    struct time_use use = describe(counter->model->trace, place);
    char *key = text_format("%u%s", use.cause, use.name);
    number = intern_text(&tally->names, key, &is_new);
    free(key);
    array_push(&tally->of_places, number);
    if (is_new) {
        array_push(&counter->rank->uses, use);
    } else {
        free(use.name);
        free(use.site);
    }
    return number;
}

static void add_idle(struct counter *counter, uint32_t use, int64_t ns)
{
    struct use_tally *tally = counter->tally;
    counter->rank->uses.items[use].ns += ns;
    counter->rank->is.idle_ns += ns;
    tally->idle_ns += ns;
    tally->margin_ns += use == tally->main_use ? ns : -ns;
    if (tally->margin_ns < 0) {
        tally->main_use = (uint16_t)use;
        tally->margin_ns = -tally->margin_ns;
    }
}

/* A collection comes at whichever line happens to allocate. */
static void add_host_time(void *context, struct host_time time)
{
    struct counter *counter = context;
    struct place place = counter->place;
    if (time.sample)
        place = time.sample->state == THREAD_GC ? (struct place){.cause = place.cause,
                                                                 .state = THREAD_GC,
                                                                 .site = NONE,
                                                                 .range = NONE}
                                                : (struct place){.cause = place.cause,
                                                                 .state = time.sample->state,
                                                                 .site = time.sample->site,
                                                                 .range = place.range};
    add_idle(counter, use_at(counter, place), time.idle_ns);
}

static void add_piece(void *context, struct idle_piece piece)
{
    struct counter *counter = context;
    struct use_tally *tally = counter->tally;
    const struct trace *trace = counter->model->trace;
    counter->place =
        (struct place){.cause = piece.cause, .state = NOT_SAMPLED, .site = NONE, .range = NONE};
    if (piece.call == NONE || piece.cause == CAUSE_LAUNCH_BOUND ||
        !cause_has(piece.cause, CAUSE_ON_HOST)) {
        if (!tally->of_causes[piece.cause])
            tally->of_causes[piece.cause] = use_at(counter, counter->place) + 1;
        add_idle(counter, tally->of_causes[piece.cause] - 1, piece.end_ns - piece.start_ns);
        return;
    }
    uint32_t range =
        ranges_at(&counter->ranges, piece.call, (piece.start_ns + piece.end_ns) / 2, NULL);
    counter->place.site = trace_call_info_of(trace, piece.call)->site;
    counter->place.range = range == NONE ? NONE : trace->ranges.items[range].name;
    if (cause_is_host_work(piece.cause))
        parts_visit_piece(counter->model, piece, add_host_time, counter);
    else
        add_idle(counter, use_at(counter, counter->place), piece.end_ns - piece.start_ns);
}

static void add_work(struct counter *counter, uint32_t op)
{
    struct use_tally *tally = counter->tally;
    const struct trace *trace = counter->model->trace;
    const struct trace_op_config *op_config = trace_op_config_of(trace, op);
    counter->rank->is.busy_ns += trace_length_of(trace, op);
    size_t number = map_number(&tally->work_numbers, pair_key(op_config->kind, op_config->name));
    if (number >= MOST_USES)
        return;
    if (number == tally->work.count || !tally->work.items)
        array_push(&tally->work,
                   (struct time_use){
                       .name = op_config->kind == OP_KERNEL
                                   ? signature_shorten(kernel_name(trace, op_config))
                                   : text_copy(op_config->kind == OP_COPY ? "copies" : "fills"),
                       .site = text_copy("")});
    tally->work.items[number].ns += trace_length_of(trace, op);
    tally->work.items[number].blocks += min64(op_config->blocks, INT32_MAX);
}

void uses_add(struct use_tally *tally, struct rank *rank, const struct rank_view *view)
{
    const struct model *model = view->segment->model;
    struct counter counter = {.tally = tally, .rank = rank, .model = model};
    ranges_index(&counter.ranges, model, NULL);
    for (uint32_t op = view->first_op; op < view->segment->end_op; op++) {
        uint32_t kernel = view->kernel_of[op];
        tally->is_steady |= !rank->is.first_steady || kernel == rank->is.first_steady - 1;
        if (!view->scope[op] || !tally->is_steady)
            continue;
        struct idle_stretch stretch;
        if (idle_advance(&tally->cursor, model, op, &stretch))
            idle_visit(model, &stretch, add_piece, &counter);
        if (kernel == NONE) {
            add_work(&counter, op);
            continue;
        }
        rank->kernels.items[kernel].idle_ns = (float)tally->idle_ns;
        rank->kernels.items[kernel].idle_use = tally->idle_ns ? tally->main_use : NO_USE;
        tally->idle_ns = tally->margin_ns = 0;
    }
    ranges_free(&counter.ranges);
}

void uses_finish(struct use_tally *tally, struct rank *rank)
{
    array_each (use, &tally->work)
        array_push(&rank->uses, *use);
    array_free(&tally->work);
    map_free(&tally->work_numbers);
    intern_free(&tally->places);
    intern_free(&tally->names);
    array_free(&tally->of_places);
}
