#include "collector/stall_tally.h"

#include "base/clock.h"
#include "base/number.h"
#include "collector/kernel_source.h"
#include "collector/sass.h"

/* Choices. Beyond the second, further cubins are not read, and their kernels get only totals. */
#define FLUSH_PERIOD_NS (2 * SECOND_NS)
#define MOST_IMAGE_BYTES (UINT64_C(1) << 30)

/* A section of code, or a function whose code is not known. */
struct kernel {
    uint32_t name;
    struct sass sass;
    uint32_t *lines;          /* by instruction */
    source_line_list listing; /* until its first stall */
};

struct function {
    uint32_t kernel;
    uint32_t offset; /* in its code */
};

struct place {
    uint32_t kernel, offset, device, state;
};

struct counts {
    uint64_t samples, idle_samples;
};

struct stall_tally {
    struct kernel_source source;
    struct map image_numbers, kernel_numbers, function_numbers;
    ARRAY(struct cubin_image) images;
    ARRAY(struct kernel) kernels;
    ARRAY(struct function) functions;
    uint64_t image_bytes;
    /* Since the last flush. */
    struct intern places;
    ARRAY(struct counts) counts;
    int64_t due_ns;
};

struct stall_tally *stall_tally_create(uint32_t source, record_visitor *visit, void *context)
{
    struct stall_tally *tally = memory_zeroed(1, sizeof *tally);
    tally->source = (struct kernel_source){.visit = visit, .context = context, .source = source};
    return tally;
}

static void emit(const struct stall_tally *tally, const struct record *record)
{
    tally->source.visit(tally->source.context, tally->source.source, record);
}

static void add_code(struct stall_tally *tally, const struct record_code *part, const char *text)
{
    uint32_t number = map_get(&tally->image_numbers, part->cubin);
    if (number == NONE) {
        if (part->cubin_bytes > MOST_IMAGE_BYTES - tally->image_bytes)
            return;
        tally->image_bytes += part->cubin_bytes;
        number = map_number(&tally->image_numbers, part->cubin);
        array_push(&tally->images, (struct cubin_image){0});
    }
    cubin_image_add(&tally->images.items[number], part, text);
}

static uint32_t add_kernel(struct stall_tally *tally, const char *symbol)
{
    uint32_t number = (uint32_t)tally->kernels.count;
    array_push(&tally->kernels, (struct kernel){.name = FIRST_STALLED_NAME + number});
    emit(tally, &(struct record){.type = RECORD_KERNEL_NAME,
                                 .as.name = {.name = FIRST_STALLED_NAME + number},
                                 .text = symbol});
    return number;
}

static uint32_t kernel_of(struct stall_tally *tally, uint32_t image_number,
                          const struct image_function *function)
{
    uint64_t key = pair_key(image_number, (uint32_t)function->section);
    uint32_t number = map_get(&tally->kernel_numbers, key);
    if (number != NONE)
        return number;
    number = add_kernel(tally, function->kernel);
    map_put(&tally->kernel_numbers, key, number);
    const struct cubin_image *image = &tally->images.items[image_number];
    struct kernel *kernel = &tally->kernels.items[number];
    if (!architecture_has_known_opcodes(image->architecture))
        return number;
    kernel->sass = sass_read(function->code, function->code_bytes, image->architecture);
    struct code_line *lines = cubin_image_lines(image, function->section, kernel->sass.count);
    kernel->lines = kernel_source_add(&tally->source, lines, kernel->sass.count, &kernel->listing);
    free(lines);
    return number;
}

static void add_function(struct stall_tally *tally, const struct record_sampled_function *sampled,
                         const char *symbol)
{
    if (map_number(&tally->function_numbers, sampled->function) < tally->functions.count)
        return;
    uint32_t image = map_get(&tally->image_numbers, sampled->cubin);
    struct image_function found = {0};
    bool has_code = image != NONE && cubin_image_find(&tally->images.items[image], symbol, &found);
    struct function function = {.kernel = has_code ? kernel_of(tally, image, &found)
                                                   : add_kernel(tally, symbol),
                                .offset = (uint32_t)found.offset};
    array_push(&tally->functions, function);
}

