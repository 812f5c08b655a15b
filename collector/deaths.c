#include "collector/deaths.h"

#include "base/proc_stat.h"
#include "schema/endings.h"

#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <sys/syscall.h>

/* These are not in older headers. */
enum {
    CALL_PIDFD_OPEN = 434,
    INFO_HAS_EXIT = 8,
};

struct process_info {
    uint64_t mask, cgroup;
    uint32_t ids[11];
    int32_t wait_status;
};

#define GET_PROCESS_INFO _IOWR(0xff, 11, struct process_info)

/* A filter of system calls that the program set may end the collector for trying. */
int death_watch(int pid)
{
    return prctl(PR_GET_SECCOMP) == 0 ? (int)syscall(CALL_PIDFD_OPEN, pid, 0) : -1;
}

bool death_read(int pid, int watch, struct record_ending *ending)
{
    int64_t status = proc_stat_field(pid, STAT_EXIT_CODE);
    struct process_info info = {.mask = INFO_HAS_EXIT};
    if (status <= 0) {
        if (ioctl(watch, GET_PROCESS_INFO, &info) != 0 || !(info.mask & INFO_HAS_EXIT))
            return false;
        status = info.wait_status;
    }
    *ending = ending_of_status((int)status);
    return true;
}
