/* Preloaded, it makes file locks behave as on some shared disks. With LOCKS=local they all succeed
 * and none is seen. With LOCKS=none they give ENOSYS, in the process's descendants too. */
#include <errno.h>
#include <fcntl.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

static bool locks_are(const char *kind)
{
    const char *setting = getenv("LOCKS");
    return setting && strcmp(setting, kind) == 0;
}

/* The collector does not inherit LD_PRELOAD, but it does a filter. */
__attribute__((constructor)) static void refuse_locks(void)
{
    struct sock_filter steps[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_fcntl, 0, 6),
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, args[1])),
        BPF_JUMP(BPF_JMP | BPF_JGE | BPF_K, F_GETLK, 0, 4),
        BPF_JUMP(BPF_JMP | BPF_JGT | BPF_K, F_SETLKW, 0, 2),
        BPF_JUMP(BPF_JMP | BPF_JGE | BPF_K, F_OFD_GETLK, 0, 2),
        BPF_JUMP(BPF_JMP | BPF_JGT | BPF_K, F_OFD_SETLKW, 1, 0),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | ENOSYS),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW)};
    struct sock_fprog filter = {sizeof steps / sizeof *steps, steps};
    if (locks_are("none") && (prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) != 0 ||
                              prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &filter) != 0))
        abort();
}

static int control(int descriptor, int command, ...)
{
    va_list arguments;
    va_start(arguments, command);
    struct flock *argument = va_arg(arguments, struct flock *);
    va_end(arguments);
    bool asks = command == F_GETLK || command == F_OFD_GETLK;
    if (!locks_are("local") || !(asks || command == F_SETLK || command == F_OFD_SETLK))
        return (int)syscall(SYS_fcntl, descriptor, command, argument);
    if (asks)
        argument->l_type = F_UNLCK;
    return 0;
}

int fcntl(int, int, ...) __attribute__((alias("control")));
int fcntl64(int, int, ...) __attribute__((alias("control")));