static void add_samples(struct stall_tally *tally, const struct record_pc_samples *samples)
{
    uint32_t number = map_get(&tally->function_numbers, samples->function);
    if (number == NONE || samples->state >= WARP_STATE_COUNT)
        return;
    const struct function *function = &tally->functions.items[number];
    struct place place = {.kernel = function->kernel,
                          .offset = function->offset + samples->offset,
                          .device = samples->device,
                          .state = samples->state};
    number = intern_bytes(&tally->places, &place, sizeof place, NULL);
    if (number == tally->counts.count)
        array_push(&tally->counts, (struct counts){0});
    tally->counts.items[number].samples += samples->samples;
    tally->counts.items[number].idle_samples += samples->idle_samples;
}

bool stall_tally_take(struct stall_tally *tally, const struct record *record)
{
    switch (record->type) {
    case RECORD_CODE:
        add_code(tally, &record->as.code, record->text);
        return true;
    case RECORD_SAMPLED_FUNCTION:
        add_function(tally, &record->as.sampled_function, record->text);
        return true;
    case RECORD_PC_SAMPLES:
        add_samples(tally, &record->as.pc_samples);
        return true;
    case RECORD_PROCESS:
        tally->source.launch_unix_ns = record->as.process.launch_unix_ns;
        return false;
    default:
        return false;
    }
}

static void list_lines(struct stall_tally *tally, struct kernel *kernel, uint32_t device)
{
    array_each (line, &kernel->listing)
        emit(tally,
             &(struct record){
                 .type = RECORD_STALL,
                 .as.stall = {.device = device, .name = kernel->name, .source_line = *line}});
    array_free(&kernel->listing);
}

/* The part of `total` that falls to one of several. */
static uint64_t part_of(uint64_t total, size_t index, size_t parts)
{
    return total / parts + (index < total % parts);
}

static void flush_place(struct stall_tally *tally, const struct place *place, struct counts counts)
{
    struct kernel *kernel = &tally->kernels.items[place->kernel];
    list_lines(tally, kernel, place->device);
    uint32_t index = place->offset / sizeof(struct instruction);
    bool has_code = index < kernel->sass.count;
    uint32_t blamed[MOST_BLAMED] = {index};
    size_t count = has_code ? sass_blame(&kernel->sass, index, place->state, blamed) : 1;
    for (size_t i = 0; i < count && i < counts.samples; i++) {
        struct record_stall stall = {.samples = part_of(counts.samples, i, count),
                                     .idle_samples = part_of(counts.idle_samples, i, count),
                                     .device = place->device,
                                     .name = kernel->name,
                                     .offset = place->offset,
                                     .blamed_offset =
                                         blamed[i] * (uint32_t)sizeof(struct instruction),
                                     .state = (uint16_t)place->state};
        if (has_code) {
            stall.source_line = kernel->lines[blamed[i]];
            stall.instruction = (uint8_t)sass_kind(&kernel->sass, blamed[i]);
            stall.access_bytes = sass_access_bytes(&kernel->sass, blamed[i]);
        }
        emit(tally, &(struct record){.type = RECORD_STALL, .as.stall = stall});
    }
}

void stall_tally_flush(struct stall_tally *tally, bool is_last)
{
    if (!tally->counts.count || (!is_last && clock_now_ns() < tally->due_ns))
        return;
    for (uint32_t number = 0; number < tally->counts.count; number++)
        flush_place(tally, intern_get(&tally->places, number), tally->counts.items[number]);
    intern_free(&tally->places);
    tally->places = (struct intern){0};
    tally->counts.count = 0;
    tally->due_ns = clock_now_ns() + FLUSH_PERIOD_NS;
}

void stall_tally_free(struct stall_tally *tally)
{
    array_each (image, &tally->images)
        cubin_image_free(image);
    array_each (kernel, &tally->kernels) {
        sass_free(&kernel->sass);
        free(kernel->lines);
        array_free(&kernel->listing);
    }
    array_free(&tally->images);
    array_free(&tally->kernels);
    array_free(&tally->functions);
    array_free(&tally->counts);
    map_free(&tally->image_numbers);
    map_free(&tally->kernel_numbers);
    map_free(&tally->function_numbers);
    intern_free(&tally->places);
    intern_free(&tally->source.known);
    free(tally);
}
