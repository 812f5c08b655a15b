#include "agent/shapes.h"

#include "agent/captures.h"
#include "agent/identities.h"
#include "agent/library_calls.h"
#include "agent/loaded_libraries.h"
#include "agent/loggers.h"
#include "agent/thread_memory.h"
#include "agent/torch_arguments.h"
#include "agent/works.h"

enum {
    /* By then a logger has its longest patience. A kernel whose launches are known only while it is
     * on must not keep it on. */
    MOST_WAKES = 7,
    MOST_UNLOGGED = 32,
};

void shapes_start(void)
{
    works_forget_numbers();
    launch_notes_forget_all();
    loggers_start(library_calls_listeners);
}

static uint64_t learn_attention(const struct argument_copy *copy, struct kernel_role role)
{
    struct attention attention;
    if (!torch_arguments_attention(copy, role, &attention))
        return 0;
    uint64_t identity = works_identity(work_hash(WORK_ATTENTION, &attention, sizeof attention));
    struct work work;
    if (!works_know(identity))
        works_learn(identity, attention_work(&attention, &work) ? &work : NULL);
    return identity;
}

static uint64_t learn_streaming(const struct argument_copy *copy, struct kernel_role role)
{
    struct record_work sizes;
    if (!torch_arguments_streaming(copy, role, &sizes))
        return 0;
    const uint64_t key[] = {sizes.type, sizes.m, sizes.bytes};
    uint64_t identity = works_identity(work_hash(WORK_STREAMING, key, sizeof key));
    if (!works_know(identity))
        works_learn(identity, &(struct work){.sizes = sizes});
    return identity;
}

/* The one whose log counts. */
static enum library outermost_of(unsigned libraries)
{
    return libraries >> LIBRARY_CUDNN & 1 && loggers_have(LIBRARY_CUDNN) ? LIBRARY_CUDNN
                                                                         : LIBRARY_CUBLAS;
}

static bool is_logged(unsigned libraries)
{
    for (enum library library = 0; library < LIBRARY_COUNT; library++)
        if (libraries >> library & 1 && loggers_period(library))
            return true;
    return false;
}

/* An RNN's products differ in each launch, and the log never tells their work. */
static void note_unlogged(struct kernel_role *role)
{
    if (role->unlogged < MOST_UNLOGGED)
        role->unlogged++;
    else
        role->wakes = MOST_WAKES;
}

/* The slow way, for a kernel that is new, one whose logger is on, or a launch that is not known. */
static void ask_library(struct kernel_role *role, struct library_launch *launch)
{
    if (!role->libraries)
        loggers_look();
    launch->libraries = loaded_libraries_on_stack(launch->kernel);
    role->libraries |= (uint8_t)launch->libraries;
    if (!role->libraries)
        role->kind = ROLE_NONE; /* the program's own, or of a library that is linked into it */
    if (!launch->libraries)
        return;
    loggers_note_use(launch->libraries);
    identities_meet(launch->kernel, launch->copy);
    bool was_known = works_know(identities_of(launch->kernel, launch->copy));
    enum launch_owner owner = library_calls_take(launch);
    if (owner == CALL_WITH_WORK && !was_known)
        role->wakes = role->unlogged = 0;
    else if (owner && !was_known)
        note_unlogged(role);
    if (owner)
        return;
    if (!was_known)
        identities_match(launch->kernel, launch->copy);
    uint64_t identity = identities_of(launch->kernel, launch->copy);
    enum library library = outermost_of(launch->libraries);
    launch_notes_put(launch->name, identity);
    if (library_calls_were_heard(library)) {
        if (!works_know(identity))
            note_unlogged(role);
        works_learn(identity, NULL);
    } else if (!works_know(identity) && role->wakes < MOST_WAKES) {
        role->wakes += loggers_wake(library);
    }
    if (loggers_period(library))
        loggers_charge(library, 0, 0); /* for the search, even if the logger says nothing */
}

static void note_library_launch(struct kernel_role *role, struct library_launch *launch)
{
    if (role->libraries && !is_logged(role->libraries)) {
        uint64_t identity = identities_of(launch->kernel, launch->copy);
        if (works_know(identity) || role->wakes >= MOST_WAKES ||
            !loggers_may_wake(role->libraries)) {
            launch_notes_put(launch->name, identity);
            return;
        }
    }
    ask_library(role, launch);
}

static void note_work(struct kernel_launch *launch, uint32_t correlation)
{
    struct kernel_role *role = &launch->layout->role;
    struct thread_memory *memory = thread_memory();
    if (!memory || !arguments_copy(launch, &memory->arguments))
        return;
    struct launch_name name = {.correlation = correlation};
    if (captures_are_open() && memory->new_node) {
        name.node = memory->new_node;
        name.fingerprint = identities_fingerprint(launch->copy);
    }
    if (role->kind == ROLE_COMPUTES)
        note_library_launch(role, &(struct library_launch){
                                      .kernel = launch->key, .copy = launch->copy, .name = name});
    else if (role->kind == ROLE_STREAMS)
        launch_notes_put(name, learn_streaming(launch->copy, *role));
    else
        launch_notes_put(name, learn_attention(launch->copy, *role));
}

void shapes_note_launch(struct kernel_launch *launch, uint32_t correlation)
{
    enum kernel_role_kind kind = launch->layout ? launch->layout->role.kind : ROLE_NONE;
    if (kind != ROLE_SERVES && kind != ROLE_COMPUTES)
        library_calls_end_product();
    if (kind == ROLE_WINOGRAD)
        library_calls_note_winograd();
    if (kind >= ROLE_COMPUTES)
        note_work(launch, correlation);
    loggers_note_launch();
}

void shapes_note_node(struct kernel_launch *launch, uint64_t node, uint32_t instance)
{
    struct thread_memory *memory = thread_memory();
    if (!memory || !launch->layout || launch->layout->role.kind < ROLE_COMPUTES ||
        !arguments_copy(launch, &memory->arguments))
        return;
    uint64_t identity =
        launch_notes_instantiate(node, identities_fingerprint(launch->copy), instance);
    if (identity)
        works_pin(identity);
}
