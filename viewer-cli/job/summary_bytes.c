#include "viewer-cli/job/summary_bytes.h"

#include <string.h>

#define HEADING "summary of ktrace " KTRACE_VERSION

/* The same code goes through a summary to write it and to read it. */
struct channel {
    FILE *file;
    bool reads, ok;
    size_t left;
};

static void pass(struct channel *channel, void *bytes, size_t size)
{
    if (!size)
        return;
    if (!channel->reads) {
        fwrite(bytes, 1, size, channel->file);
        return;
    }
    channel->ok =
        channel->ok && size <= channel->left && fread(bytes, 1, size, channel->file) == size;
    channel->left -= channel->ok ? size : 0;
}

static size_t pass_count(struct channel *channel, size_t count)
{
    pass(channel, &count, sizeof count);
    channel->ok = channel->ok && (!channel->reads || count <= channel->left);
    return channel->ok ? count : 0;
}

/* Returns the items, which are new and zeroed if it reads. */
static void *pass_length(struct channel *channel, void *items, size_t *count, size_t size)
{
    *count = pass_count(channel, *count);
    return channel->reads ? memory_zeroed(*count, size) : items;
}

#define PASS(channel, value) pass(channel, &(value), sizeof(value))
#define ITEM_SIZE(array) sizeof(__typeof__(*(array)->items))
#define PASS_LENGTH(channel, array) \
    ((array)->items = pass_length(channel, (array)->items, &(array)->count, ITEM_SIZE(array)))
#define PASS_ARRAY(channel, array) \
    (PASS_LENGTH(channel, array), pass(channel, (array)->items, (array)->count * ITEM_SIZE(array)))

static void pass_text(struct channel *channel, char **text)
{
    size_t length = pass_count(channel, channel->reads ? 0 : strlen(*text));
    if (channel->reads)
        *text = memory_zeroed(length + 1, 1);
    pass(channel, *text, length);
}

static void pass_rank(struct channel *channel, struct rank *rank)
{
    PASS(channel, rank->is);
    pass_text(channel, &rank->whereabouts);
    PASS_ARRAY(channel, &rank->memberships);
    PASS_ARRAY(channel, &rank->members);
    PASS_ARRAY(channel, &rank->kernels);
    for (enum variant variant = 0; variant < VARIANT_COUNT; variant++)
        PASS_ARRAY(channel, &rank->predecessors[variant]);
    PASS_ARRAY(channel, &rank->scales);
    PASS_LENGTH(channel, &rank->uses);
    array_each (use, &rank->uses) {
        pass_text(channel, &use->name);
        pass_text(channel, &use->site);
        PASS(channel, use->ns);
        PASS(channel, use->blocks);
        PASS(channel, use->cause);
    }
}

static void pass_summary(struct channel *channel, struct summary *summary)
{
    char heading[] = HEADING;
    PASS(channel, heading);
    channel->ok &= memcmp(heading, HEADING, sizeof heading) == 0;
    pass_text(channel, &summary->host);
    pass_text(channel, &summary->scenario_error);
    PASS(channel, summary->start_unix_ns);
    PASS(channel, summary->is_ceiling);
    PASS(channel, summary->health.is_complete);
    PASS(channel, summary->health.dropped_records);
    PASS(channel, summary->health.failure);
    summary->health.failure[sizeof summary->health.failure - 1] = '\0';
    PASS_LENGTH(channel, &summary->health.warnings);
    array_each (warning, &summary->health.warnings)
        pass_text(channel, warning);
    PASS_LENGTH(channel, &summary->ranks);
    array_each (rank, &summary->ranks)
        pass_rank(channel, rank);
}

void summary_write(struct summary *summary, FILE *file)
{
    pass_summary(&(struct channel){.file = file, .reads = false, .ok = true}, summary);
}

bool summary_read(struct summary *summary, FILE *file, size_t size)
{
    struct channel channel = {.file = file, .reads = true, .ok = true, .left = size};
    pass_summary(&channel, summary);
    return channel.ok && !channel.left;
}
