#include "viewer-cli/render/export/folded.h"
#include "base/demangle.h"
#include "base/intern.h"
#include "viewer-cli/analysis/kernels/kernels.h"
#include "viewer-cli/analysis/measure/selection.h"
#include "viewer-cli/analysis/waits/parts.h"
#include "viewer-cli/analysis/waits/sites.h"
#include "viewer-cli/render/output/utf8.h"
#include "viewer-cli/render/output/words.h"

#include <inttypes.h>
#include <string.h>

struct folded_stack {
    const char *root;
    struct trace_place place;
    uint32_t leaf; /* in `leaves` */
    uint32_t unused;
};

struct folder {
    const struct model *model;
    struct intern leaves, keys;
    ARRAY(struct folded_stack) stacks;
    ARRAY(int64_t) times_ns;
    const char *root; /* of what is being added */
    enum cause cause;
    struct phases *phases;       /* by device */
    struct idle_cursor *cursors; /* by device */
    uint32_t *leaf_of;           /* by op config, for kernels */
    struct folded_lines *lines;  /* or NULL */
    struct folded_idle piece;    /* that is being added */
};

/* Returns its line, or NONE for no time. */
static uint32_t add_leaf(struct folder *folder, struct trace_place place, uint32_t leaf, int64_t ns)
{
    if (!ns)
        return NONE;
    struct folded_stack stack = {.root = folder->root, .place = place, .leaf = leaf};
    bool is_new;
    uint32_t number = intern_bytes(&folder->keys, &stack, sizeof stack, &is_new);
    if (is_new) {
        array_push(&folder->stacks, stack);
        array_push(&folder->times_ns, 0);
    }
    folder->times_ns.items[number] += ns;
    return number;
}

static void add(struct folder *folder, struct trace_place place, const char *leaf, int64_t ns)
{
    folder->piece.line = add_leaf(folder, place, intern_text(&folder->leaves, leaf, NULL), ns);
    if (folder->lines && ns)
        array_push(&folder->lines->idle, folder->piece);
}

static void add_host_time(void *context, struct host_time time)
{
    struct folder *folder = context;
    const struct trace_sample *sample = time.sample;
    const char *cause = cause_info(folder->cause)->name;
    if (sample && sample->site != NONE)
        add(folder, (struct trace_place){sample->site, sample->frame},
            words_of("%s, %s", cause, vocabulary_word(&thread_states, sample->state)).text,
            time.idle_ns);
    else
        add(folder, trace_place_of_call(folder->model->trace, time.call),
            words_of("%s%s", cause, folder->cause == CAUSE_HOST_BUSY ? ", before this call" : "")
                .text,
            time.idle_ns);
}

static void add_piece(void *context, struct idle_piece piece)
{
    struct folder *folder = context;
    const struct trace *trace = folder->model->trace;
    const struct sleep *sleep =
        piece.call == NONE ? NULL : model_sleep_before(folder->model, piece.call);
    const struct trace_sample *sleeper =
        sleep && sleep->cause == piece.cause ? &trace->samples.items[sleep->sample] : NULL;
    folder->cause = piece.cause;
    folder->piece.start_ns = piece.start_ns;
    if (piece.call != NONE && cause_has_parts(piece.cause))
        parts_visit_piece(folder->model, piece, add_host_time, folder);
    else
        add(folder,
            sleeper ? (struct trace_place){sleeper->site, sleeper->frame}
                    : trace_place_of_call(trace, piece.call),
            cause_info(piece.cause)->name, piece.end_ns - piece.start_ns);
}

static void add_idle_time(struct folder *folder, const bool *scope, uint32_t device)
{
    idle_list stretches = {0};
    struct idle_stretch next;
    folder->piece.device = device;
    for (uint32_t op = 0; op < folder->model->trace->ops.count; op++)
        if (scope[op] && idle_advance(&folder->cursors[device], folder->model, op, &next))
            array_push(&stretches, next);
    array_each (stretch, &stretches) {
        folder->root = phases_set_apart(&folder->phases[device], stretch) ? "one-off" : "idle";
        idle_visit(folder->model, stretch, add_piece, folder);
    }
    array_free(&stretches);
}

static void add_segment(void *context, const struct segment *segment)
{
    struct folder *folder = context;
    const struct trace *trace = segment->model->trace;
    folder->model = segment->model;
    folder->root = "gpu";
    for (uint32_t op = segment->first_op; op < segment->end_op; op++) {
        if (!segment->selected[op])
            continue;
        uint32_t leaf = trace_op_config_of(trace, op)->kind == OP_KERNEL
                            ? folder->leaf_of[trace->ops.items[op].op_config]
                            : intern_text(&folder->leaves, words_op(trace, op).text, NULL);
        uint32_t line =
            add_leaf(folder, trace_place_of(trace, op), leaf, trace_length_of(trace, op));
        if (folder->lines)
            folder->lines->of_ops[op] = line;
    }
    for (uint32_t device = 0; device < trace->devices.count; device++) {
        bool *scope = selection_on_device(segment->model, segment->selected, device);
        add_idle_time(folder, scope, device);
        free(scope);
    }
}

enum name_length {
    NAME_CUT,
    NAME_SHORT,
    NAME_WHOLE,
};

/* Returns a new string. */
static char *leaf_name(const struct trace *trace, const struct trace_op_config *op_config,
                       enum name_length length)
{
    if (length == NAME_CUT)
        return text_copy(words_kernel(trace, op_config).text);
    const char *whole = kernel_name(trace, op_config);
    char *name = length == NAME_SHORT ? signature_shorten(whole) : text_copy(whole);
    char *quoted = text_format("`%s`", name);
    free(name);
    return quoted;
}

