#include "viewer-cli/analysis/waits/spread.h"

#include "viewer-cli/analysis/waits/stack_tally.h"

/* Choices: a place with this part of a cause is worth a look of its own. Each wait can go by
 * itself, so it takes less. A place whose removal gains little of the cause's gain takes more. */
enum {
    HOST_TIME_FRACTION = 3,
    WAITS_FRACTION = 4,
    LITTLE_GAIN_FRACTION = 2,
};

struct place_time {
    struct trace_site place;
    struct origin origin;
    int64_t ns;
};

/* A line counts once, whatever the thread's states there and the calls that it makes. */
struct places {
    struct intern keys;
    ARRAY(struct place_time) all;
    ARRAY(struct stack_time) stacks;
};

static void add_place(struct places *places, const struct trace *trace, struct place_time time)
{
    struct trace_site library = site_of_frame(trace, time.origin.library);
    const uintptr_t key[] = {(uintptr_t)time.place.function, (uintptr_t)time.place.file,
                             (uintptr_t)(time.place.line + time.place.offset),
                             (uintptr_t)library.file, (uintptr_t)library.line};
    uint32_t number = intern_bytes(&places->keys, key, sizeof key, NULL);
    if (number < places->all.count)
        places->all.items[number].ns += time.ns;
    else
        array_push(&places->all, time);
    array_push(&places->stacks, (struct stack_time){.frame = time.origin.common, .ns = time.ns});
}

/* Frees the places. */
static struct spread spread_of(const struct model *model, struct places *places, int fraction)
{
    struct spread spread = {.cover = NONE};
    array_each (time, &places->all) {
        spread.total_ns += time->ns;
        if (time->ns > spread.largest_ns) {
            spread.largest = time->place;
            spread.origin = time->origin;
            spread.largest_ns = time->ns;
        }
    }
    if (fraction * spread.largest_ns < spread.total_ns) {
        uint32_t cover =
            stacks_cover(model->trace, places->stacks.items, places->stacks.count, 0.5);
        spread.places = places->all.count;
        spread.cover = origin_line(model, cover);
    }
    intern_free(&places->keys);
    array_free(&places->all);
    array_free(&places->stacks);
    return spread;
}

struct spread spread_of_parts(const struct model *model, const struct parts *parts, int64_t gain_ns)
{
    /* Advice on one matter, such as a loader or the garbage collector, needs that matter's place.
     */
    const struct part *first = parts->all.items;
    if (!first || (first->advice && (first->state != THREAD_RUNNING || first->has_key)))
        return (struct spread){.cover = NONE};
    struct places places = {0};
    array_each (part, &parts->all)
        add_place(
            &places, model->trace,
            (struct place_time){.place = part->place, .origin = part->origin, .ns = part->time_ns});
    bool gains_little = HOST_TIME_FRACTION * first->gain.ns < gain_ns;
    return spread_of(model, &places, gains_little ? LITTLE_GAIN_FRACTION : HOST_TIME_FRACTION);
}

struct spread spread_of_sites(const struct model *model, const site_list *sites)
{
    struct places places = {0};
    array_each (share, sites)
        add_place(&places, model->trace,
                  (struct place_time){.place = model->trace->sites.items[share->site],
                                      .origin = share->origin,
                                      .ns = share->evidence.waited_ns});
    return spread_of(model, &places, WAITS_FRACTION);
}
