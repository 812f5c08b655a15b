#include "collector/unwinder.h"

#include "base/clock.h"
#include "collector/symbols.h"

#include <elfutils/libdwfl.h>
#include <inttypes.h>

#define SURVEY_PERIOD_NS (100 * MILLISECOND_NS)

enum {
    /* DWARF's numbers, on x86-64. */
    FRAME_POINTER = 6,
    STACK_POINTER = 7,
    GUESSED_FRAME_POINTERS = 16,
    MOST_WITHOUT_PYTHON = 40,
    LARGEST_FRAME_BYTES = 1 << 20,
};

struct walk {
    Dwfl *session;
    Dwfl_Module *interpreter; /* or NULL */
    bool has_reached_interpreter;
    uint64_t places[MOST_UNWOUND];
    size_t count;
};

static pid_t next_thread(Dwfl *session, void *unwinder, void **thread)
{
    (void)session;
    bool is_first = !*thread;
    *thread = unwinder;
    return is_first;
}

static bool read_word(Dwfl *session, Dwarf_Addr address, Dwarf_Word *word, void *unwinder)
{
    (void)session;
    const struct stack_copy *copy = ((const struct unwinder *)unwinder)->copy;
    uint64_t index = (address - copy->registers[COPIED_STACK_POINTER]) / sizeof *word;
    *word = index < copy->count ? copy->words[index] : 0;
    return index < copy->count;
}

static bool set_registers(Dwfl_Thread *thread, void *context)
{
    const struct unwinder *unwinder = context;
    dwfl_thread_state_register_pc(thread, unwinder->copy->registers[COPIED_PLACE]);
    return dwfl_thread_state_registers(thread, STACK_POINTER, 1,
                                       &unwinder->copy->registers[COPIED_STACK_POINTER]) &&
           (!unwinder->frame_pointer ||
            dwfl_thread_state_registers(thread, FRAME_POINTER, 1, &unwinder->frame_pointer));
}

static void survey_modules(struct unwinder *unwinder)
{
    static const Dwfl_Callbacks files = {.find_elf = dwfl_linux_proc_find_elf,
                                         .find_debuginfo = symbols_find_no_file};
    static const Dwfl_Thread_Callbacks thread = {.next_thread = next_thread,
                                                 .memory_read = read_word,
                                                 .set_initial_registers = set_registers};
    if (clock_now_ns() - unwinder->surveyed_ns < SURVEY_PERIOD_NS)
        return;
    unwinder->surveyed_ns = clock_now_ns();
    Dwfl *session = dwfl_begin(&files);
    if (session && dwfl_linux_proc_report(session, unwinder->pid) == 0 &&
        dwfl_report_end(session, NULL, NULL) == 0 &&
        dwfl_attach_state(session, NULL, 1, &thread, unwinder)) {
        Dwfl *earlier = unwinder->session;
        unwinder->session = session;
        session = earlier;
    }
    dwfl_end(session);
}

static int add_frame(Dwfl_Frame *frame, void *context)
{
    struct walk *walk = context;
    Dwarf_Addr place;
    bool is_interrupted;
    if (!dwfl_frame_pc(frame, &place, &is_interrupted) || !dwfl_addrmodule(walk->session, place))
        return DWARF_CB_ABORT;
    walk->has_reached_interpreter = dwfl_addrmodule(walk->session, place) == walk->interpreter;
    if (walk->has_reached_interpreter)
        return DWARF_CB_ABORT;
    walk->places[walk->count++] = place - !is_interrupted;
    return walk->count < (walk->interpreter ? MOST_UNWOUND : MOST_WITHOUT_PYTHON) ? DWARF_CB_OK
                                                                                  : DWARF_CB_ABORT;
}

static struct walk walk_from(struct unwinder *unwinder, uint64_t frame_pointer)
{
    uint64_t python = unwinder->copy->registers[COPIED_INTERPRETER];
    struct walk walk = {.session = unwinder->session,
                        .interpreter = python ? dwfl_addrmodule(unwinder->session, python) : NULL};
    unwinder->frame_pointer = frame_pointer;
    dwfl_getthread_frames(unwinder->session, 1, add_frame, &walk);
    return walk;
}

/* A wrong frame pointer reaches no further out than the right one, or comes there by more frames.
 */
static bool is_better(const struct walk *walk, const struct walk *best)
{
    if (walk->interpreter)
        return walk->has_reached_interpreter && !best->has_reached_interpreter;
    bool ends_alike = walk->count && best->count &&
                      walk->places[walk->count - 1] == best->places[best->count - 1];
    return ends_alike ? walk->count < best->count : walk->count > best->count;
}

/* The kernel does not tell a sleeper's frame pointer. It points at a saved one, with a return
 * address above that. */
static struct walk guess_frame_pointer(struct unwinder *unwinder, struct walk best)
{
    const struct stack_copy *copy = unwinder->copy;
    for (size_t at = 0, tried = 0; at + 1 < copy->count && tried < GUESSED_FRAME_POINTERS; at++) {
        uint64_t address = copy->registers[COPIED_STACK_POINTER] + at * sizeof address;
        if (copy->words[at] <= address || copy->words[at] - address > LARGEST_FRAME_BYTES ||
            !dwfl_addrmodule(unwinder->session, copy->words[at + 1]))
            continue;
        tried++;
        struct walk walk = walk_from(unwinder, address);
        best = is_better(&walk, &best) ? walk : best;
    }
    return best;
}

size_t unwinder_run(struct unwinder *unwinder, const struct stack_copy *copy,
                    uint64_t places[MOST_UNWOUND])
{
    if (!unwinder->session || !dwfl_addrmodule(unwinder->session, copy->registers[COPIED_PLACE]))
        survey_modules(unwinder);
    if (!unwinder->session)
        return 0;
    unwinder->copy = copy;
    struct walk walk = walk_from(unwinder, copy->registers[COPIED_FRAME_POINTER]);
    if (!copy->registers[COPIED_FRAME_POINTER] && !walk.has_reached_interpreter)
        walk = guess_frame_pointer(unwinder, walk);
    unwinder->copy = NULL;
    memcpy(places, walk.places, walk.count * sizeof *places);
    return walk.count;
}

void unwinder_print(const struct unwinder *unwinder, const uint64_t *places, size_t count,
                    char kind, FILE *text)
{
    for (size_t i = 0; i < count; i++) {
        Dwfl_Module *module = dwfl_addrmodule(unwinder->session, places[i]);
        const char *name =
            module ? dwfl_module_info(module, NULL, NULL, NULL, NULL, NULL, NULL, NULL) : NULL;
        GElf_Addr bias;
        if (name && *name == '/' && dwfl_module_getelf(module, &bias))
            fprintf(text, "%c\t%" PRIu64 "\t%s\n", kind, places[i] - bias, name);
    }
}

void unwinder_free(struct unwinder *unwinder)
{
    dwfl_end(unwinder->session);
    unwinder->session = NULL;
}
