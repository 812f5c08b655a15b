#include "agent/torch_arguments.h"

#include "base/number.h"

#include <string.h>

/* Offsets in bytes, as measured on PyTorch 2.11. */
enum flash_field {
    FLASH_HEADS = 96,
    FLASH_KEY_HEADS = 100,
    FLASH_HEAD_RATIO = 104,
    FLASH_BATCH = 176,
    FLASH_QUERIES = 180,
    FLASH_KEYS = 184,
    FLASH_NEW_KEYS = 188,
    FLASH_HEAD_SIZE = 192,
    FLASH_ROUNDED_QUERIES = 196,
    FLASH_ROUNDED_KEYS = 200,
    FLASH_SCALE = 216,
    FLASH_LENGTHS = 224, /* four tables */
    FLASH_DROPOUT_SCALE = 380,
    FLASH_BOTH_SCALES = 384,
    FLASH_LEFT = 388,
    FLASH_RIGHT = 392,
    FLASH_IS_BF16 = 440,
    FLASH_IS_CAUSAL = 441,
    FLASH_SPLITS = 444,
    FLASH_END = 448,
};

/* From `window` on, both passes have the same fields: window, scale, two head sizes, queries, keys,
 * one more number, and the kind of mask. */
struct efficient_layout {
    uint32_t lengths, length_tables, window;
};

enum efficient_field {
    EFFICIENT_BIAS = 24,
    AFTER_WINDOW_SCALE = 4,
    AFTER_WINDOW_KEY_SIZE = 8,
    AFTER_WINDOW_VALUE_SIZE = 12,
    AFTER_WINDOW_QUERIES = 16,
    AFTER_WINDOW_KEYS = 20,
    AFTER_WINDOW_HEADS = 24, /* 0 in the forward pass */
    AFTER_WINDOW_MASK = 28,
    AFTER_WINDOW_END = 32,
};

enum {
    MASK_FROM_TOP_LEFT = 1,
    MASK_FROM_BOTTOM_RIGHT = 2,

    FLASH_ROUNDING = 128,
    SMALLEST_TILE = 32,
    LARGEST_TILE = 256,
    MOST_PER_THREAD = 32,
    MOST_ARRAYS = 4,
};

static int32_t int_at(const struct argument_copy *copy, uint32_t offset)
{
    int32_t value;
    memcpy(&value, (const char *)copy->words + offset, sizeof value);
    return value;
}

static float float_at(const struct argument_copy *copy, uint32_t offset)
{
    float value;
    memcpy(&value, (const char *)copy->words + offset, sizeof value);
    return value;
}

static uint8_t byte_at(const struct argument_copy *copy, uint32_t offset)
{
    return ((const uint8_t *)copy->words)[offset];
}

static bool has_pointer(const struct argument_copy *copy, uint32_t offset, uint32_t count)
{
    for (uint32_t i = 0; i < count; i++)
        if (copy->words[offset / sizeof *copy->words + i])
            return true;
    return false;
}

/* A size that is read as a float is far smaller. This compares bits, since comparing a float
 * that is not a number would trap in a program that has asked for that. */
static bool is_scale(const struct argument_copy *copy, uint32_t offset)
{
    enum {
        BILLIONTH = 0x3089705f,
        BILLION = 0x4e6e6b28,
    };
    return int_at(copy, offset) > BILLIONTH && int_at(copy, offset) < BILLION;
}

/* Whether some power of two in that range, as the share of a block, gives so many blocks. */
static bool is_tiled(int64_t size, uint32_t blocks, int64_t least, int64_t most)
{
    for (int64_t tile = least; tile && tile <= most; tile *= 2)
        if (divide_up(size, tile) == blocks)
            return true;
    return false;
}

static bool flash_grid_fits(const struct argument_copy *copy, struct kernel_role role,
                            const struct attention *attention)
{
    int64_t splits = role.kind == ROLE_FLASH_SPLIT_FORWARD ? int_at(copy, FLASH_SPLITS) : 0;
    bool covers_heads = splits > 1
                            ? copy->grid[1] == splits &&
                                  copy->grid[2] == (int64_t)attention->batch * attention->heads
                            : copy->grid[1] == (int64_t)attention->batch &&
                                  copy->grid[2] == (int64_t)attention->heads;
    /* A deterministic backward pass chooses its number of blocks by the SMs. */
    return covers_heads && (attention->is_backward || is_tiled(attention->queries, copy->grid[0],
                                                               SMALLEST_TILE, LARGEST_TILE));
}

/* These lie after the fields that have moved between versions, and so vouch for their neighbours.
 */
static bool flash_tail_fits(const struct argument_copy *copy, const struct attention *attention)
{
    if (!is_scale(copy, FLASH_SCALE) || !is_scale(copy, FLASH_DROPOUT_SCALE) ||
        !is_scale(copy, FLASH_BOTH_SCALES))
        return false;
    float ratio = float_at(copy, FLASH_SCALE) * float_at(copy, FLASH_DROPOUT_SCALE) /
                  float_at(copy, FLASH_BOTH_SCALES);
    return ratio > 0.999F && ratio < 1.001F &&
           byte_at(copy, FLASH_IS_BF16) == (attention->type == NUMBER_BF16) &&
           byte_at(copy, FLASH_IS_CAUSAL) <= (attention->right == 0);
}

