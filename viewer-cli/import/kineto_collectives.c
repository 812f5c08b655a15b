#include "viewer-cli/import/kineto_collectives.h"

#include "base/number.h"
#include "schema/format.h"

#include <fnmatch.h>
#include <string.h>

struct kineto_group {
    uint64_t id;
    int64_t size;   /* 0 if it is not given */
    uint32_t ranks; /* as a text: "[0, 1]" */
};

/* Returns 0 for a type that it does not know. */
static uint64_t element_bytes(const char *type)
{
    static const char *const patterns[] = {"@(Byte|Char|Bool|Float[48]*)", "@(Half|BFloat16|Short)",
                                           "@(Float|Int)", "@(Double|Long|ComplexFloat)"};
    for (size_t power = 0; power < COUNT_OF(patterns); power++)
        if (fnmatch(patterns[power], type, FNM_EXTMATCH) == 0)
            return UINT64_C(1) << power;
    return 0;
}

/* Returns 0 if the event names none. */
static uint64_t note_group(struct foreign *foreign, struct kineto_groups *groups,
                           const struct chrome_object *event)
{
    const char *name = event->texts[TEXT_GROUP];
    const char *ranks = event->texts[TEXT_GROUP_RANKS];
    if (!*name && strlen(ranks) <= strlen("[]"))
        return 0;
    uint64_t id = (hash_bytes(name, strlen(name)) + 3 * hash_bytes(ranks, strlen(ranks))) | 1;
    if (map_number(&groups->numbers, id) == groups->all.count)
        array_push(&groups->all, (struct kineto_group){.id = id,
                                                       .size = event->numbers[NUMBER_GROUP_SIZE],
                                                       .ranks = foreign_text(foreign, ranks)});
    return id;
}

/* The kernel of a batch of sends and receives does not name them, but their operators do. */
void kineto_add_collective(struct foreign *foreign, struct kineto_groups *groups,
                           const struct chrome_object *event, bool is_kernel)
{
    const char *name = event->texts[TEXT_COLLECTIVE];
    if (!*name || strcmp(name, "coalesced") == 0 ||
        (!is_kernel && collective_kind_named(name) < COLLECTIVE_SEND))
        return;
    int64_t in = event->numbers[NUMBER_ELEMENTS_IN];
    int64_t out = event->numbers[NUMBER_ELEMENTS_OUT];
    int64_t peers = collective_kind_named(name) == COLLECTIVE_ALL_TO_ALL
                        ? max64(event->numbers[NUMBER_GROUP_SIZE], 1)
                        : 1;
    struct record_collective collective = {
        .at_ns = event->numbers[NUMBER_START],
        .group = note_group(foreign, groups, event),
        .bytes = (uint64_t)max64(0, in && out ? min64(in, out) : max64(in, out)) / (uint64_t)peers *
                 element_bytes(event->texts[TEXT_TYPE]),
        .thread = is_kernel ? 0 : (uint32_t)event->numbers[NUMBER_THREAD],
        .correlation = is_kernel ? (uint32_t)event->numbers[NUMBER_CORRELATION] : 0,
        .peer = chrome_has(event, NUMBER_PEER) ? (int32_t)event->numbers[NUMBER_PEER] : -1,
        .has_sequence = chrome_has(event, NUMBER_SEQUENCE),
        .sequence = (uint64_t)event->numbers[NUMBER_SEQUENCE]};
    foreign_add(
        foreign, 0,
        (struct record){.type = RECORD_COLLECTIVE, .as.collective = collective, .text = name});
}

/* A long list has "..." for its middle, and then only puts the members in order. */
static struct record_group place_in(const char *ranks, struct kineto_group group, int64_t rank)
{
    struct record_group found = {.group = group.id, .place = -1};
    char *end;
    for (const char *at = ranks; *at && at[1]; at = end, found.size++) {
        int64_t member = strtoll(at + 1, &end, 10);
        if (end == at + 1)
            break;
        found.place = member == rank ? found.size : found.place;
    }
    bool is_whole = !strstr(ranks, "...") && (!group.size || group.size == found.size);
    return is_whole && found.place >= 0 ? found
                                        : (struct record_group){.group = group.id, .place = rank};
}

void kineto_add_groups(struct foreign *foreign, const struct kineto_groups *groups,
                       const struct chrome_object *file)
{
    const uint64_t world = 2; /* the ids of the others are odd */
    int64_t rank = file->numbers[NUMBER_RANK];
    if (!chrome_has(file, NUMBER_RANK))
        return;
    array_each (group, &groups->all)
        foreign_add(foreign, 0,
                    (struct record){.type = RECORD_GROUP,
                                    .as.group = place_in(intern_get(&foreign->texts, group->ranks),
                                                         *group, rank)});
    foreign_add(foreign, 0,
                (struct record){.type = RECORD_GROUP,
                                .as.group = {.group = world,
                                             .place = rank,
                                             .size = (uint32_t)file->numbers[NUMBER_WORLD_SIZE]}});
}

void kineto_groups_free(struct kineto_groups *groups)
{
    map_free(&groups->numbers);
    array_free(&groups->all);
}
