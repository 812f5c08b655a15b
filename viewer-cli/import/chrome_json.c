#include "viewer-cli/import/chrome_json.h"

#include "base/number.h"
#include "schema/record.h"
#include "viewer-cli/import/json_repair.h"
#include "viewer-cli/import/source.h"
#include "viewer-cli/import/yajl_memory.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <yajl/yajl_parse.h>

enum {
    CHUNK_BYTES = 256 << 10,
    DEEPEST = 200,
    LONGEST_SHAPES = 200,
    LONGEST_STRING_BYTES = 64 << 20,
    LONGEST_TOKEN_CHUNKS = LONGEST_STRING_BYTES / CHUNK_BYTES,
};

/* What an open object or array is. */
enum place {
    PLACE_IGNORED,
    PLACE_FILE,
    PLACE_EVENTS,
    PLACE_EVENT,
    PLACE_ARGUMENTS,
    PLACE_SIZES,
    PLACE_SHAPES,
    PLACE_DEVICES,
    PLACE_DEVICE,
    PLACE_RANKS,
    PLACE_COUNT,
};

struct key {
    const char *name;
    size_t length;
    enum place opens;
    int text, number; /* plus one, or 0 */
};

#define OPENS(name, place)            \
    {                                 \
        name, sizeof(name) - 1, place \
    }
#define TEXT(name, text)                                  \
    {                                                     \
        name, sizeof(name) - 1, PLACE_IGNORED, (text) + 1 \
    }
#define NUMBER(name, number)                                   \
    {                                                          \
        name, sizeof(name) - 1, PLACE_IGNORED, 0, (number) + 1 \
    }
#define SIZES(name, number)                                  \
    {                                                        \
        name, sizeof(name) - 1, PLACE_SIZES, 0, (number) + 1 \
    }

static const struct key *const keys[PLACE_COUNT] = {
    [PLACE_FILE] = (const struct key[]){OPENS("traceEvents", PLACE_EVENTS),
                                        OPENS("deviceProperties", PLACE_DEVICES),
                                        OPENS("distributedInfo", PLACE_RANKS),
                                        NUMBER("baseTimeNanoseconds", NUMBER_BASE_TIME),
                                        NUMBER("cuda_driver_version", NUMBER_DRIVER_VERSION),
                                        {0}},
    [PLACE_EVENT] = (const struct key[]){TEXT("ph", TEXT_PHASE),
                                         TEXT("cat", TEXT_CATEGORY),
                                         TEXT("name", TEXT_NAME),
                                         NUMBER("pid", NUMBER_PID),
                                         NUMBER("tid", NUMBER_THREAD),
                                         NUMBER("ts", NUMBER_START),
                                         NUMBER("dur", NUMBER_DURATION),
                                         OPENS("args", PLACE_ARGUMENTS),
                                         {0}},
    [PLACE_ARGUMENTS] =
        (const struct key[]){NUMBER("correlation", NUMBER_CORRELATION),
                             NUMBER("device", NUMBER_DEVICE),
                             NUMBER("context", NUMBER_CONTEXT),
                             NUMBER("stream", NUMBER_STREAM),
                             NUMBER("bytes", NUMBER_BYTES),
                             NUMBER("registers per thread", NUMBER_REGISTERS),
                             NUMBER("shared memory", NUMBER_SHARED_BYTES),
                             SIZES("grid", NUMBER_GRID),
                             SIZES("block", NUMBER_BLOCK),
                             NUMBER("graph id", NUMBER_GRAPH),
                             NUMBER("wait_on_stream", NUMBER_AWAITED_STREAM),
                             NUMBER("wait_on_cuda_event_record_corr_id", NUMBER_AWAITED_CALL),
                             TEXT("name", TEXT_ARGUMENT_NAME),
                             TEXT("Call stack", TEXT_STACK),
                             OPENS("Input Dims", PLACE_SHAPES),
                             OPENS("Input dims", PLACE_SHAPES),
                             TEXT("Collective name", TEXT_COLLECTIVE),
                             TEXT("Process Group Name", TEXT_GROUP),
                             TEXT("Process Group Ranks", TEXT_GROUP_RANKS),
                             TEXT("dtype", TEXT_TYPE),
                             NUMBER("Group size", NUMBER_GROUP_SIZE),
                             NUMBER("In msg nelems", NUMBER_ELEMENTS_IN),
                             NUMBER("Out msg nelems", NUMBER_ELEMENTS_OUT),
                             NUMBER("Src Rank", NUMBER_PEER),
                             NUMBER("Dst Rank", NUMBER_PEER),
                             NUMBER("Seq", NUMBER_SEQUENCE),
                             {0}},
    [PLACE_DEVICE] = (const struct key[]){NUMBER("id", NUMBER_ID),
                                          TEXT("name", TEXT_NAME),
                                          NUMBER("totalGlobalMem", NUMBER_MEMORY_BYTES),
                                          NUMBER("computeMajor", NUMBER_MAJOR),
                                          NUMBER("computeMinor", NUMBER_MINOR),
                                          NUMBER("numSms", NUMBER_SMS),
                                          NUMBER("warpSize", NUMBER_WARP_THREADS),
                                          {0}},
    [PLACE_RANKS] = (const struct key[]){NUMBER("rank", NUMBER_RANK),
                                         NUMBER("world_size", NUMBER_WORLD_SIZE),
                                         {0}},
};

