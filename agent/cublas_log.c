#include "agent/cublas_log.h"

#include "agent/log_text.h"
#include "base/prefix.h"

#include <inttypes.h>
#include <stdlib.h>

/* The text between a pair of brackets. */
struct fields {
    char text[512];
};

struct matrix {
    enum number_type type;
    bool is_complex, is_row_major;
    uint64_t rows, columns, leading, batch;
    uint64_t address, bytes, extent_bytes;
};

/* Returns what follows `name`, which ends in '=', or NULL. */
static const char *value_of(const char *text, const char *name)
{
    const char *at = strstr(text, name);
    while (at && at != text && at[-1] != ' ')
        at = strstr(at + 1, name);
    return at ? at + strlen(name) : NULL;
}

static bool has_value(const char *text, const char *name, const char *wanted)
{
    const char *value = value_of(text, name);
    return value && strcspn(value, " ") == strlen(wanted) && starts_with(value, wanted);
}

/* The library leaves out a field that has its default. */
static bool read_number(const char *text, const char *name, uint64_t absent, uint64_t *number)
{
    const char *value = value_of(text, name);
    *number = absent;
    return !value || (log_text_take_number(&value, number) && (!*value || *value == ' '));
}

static bool read_fields(const char *line, const char *name, struct fields *fields)
{
    const char *value = value_of(line, name);
    size_t length = value && *value == '[' ? strcspn(value + 1, "[]") : 0;
    if (!length || length >= sizeof fields->text || value[1 + length] != ']')
        return false;
    memcpy(fields->text, value + 1, length);
    fields->text[length] = '\0';
    return true;
}

/* Returns the bits of one element, or 0. */
static unsigned read_type(const char *text, struct matrix *matrix)
{
    static const struct {
        const char *name;
        enum number_type type;
    } types[] = {
        {"R_64F", NUMBER_FP64},    {"C_64F", NUMBER_FP64},    {"R_32F", NUMBER_FP32},
        {"C_32F", NUMBER_FP32},    {"R_16F", NUMBER_FP16},    {"C_16F", NUMBER_FP16},
        {"R_16BF", NUMBER_BF16},   {"C_16BF", NUMBER_BF16},   {"R_8F_E4M3", NUMBER_FP8},
        {"R_8F_E5M2", NUMBER_FP8}, {"R_4F_E2M1", NUMBER_FP4}, {"R_8I", NUMBER_INT8},
    };
    for (size_t i = 0; i < sizeof types / sizeof *types; i++) {
        if (!has_value(text, "type=", types[i].name))
            continue;
        matrix->type = types[i].type;
        matrix->is_complex = types[i].name[0] == 'C';
        return work_bits_of(matrix->type) << matrix->is_complex;
    }
    return has_value(text, "type=", "R_32I") ? 32 : 0;
}

static bool read_matrix(const char *line, char letter, struct matrix *matrix)
{
    const char pointer_name[] = {letter, '=', '\0'};
    char fields_name[] = "?desc=";
    fields_name[0] = letter;
    const char *pointer = value_of(line, pointer_name);
    struct fields fields;
    uint64_t stride;
    *matrix = (struct matrix){0};
    if (!pointer || !read_fields(line, fields_name, &fields) ||
        !read_number(fields.text, "rows=", 0, &matrix->rows) ||
        !read_number(fields.text, "cols=", 0, &matrix->columns) ||
        !read_number(fields.text, "ld=", 0, &matrix->leading) ||
        !read_number(fields.text, "batchCount=", 1, &matrix->batch) ||
        !read_number(fields.text, "stridedBatchOffset=", 0, &stride))
        return false;
    /* In any other mode, the matrices of a batch need not be of one size. */
    bool is_table = has_value(fields.text, "batchMode=", "POINTER_ARRAY");
    if (!is_table && value_of(fields.text, "batchMode="))
        return false;
    unsigned bits = read_type(fields.text, matrix);
    matrix->is_row_major = has_value(fields.text, "order=", "ORDER_ROW");
    matrix->address = strtoull(pointer, NULL, 16);
    matrix->bytes =
        WORK_PRODUCT(matrix->rows, matrix->columns, stride || is_table ? matrix->batch : 1, bits) /
        8;
    matrix->extent_bytes = is_table
                               ? matrix->batch * sizeof(void *)
                               : matrix->bytes + WORK_PRODUCT(matrix->batch - 1, stride, bits) / 8;
    return matrix->batch && matrix->bytes;
}

