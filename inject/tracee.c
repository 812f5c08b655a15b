#include "inject/tracee.h"

#include "base/clock.h"

#include <elf.h>
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <sys/wait.h>
#include <unistd.h>

#ifndef TRAP_HWBKPT /* glibc 2.28 does not name it */
#define TRAP_HWBKPT 4
#endif

enum {
    /* What the kernel leaves as the result of a call that it means to make again. */
    RESTART_FIRST = 512,
    RESTART_UNLESS_HANDLED = 514,
    RESTART_WITH_REST = 516,

    SYSCALL_BYTES = 2,
    RED_ZONE_BYTES = 128,
    DIRECTION_FLAG = 0x400,
    SYSCALL_STOP = SIGTRAP | 0x80,
};

static long control(int request, const struct tracee *tracee, uintptr_t address, uintptr_t data)
{
    return syscall(SYS_ptrace, request, tracee->thread, address, data);
}

static bool set_registers(const struct tracee *tracee, const struct user_regs_struct *registers)
{
    return control(PTRACE_SETREGS, tracee, 0, (uintptr_t)registers) == 0;
}

/* Returns its status, 0 if it has not stopped yet, or -1 if it has ended. */
static int await(const struct tracee *tracee, int options)
{
    int status;
    int found = waitpid(tracee->thread, &status, options | __WALL);
    return found == 0 ? 0 : found > 0 && WIFSTOPPED(status) ? status : -1;
}

static bool is_event(int status)
{
    return status >> 16 == PTRACE_EVENT_STOP;
}

static bool is_breakpoint(const struct tracee *tracee, int status)
{
    siginfo_t info;
    return !is_event(status) && WSTOPSIG(status) == SIGTRAP &&
           control(PTRACE_GETSIGINFO, tracee, 0, (uintptr_t)&info) == 0 &&
           info.si_code == TRAP_HWBKPT;
}

static void note_stop(struct tracee *tracee)
{
    struct user_regs_struct *registers = &tracee->registers;
    tracee->is_stopped = control(PTRACE_GETREGS, tracee, 0, (uintptr_t)registers) == 0;
    /* A few calls, such as epoll_wait, would otherwise fail just for having been stopped. */
    if (tracee->is_stopped && (int64_t)registers->orig_rax >= 0 &&
        (int64_t)registers->rax == -EINTR) {
        registers->rax = (uint64_t)-RESTART_UNLESS_HANDLED;
        set_registers(tracee, registers);
    }
}

static void stop(struct tracee *tracee)
{
    tracee->is_stopped = false;
    for (int status;
         control(PTRACE_INTERRUPT, tracee, 0, 0) == 0 && (status = await(tracee, 0)) > 0;) {
        if (is_event(status) || is_breakpoint(tracee, status)) {
            note_stop(tracee);
            /* A process that was stopped by a signal must not be made to run. */
            tracee->is_stopped &= WSTOPSIG(status) == SIGTRAP;
            return;
        }
        control(PTRACE_CONT, tracee, 0, (uintptr_t)WSTOPSIG(status));
    }
}

int tracee_seize(struct tracee *tracee, int thread)
{
    *tracee = (struct tracee){.thread = thread};
    if (control(PTRACE_SEIZE, tracee, 0, PTRACE_O_TRACESYSGOOD) != 0)
        return errno;
    stop(tracee);
    return 0;
}

void tracee_release(struct tracee *tracee)
{
    control(PTRACE_DETACH, tracee, 0, 0);
    tracee->is_stopped = false;
}

static bool set_debug_register(const struct tracee *tracee, size_t number, uint64_t value)
{
    return control(PTRACE_POKEUSER, tracee,
                   offsetof(struct user, u_debugreg) + number * sizeof value, value) == 0;
}

/* Returns whether it got to the breakpoint. */
static bool run_until(struct tracee *tracee, int64_t deadline_ns)
{
    control(PTRACE_CONT, tracee, 0, 0);
    for (int status; clock_now_ns() < deadline_ns && (status = await(tracee, WNOHANG)) >= 0;) {
        if (status && (is_event(status) || is_breakpoint(tracee, status))) {
            note_stop(tracee);
            tracee->is_stopped &= WSTOPSIG(status) == SIGTRAP;
            return !is_event(status);
        }
        if (status)
            control(PTRACE_CONT, tracee, 0, (uintptr_t)WSTOPSIG(status));
        else
            clock_sleep(100 * MICROSECOND_NS);
    }
    stop(tracee);
    return false;
}

