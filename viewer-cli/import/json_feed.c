#include "viewer-cli/import/json_feed.h"

#include "base/number.h"
#include "viewer-cli/import/yajl_memory.h"

#include <ctype.h>
#include <string.h>

enum {
    CHUNK_BYTES = 256 << 10,
    SLICE_BYTES = 4 << 10, /* is mended at a time, and again after a fault in it */
    LOOK_AHEAD_BYTES = 16,
    LONGEST_TOKEN_BYTES = 64 << 20,
    MOST_FAULTS = 100000,
};

struct feeder {
    struct json_feed *feed;
    yajl_handle json;
    const char *awaited; /* after a fault: what is still to come before the next event */
    int64_t offset;
};

static const char between_events[] = "},{";

static void start_parser(struct feeder *feeder, const char *lead)
{
    if (feeder->json)
        yajl_free(feeder->json);
    feeder->json =
        memory_require(yajl_alloc(feeder->feed->callbacks, YAJL_MEMORY, feeder->feed->context));
    yajl_config(feeder->json, yajl_dont_validate_strings, 1);
    yajl_parse(feeder->json, (const unsigned char *)lead, strlen(lead));
}

/* These three return how many bytes they took. */
static size_t skip(struct feeder *feeder, const char *bytes, size_t size)
{
    for (size_t at = 0; at < size; at++) {
        if (bytes[at] == '{' && *feeder->awaited == '{') {
            feeder->awaited = NULL;
            return at;
        }
        if (bytes[at] == *feeder->awaited)
            feeder->awaited++;
        else if (!isspace((unsigned char)bytes[at]))
            feeder->awaited = between_events + (bytes[at] == '}');
    }
    return size;
}

static size_t parse(struct feeder *feeder, const char *bytes, size_t size)
{
    struct json_feed *feed = feeder->feed;
    yajl_status status = yajl_parse(feeder->json, (const unsigned char *)bytes, size);
    feed->was_cancelled = status == yajl_status_client_canceled;
    if (status != yajl_status_error)
        return size;
    /* The last byte that was read may be the end of the bad event. */
    size_t taken =
        (size_t)clamp64((int64_t)yajl_get_bytes_consumed(feeder->json) - 1, 0, (int64_t)size);
    if (!feed->faults++)
        feed->first_fault_offset = feeder->offset + (int64_t)taken;
    const char *lead =
        feed->restart && feed->faults < MOST_FAULTS ? feed->restart(feed->context) : NULL;
    feed->has_stopped = !lead;
    start_parser(feeder, lead ? lead : "");
    feeder->awaited = between_events;
    return taken;
}

/* On a copy: past a stray quote, mending would take the text for names and spoil it. */
static size_t mend_and_parse(struct feeder *feeder, const char *bytes, size_t size, size_t held)
{
    struct json_repair *repair = &feeder->feed->repair;
    struct json_repair before = *repair;
    char copy[SLICE_BYTES + LOOK_AHEAD_BYTES];
    size_t copied = held < sizeof copy ? held : sizeof copy;
    memcpy(copy, bytes, copied);
    char *end = json_repair(repair, copy, copy + min64((int64_t)size, SLICE_BYTES), copy + copied);
    size_t taken = parse(feeder, copy, (size_t)(end - copy));
    if (feeder->awaited) {
        *repair = before;
        json_repair(repair, memcpy(copy, bytes, copied), copy + taken, copy + copied);
        repair->in_string = false;
    }
    return taken;
}

/* Returns how many bytes it took. The rest must come again, in front of the next ones. */
static size_t take_chunk(struct feeder *feeder, const char *bytes, size_t held, bool is_last)
{
    struct json_feed *feed = feeder->feed;
    size_t ready = is_last ? held : (size_t)max64((int64_t)held - LOOK_AHEAD_BYTES, 0);
    size_t at = 0;
    while (at < ready && !feed->has_stopped && !feed->was_cancelled) {
        size_t taken = feeder->awaited ? skip(feeder, bytes + at, ready - at)
                       : feed->restart ? mend_and_parse(feeder, bytes + at, ready - at, held - at)
                                       : parse(feeder, bytes + at, ready - at);
        at += taken;
        feeder->offset += (int64_t)taken;
    }
    return at;
}

bool json_feed_run(struct json_feed *feed, const char *path, struct error *error)
{
    struct source source;
    if (!source_open(&source, path, error))
        return false;
    struct feeder feeder = {.feed = feed};
    start_parser(&feeder, "");
    char *bytes = memory_zeroed(CHUNK_BYTES + LOOK_AHEAD_BYTES, 1);
    size_t held = 0;
    int64_t size = 1;
    for (int64_t still_bytes = 0; size > 0 && !feed->has_stopped && !feed->was_cancelled;) {
        size = source_read(&source, bytes + held, CHUNK_BYTES, error);
        held += (size_t)max64(size, 0);
        if (!feeder.offset && strncmp(bytes, "\xef\xbb\xbf", 3) == 0)
            memset(bytes, ' ', 3);
        feed->has_moved = false;
        size_t taken = take_chunk(&feeder, bytes, held, !size);
        held -= taken;
        memmove(bytes, bytes + taken, held);
        still_bytes = feed->has_moved || feeder.awaited ? 0 : still_bytes + size;
        if (still_bytes >= LONGEST_TOKEN_BYTES) {
            error_set(error, "its JSON holds a value of over %d MiB, which no trace does",
                      LONGEST_TOKEN_BYTES >> 20);
            size = -1;
        }
    }
    feed->has_stopped |= feeder.awaited != NULL;
    feed->breaks_off = source.breaks_off;
    free(bytes);
    yajl_free(feeder.json);
    source_close(&source);
    return size >= 0;
}