struct parser {
    chrome_visitor *visit;
    void *context;
    enum place places[DEEPEST + 1];
    int depth;
    const struct key *key; /* whose value comes next, if it matters */
    int next_size, sizes_end;
    size_t shapes_length;
    bool has_events, has_moved;
    bool repairs, is_malformed;
    int64_t events;
    struct chrome_object object, file;
    char texts[TEXT_COUNT][RECORD_MAX_TEXT + 1];
};

/* From the digits, since a double cannot hold these times. Returns false for what is no number, or
 * is too large. */
static bool parse_number(const char *at, size_t length, int exponent, int64_t *number)
{
    const char *end = at + length;
    bool is_negative = at < end && *at == '-';
    bool in_fraction = false;
    uint64_t value = 0;
    const char *first = at += is_negative;
    for (; at < end && ((*at >= '0' && *at <= '9') || *at == '.'); at++) {
        bool fits = value <= (UINT64_MAX - 9) / 10;
        if (*at == '.')
            in_fraction = true;
        else if (fits)
            value = 10 * value + (uint64_t)(*at - '0');
        exponent += *at == '.' ? 0 : fits ? -in_fraction : !in_fraction;
    }
    char power[8] = "";
    if (at < end && (*at | ' ') == 'e' && end - at < (ptrdiff_t)sizeof power)
        exponent += (int)strtol(memcpy(power, at + 1, (size_t)(end - at - 1)), NULL, 10);
    else if (at < end || at == first)
        return false;
    for (; exponent < 0 && value; exponent++)
        value = value / 10 + (exponent == -1 && value % 10 >= 5);
    for (; exponent > 0 && value && value <= INT64_MAX / 10; exponent--)
        value *= 10;
    *number = (int64_t)(is_negative ? 0 - value : value);
    return value <= INT64_MAX && (exponent <= 0 || !value);
}

/* Those of an optimizer's lists run to pages, and are cut short. */
static void add_to_shapes(struct parser *parser, const char *text, size_t length)
{
    char *shapes = parser->texts[TEXT_SHAPES];
    size_t used = parser->shapes_length;
    bool needs_comma = used && shapes[used - 1] != '[' && (!length || *text != ']');
    if (used < LONGEST_SHAPES)
        parser->shapes_length +=
            (size_t)sprintf(shapes + used, "%s%.*s", needs_comma ? ", " : "",
                            (int)(length < LONGEST_SHAPES ? length : LONGEST_SHAPES), text);
    if (used < LONGEST_SHAPES && parser->shapes_length >= LONGEST_SHAPES)
        memcpy(shapes + parser->shapes_length, "...", sizeof "...");
}

