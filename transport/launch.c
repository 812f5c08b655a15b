#include "transport/launch.h"

#include "base/clock.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#define STACK_BYTES ((size_t)128 * 1024)

/* The two children share the program's memory until exec, on stacks that no sanitizer knows. */
#define ON_BORROWED_MEMORY __attribute__((no_sanitize("address", "thread")))

/* Under its other name, which ThreadSanitizer does not wrap and take for a fork. */
extern int plain_clone(int (*run)(void *), void *stack, int flags, void *argument,
                       ...) __asm__("__clone");

struct spawn {
    char *const *arguments;
    char *const *environment;
    char *collector_stack;
    int ring_descriptor;
    int failure; /* an errno, set by either child */
};

bool launch_find_part(const char *neighbour, const char *name, const char *folder, char *path,
                      struct error *error)
{
    char home[PATH_MAX];
    if (!realpath(neighbour, home))
        return fail(error, "cannot find %s beside %s: %s", name, neighbour, strerror(errno));
    *strrchr(home, '/') = '\0';
    if (snprintf(path, PATH_MAX, "%s/%s", home, name) < PATH_MAX && access(path, R_OK) == 0)
        return true;
    const char *const folders[] = {folder, "ktrace"};
    for (size_t i = 0; i < sizeof folders / sizeof *folders; i++)
        if (snprintf(path, PATH_MAX, "%s/../%s/%s", home, folders[i], name) < PATH_MAX &&
            access(path, R_OK) == 0)
            return true;
    return fail(error, "%s is not in %s; keep ktrace, kcollect and libkagent.so together", name,
                home);
}

/* Raw system calls: the program may have wrapped the libc ones in code that takes locks. */
ON_BORROWED_MEMORY static int become_collector(void *argument)
{
    struct spawn *spawn = argument;
    syscall(SYS_setsid);
    long moved = spawn->ring_descriptor == LAUNCH_RING_DESCRIPTOR
                     ? syscall(SYS_fcntl, LAUNCH_RING_DESCRIPTOR, F_SETFD, 0)
                     : syscall(SYS_dup3, spawn->ring_descriptor, LAUNCH_RING_DESCRIPTOR, 0);
    if (moved >= 0)
        syscall(SYS_execve, spawn->arguments[0], spawn->arguments, spawn->environment);
    spawn->failure = errno;
    return EXIT_FAILURE;
}

/* exec gives a process back its SIGCHLD, so the one that calls exec must be a grandchild. This one
 * never does, and ends without a signal. */
ON_BORROWED_MEMORY static int become_go_between(void *argument)
{
    struct spawn *spawn = argument;
    if (plain_clone(become_collector, spawn->collector_stack, CLONE_VM | CLONE_VFORK | SIGCHLD,
                    spawn) < 0)
        spawn->failure = errno;
    return EXIT_SUCCESS;
}

static int spawn_detached(struct spawn *spawn)
{
    char *stacks = mmap(NULL, 2 * STACK_BYTES, PROT_READ | PROT_WRITE,
                        MAP_PRIVATE | MAP_ANONYMOUS | MAP_STACK, -1, 0);
    if (stacks == MAP_FAILED)
        return errno;
    spawn->collector_stack = stacks + STACK_BYTES;

    /* The program's handlers must not run in a child that shares its memory. */
    sigset_t all;
    sigset_t saved;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &saved);
    pid_t child =
        plain_clone(become_go_between, stacks + 2 * STACK_BYTES, CLONE_VM | CLONE_VFORK, spawn);
    if (child < 0)
        spawn->failure = errno;
    else
        waitpid(child, NULL, (int)__WCLONE);
    pthread_sigmask(SIG_SETMASK, &saved, NULL);
    munmap(stacks, 2 * STACK_BYTES);
    return spawn->failure;
}

/* The collector gets only what it needs: above all, not the program's LD_PRELOAD. */
static void choose_environment(char **chosen, size_t room)
{
    static const char *const prefixes[] = {
        "KAGENT_", "LD_LIBRARY_PATH=", "ASAN_OPTIONS=", "UBSAN_OPTIONS=", "TSAN_OPTIONS="};
    size_t count = 0;
    for (char **entry = environ; entry && *entry; entry++)
        for (size_t i = 0; i < sizeof prefixes / sizeof *prefixes; i++)
            if (count + 1 < room && strncmp(*entry, prefixes[i], strlen(prefixes[i])) == 0)
                chosen[count++] = *entry;
    chosen[count] = NULL;
}

bool launch_collector(const char *neighbour, const char *output, const char *terms,
                      int ring_descriptor, struct error *error)
{
    char path[PATH_MAX];
    if (!launch_find_part(neighbour, "kcollect", "bin", path, error))
        return false;
    char *environment[32];
    choose_environment(environment, sizeof environment / sizeof *environment);
    char *arguments[] = {path, "--serve", (char *)output, *terms ? (char *)terms : NULL, NULL};
    struct spawn spawn = {
        .arguments = arguments, .environment = environment, .ring_descriptor = ring_descriptor};
    int failure = spawn_detached(&spawn);
    return !failure || fail(error, "cannot start %s: %s", path, strerror(failure));
}

bool launch_collector_is_well(struct ring *ring, struct error *error)
{
    /* A collector concludes before it lets go, so the state is read again after the mutex. */
    bool left =
        atomic_load(&ring->state) == RING_DRAINING && !ring_side_is_alive(&ring->collector_alive);
    enum ring_state state = atomic_load(&ring->state);
    if (state == RING_FAILED)
        return fail(error, "%.*s", (int)sizeof ring->message - 1, ring->message);
    if (left && state == RING_DRAINING)
        return fail(error, "the collector died; the trace holds what it had written");
    return true;
}

bool launch_await(struct ring *ring, enum ring_state state, int64_t timeout_ns, struct error *error)
{
    int64_t deadline_ns = clock_now_ns() + timeout_ns;
    while (atomic_load(&ring->state) != state) {
        if (!launch_collector_is_well(ring, error))
            return false;
        if (clock_now_ns() > deadline_ns)
            return fail(error, atomic_load(&ring->state) == RING_WAITING
                                   ? "the collector did not answer"
                                   : "the collector is still writing the trace");
        clock_sleep(MILLISECOND_NS);
    }
    return true;
}