static bool read_flash(const struct argument_copy *copy, struct kernel_role role,
                       struct attention *attention)
{
    if (copy->size < FLASH_END || has_pointer(copy, FLASH_LENGTHS, 4) ||
        int_at(copy, FLASH_NEW_KEYS))
        return false;
    int32_t left = int_at(copy, FLASH_LEFT);
    int32_t right = int_at(copy, FLASH_RIGHT);
    *attention = (struct attention){.batch = int_at(copy, FLASH_BATCH),
                                    .heads = int_at(copy, FLASH_HEADS),
                                    .key_heads = int_at(copy, FLASH_KEY_HEADS),
                                    .queries = int_at(copy, FLASH_QUERIES),
                                    .keys = int_at(copy, FLASH_KEYS),
                                    .key_size = int_at(copy, FLASH_HEAD_SIZE),
                                    .value_size = int_at(copy, FLASH_HEAD_SIZE),
                                    .left = left < 0 ? ATTENTION_UNLIMITED : left,
                                    .right = right < 0 ? ATTENTION_UNLIMITED : right,
                                    .type = role.type,
                                    .is_backward = role.kind == ROLE_FLASH_BACKWARD};
    if (attention->queries <= 0 || attention->keys <= 0)
        return false;
    attention->diagonal = attention->keys - attention->queries;
    return attention->heads == (int64_t)attention->key_heads * int_at(copy, FLASH_HEAD_RATIO) &&
           int_at(copy, FLASH_ROUNDED_QUERIES) == round_up(attention->queries, FLASH_ROUNDING) &&
           int_at(copy, FLASH_ROUNDED_KEYS) == round_up(attention->keys, FLASH_ROUNDING) &&
           flash_grid_fits(copy, role, attention) && flash_tail_fits(copy, attention);
}

static bool read_efficient(const struct argument_copy *copy, struct kernel_role role,
                           struct attention *attention)
{
    static const struct efficient_layout layouts[] = {
        {.lengths = 32, .length_tables = 3, .window = 88},
        {.lengths = 64, .length_tables = 2, .window = 136},
    };
    bool is_backward = role.kind == ROLE_EFFICIENT_BACKWARD;
    const struct efficient_layout *layout = &layouts[is_backward];
    uint32_t at = layout->window;
    if (copy->size < at + AFTER_WINDOW_END ||
        has_pointer(copy, layout->lengths, layout->length_tables) ||
        !is_scale(copy, at + AFTER_WINDOW_SCALE))
        return false;
    int32_t window = int_at(copy, at);
    uint8_t mask = byte_at(copy, at + AFTER_WINDOW_MASK);
    *attention = (struct attention){.batch = (int32_t)copy->grid[2],
                                    .heads = (int32_t)copy->grid[1],
                                    .key_heads = (int32_t)copy->grid[1],
                                    .queries = int_at(copy, at + AFTER_WINDOW_QUERIES),
                                    .keys = int_at(copy, at + AFTER_WINDOW_KEYS),
                                    .key_size = int_at(copy, at + AFTER_WINDOW_KEY_SIZE),
                                    .value_size = int_at(copy, at + AFTER_WINDOW_VALUE_SIZE),
                                    .left = window > 0 ? window - 1 : ATTENTION_UNLIMITED,
                                    .right = mask ? 0 : ATTENTION_UNLIMITED,
                                    .type = role.type,
                                    .is_backward = is_backward,
                                    .has_bias = has_pointer(copy, EFFICIENT_BIAS, 1)};
    if (attention->queries <= 0 || attention->keys <= 0 || mask > MASK_FROM_BOTTOM_RIGHT ||
        window < 0 || (window && !mask))
        return false;
    attention->diagonal = mask == MASK_FROM_BOTTOM_RIGHT ? attention->keys - attention->queries : 0;
    if (is_backward)
        return int_at(copy, at + AFTER_WINDOW_HEADS) == attention->heads &&
               copy->grid[0] <= divide_up(attention->keys, SMALLEST_TILE);
    return !int_at(copy, at + AFTER_WINDOW_HEADS) &&
           is_tiled(attention->queries, copy->grid[0], SMALLEST_TILE, LARGEST_TILE);
}

bool torch_arguments_attention(const struct argument_copy *copy, struct kernel_role role,
                               struct attention *attention)
{
    if (role.kind == ROLE_EFFICIENT_FORWARD || role.kind == ROLE_EFFICIENT_BACKWARD)
        return read_efficient(copy, role, attention);
    return read_flash(copy, role, attention);
}

/* Its parameters are the number of elements, a functor, and the arrays, with the output first. */
bool torch_arguments_streaming(const struct argument_copy *copy, struct kernel_role role,
                               struct record_work *sizes)
{
    const uint64_t *arrays = copy->words + copy->last_offset / sizeof *arrays;
    size_t count = (copy->size - copy->last_offset) / sizeof *arrays;
    if (!copy->last_offset || copy->last_offset % sizeof *arrays || !count || count > MOST_ARRAYS)
        return false;
    int32_t elements = int_at(copy, 0);
    int64_t threads = copy->block[0];
    if (elements <= 0 || !is_tiled(elements, copy->grid[0], threads, threads * MOST_PER_THREAD))
        return false;
    uint64_t bits = work_bits_of(role.output_type);
    for (size_t i = 1; i < count; i++) {
        bool is_new = true;
        for (size_t j = 1; j < i; j++)
            is_new &= arrays[j] != arrays[i];
        bits += is_new ? work_bits_of(role.type) : 0;
    }
    *sizes = (struct record_work){.kind = WORK_STREAMING,
                                  .type = role.type,
                                  .m = (uint64_t)elements,
                                  .bytes = (uint64_t)elements * bits / 8};
    return true;
}