static int on_value(void *context, const char *text, size_t length)
{
    struct parser *parser = context;
    enum place place = parser->places[parser->depth];
    const struct key *key = parser->key;
    struct chrome_object *object =
        place == PLACE_FILE || place == PLACE_RANKS ? &parser->file : &parser->object;
    int number = place == PLACE_SIZES && parser->next_size < parser->sizes_end ? parser->next_size++
                 : key && !key->opens                                          ? key->number - 1
                                                                               : -1;
    if (number >= 0 &&
        parse_number(text, length, number <= NUMBER_DURATION ? 3 : 0, &object->numbers[number]))
        object->has |= UINT64_C(1) << number;
    if (place == PLACE_SHAPES)
        add_to_shapes(parser, text, length);
    if (key && key->text) {
        length = length < RECORD_MAX_TEXT ? length : RECORD_MAX_TEXT;
        *(char *)mempcpy(parser->texts[key->text - 1], text, length) = '\0';
    }
    parser->key = NULL;
    parser->has_moved = true;
    return true;
}

static int on_string(void *context, const unsigned char *text, size_t length)
{
    return on_value(context, (const char *)text, length);
}

static int on_key(void *context, const unsigned char *name, size_t length)
{
    struct parser *parser = context;
    const struct key *key = keys[parser->places[parser->depth]];
    while (key && key->name && (key->length != length || memcmp(key->name, name, length) != 0))
        key++;
    parser->key = key && key->name ? key : NULL;
    return true;
}

static int open_place(struct parser *parser, bool is_array)
{
    enum place outer = parser->places[parser->depth];
    enum place place = parser->key ? parser->key->opens : PLACE_IGNORED;
    if (!parser->depth)
        place = is_array ? PLACE_EVENTS : PLACE_FILE;
    else if (outer == PLACE_EVENTS || outer == PLACE_DEVICES)
        place = outer + 1;
    else if (outer == PLACE_SHAPES)
        place = outer;
    if (is_array != (place == PLACE_EVENTS || place == PLACE_DEVICES || place == PLACE_SIZES ||
                     place == PLACE_SHAPES))
        place = PLACE_IGNORED;
    if (place == PLACE_SHAPES)
        add_to_shapes(parser, "[", 1);
    if (place == PLACE_EVENT || place == PLACE_DEVICE) {
        memset(parser->object.numbers, 0, sizeof parser->object.numbers);
        parser->object.has = 0;
        parser->shapes_length = 0;
        for (enum chrome_text text = 0; text < TEXT_COUNT; text++)
            parser->texts[text][0] = '\0';
    }
    if (place == PLACE_SIZES && parser->key) {
        parser->next_size = parser->key->number - 1;
        parser->sizes_end = parser->next_size + 3;
    }
    parser->has_events |= place == PLACE_EVENTS && parser->depth;
    parser->key = NULL;
    parser->has_moved = true;
    if (parser->depth == DEEPEST)
        return false;
    parser->places[++parser->depth] = place;
    return true;
}

static int on_object(void *context)
{
    return open_place(context, false);
}

static int on_array(void *context)
{
    return open_place(context, true);
}

static int on_close(void *context)
{
    struct parser *parser = context;
    enum place place = parser->places[parser->depth--];
    parser->key = NULL;
    if (place == PLACE_SHAPES)
        add_to_shapes(parser, "]", 1);
    if (place == PLACE_EVENT && parser->texts[TEXT_PHASE][0]) {
        parser->has_events = true;
        parser->events++;
    }
    if (place == PLACE_EVENT || place == PLACE_DEVICE)
        parser->visit(parser->context, place == PLACE_EVENT ? CHROME_EVENT : CHROME_DEVICE,
                      &parser->object);
    return true;
}

