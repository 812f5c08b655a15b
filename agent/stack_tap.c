#include "agent/stack_tap.h"

#include <linux/perf_event.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#ifdef __x86_64__
#define KNOWS_REGISTERS true
#else
#define KNOWS_REGISTERS false
#endif

enum {
    PAGE_BYTES = 4096,
    FEWEST_DATA_BYTES = 8 * PAGE_BYTES,
    MOST_TAPS = 8,
    REGISTERS =
        7 << 6, /* on x86-64: the frame pointer, the stack pointer and the program counter */
};

struct stack_tap {
    struct perf_event_mmap_page *control; /* a page, which the samples follow */
    size_t data_bytes;
    size_t stack_words;
};

static int open_taps;

/* A sample's words. The last one says how much of the stack could be copied. */
enum {
    AT_FRAME_POINTER = 2,
    AT_STACK_POINTER,
    AT_PLACE,
    AT_STACK = AT_PLACE + 2,
};

struct stack_tap *stack_tap_open(uint32_t thread, int64_t period_ns, size_t words)
{
    if (open_taps == MOST_TAPS)
        return NULL;
    struct perf_event_attr event = {.type = PERF_TYPE_SOFTWARE,
                                    .size = sizeof event,
                                    .config = PERF_COUNT_SW_TASK_CLOCK,
                                    .sample_period = (uint64_t)period_ns,
                                    .sample_type = PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER,
                                    .sample_regs_user = REGISTERS,
                                    .sample_stack_user = (uint32_t)(words * sizeof(uint64_t))};
    long descriptor = -1;
    /* A filter of system calls may end the program for trying. Only some users get samples from
     * inside a system call. */
    for (unsigned only_user = 0;
         KNOWS_REGISTERS && descriptor < 0 && only_user < 2 && prctl(PR_GET_SECCOMP) == 0;
         only_user++) {
        event.exclude_kernel = only_user & 1;
        descriptor = syscall(SYS_perf_event_open, &event, thread, -1, -1, PERF_FLAG_FD_CLOEXEC);
    }
    if (descriptor < 0)
        return NULL;
    /* A power of two, with room for two samples. */
    size_t data_bytes = FEWEST_DATA_BYTES;
    while (data_bytes <= 2 * (AT_STACK + words + 1) * sizeof(uint64_t))
        data_bytes *= 2;
    struct stack_tap *tap = malloc(sizeof *tap);
    void *control = tap ? mmap(NULL, PAGE_BYTES + data_bytes, PROT_READ | PROT_WRITE, MAP_SHARED,
                               (int)descriptor, 0)
                        : MAP_FAILED;
    close((int)descriptor);
    if (control == MAP_FAILED) {
        free(tap);
        return NULL;
    }
    *tap = (struct stack_tap){.control = control, .data_bytes = data_bytes, .stack_words = words};
    open_taps++;
    return tap;
}

void stack_tap_close(struct stack_tap *tap)
{
    if (!tap)
        return;
    munmap(tap->control, PAGE_BYTES + tap->data_bytes);
    free(tap);
    open_taps--;
}

static uint64_t word_at(const struct stack_tap *tap, uint64_t position, size_t index)
{
    const uint64_t *data = (const uint64_t *)tap->control + PAGE_BYTES / sizeof *data;
    return data[(position / sizeof *data + index) & (tap->data_bytes / sizeof *data - 1)];
}

bool stack_tap_take(struct stack_tap *tap, struct stack_copy *copy)
{
    if (!tap)
        return false;
    size_t sample_words = AT_STACK + tap->stack_words + 1;
    uint64_t head = __atomic_load_n(&tap->control->data_head, __ATOMIC_ACQUIRE);
    uint64_t latest = head;
    struct perf_event_header header = {.size = 1};
    for (uint64_t at = tap->control->data_tail; copy && at < head && header.size;
         at += header.size) {
        memcpy(&header, &(uint64_t){word_at(tap, at, 0)}, sizeof header);
        if (header.type == PERF_RECORD_SAMPLE && header.size == sample_words * sizeof(uint64_t))
            latest = at;
    }
    if (latest != head) {
        copy->registers[COPIED_PLACE] = word_at(tap, latest, AT_PLACE);
        copy->registers[COPIED_STACK_POINTER] = word_at(tap, latest, AT_STACK_POINTER);
        copy->registers[COPIED_FRAME_POINTER] = word_at(tap, latest, AT_FRAME_POINTER);
        uint64_t words = word_at(tap, latest, sample_words - 1) / sizeof(uint64_t);
        for (copy->count = 0; copy->count < words && copy->count < tap->stack_words; copy->count++)
            copy->words[copy->count] = word_at(tap, latest, AT_STACK + copy->count);
    }
    __atomic_store_n(&tap->control->data_tail, head, __ATOMIC_RELEASE);
    return latest != head;
}