/* Returns 'N', 'T' or 'C', or else 0. */
static char transpose_of(const char *compute, const char *name)
{
    if (!value_of(compute, name) || has_value(compute, name, "OP_N"))
        return 'N';
    if (has_value(compute, name, "OP_T"))
        return 'T';
    return has_value(compute, name, "OP_C") ? 'C' : '\0';
}

static enum number_type type_of(const struct matrix *a, const struct matrix *b, const char *compute)
{
    enum number_type type = work_bits_of(a->type) >= work_bits_of(b->type) ? a->type : b->type;
    const char *mode = value_of(compute, "computeType=");
    return type == NUMBER_FP32 && starts_with(mode, "COMPUTE_32F_FAST_") ? NUMBER_TF32 : type;
}

static void add_leading(struct work *work, char letter, const struct matrix *matrix)
{
    uint64_t length = matrix->is_row_major ? matrix->columns : matrix->rows;
    uint64_t lines = matrix->is_row_major ? matrix->rows : matrix->columns;
    if (matrix->leading != length && lines > 1)
        detail_add(work, "ld%c %" PRIu64, letter, matrix->leading);
}

/* C counts where it is read and is not the output itself. */
static uint64_t addend_bytes(const char *line, const struct matrix *d)
{
    struct matrix c;
    return !has_value(line, "beta=", "0") && read_matrix(line, 'C', &c) && c.leading && c.address &&
                   c.address != d->address
               ? c.bytes
               : 0;
}

static uint64_t signature_of(const char *line)
{
    uint64_t hash = 0;
    while (*line) {
        size_t length = strcspn(line, " =");
        if (!starts_with(line, "0X") && !starts_with(line, "0x"))
            hash = work_hash(hash, line, length);
        line += length + (line[length] != '\0');
    }
    return hash;
}

bool cublas_log_read(const char *function, const char *line, struct logged_product *product)
{
    const char *verb = strstr(function, "Matmul");
    struct matrix a;
    struct matrix b;
    struct matrix d;
    struct fields compute;
    if (!verb || strcmp(verb, "Matmul") != 0 || !read_matrix(line, 'A', &a) ||
        !read_matrix(line, 'B', &b) || !read_matrix(line, 'D', &d) || !a.type || !b.type ||
        !read_fields(line, "computeDesc=", &compute) || !value_of(compute.text, "computeType=") ||
        value_of(compute.text, "fillMode=")) /* that computes only a triangle */
        return false;
    char op_a = transpose_of(compute.text, "transa=");
    char op_b = transpose_of(compute.text, "transb=");
    uint64_t k = op_a == 'N' ? a.columns : a.rows;
    if (!op_a || !op_b || d.rows != (op_a == 'N' ? a.rows : a.columns) ||
        d.columns != (op_b == 'N' ? b.columns : b.rows) ||
        k != (op_b == 'N' ? b.rows : b.columns) || (a.batch != d.batch && a.batch != 1) ||
        (b.batch != d.batch && b.batch != 1))
        return false;
    *product = (struct logged_product){
        .work.sizes = {.kind = WORK_MATMUL,
                       .type = (uint16_t)type_of(&a, &b, compute.text),
                       .batch = d.batch,
                       .m = d.rows,
                       .n = d.columns,
                       .k = k,
                       .flops = WORK_PRODUCT(a.is_complex ? 8 : 2, d.batch, d.rows, d.columns, k),
                       .bytes = a.bytes + b.bytes + d.bytes + addend_bytes(line, &d)},
        .signature = signature_of(line),
        .inputs = {{.address = a.address, .bytes = a.extent_bytes},
                   {.address = b.address, .bytes = b.extent_bytes}}};
    detail_add(&product->work, "%c%c", op_a, op_b);
    if (a.is_complex)
        detail_add(&product->work, "complex");
    if (a.is_row_major || b.is_row_major || d.is_row_major)
        detail_add(&product->work, "row-major");
    add_leading(&product->work, 'a', &a);
    add_leading(&product->work, 'b', &b);
    add_leading(&product->work, 'c', &d);
    return product->work.sizes.flops;
}