/* Returns false for a file that is refused as a whole. */
static bool parse_all(struct parser *parser, yajl_handle json, struct source *source,
                      struct error *damage, struct error *error)
{
    char *bytes = memory_zeroed(2, CHUNK_BYTES);
    struct json_repair repair = {0};
    size_t held = 0;
    int64_t size = 1;
    int still_chunks = 0;
    yajl_status status = yajl_status_ok;
    for (int64_t offset = 0;
         status == yajl_status_ok && size > 0 && still_chunks < LONGEST_TOKEN_CHUNKS;) {
        size = source_read(source, bytes + held, CHUNK_BYTES, error);
        held += (size_t)max64(size, 0);
        if (!offset && strncmp(bytes, "\xef\xbb\xbf", 3) == 0)
            memset(bytes, ' ', 3);
        size_t ready = !parser->repairs ? held : json_repair(&repair, bytes, held, !size);
        parser->has_moved = false;
        status = yajl_parse(json, (const unsigned char *)bytes, ready);
        still_chunks = parser->has_moved ? 0 : still_chunks + 1;
        if (status == yajl_status_error)
            error_set(damage,
                      "the JSON is malformed at byte %" PRId64
                      ", and only what comes before is used",
                      offset + (int64_t)yajl_get_bytes_consumed(json));
        offset += (int64_t)ready;
        held -= ready;
        memmove(bytes, bytes + ready, held);
    }
    free(bytes);
    parser->is_malformed = status == yajl_status_error;
    if (status == yajl_status_ok && (parser->depth || source->breaks_off))
        error_set(damage, "the file is cut short, and only its whole events are used");
    if (status == yajl_status_client_canceled)
        return fail(error, "its JSON nests more than %d deep, which no trace does", DEEPEST);
    if (still_chunks == LONGEST_TOKEN_CHUNKS)
        return fail(error, "its JSON holds a value of over %d MiB, which no trace does",
                    LONGEST_STRING_BYTES >> 20);
    return size >= 0;
}

static bool read_once(const char *path, struct parser *parser, struct error *damage,
                      struct error *error)
{
    static const yajl_callbacks callbacks = {.yajl_number = on_value,
                                             .yajl_string = on_string,
                                             .yajl_start_map = on_object,
                                             .yajl_map_key = on_key,
                                             .yajl_end_map = on_close,
                                             .yajl_start_array = on_array,
                                             .yajl_end_array = on_close};
    struct source source;
    if (!source_open(&source, path, error))
        return false;
    for (enum chrome_text text = 0; text < TEXT_COUNT; text++)
        parser->object.texts[text] = parser->texts[text];
    yajl_handle json = memory_require(yajl_alloc(&callbacks, YAJL_MEMORY, parser));
    yajl_config(json, yajl_dont_validate_strings, 1);
    damage->text[0] = '\0';
    bool ok = parse_all(parser, json, &source, damage, error);
    if (ok && damage->text[0] && !parser->events)
        ok = fail(
            error,
            "JSON that is malformed or cut short before its first event; copy or record it again");
    else if (ok && !parser->has_events)
        ok = fail(error, "JSON, but not a trace: it has no traceEvents; write one with "
                         "torch.profiler's export_chrome_trace");
    if (ok)
        parser->visit(parser->context, CHROME_FILE, &parser->file);
    yajl_free(json);
    source_close(&source);
    return ok;
}

bool chrome_json_read(const char *path, chrome_visitor *visit, void (*forget)(void *context),
                      void *context, struct error *damage, struct error *error)
{
    struct parser *parser = memory_zeroed(1, sizeof *parser);
    struct error failure;
    *parser = (struct parser){visit, context};
    bool ok = read_once(path, parser, damage, &failure);
    if (parser->is_malformed) {
        forget(context);
        *parser = (struct parser){visit, context, .repairs = true};
        ok = read_once(path, parser, damage, &failure);
    }
    free(parser);
    return ok || fail(error, "%s", failure.text);
}
