#include "viewer-cli/import/operator_inputs.h"

#include "base/array.h"
#include "base/number.h"

#include <string.h>

#define MOST_ELEMENTS (INT64_C(1) << 44)
#define LARGEST_PRODUCT (INT64_C(1) << 58)

enum {
    NO_NUMBER = -1
};

static const struct {
    const char *name; /* without "c10::" */
    int number;
    struct element element;
} types[] = {
#define FLOAT(type_name, its_number, its_type, its_bytes)         \
    {                                                             \
        .name = (type_name), .number = (its_number), .element = { \
            .type = (its_type),                                   \
            .bytes = (its_bytes),                                 \
            .is_float = true                                      \
        }                                                         \
    }
#define INTEGER(type_name, its_number, its_bytes)                                       \
    {                                                                                   \
        .name = (type_name), .number = (its_number), .element = {.bytes = (its_bytes) } \
    }
    FLOAT("BFloat16", 15, NUMBER_BF16, 2),
    FLOAT("float", 6, NUMBER_FP32, 4),
    FLOAT("Half", 5, NUMBER_FP16, 2),
    FLOAT("double", 7, NUMBER_FP64, 8),
    FLOAT("Float8_e5m2", 23, NUMBER_FP8, 1),
    FLOAT("Float8_e4m3fn", 24, NUMBER_FP8, 1),
    FLOAT("Float8_e5m2fnuz", 25, NUMBER_FP8, 1),
    FLOAT("Float8_e4m3fnuz", 26, NUMBER_FP8, 1),
    FLOAT("Float4_e2m1fn_x2", NO_NUMBER, NUMBER_FP4, 1), /* two numbers to an element */
    {.name = "signed char", .number = 1, .element = {.type = NUMBER_INT8, .bytes = 1}},
    INTEGER("bool", 11, 1),
    INTEGER("unsigned char", 0, 1),
    INTEGER("short", 2, 2),
    INTEGER("short int", 2, 2),
    INTEGER("int", 3, 4),
    INTEGER("long", 4, 8),
    INTEGER("long int", 4, 8),
    INTEGER("__int64", 4, 8),
#undef FLOAT
#undef INTEGER
};

struct item {
    const char *at, *end;
};

struct list {
    int count; /* past MOST_INPUTS if there are too many */
    struct item items[MOST_INPUTS];
};

int64_t sizes_multiply(const int64_t *factors, size_t count)
{
    int64_t product = 1;
    for (size_t i = 0; i < count; i++)
        if (factors[i] <= 0 || __builtin_mul_overflow(product, factors[i], &product) ||
            product > LARGEST_PRODUCT)
            return 0;
    return product;
}

/* Returns what follows that list. */
static const char *split(const char *text, struct list *list)
{
    list->count = 0;
    const char *end;
    for (; *(end = text + strcspn(text, "\t\n")) == '\t'; text = end + 1)
        if (list->count++ < MOST_INPUTS)
            list->items[list->count - 1] = (struct item){.at = text, .end = end};
    return end + (*end == '\n');
}

static bool skip_word(struct item *item, const char *word)
{
    size_t length = strlen(word);
    bool has_it = (size_t)(item->end - item->at) >= length && memcmp(item->at, word, length) == 0;
    item->at += has_it ? length : 0;
    return has_it;
}

static bool is_word(struct item item, const char *word)
{
    return skip_word(&item, word) && item.at == item.end;
}

static bool take_number(struct item *item, int64_t *number)
{
    *number = skip_word(item, "True");
    if (*number || skip_word(item, "False"))
        return true;
    bool is_negative = skip_word(item, "-");
    const char *first = item->at;
    for (; item->at < item->end && *item->at >= '0' && *item->at <= '9'; item->at++)
        *number = min64(10 * *number + (*item->at - '0'), LARGEST_PRODUCT);
    *number = is_negative ? -*number : *number;
    bool has_digits = item->at > first;
    /* A whole number may be written "8.0". Any other fraction is refused. */
    bool has_point = skip_word(item, ".");
    while (has_point && skip_word(item, "0"))
        continue;
    bool ends = item->at == item->end || strchr("], ", *item->at);
    return has_digits && ends && *number <= MOST_ELEMENTS && *number >= -MOST_ELEMENTS;
}

/* Takes those up to the end of the item, or of the innermost list. Returns false, and gives none,
 * if anything else is among them. */
static bool take_numbers(struct item *item, struct numbers *numbers)
{
    numbers->count = 0;
    while (item->at < item->end && !skip_word(item, "]")) {
        if (strchr("[, ", *item->at)) {
            item->at++;
        } else if (numbers->count == MOST_AXES ||
                   !take_number(item, &numbers->of[numbers->count++])) {
            numbers->count = 0;
            return false;
        }
    }
    return true;
}

static struct element element_named(struct item name)
{
    skip_word(&name, "c10::");
    for (size_t i = 0; i < COUNT_OF(types); i++)
        if (is_word(name, types[i].name))
            return types[i].element;
    return (struct element){0};
}

struct element operator_element_numbered(int64_t number)
{
    for (size_t i = 0; number != NO_NUMBER && i < COUNT_OF(types); i++)
        if (types[i].number == number)
            return types[i].element;
    return (struct element){0};
}

/* The sizes of a list of tensors are lists in a list. */
static bool read_sizes(struct operator_input *input, struct item item)
{
    struct numbers sizes;
    do {
        if (!take_numbers(&item, &sizes))
            return false;
        if (sizes.count)
            input->elements += sizes_multiply(sizes.of, (size_t)sizes.count);
    } while (input->is_list && item.at < item.end && input->elements <= MOST_ELEMENTS);
    input->sizes = input->is_list ? input->sizes : sizes;
    return input->elements <= MOST_ELEMENTS;
}

bool operator_inputs_parse(struct operator_inputs *inputs, const char *lists)
{
    struct list sizes;
    struct list strides;
    struct list names;
    struct list values;
    split(split(split(split(lists, &sizes), &strides), &names), &values);
    if (sizes.count > MOST_INPUTS || names.count != sizes.count)
        return false;
    *inputs = (struct operator_inputs){.count = sizes.count};
    for (int i = 0; i < sizes.count; i++) {
        struct operator_input *input = &inputs->of[i];
        input->is_given = names.items[i].at < names.items[i].end;
        input->is_list = is_word(names.items[i], "TensorList");
        input->element = element_named(names.items[i]);
        if (!read_sizes(input, sizes.items[i]))
            return false;
        if (strides.count == sizes.count)
            take_numbers(&strides.items[i], &input->strides);
        if (input->strides.count != input->sizes.count)
            input->strides.count = 0;
        if (values.count == sizes.count)
            take_numbers(&values.items[i], &input->values);
    }
    return true;
}

/* Windows that overlap, as unfold makes them, have fewer elements between their ends than they
 * show. */
int64_t input_bytes(const struct operator_input *input)
{
    if (!input_is_array(input))
        return 0;
    int64_t distinct = input->elements;
    double spanned = 1;
    for (int axis = 0; axis < input->strides.count; axis++) {
        distinct /= input->strides.of[axis] ? 1 : input->sizes.of[axis];
        spanned += (double)(input->sizes.of[axis] - 1) * (double)llabs(input->strides.of[axis]);
    }
    if (input->strides.count && spanned < (double)distinct)
        distinct = (int64_t)spanned;
    return distinct * input->element.bytes;
}
