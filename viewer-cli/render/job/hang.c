#include "viewer-cli/render/job/hang.h"

#include "viewer-cli/render/job/job_words.h"
#include "viewer-cli/render/output/json.h"
#include "viewer-cli/render/output/text.h"

#include <inttypes.h>

enum {
    SHOWN_PLACES = 4 /* of those that entered, and of those that did not */
};

static char *describe_rank(const struct job *job, const struct hang *hang,
                           struct group_rank group_rank)
{
    const struct member *member = hang_member(job, hang->collective, group_rank);
    const char *where = job->ranks.items[group_rank.rank].own->whereabouts;
    struct words deed = !member ? words_of("never entered it")
                        : hang->kind == HANG_DISAGREE
                            ? words_of("entered it as %s",
                                       words_collective(member->kind, (int64_t)member->bytes).text)
                            : words_of("entered it");
    return text_format("%s%s%s", deed.text, *where ? "; last seen " : "", where);
}

/* Members of which the same is true share a line. */
static void print_members(const struct job *job, const struct hang *hang, bool have_entered)
{
    const struct comm_group *group = hang->collective.group;
    struct intern texts = {0};
    uint32_t *numbers = indices_of_none(group->ranks.count);
    uint32_t *ranks = indices_of_none(group->ranks.count);
    array_each (group_rank, &group->ranks) {
        char *text = describe_rank(job, hang, *group_rank);
        if ((hang_member(job, hang->collective, *group_rank) != NULL) == have_entered)
            numbers[group_rank - group->ranks.items] = intern_text(&texts, text, NULL);
        free(text);
    }
    for (uint32_t number = 0; number < texts.entries.count && number < SHOWN_PLACES; number++) {
        size_t count = 0;
        for (size_t i = 0; i < group->ranks.count; i++)
            if (numbers[i] == number)
                ranks[count++] = group->ranks.items[i].rank;
        text_wrapped(
            STYLE_PLAIN,
            words_of("   %s ", words_cut(words_ranks(job, ranks, count).text, 50).text).text, "%s",
            (const char *)intern_get(&texts, number));
    }
    if (texts.entries.count > SHOWN_PLACES)
        text_line("   (and others, in --json)");
    free(ranks);
    free(numbers);
    intern_free(&texts);
}

void render_hang_text(const struct job *job, const struct hang *hang)
{
    if (!hang->kind)
        return;
    text_wrapped(STYLE_BAD, "the job hung: ", "collective %" PRId64 " of %s (%s) never ended%s",
                 hang->number, words_group(job, hang->collective.group).text,
                 words_collective(hang->member->kind, (int64_t)hang->member->bytes).text,
                 hang->kind == HANG_DISAGREE ? ", and its members disagree on what it is"
                 : hang->kind == HANG_UNFINISHED
                     ? ", although all its members entered it. Look at the network, and at whether "
                       "they use their groups in one order"
                     : "");
    print_members(job, hang, false);
    print_members(job, hang, true);
}

static void members_json(const struct job *job, const struct hang *hang, bool have_entered)
{
    json_array(have_entered ? "entered" : "absent");
    array_each (group_rank, &hang->collective.group->ranks) {
        const struct job_rank *rank = &job->ranks.items[group_rank->rank];
        const struct member *member = hang_member(job, hang->collective, *group_rank);
        if ((member != NULL) != have_entered)
            continue;
        json_object(NULL);
        render_rank_json(rank);
        json_text("where", *rank->own->whereabouts ? rank->own->whereabouts : NULL);
        if (member) {
            json_text("kind", vocabulary_word(&collective_kinds, member->kind));
            json_int_if("bytes", member->bytes > 0, (int64_t)member->bytes);
        }
        json_object_end();
    }
    json_array_end();
}

void render_hang_json(const struct job *job, const struct hang *hang)
{
    if (!hang->kind) {
        json_null("hang");
        return;
    }
    json_object("hang");
    json_text("kind", vocabulary_word(&collective_kinds, hang->member->kind));
    json_int_if("bytes", hang->member->bytes > 0, (int64_t)hang->member->bytes);
    json_int("number", hang->number);
    render_members_json(job, hang->collective.group);
    json_bool("members_disagree", hang->kind == HANG_DISAGREE);
    members_json(job, hang, true);
    members_json(job, hang, false);
    json_object_end();
}
