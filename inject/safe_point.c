#include "inject/safe_point.h"

#include "inject/process.h"

#include <fnmatch.h>
#include <linux/futex.h>
#include <string.h>
#include <sys/syscall.h>

enum {
    MOST_FRAMES = 1024,
    STACK_NEEDED_BYTES = 128 << 10,
};

enum place {
    PLACE_PROGRAM,
    PLACE_LIBC,
    PLACE_UNSAFE,
};

struct walk {
    Dwfl *process;
    size_t count;
    uint64_t addresses[MOST_FRAMES];
    enum place places[MOST_FRAMES];
};

static const char *const libc_modules[] = {"libc.so*", "libc-*",   "libpthread*", "libdl*",
                                           "librt*",   "[[]vdso*", NULL};
static const char *const unsafe_modules[] = {
    "ld-*",       "libcuda.so*", "libcudart*", "libcupti*", "libnvidia*",
    "libkagent*", "*alloc*.so*", "libgcc_s*",  "lib?san*",  NULL};
static const char *const unsafe_functions[] = {
    "*alloc*",  "*memalign*", "free",       "*_free",  "*_free_*",          "_Zn[wa]*", "_Zd[la]*",
    "*dlopen*", "*fork*",     "cuda[A-Z]*", "__cuda*", "libcudart_static*", NULL};

static bool matches(const char *const *patterns, const char *text)
{
    for (; text && *patterns; patterns++)
        if (fnmatch(*patterns, text, 0) == 0)
            return true;
    return false;
}

static enum place place_of(Dwfl *process, Dwarf_Addr address)
{
    Dwfl_Module *module = dwfl_addrmodule(process, address);
    const char *path =
        module ? dwfl_module_info(module, NULL, NULL, NULL, NULL, NULL, NULL, NULL) : NULL;
    if (!path || matches(unsafe_modules, basename(path)))
        return PLACE_UNSAFE;
    /* The program may have its allocator and CUDA's runtime linked in. Searching the symbols of
     * every large library would keep the thread stopped for long. */
    bool is_libc = matches(libc_modules, basename(path));
    if ((is_libc || !strstr(basename(path), ".so")) &&
        matches(unsafe_functions, dwfl_module_addrname(module, address)))
        return PLACE_UNSAFE;
    return is_libc ? PLACE_LIBC : PLACE_PROGRAM;
}

static int add_frame(Dwfl_Frame *frame, void *argument)
{
    struct walk *walk = argument;
    Dwarf_Addr address;
    bool is_exact;
    if (walk->count == MOST_FRAMES || !dwfl_frame_pc(frame, &address, &is_exact))
        return DWARF_CB_ABORT;
    walk->addresses[walk->count] = address;
    walk->places[walk->count++] = place_of(walk->process, address - !is_exact);
    return DWARF_CB_OK;
}

/* The waits in which libc holds none of its inner locks, for which it uses the plain FUTEX_WAIT. */
static bool waits_harmlessly(const struct tracee *tracee)
{
    static const uint64_t calls[] = {
        SYS_nanosleep, SYS_clock_nanosleep, SYS_restart_syscall, SYS_poll,        SYS_ppoll,
        SYS_select,    SYS_pselect6,        SYS_epoll_wait,      SYS_epoll_pwait, SYS_read,
        SYS_recvfrom,  SYS_recvmsg,         SYS_accept,          SYS_accept4,     SYS_pause,
        SYS_wait4,     SYS_waitid};
    uint64_t call = tracee->registers.orig_rax;
    bool is_listed =
        call == SYS_futex && ((int)tracee->registers.rsi & FUTEX_CMD_MASK) == FUTEX_WAIT_BITSET;
    for (size_t i = 0; i < COUNT_OF(calls); i++)
        is_listed |= call == calls[i];
    return is_listed && tracee_was_waiting(tracee);
}

struct safe_point safe_point_of(Dwfl *process, const struct tracee *tracee)
{
    struct walk walk = {.process = process};
    if (process_room_below(tracee->thread, tracee->registers.rsp) < STACK_NEEDED_BYTES)
        return (struct safe_point){0};
    dwfl_getthread_frames(process, tracee->thread, add_frame, &walk);

    /* A whole stack ends in libc's start of a thread, or in that of the program and then _start. */
    size_t bottom = walk.count;
    if (bottom > 1 && walk.places[bottom - 1] == PLACE_PROGRAM)
        bottom--;
    if (!bottom || walk.places[bottom - 1] != PLACE_LIBC || walk.count == MOST_FRAMES)
        return (struct safe_point){0};
    while (bottom && walk.places[bottom - 1] == PLACE_LIBC)
        bottom--;

    size_t own = bottom; /* from here down, all frames are the program's */
    while (own && walk.places[own - 1] == PLACE_PROGRAM)
        own--;
    size_t waiting = 0;
    while (waits_harmlessly(tracee) && waiting < own && walk.places[waiting] == PLACE_LIBC)
        waiting++;
    if (own == bottom)
        return (struct safe_point){0};
    return (struct safe_point){waiting == own, walk.addresses[own]};
}
