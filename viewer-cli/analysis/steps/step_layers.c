#include "viewer-cli/analysis/steps/step_layers.h"

#include "viewer-cli/model/frames.h"

/* Choices. */
#define EXPLAINED_SHARE 0.85
enum {
    FEWEST_LAYERS = 3,
    MOST_IN_LAYER = 6, /* repeats of one symbol; more come from a loop of their own */
};

/* A stack or a name, and its places in the pass. */
struct symbol {
    int64_t count, first, last;
};

struct pass {
    struct map numbers;
    ARRAY(struct symbol) symbols; /* as they first come */
    int64_t length;
};

static void add(struct pass *pass, uint32_t key)
{
    uint32_t number = map_number(&pass->numbers, key);
    if (number == pass->symbols.count || !pass->symbols.items)
        array_push(&pass->symbols, (struct symbol){.first = pass->length});
    pass->symbols.items[number].count++;
    pass->symbols.items[number].last = pass->length++;
}

/* What the layers have twice, such as a norm, may come once more after them. What comes before
 * them, and again among them but less often, begins another call of the model. */
static int64_t explained_by(const struct pass *pass, const struct symbol *pivot)
{
    int64_t middle = (pivot->first + pivot->last) / 2;
    int64_t explained = 0;
    array_each (symbol, &pass->symbols) {
        int64_t in_layer = symbol->count / pivot->count;
        if (2 * symbol->count <= pivot->count && symbol->first < pivot->first &&
            symbol->last > pivot->first && symbol->last < pivot->last)
            return 0;
        if (symbol->first <= middle && symbol->last >= middle && in_layer &&
            in_layer <= MOST_IN_LAYER && symbol->count % pivot->count <= (in_layer > 1))
            explained += symbol->count;
    }
    return explained;
}

static int64_t count_layers(const struct pass *pass)
{
    int64_t repeated = 0;
    array_each (symbol, &pass->symbols)
        repeated += symbol->count > 1 ? symbol->count : 0;
    bool was_tried[MOST_LAYERS + 1] = {false};
    int64_t layers = 0;
    array_each (symbol, &pass->symbols) {
        if (symbol->count < max64(FEWEST_LAYERS, layers) || symbol->count > MOST_LAYERS ||
            was_tried[symbol->count])
            continue;
        was_tried[symbol->count] = true;
        if ((double)explained_by(pass, symbol) >= EXPLAINED_SHARE * (double)repeated)
            layers = symbol->count;
    }
    return 2 * repeated >= pass->length ? layers : 0;
}

static void pass_free(struct pass *pass)
{
    map_free(&pass->numbers);
    array_free(&pass->symbols);
}

/* Without that, the repeats could as well be calls of a model from one line. */
static bool has_single(const struct pass *pass)
{
    array_each (symbol, &pass->symbols)
        if (symbol->count == 1)
            return true;
    return false;
}

int64_t step_layers_by_stacks(const struct trace *trace, const struct visit *first,
                              const struct visit *end)
{
    uint32_t *forward = frames_under(trace, FRAME_FORWARD);
    /* The pieces of a compiled model lie between its layers. */
    uint32_t *other = frames_under(trace, FRAME_BACKWARD | FRAME_COMPILED_PIECE);
    struct pass pass = {0};
    for (const struct visit *visit = first; visit < end; visit++)
        if (forward[visit->frame] != NONE && other[visit->frame] == NONE)
            add(&pass, visit->frame);
    int64_t layers = has_single(&pass) ? count_layers(&pass) : 0;
    pass_free(&pass);
    free(other);
    free(forward);
    return layers;
}

int64_t step_layers_by_names(const struct trace *trace, const bool *scope, uint32_t first_op,
                             uint32_t last_op)
{
    struct pass pass = {0};
    for (uint32_t op = first_op; op <= last_op; op++)
        if (scope[op] && trace_op_config_of(trace, op)->kind == OP_KERNEL)
            add(&pass, trace_op_config_of(trace, op)->name);
    int64_t layers = count_layers(&pass);
    pass_free(&pass);
    return layers;
}
