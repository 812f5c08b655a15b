#include "viewer-cli/import/operator_streams.h"

#include "base/kernel_traits.h"
#include "base/number.h"

#include <stdlib.h>
#include <string.h>

enum {
    FLOAT_BYTES = 4,
    HALF_BYTES = 2,
};

/* The operands of an elementwise operator. */
struct broadcast {
    int64_t elements; /* of the result */
    int64_t bytes;
    struct element widest; /* float */
};

static bool stream(int64_t elements, enum number_type type, int64_t bytes,
                   struct operator_work *work)
{
    work->sizes = (struct record_work){.kind = WORK_STREAMING,
                                       .type = (uint16_t)type,
                                       .m = (uint64_t)elements,
                                       .bytes = (uint64_t)bytes};
    return elements > 0 && bytes > 0;
}

/* `sizes` go from the last axis to the first. */
static bool widen(int64_t sizes[MOST_AXES], const struct numbers *other)
{
    for (int back = 0; back < other->count; back++) {
        int64_t size = other->of[other->count - 1 - back];
        if (size != 1 && sizes[back] != 1 && size != sizes[back])
            return false;
        sizes[back] = max64(sizes[back], size);
    }
    return true;
}

static struct element promoted(struct element a, struct element b)
{
    if (!b.is_float || a.bytes > b.bytes)
        return a;
    bool are_two_halves = a.bytes == b.bytes && a.type != b.type;
    return are_two_halves
               ? (struct element){.type = NUMBER_FP32, .bytes = FLOAT_BYTES, .is_float = true}
               : b;
}

/* Older files have no strides, so an operand may be a few elements expanded. PyTorch takes its
 * vectorized kernel only if none is. */
static bool broadcast(const struct operator_rule *rule, const struct operator_inputs *inputs,
                      const char *kernel, struct broadcast *all)
{
    int64_t sizes[MOST_AXES];
    for (int axis = 0; axis < MOST_AXES; axis++)
        sizes[axis] = 1;
    *all = (struct broadcast){0};
    for (int place = 0; place < inputs->count; place++) {
        const struct operator_input *input = &inputs->of[place];
        if (!input->sizes.count || place == rule->places)
            continue;
        if (place >= rule->operands || !input_is_array(input) || !widen(sizes, &input->sizes) ||
            (!input->strides.count && !strstr(kernel, "vectorized_")))
            return false;
        all->bytes += input_bytes(input);
        all->widest = promoted(all->widest, input->element);
    }
    all->elements = sizes_multiply(sizes, MOST_AXES);
    return all->bytes && PRODUCT_OF(all->elements, sizeof(double));
}

/* An input past the rule's places is the tensor for the result. */
static bool stream_to(const struct operator_rule *rule, const struct operator_inputs *inputs,
                      const struct broadcast *all, int result_bytes, struct operator_work *work)
{
    if (inputs->count > rule->places)
        result_bytes = inputs->of[rule->places].element.bytes;
    return result_bytes &&
           stream(all->elements, all->widest.type, all->bytes + all->elements * result_bytes, work);
}

/* Integers alone may give floats, as in a division. */
bool measure_elementwise(const struct operator_rule *rule, const struct operator_inputs *inputs,
                         const char *kernel, struct operator_work *work)
{
    struct broadcast all;
    return broadcast(rule, inputs, kernel, &all) &&
           stream_to(rule, inputs, &all, all.widest.bytes, work);
}

bool measure_comparison(const struct operator_rule *rule, const struct operator_inputs *inputs,
                        const char *kernel, struct operator_work *work)
{
    struct broadcast all;
    return broadcast(rule, inputs, kernel, &all) &&
           stream_to(rule, inputs, &all, sizeof(bool), work);
}

bool measure_update(const struct operator_rule *rule, const struct operator_inputs *inputs,
                    const char *kernel, struct operator_work *work)
{
    struct broadcast all;
    return broadcast(rule, inputs, kernel, &all) && all.elements == inputs->of[0].elements &&
           stream(all.elements, all.widest.type, all.bytes + input_bytes(&inputs->of[0]), work);
}

bool measure_copy(const struct operator_rule *rule, const struct operator_inputs *inputs,
                  const char *kernel, struct operator_work *work)
{
    struct broadcast all;
    return broadcast(rule, inputs, kernel, &all) && all.elements == inputs->of[0].elements &&
           stream(all.elements, inputs->of[0].element.type, all.bytes, work);
}

