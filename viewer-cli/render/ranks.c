#include "viewer-cli/render/ranks.h"

#include "viewer-cli/render/common.h"
#include "viewer-cli/render/json.h"
#include "viewer-cli/render/table.h"
#include "viewer-cli/render/text.h"
#include "viewer-cli/render/words.h"

#include <inttypes.h>

static struct words name_of(const struct rank *rank)
{
    return rank->rank < 0 ? words_of("pid %" PRId64, rank->pid)
                          : words_of("rank %" PRId64, rank->rank);
}

static char *describe_time_use(const struct ranks *ranks)
{
    const struct time_use *time_use = ranks->time_use;
    struct words excess = words_duration(ranks->excess_ns);
    if (!time_use->cause)
        return text_format("its GPU ran `%s` for %s longer than the others did",
                           words_cut(time_use->name, 60).text, excess.text);
    return text_format("its GPU idled for %s more than the others on %s%s%s", excess.text,
                       cause_info(time_use->cause)->name, *time_use->name ? ", " : "",
                       time_use->name);
}

static void print_verdict(const struct ranks *ranks)
{
    const struct rank *late = ranks->late;
    if (!ranks->compared) {
        text_line("There is no telling who is late: that needs NCCL's kernels from two processes "
                  "or more.");
        return;
    }
    if (ranks->counts_differ)
        text_wrapped(STYLE_WARNING, "warning: ",
                     "the ranks ran different numbers of collectives, so those compared may not "
                     "belong together");
    if (!late) {
        text_line("No rank stands out as late, over %zu collectives.", ranks->compared);
        return;
    }
    text_wrapped(STYLE_BAD, words_of("%s is late: ", name_of(late).text).text,
                 "it came last to %" PRId64
                 " of %zu collectives, and kept the others waiting for %s",
                 late->times_last, ranks->compared, words_duration(late->kept_waiting_ns).text);
    if (ranks->time_use) {
        char *note = describe_time_use(ranks);
        text_wrapped(STYLE_FAINT, "   note: ", "%s", note);
        free(note);
    }
    text_styled(stdout, STYLE_FAINT, "   more: ");
    text_line("ktrace overlap %s --process %" PRId64, late->path, late->pid);
}

void render_ranks_text(const struct health *health, const struct ranks *ranks)
{
    render_health_text(health);
    struct table_text table = {"rlr"};
    table_row(&table, "rank", "host", "pid", "collectives", "in them", "other work", "idle",
              "came last", "others waited");
    array_each (rank, &ranks->all)
        table_row(&table, rank->rank < 0 ? "-" : words_of("%" PRId64, rank->rank).text,
                  *rank->host ? words_cut(rank->host, 20).text : "-",
                  words_of("%" PRId64, rank->pid).text,
                  words_of("%zu", rank->collective_ns.count).text,
                  words_duration(rank->in_collectives_ns).text, words_duration(rank->busy_ns).text,
                  words_duration(rank->idle_ns).text, words_of("%" PRId64, rank->times_last).text,
                  words_duration(rank->kept_waiting_ns).text);
    table_print(&table, 0);
    text_blank();
    print_verdict(ranks);
}

static void identity_json(const struct rank *rank)
{
    json_int_if("rank", rank->rank >= 0, rank->rank);
    json_int("pid", rank->pid);
    json_text("host", *rank->host ? rank->host : NULL);
}

static void late_json(const struct ranks *ranks)
{
    char *note = ranks->time_use ? describe_time_use(ranks) : NULL;
    json_object("late");
    identity_json(ranks->late);
    json_int("kept_waiting_ns", ranks->late->kept_waiting_ns);
    json_text("cause", ranks->time_use && ranks->time_use->cause
                           ? cause_info(ranks->time_use->cause)->name
                           : NULL);
    json_text("note", note);
    json_object_end();
    free(note);
}

void render_ranks_json(const struct health *health, const struct ranks *ranks)
{
    json_begin();
    render_health_json(health);
    json_int("compared", (int64_t)ranks->compared);
    json_bool("counts_differ", ranks->counts_differ);
    if (ranks->late)
        late_json(ranks);
    else
        json_null("late");
    json_array("ranks");
    array_each (rank, &ranks->all) {
        json_object(NULL);
        identity_json(rank);
        json_int("collectives", (int64_t)rank->collective_ns.count);
        json_int("in_collectives_ns", rank->in_collectives_ns);
        json_int("busy_ns", rank->busy_ns);
        json_int("idle_ns", rank->idle_ns);
        json_int("times_last", rank->times_last);
        json_int("kept_waiting_ns", rank->kept_waiting_ns);
        json_object_end();
    }
    json_array_end();
    json_end();
}
