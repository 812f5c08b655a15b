#include "agent/attention.h"

#include "base/number.h"

enum {
    LONGEST = 1 << 26,
    LARGEST_HEAD = 1 << 16,
};

/* The sum of min(1, keys), min(2, keys) and so on, up to min(last, keys). */
static int64_t ramp(int64_t last, int64_t keys)
{
    int64_t rising = clamp64(last, 0, keys);
    return rising * (rising + 1) / 2 + max64(last - keys, 0) * keys;
}

/* The pairs of a query i and a key that is at most i + offset. */
static int64_t pairs_up_to(const struct attention *attention, int64_t offset)
{
    return ramp(offset + attention->queries, attention->keys) - ramp(offset, attention->keys);
}

static bool is_within(int32_t size, int32_t most)
{
    return size > 0 && size <= most;
}

static bool makes_sense(const struct attention *attention)
{
    return attention->batch > 0 && attention->heads > 0 &&
           is_within(attention->key_heads, attention->heads) &&
           attention->heads % attention->key_heads == 0 && is_within(attention->queries, LONGEST) &&
           is_within(attention->keys, LONGEST) && is_within(attention->key_size, LARGEST_HEAD) &&
           is_within(attention->value_size, LARGEST_HEAD) && attention->left >= 0 &&
           attention->right >= 0 && work_bits_of(attention->type);
}

static void add_details(const struct attention *attention, struct work *work)
{
    detail_add(work, attention->is_backward ? "backward" : "forward");
    if (attention->right == 0)
        detail_add(work, "causal");
    if (attention->left < attention->keys)
        detail_add(work, "window %d before", attention->left);
    if (attention->right && attention->right < attention->keys)
        detail_add(work, "window %d after", attention->right);
    if (attention->key_heads != attention->heads)
        detail_add(work, "gqa %d", attention->heads / attention->key_heads);
    if (attention->value_size != attention->key_size)
        detail_add(work, "values of %d", attention->value_size);
    if (attention->has_bias)
        detail_add(work, "bias");
}

bool attention_work(const struct attention *attention, struct work *work)
{
    if (!makes_sense(attention))
        return false;
    int64_t diagonal = attention->diagonal;
    uint64_t pairs = (uint64_t)(pairs_up_to(attention, diagonal + attention->right) -
                                pairs_up_to(attention, diagonal - attention->left - 1));
    uint64_t batch = (uint64_t)attention->batch;
    uint64_t heads = (uint64_t)attention->heads;
    uint64_t key_size = (uint64_t)attention->key_size;
    uint64_t both_sizes = key_size + (uint64_t)attention->value_size;
    uint64_t rows = heads * (uint64_t)attention->queries +
                    (uint64_t)attention->key_heads * (uint64_t)attention->keys;
    uint64_t depth = attention->is_backward ? 2 * both_sizes + key_size : both_sizes;
    *work =
        (struct work){.sizes = {.kind = WORK_ATTENTION,
                                .type = attention->type,
                                .batch = batch * heads,
                                .m = (uint64_t)attention->queries,
                                .n = (uint64_t)attention->keys,
                                .k = key_size,
                                .flops = WORK_PRODUCT(2, batch, heads, pairs, depth),
                                .bytes = WORK_PRODUCT(attention->is_backward ? 2 : 1, batch, rows,
                                                      both_sizes, work_bits_of(attention->type)) /
                                         8}};
    add_details(attention, work);
    return work->sizes.flops;
}
