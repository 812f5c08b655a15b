/* Streams a Chrome trace, and hands over one object at a time with just the fields that matter. */
#pragma once

#include "base/array.h"
#include "schema/writer.h"

#include <stdint.h>

enum {
    LONGEST_INPUTS = 2000
};

enum chrome_text {
    TEXT_PHASE,
    TEXT_CATEGORY,
    TEXT_NAME,
    TEXT_ARGUMENT_NAME,
    TEXT_STACK,
    TEXT_SHAPES, /* nested lists, written out */
    TEXT_COLLECTIVE,
    TEXT_GROUP,
    TEXT_GROUP_RANKS,
    TEXT_TYPE,
    TEXT_DETAILS,
    /* Lists with an item for each of an operator's inputs, and a tab after each item. One that
     * would reach LONGEST_INPUTS is empty. */
    TEXT_INPUT_SIZES,
    TEXT_INPUT_STRIDES,
    TEXT_INPUT_TYPES,
    TEXT_INPUT_VALUES,
    TEXT_COUNT,
};

enum chrome_number {
    NUMBER_START, /* these two are in nanoseconds */
    NUMBER_DURATION,
    NUMBER_PID,
    NUMBER_THREAD,
    NUMBER_DEVICE,
    NUMBER_CONTEXT,
    NUMBER_STREAM,
    NUMBER_CORRELATION,
    NUMBER_BYTES,
    NUMBER_REGISTERS,
    NUMBER_SHARED_BYTES,
    NUMBER_GRAPH,
    NUMBER_AWAITED_STREAM,
    NUMBER_AWAITED_CALL,
    NUMBER_GROUP_SIZE,
    NUMBER_ELEMENTS_IN,
    NUMBER_ELEMENTS_OUT,
    NUMBER_PEER,
    NUMBER_SEQUENCE,
    NUMBER_CHANNEL,
    NUMBER_PRIORITY,
    NUMBER_STEP,
    NUMBER_GRID,
    NUMBER_BLOCK = NUMBER_GRID + 3,
    /* Of a device. */
    NUMBER_ID = NUMBER_BLOCK + 3,
    NUMBER_MEMORY_BYTES,
    NUMBER_MAJOR,
    NUMBER_MINOR,
    NUMBER_SMS,
    NUMBER_WARP_THREADS,
    NUMBER_SM_THREADS,
    NUMBER_SM_REGISTERS,
    NUMBER_SM_SHARED_BYTES,
    NUMBER_BLOCK_REGISTERS,
    NUMBER_BLOCK_SHARED_BYTES,
    /* Of the file. */
    NUMBER_BASE_TIME,
    NUMBER_RANK,
    NUMBER_WORLD_SIZE,
    NUMBER_DRIVER_VERSION,
    NUMBER_COUNT,
};

enum chrome_kind {
    CHROME_EVENT,
    CHROME_DEVICE,
    CHROME_FILE, /* comes last */
};

/* What is missing is empty or 0. */
struct chrome_object {
    const char *texts[TEXT_COUNT];
    int64_t numbers[NUMBER_COUNT];
    uint64_t has; /* a bit for each number */
};

static inline bool chrome_has(const struct chrome_object *object, enum chrome_number number)
{
    return object->has >> number & 1;
}

static inline uint32_t chrome_id(const struct chrome_object *object, enum chrome_number number)
{
    return (uint32_t)object->numbers[number];
}

static inline int64_t chrome_end_ns(const struct chrome_object *event)
{
    return (int64_t)((uint64_t)event->numbers[NUMBER_START] +
                     (uint64_t)event->numbers[NUMBER_DURATION]);
}

static inline bool chrome_has_times(const struct chrome_object *event)
{
    return chrome_has(event, NUMBER_START) && chrome_has(event, NUMBER_DURATION) &&
           event->numbers[NUMBER_DURATION] >= 0 && event->numbers[NUMBER_START] >= 0 &&
           chrome_end_ns(event) >= 0;
}

/* For the events that were left out for want of those. */
void chrome_note_impossible(struct writer *writer, uint64_t count);

/* Whether a file's first bytes, which end with a NUL, may begin such a trace. */
bool chrome_json_matches(const void *head, size_t size);

typedef void chrome_visitor(void *context, enum chrome_kind kind,
                            const struct chrome_object *object);

/* Fails if the file is no trace. What was mended or lost goes to the writer's `health`. Mending
 * takes time and few files need it, so `forget` is called to start over for one that does. */
bool chrome_json_read(const char *path, chrome_visitor *visit, void (*forget)(void *context),
                      void *context, struct writer *writer, struct error *error);
