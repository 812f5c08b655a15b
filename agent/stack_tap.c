#include "agent/stack_tap.h"

#include <linux/perf_event.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

enum {
    PAGE_BYTES = 4096,
    DATA_BYTES = 8 * PAGE_BYTES,
    REGISTERS =
        7 << 6, /* on x86-64: the frame pointer, the stack pointer and the program counter */
};

struct stack_tap {
    union {
        struct perf_event_mmap_page control;
        char page[PAGE_BYTES];
    };
    uint64_t data[DATA_BYTES / sizeof(uint64_t)];
};

/* A sample's words. The last one says how much of the stack could be copied. */
enum {
    AT_FRAME_POINTER = 2,
    AT_STACK_POINTER,
    AT_PLACE,
    AT_STACK = AT_PLACE + 2,
    SAMPLE_WORDS = AT_STACK + STACK_COPY_WORDS + 1,
};

struct stack_tap *stack_tap_open(uint32_t thread, int64_t period_ns)
{
    struct perf_event_attr event = {.type = PERF_TYPE_SOFTWARE,
                                    .size = sizeof event,
                                    .config = PERF_COUNT_SW_TASK_CLOCK,
                                    .sample_period = (uint64_t)period_ns,
                                    .sample_type = PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER,
                                    .sample_regs_user = REGISTERS,
                                    .sample_stack_user = STACK_COPY_WORDS * sizeof(uint64_t)};
    long descriptor = -1;
    /* A filter of system calls may end the program for trying. Only some users get samples from
     * inside a system call. */
#ifdef __x86_64__
    for (unsigned only_user = 0; descriptor < 0 && only_user < 2 && prctl(PR_GET_SECCOMP) == 0;
         only_user++) {
        event.exclude_kernel = only_user & 1;
        descriptor = syscall(SYS_perf_event_open, &event, thread, -1, -1, PERF_FLAG_FD_CLOEXEC);
    }
#endif
    if (descriptor < 0)
        return NULL;
    void *tap = mmap(NULL, sizeof(struct stack_tap), PROT_READ | PROT_WRITE, MAP_SHARED,
                     (int)descriptor, 0);
    close((int)descriptor);
    return tap == MAP_FAILED ? NULL : tap;
}

void stack_tap_close(struct stack_tap *tap)
{
    if (tap)
        munmap(tap, sizeof *tap);
}

static uint64_t word_at(const struct stack_tap *tap, uint64_t position, size_t index)
{
    return tap->data[(position / sizeof(uint64_t) + index) % (DATA_BYTES / sizeof(uint64_t))];
}

bool stack_tap_take(struct stack_tap *tap, struct stack_copy *copy)
{
    if (!tap)
        return false;
    uint64_t head = __atomic_load_n(&tap->control.data_head, __ATOMIC_ACQUIRE);
    uint64_t latest = head;
    struct perf_event_header header = {.size = 1};
    for (uint64_t at = tap->control.data_tail; copy && at < head && header.size;
         at += header.size) {
        memcpy(&header, &(uint64_t){word_at(tap, at, 0)}, sizeof header);
        if (header.type == PERF_RECORD_SAMPLE && header.size == SAMPLE_WORDS * sizeof(uint64_t))
            latest = at;
    }
    if (latest != head) {
        copy->registers[COPIED_PLACE] = word_at(tap, latest, AT_PLACE);
        copy->registers[COPIED_STACK_POINTER] = word_at(tap, latest, AT_STACK_POINTER);
        copy->registers[COPIED_FRAME_POINTER] = word_at(tap, latest, AT_FRAME_POINTER);
        uint64_t words = word_at(tap, latest, SAMPLE_WORDS - 1) / sizeof(uint64_t);
        for (copy->count = 0; copy->count < words && copy->count < STACK_COPY_WORDS; copy->count++)
            copy->words[copy->count] = word_at(tap, latest, AT_STACK + copy->count);
    }
    __atomic_store_n(&tap->control.data_tail, head, __ATOMIC_RELEASE);
    return latest != head;
}
