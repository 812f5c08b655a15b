#include "agent/thread_status.h"

#include "base/clock.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

enum {
    THREAD_CLOCK = 6, /* the low three bits of a clock's id; the rest are its thread's, inverted */
    CALL_ARGUMENTS = 6,
};

int64_t thread_cpu_ns(uint32_t thread)
{
    struct timespec time;
    return clock_gettime((clockid_t)(~thread << 3 | THREAD_CLOCK), &time) == 0 ? clock_ns_of(time)
                                                                               : -1;
}

static bool is_file(uintptr_t descriptor)
{
    struct stat status;
    return fstat((int)descriptor, &status) == 0 &&
           (S_ISREG(status.st_mode) || S_ISBLK(status.st_mode));
}

/* Any other call that sleeps does so for a disk, as does a page fault. */
static enum wait_kind wait_of(long call, const uintptr_t *arguments)
{
    switch (call) {
    case SYS_futex:
        return WAITS_FOR_THREAD;
#ifdef SYS_poll
    case SYS_poll:
    case SYS_epoll_wait:
    case SYS_pause:
#endif
    case SYS_ppoll:
    case SYS_epoll_pwait:
    case SYS_accept:
    case SYS_accept4:
    case SYS_rt_sigsuspend:
    case SYS_rt_sigtimedwait:
        return WAITS_FOR_EVENT;
#ifdef SYS_select
    case SYS_select:
#endif
    case SYS_pselect6:
        return arguments[0] ? WAITS_FOR_EVENT : WAITS_FOR_TIME;
    case SYS_read:
    case SYS_readv:
    case SYS_write:
    case SYS_writev:
        return is_file(arguments[0]) ? WAITS_UNKNOWN : WAITS_FOR_PEER;
    case SYS_recvfrom:
    case SYS_recvmsg:
    case SYS_sendto:
    case SYS_sendmsg:
    case SYS_connect:
    case SYS_ioctl:
        return WAITS_FOR_PEER;
    case SYS_wait4:
    case SYS_waitid:
        return WAITS_FOR_CHILD;
    case SYS_nanosleep:
    case SYS_clock_nanosleep:
        return WAITS_FOR_TIME;
    default:
        return WAITS_UNKNOWN;
    }
}

/* The file says "running", or has the call's number, its arguments unless that is -1, and two
 * registers. It is not kept open, since a program may close every descriptor and reuse the number.
 */
bool thread_status_read(uint32_t thread, struct thread_status *status)
{
    char text[256];
    snprintf(text, sizeof text, "/proc/self/task/%u/syscall", thread);
    int descriptor = open(text, O_RDONLY | O_CLOEXEC);
    if (descriptor < 0)
        return false;
    ssize_t length = read(descriptor, text, sizeof text - 1);
    close(descriptor);
    *status = (struct thread_status){.state = THREAD_RUNNING};
    if (length <= 0 || *text == 'r')
        return length > 0;
    text[length] = '\0';
    char *at = text;
    long call = strtol(at, &at, 10);
    uintptr_t arguments[CALL_ARGUMENTS] = {0};
    for (int i = 0; call >= 0 && i < CALL_ARGUMENTS; i++)
        arguments[i] = strtoull(at, &at, 16);
    status->stack_pointer = strtoull(at, &at, 16);
    status->place = strtoull(at, &at, 16);
    status->wait = wait_of(call, arguments);
    status->state = status->wait ? THREAD_WAITING : THREAD_IO;
    status->futex = call == SYS_futex ? arguments[0] : 0;
    return true;
}
