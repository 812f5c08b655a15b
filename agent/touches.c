#include "agent/touches.h"

#include "agent/allocations.h"
#include "agent/peek.h"
#include "base/number.h"

enum {
    /* An upload may be a table of pointers. These bound the cost of looking. */
    SCANNED_WORDS = 512,
    WORDS_AT_ONCE = 128,
    MOST_STORED = 32,
};

static void scan_upload(struct touch_text *text, uint64_t source, uint64_t bytes)
{
    uint64_t words[WORDS_AT_ONCE];
    size_t left = bytes / sizeof *words < SCANNED_WORDS ? bytes / sizeof *words : SCANNED_WORDS;
    size_t count = WORDS_AT_ONCE;
    for (int stored = 0; left && count == WORDS_AT_ONCE && stored < MOST_STORED;
         left -= count, source += sizeof words) {
        count =
            peek_some(source, words, (size_t)min64((int64_t)left, WORDS_AT_ONCE) * sizeof *words) /
            sizeof *words;
        for (size_t i = 0; i < count && stored < MOST_STORED; i++) {
            if (!allocations_may_hold(words[i]))
                continue;
            touch_text_add(text, TOUCH_STORED, words[i]);
            stored++;
        }
    }
}

static void add_range(struct touch_text *text, enum touch_tag tag, uint64_t address, uint64_t bytes)
{
    text->is_incomplete |= !address;
    allocations_find(address);
    touch_text_add(text, TOUCH_BYTES, bytes);
    touch_text_add(text, tag, address);
}

static void add_copy(struct touch_text *text, uint64_t destination, uint64_t source, uint64_t bytes)
{
    add_range(text, TOUCH_SOURCE, source, bytes);
    if (source && bytes >= sizeof source && allocations_is_host_memory(source))
        scan_upload(text, source, bytes);
    add_range(text, TOUCH_DESTINATION, destination, bytes);
}

void touches_of_fill(struct touch_text *text, uint64_t address, uint64_t bytes)
{
    add_range(text, TOUCH_DESTINATION, address, bytes);
}

/* One side of a copy of rows. */
struct box {
    CUmemorytype type;
    const void *host;
    uint64_t device;
    uint64_t x, y, z, pitch, rows;
};

/* From its first byte to its last, with all that lies between its rows. An array has no address. */
static void add_box(struct touch_text *text, enum touch_tag tag, struct box box,
                    const uint64_t *size)
{
    uint64_t base = box.type == CU_MEMORYTYPE_HOST ? (uintptr_t)box.host : box.device;
    text->is_incomplete |= box.type == CU_MEMORYTYPE_ARRAY || !size[1] || !size[2];
    add_range(text, tag, base + (box.z * box.rows + box.y) * box.pitch + box.x,
              ((size[2] - 1) * box.rows + size[1] - 1) * box.pitch + size[0]);
}

static void add_2d_copy(struct touch_text *text, const CUDA_MEMCPY2D *copy)
{
    const uint64_t size[] = {copy->WidthInBytes, copy->Height, 1};
    add_box(text, TOUCH_SOURCE,
            (struct box){.type = copy->srcMemoryType,
                         .host = copy->srcHost,
                         .device = copy->srcDevice,
                         .x = copy->srcXInBytes,
                         .y = copy->srcY,
                         .z = 0,
                         .pitch = copy->srcPitch},
            size);
    add_box(text, TOUCH_DESTINATION,
            (struct box){.type = copy->dstMemoryType,
                         .host = copy->dstHost,
                         .device = copy->dstDevice,
                         .x = copy->dstXInBytes,
                         .y = copy->dstY,
                         .z = 0,
                         .pitch = copy->dstPitch},
            size);
}

void touches_of_3d_copy(struct touch_text *text, const CUDA_MEMCPY3D *copy)
{
    const uint64_t size[] = {copy->WidthInBytes, copy->Height, copy->Depth};
    add_box(text, TOUCH_SOURCE,
            (struct box){.type = copy->srcMemoryType,
                         .host = copy->srcHost,
                         .device = copy->srcDevice,
                         .x = copy->srcXInBytes,
                         .y = copy->srcY,
                         .z = copy->srcZ,
                         .pitch = copy->srcPitch,
                         .rows = copy->srcHeight},
            size);
    add_box(text, TOUCH_DESTINATION,
            (struct box){.type = copy->dstMemoryType,
                         .host = copy->dstHost,
                         .device = copy->dstDevice,
                         .x = copy->dstXInBytes,
                         .y = copy->dstY,
                         .z = copy->dstZ,
                         .pitch = copy->dstPitch,
                         .rows = copy->dstHeight},
            size);
}

static void add_batch(struct touch_text *text, void *const *parameters)
{
    const CUdeviceptr *destinations = parameters[0];
    const CUdeviceptr *sources = parameters[1];
    const size_t *sizes = parameters[2];
    for (size_t i = 0; i < (uintptr_t)parameters[3] && !text->is_incomplete; i++) {
        CUdeviceptr destination;
        CUdeviceptr source;
        size_t size;
        if (destinations && sources && sizes && peek_into(&destination, destinations + i) &&
            peek_into(&source, sources + i) && peek_into(&size, sizes + i))
            add_copy(text, destination, source, size);
        else
            text->is_incomplete = true;
    }
}

void touches_of_call(struct touch_text *text, const CUpti_CallbackData *data,
                     struct chosen_call kind)
{
    void *const *parameters = data->functionParams;
    CUDA_MEMCPY2D rows;
    CUDA_MEMCPY3D box;
#define WORD(index) ((uintptr_t)parameters[index])
    switch (parameters ? kind.memory : MEMORY_USE_NONE) {
    case COPIES:
        add_copy(text, WORD(0), WORD(1), WORD(2));
        break;
    case COPIES_PEER:
        add_copy(text, WORD(0), WORD(2), WORD(4));
        break;
    case COPIES_2D:
        if (peek_into(&rows, parameters[0]))
            add_2d_copy(text, &rows);
        break;
    case COPIES_3D:
        if (peek_into(&box, parameters[0]))
            touches_of_3d_copy(text, &box);
        break;
    case COPIES_BATCH:
        add_batch(text, parameters);
        break;
    case FILLS_8:
    case FILLS_16:
    case FILLS_32:
        touches_of_fill(text, WORD(0), WORD(2) << (kind.memory - FILLS_8));
        break;
    case FILLS_2D:
        touches_of_fill(text, WORD(0), WORD(1) * WORD(4));
        break;
    default:
        break;
    }
#undef WORD
}