/* A list of tensors has no type, but the kernel is made for a size of element. */
bool measure_concatenation(const struct operator_rule *rule, const struct operator_inputs *inputs,
                           const char *kernel, struct operator_work *work)
{
    (void)rule;
    static const char mark[] = "OpaqueType<";
    const char *type = strstr(kernel, mark);
    int64_t elements = inputs->of[0].elements;
    return type && inputs->of[0].is_list &&
           stream(elements, NUMBER_UNKNOWN,
                  PRODUCT_OF(2, elements, strtol(type + strlen(mark), NULL, 10)), work);
}

/* It writes a mask too. */
bool measure_dropout(const struct operator_rule *rule, const struct operator_inputs *inputs,
                     const char *kernel, struct operator_work *work)
{
    (void)rule, (void)kernel;
    const struct operator_input *x = &inputs->of[0];
    return input_is_array(x) && stream(x->elements, x->element.type,
                                       input_bytes(x) + x->elements * (x->element.bytes + 1), work);
}

/* Its inputs are the tensor and a type; or the tensor, the axes, whether to keep them, and a type.
 */
bool measure_reduction(const struct operator_rule *rule, const struct operator_inputs *inputs,
                       const char *kernel, struct operator_work *work)
{
    (void)kernel;
    const struct operator_input *x = &inputs->of[0];
    const struct numbers *axes = &inputs->of[1].values;
    bool has_axes = inputs->count >= rule->places;
    if (!input_is_array(x) || !x->element.is_float || !x->strides.count ||
        inputs->of[has_axes ? rule->places - 1 : 1].is_given || (has_axes && !axes->count))
        return false;
    int64_t results = has_axes ? x->elements : 1;
    for (int i = 0; has_axes && i < axes->count; i++) {
        int64_t axis = axes->of[i] + (axes->of[i] < 0 ? x->sizes.count : 0);
        if (axis < 0 || axis >= x->sizes.count)
            return false;
        results /= x->sizes.of[axis];
    }
    return stream(x->elements, x->element.type, input_bytes(x) + results * x->element.bytes, work);
}

/* The operands are as large as the result, and are made dense before the kernel runs. Halves can
 * give floats, and their gradients go back to halves. */
bool measure_softmax(const struct operator_rule *rule, const struct operator_inputs *inputs,
                     const char *kernel, struct operator_work *work)
{
    const struct operator_input *x = &inputs->of[0];
    const struct numbers *to_float = &inputs->of[rule->places - 1].values;
    int result_bytes = x->element.bytes;
    if (rule->is_backward && kernel_traits_of(kernel) & TRAIT_HALF)
        result_bytes = HALF_BYTES;
    else if (!rule->is_backward && x->element.type == NUMBER_FP16)
        result_bytes = !to_float->count ? 0 : to_float->of[0] ? FLOAT_BYTES : HALF_BYTES;
    return input_is_array(x) && result_bytes &&
           stream(x->elements, x->element.type,
                  x->elements * (rule->operands * x->element.bytes + result_bytes), work);
}

/* It reads every tensor that it is given, and writes one like the first. A backward operator may
 * end with a list of the gradients that are wanted, that of the input first. */
bool measure_norm(const struct operator_rule *rule, const struct operator_inputs *inputs,
                  const char *kernel, struct operator_work *work)
{
    (void)kernel;
    const struct operator_input *x = &inputs->of[0];
    if (!input_is_array(x) || !x->element.is_float)
        return false;
    const struct numbers *wanted = &inputs->of[inputs->count - 1].values;
    if (rule->is_backward &&
        (inputs->of[1].elements != x->elements || (wanted->count > 1 && !wanted->of[0])))
        return false;
    int64_t bytes = x->elements * x->element.bytes;
    for (int place = 0; place < rule->operands; place++)
        bytes += inputs->of[place].elements * inputs->of[place].element.bytes;
    return stream(x->elements, x->element.type, bytes, work);
}

/* It also writes floats for each row: the deviation and, with a bias among its places, the mean.
 * The sizes of a row come second, and are those of the weight, which comes third. */
bool measure_layer_norm(const struct operator_rule *rule, const struct operator_inputs *inputs,
                        const char *kernel, struct operator_work *work)
{
    const struct numbers *row =
        inputs->of[1].values.count ? &inputs->of[1].values : &inputs->of[2].sizes;
    int64_t row_elements = row->count ? sizes_multiply(row->of, (size_t)row->count) : 0;
    if (!row_elements || !measure_norm(rule, inputs, kernel, work))
        return false;
    work->sizes.bytes +=
        (uint64_t)(inputs->of[0].elements / row_elements * (rule->bias ? 2 : 1) * FLOAT_BYTES);
    return true;
}
