#include "viewer-cli/import/chrome_json.h"

#include "schema/record.h"
#include "viewer-cli/import/json_feed.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

enum {
    DEEPEST = 200,
    LONGEST_SHAPES = 200,
};

/* What an open object or array is. */
enum place {
    PLACE_IGNORED,
    PLACE_FILE,
    PLACE_EVENTS,
    PLACE_EVENT,
    PLACE_ARGUMENTS,
    PLACE_SIZES,
    PLACE_INPUTS,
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

#define KEY(word, ...)                                          \
    {                                                           \
        .name = (word), .length = sizeof(word) - 1, __VA_ARGS__ \
    }
#define OPENS(word, place) KEY(word, .opens = (place))
#define TEXT(word, slot) KEY(word, .opens = PLACE_IGNORED, .text = (slot) + 1)
#define NUMBER(word, slot) KEY(word, .opens = PLACE_IGNORED, .number = (slot) + 1)
#define INPUTS(word, slot) KEY(word, .opens = PLACE_INPUTS, .text = (slot) + 1)
#define SIZES(word, slot) KEY(word, .opens = PLACE_SIZES, .number = (slot) + 1)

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
                             INPUTS("Input Dims", TEXT_INPUT_SIZES),
                             INPUTS("Input dims", TEXT_INPUT_SIZES),
                             INPUTS("Input Strides", TEXT_INPUT_STRIDES),
                             INPUTS("Input type", TEXT_INPUT_TYPES),
                             INPUTS("Concrete Inputs", TEXT_INPUT_VALUES),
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
                             NUMBER("channel", NUMBER_CHANNEL),
                             NUMBER("priority", NUMBER_PRIORITY),
                             NUMBER("correlation_id", NUMBER_CORRELATION),
                             NUMBER("cuda_graph_id", NUMBER_GRAPH),
                             NUMBER("step_num", NUMBER_STEP),
                             TEXT("kernel_details", TEXT_DETAILS),
                             TEXT("memcpy_details", TEXT_DETAILS),
                             TEXT("memset_details", TEXT_DETAILS),
                             {0}},
    [PLACE_DEVICE] =
        (const struct key[]){NUMBER("id", NUMBER_ID),
                             TEXT("name", TEXT_NAME),
                             NUMBER("totalGlobalMem", NUMBER_MEMORY_BYTES),
                             NUMBER("computeMajor", NUMBER_MAJOR),
                             NUMBER("computeMinor", NUMBER_MINOR),
                             NUMBER("numSms", NUMBER_SMS),
                             NUMBER("warpSize", NUMBER_WARP_THREADS),
                             NUMBER("maxThreadsPerMultiprocessor", NUMBER_SM_THREADS),
                             NUMBER("regsPerMultiprocessor", NUMBER_SM_REGISTERS),
                             NUMBER("sharedMemPerMultiprocessor", NUMBER_SM_SHARED_BYTES),
                             NUMBER("maxSharedMemoryPerMultiProcessor", NUMBER_SM_SHARED_BYTES),
                             NUMBER("regsPerBlock", NUMBER_BLOCK_REGISTERS),
                             NUMBER("sharedMemPerBlockOptin", NUMBER_BLOCK_SHARED_BYTES),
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
    struct {
        enum chrome_text text;
        size_t length;
        int depth; /* inside the list itself */
    } inputs;      /* the list that is open */
    bool has_events;
    int64_t events;
    uint64_t unknown_numbers;
    struct json_feed feed;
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

/* Takes a value or a bracket. */
static void add_to_inputs(struct parser *parser, const char *text, size_t length)
{
    char *list = parser->texts[parser->inputs.text];
    size_t used = parser->inputs.length;
    if (parser->inputs.text == TEXT_INPUT_SIZES)
        add_to_shapes(parser, text, length);
    if (parser->depth < parser->inputs.depth)
        return;
    parser->inputs.length += length + 1;
    if (parser->inputs.length >= LONGEST_INPUTS) {
        *list = '\0';
        return;
    }
    char *end = mempcpy(list + used, text, length);
    end[0] = parser->depth == parser->inputs.depth ? '\t' : ' ';
    end[1] = '\0';
}

/* `outer` is the place around it. */
static void open_inputs(struct parser *parser, enum place outer)
{
    if (outer == PLACE_INPUTS) {
        add_to_inputs(parser, "[", 1);
        return;
    }
    parser->inputs.text = (enum chrome_text)(parser->key->text - 1);
    parser->inputs.length = 0;
    parser->inputs.depth = parser->depth;
    parser->texts[parser->inputs.text][0] = '\0';
    if (parser->inputs.text == TEXT_INPUT_SIZES)
        add_to_shapes(parser, "[", 1);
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
    /* That is what mending leaves of inf and nan. A bad time is counted with its event. */
    parser->unknown_numbers += number > NUMBER_THREAD && !length;
    if (place == PLACE_INPUTS)
        add_to_inputs(parser, text, length);
    if (key && key->text && !key->opens) {
        length = length < RECORD_MAX_TEXT ? length : RECORD_MAX_TEXT;
        *(char *)mempcpy(parser->texts[key->text - 1], text, length) = '\0';
    }
    parser->key = NULL;
    parser->feed.has_moved = true;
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
    else if (outer == PLACE_INPUTS)
        place = outer;
    if (is_array != (place == PLACE_EVENTS || place == PLACE_DEVICES || place == PLACE_SIZES ||
                     place == PLACE_INPUTS))
        place = PLACE_IGNORED;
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
    parser->feed.has_moved = true;
    if (parser->depth == DEEPEST)
        return false;
    parser->places[++parser->depth] = place;
    if (place == PLACE_INPUTS)
        open_inputs(parser, outer);
    parser->key = NULL;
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
    if (place == PLACE_INPUTS)
        add_to_inputs(parser, "]", 1);
    if (place == PLACE_EVENT && parser->texts[TEXT_PHASE][0]) {
        parser->has_events = true;
        parser->events++;
    }
    if (place == PLACE_EVENT || place == PLACE_DEVICE)
        parser->visit(parser->context, place == PLACE_EVENT ? CHROME_EVENT : CHROME_DEVICE,
                      &parser->object);
    return true;
}

/* What follows the document's end is no part of this trace. */
static const char *restart(void *context)
{
    struct parser *parser = context;
    const char *lead = !parser->depth                      ? NULL
                       : parser->places[1] == PLACE_EVENTS ? "["
                                                           : "{\"traceEvents\":[";
    parser->depth = 0;
    parser->key = NULL;
    return lead;
}

static bool read_once(const char *path, struct parser *parser, struct error *error)
{
    static const yajl_callbacks callbacks = {.yajl_number = on_value,
                                             .yajl_string = on_string,
                                             .yajl_start_map = on_object,
                                             .yajl_map_key = on_key,
                                             .yajl_end_map = on_close,
                                             .yajl_start_array = on_array,
                                             .yajl_end_array = on_close};
    struct json_feed *feed = &parser->feed;
    feed->callbacks = &callbacks;
    feed->context = parser;
    for (enum chrome_text text = 0; text < TEXT_COUNT; text++)
        parser->object.texts[text] = parser->texts[text];
    if (!json_feed_run(feed, path, error))
        return false;
    if (feed->was_cancelled)
        return fail(error, "its JSON nests more than %d deep, which no trace does", DEEPEST);
    feed->breaks_off |= parser->depth && !feed->has_stopped;
    if ((feed->faults || feed->breaks_off) && !parser->events)
        return fail(error, "JSON that is malformed or cut short before its first event; copy or "
                           "record it again");
    return parser->has_events ||
           fail(error, "JSON, but not a trace: it has no traceEvents; write one with "
                       "torch.profiler's export_chrome_trace");
}

static void note_faults(const struct parser *parser, struct writer *writer)
{
    static const char *const repairs[REPAIR_KIND_COUNT] = {
        [REPAIR_CONTROL] = "control characters in names are read as spaces",
        [REPAIR_BACKSLASH] = "stray backslashes in names are read as slashes",
        [REPAIR_NUMBER] = "inf and nan are read as missing values"};
    const struct json_feed *feed = &parser->feed;
    for (enum repair_kind kind = 0; kind < REPAIR_KIND_COUNT; kind++)
        if (feed->repair.counts[kind])
            writer_note(writer, HEALTH_REPAIRED, feed->repair.counts[kind], repairs[kind]);
    if (parser->unknown_numbers)
        writer_note(writer, HEALTH_DAMAGED, parser->unknown_numbers,
                    "sizes or ids are not numbers, and count as unknown");
    if (feed->faults) {
        char *text = text_format(
            "the JSON is malformed, first at byte %" PRId64 ", and %s", feed->first_fault_offset,
            feed->has_stopped ? "its end is left out" : "the events at such places are left out");
        writer_note(writer, HEALTH_DAMAGED, feed->faults, text);
        free(text);
    }
    if (feed->breaks_off)
        writer_note(writer, HEALTH_DAMAGED, 0,
                    "the file is cut short, and only its whole events are used");
}

bool chrome_json_read(const char *path, chrome_visitor *visit, void (*forget)(void *context),
                      void *context, struct writer *writer, struct error *error)
{
    struct parser *parser = memory_zeroed(1, sizeof *parser);
    struct error failure;
    *parser = (struct parser){.visit = visit, .context = context};
    bool ok = read_once(path, parser, &failure);
    if (parser->feed.faults) {
        forget(context);
        *parser = (struct parser){.visit = visit, .context = context, .feed.restart = restart};
        ok = read_once(path, parser, &failure);
    }
    if (ok) {
        visit(context, CHROME_FILE, &parser->file);
        note_faults(parser, writer);
    }
    free(parser);
    return ok || fail(error, "%s", failure.text);
}

void chrome_note_impossible(struct writer *writer, uint64_t count)
{
    if (count)
        writer_note(writer, HEALTH_DAMAGED, count, "events have missing or impossible times");
}

bool chrome_json_matches(const void *head, size_t size)
{
    const char *text = head;
    text += size >= 3 && memcmp(text, "\xef\xbb\xbf", 3) == 0 ? 3 : 0;
    text += strspn(text, " \t\r\n");
    int next = text[0] ? (unsigned char)text[1 + strspn(text + 1, " \t\r\n")] : 0;
    return *text == '{' || (*text == '[' && strchr("{[]", next));
}