/* Each kernel gets the shortest of its names that no other kernel has. */
static void name_kernels(struct folder *folder, const struct trace *trace)
{
    const struct trace_op_config *op_configs = trace->op_configs.items;
    struct map firsts = {0}; /* name -> its first op config */
    ARRAY(uint32_t) unnamed = {0};
    for (uint32_t at = 0; at < trace->op_configs.count; at++) {
        if (op_configs[at].kind == OP_KERNEL && map_get(&firsts, op_configs[at].name) == NONE) {
            map_put(&firsts, op_configs[at].name, at);
            array_push(&unnamed, at);
        }
    }
    for (enum name_length length = NAME_CUT; length <= NAME_WHOLE; length++) {
        array_each (at, &unnamed) {
            char *name = leaf_name(trace, &op_configs[*at], length);
            folder->leaf_of[*at] = intern_text(&folder->leaves, name, NULL);
            free(name);
        }
        uint32_t *users = memory_zeroed(folder->leaves.entries.count, sizeof *users);
        array_each (at, &unnamed)
            users[folder->leaf_of[*at]]++;
        size_t left = 0;
        array_each (at, &unnamed)
            if (users[folder->leaf_of[*at]] > 1)
                unnamed.items[left++] = *at;
        unnamed.count = left;
        free(users);
    }
    for (uint32_t at = 0; at < trace->op_configs.count; at++)
        if (op_configs[at].kind == OP_KERNEL)
            folder->leaf_of[at] = folder->leaf_of[map_get(&firsts, op_configs[at].name)];
    array_free(&unnamed);
    map_free(&firsts);
}

/* Takes the new string `name`. The format has no way to escape its separators. */
static void print_name(FILE *file, char *name)
{
    for (char *at = name; *at; at++)
        if (*at == ';' || (unsigned char)*at < ' ')
            *at = ' ';
    fputc(';', file);
    utf8_write(file, name, strlen(name));
    free(name);
}

static void print_stack(FILE *file, const struct trace *trace, struct trace_place place)
{
    ARRAY(uint32_t) frames = {0};
    for (uint32_t frame = place.frame; frame != NONE; frame = trace->frames.items[frame].parent)
        array_push(&frames, frame);
    for (size_t i = frames.count; i-- > 0;) {
        /* A library's function is one box, from wherever in it the next was called. */
        struct trace_frame frame = trace->frames.items[frames.items[i]];
        frame.offset = frame.is_own || !*frame.function ? frame.offset : 0;
        print_name(file, site_text_of_frame(&frame));
    }
    if (!frames.count && place.site != NONE)
        print_name(file, site_text(&trace->sites.items[place.site]));
    array_free(&frames);
}

static bool fold(FILE *file, const struct subject *subject, struct folded_lines *lines)
{
    const struct trace *trace = subject->model->trace;
    struct folder folder = {.phases = memory_zeroed(trace->devices.count, sizeof *folder.phases),
                            .cursors = memory_zeroed(trace->devices.count, sizeof *folder.cursors),
                            .leaf_of = indices_of_none(trace->op_configs.count),
                            .lines = lines};
    name_kernels(&folder, trace);
    for (size_t device = 0; device < trace->devices.count; device++)
        folder.cursors[device] = IDLE_CURSOR_START;
    struct totals totals;
    bool ok = totals_take(&totals, subject_source(subject), (struct totals_order){0});
    array_each (device, &totals.devices)
        folder.phases[device->device] = device->phases;
    totals_free(&totals);
    ok = ok &&
         subject_visit(subject, (struct segment_visitor){
                                    .depth = DEPTH_GATES, .fold = add_segment, .context = &folder});
    for (size_t i = 0; i < folder.stacks.count; i++) {
        const struct folded_stack *stack = &folder.stacks.items[i];
        fputs(stack->root, file);
        print_stack(file, trace, stack->place);
        print_name(file, text_copy(intern_get(&folder.leaves, stack->leaf)));
        fprintf(file, " %" PRId64 "\n", folder.times_ns.items[i]);
    }
    intern_free(&folder.leaves);
    intern_free(&folder.keys);
    array_free(&folder.stacks);
    array_free(&folder.times_ns);
    free(folder.phases);
    free(folder.cursors);
    free(folder.leaf_of);
    return ok;
}

bool render_folded(FILE *file, const struct subject *subject)
{
    return fold(file, subject, NULL);
}

static int compare_idle(const void *left, const void *right)
{
    const struct folded_idle *a = left;
    const struct folded_idle *b = right;
    if (a->device != b->device)
        return compare64(a->device, b->device);
    return a->start_ns != b->start_ns ? compare64(a->start_ns, b->start_ns)
                                      : compare64(a->line, b->line);
}

struct folded_lines folded_lines_of(const struct model *model, const bool *selected)
{
    struct folded_lines lines = {.of_ops = indices_of_none(model->trace->ops.count)};
    size_t size;
    FILE *file = memory_require(open_memstream(&lines.text, &size));
    fold(file, &(struct subject){.model = model, .selected = selected}, &lines);
    memory_require(fclose(file) == 0 ? lines.text : NULL);
    array_sort(&lines.idle, compare_idle);
    return lines;
}

void folded_lines_free(struct folded_lines *lines)
{
    free(lines->text);
    free(lines->of_ops);
    array_free(&lines->idle);
}
