/* One thread of another process under ptrace, on x86-64. Its signals reach it as they would have.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/user.h>

struct tracee {
    int thread;
    bool is_stopped;
    struct user_regs_struct registers; /* as it was stopped */
};

/* Returns 0 or an errno. After success, release it even if it did not stop. */
int tracee_seize(struct tracee *tracee, int thread);
void tracee_release(struct tracee *tracee);

/* Lets it run until it gets to `address`, or for `limit_ns`, and stops it again. */
void tracee_run_to(struct tracee *tracee, uint64_t address, int64_t limit_ns);

/* Whether it was waiting in a system call, which it will take up again. */
bool tracee_was_waiting(const struct tracee *tracee);

bool tracee_read(const struct tracee *tracee, uint64_t address, void *bytes, size_t size);
bool tracee_write(const struct tracee *tracee, uint64_t address, const void *bytes, size_t size);

/* A thread that makes calls for us, below its own stack frames. */
struct loan {
    struct tracee *tracee;
    uint64_t landing; /* a `syscall` instruction, at which calls end without any signal */
    uint64_t stack;
    char vectors[16384];
    size_t vector_bytes;
};

bool loan_begin(struct loan *loan, struct tracee *tracee, uint64_t landing);

/* Returns where the text was put, or 0. */
uint64_t loan_push_text(struct loan *loan, const char *text);

bool loan_call(struct loan *loan, uint64_t function, uint64_t first, uint64_t second,
               uint64_t *result);

/* Puts every register back. */
void loan_end(struct loan *loan);