/* The processor's own breakpoint changes no code, and holds for this thread alone. */
void tracee_run_to(struct tracee *tracee, uint64_t address, int64_t limit_ns)
{
    /* A trap that is blocked would reset the program's handling of it. */
    uint64_t blocked;
    if (control(PTRACE_GETSIGMASK, tracee, sizeof blocked, (uintptr_t)&blocked) != 0 ||
        blocked >> (SIGTRAP - 1) & 1 || !set_debug_register(tracee, 0, address) ||
        !set_debug_register(tracee, 7, 1))
        return;
    /* Stopped right at the breakpoint, it may have the trap still to come, which would kill it. */
    if (!run_until(tracee, clock_now_ns() + limit_ns) && tracee->is_stopped &&
        tracee->registers.rip == address)
        run_until(tracee, clock_now_ns() + limit_ns);
    set_debug_register(tracee, 7, 0);
}

bool tracee_was_waiting(const struct tracee *tracee)
{
    int64_t failure = -(int64_t)tracee->registers.rax;
    return (int64_t)tracee->registers.orig_rax >= 0 && failure >= RESTART_FIRST &&
           failure <= RESTART_WITH_REST;
}

static int open_memory(const struct tracee *tracee)
{
    char path[32];
    snprintf(path, sizeof path, "/proc/%d/mem", tracee->thread);
    return open(path, O_RDWR | O_CLOEXEC);
}

bool tracee_read(const struct tracee *tracee, uint64_t address, void *bytes, size_t size)
{
    int memory = open_memory(tracee);
    bool ok = memory >= 0 && pread(memory, bytes, size, (off_t)address) > 0;
    if (memory >= 0)
        close(memory);
    return ok;
}

bool tracee_write(const struct tracee *tracee, uint64_t address, const void *bytes, size_t size)
{
    int memory = open_memory(tracee);
    bool ok = memory >= 0 && pwrite(memory, bytes, size, (off_t)address) == (ssize_t)size;
    if (memory >= 0)
        close(memory);
    return ok;
}

bool loan_begin(struct loan *loan, struct tracee *tracee, uint64_t landing)
{
    *loan = (struct loan){
        .tracee = tracee, .landing = landing, .stack = tracee->registers.rsp - RED_ZONE_BYTES};
    struct iovec vectors = {loan->vectors, sizeof loan->vectors};
    bool ok = control(PTRACE_GETREGSET, tracee, NT_X86_XSTATE, (uintptr_t)&vectors) == 0;
    loan->vector_bytes = vectors.iov_len;
    return ok && loan->vector_bytes < sizeof loan->vectors;
}

uint64_t loan_push_text(struct loan *loan, const char *text)
{
    loan->stack -= strlen(text) + 1;
    return tracee_write(loan->tracee, loan->stack, text, strlen(text) + 1) ? loan->stack : 0;
}

/* Returns false if the thread ended, or the call crashed; that signal is then kept from it. */
static bool run_to_syscall(const struct tracee *tracee, struct user_regs_struct *registers)
{
    for (int signal = 0, status; control(PTRACE_SYSCALL, tracee, 0, (uintptr_t)signal) == 0 &&
                                 (status = await(tracee, 0)) > 0;) {
        signal = is_event(status) ? 0 : WSTOPSIG(status);
        if (signal == SYSCALL_STOP)
            return control(PTRACE_GETREGS, tracee, 0, (uintptr_t)registers) == 0;
        if (signal == SIGSEGV || signal == SIGBUS || signal == SIGILL)
            break;
    }
    return false;
}

bool loan_call(struct loan *loan, uint64_t function, uint64_t first, uint64_t second,
               uint64_t *result)
{
    const struct tracee *tracee = loan->tracee;
    struct user_regs_struct registers = tracee->registers;
    uint64_t top = loan->stack / 16 * 16;
    registers.rsp = top - sizeof loan->landing;
    registers.rip = function;
    registers.rdi = first;
    registers.rsi = second;
    registers.orig_rax = UINT64_MAX;
    registers.eflags &= ~(uint64_t)DIRECTION_FLAG;
    if (!tracee_write(tracee, registers.rsp, &loan->landing, sizeof loan->landing) ||
        !set_registers(tracee, &registers))
        return false;
    while (registers.rip != loan->landing + SYSCALL_BYTES || registers.rsp != top)
        if (!run_to_syscall(tracee, &registers))
            return false;
    /* The function's result is about to be taken for a system call's number. */
    *result = registers.orig_rax;
    registers.orig_rax = SYS_getpid;
    return set_registers(tracee, &registers) && run_to_syscall(tracee, &registers);
}

void loan_end(struct loan *loan)
{
    const struct tracee *tracee = loan->tracee;
    struct user_regs_struct registers = tracee->registers;
    /* The kernel has passed the point at which it would have made the call again. */
    if (tracee_was_waiting(tracee)) {
        registers.rip -= SYSCALL_BYTES;
        registers.rax =
            (int64_t)registers.rax == -RESTART_WITH_REST ? SYS_restart_syscall : registers.orig_rax;
    }
    registers.orig_rax = UINT64_MAX;
    set_registers(tracee, &registers);
    control(PTRACE_SETREGSET, tracee, NT_X86_XSTATE,
            (uintptr_t) & (struct iovec){loan->vectors, loan->vector_bytes});
}
