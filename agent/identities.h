/* Tells the distinct launches of a library's kernel apart, without knowing its parameters.
 *
 * A launch's identity is a hash of its kernel, its grid and its arguments, less the words that say
 * nothing about its work: addresses, and padding that holds whatever was on the stack. Those are
 * learned. Say that one product is logged twice, and launched with
 *
 *     m    n    k    A           alpha  padding
 *     512  768  64   0x7f..2000  1.0    17
 *     512  768  64   0x7f..8000  1.0    93
 *
 * Then A and the padding are left out from now on. A size never is, since it cannot differ between
 * two launches whose log is the same. Any thread may call these. */
#pragma once

#include "agent/argument_copy.h"
#include "schema/record.h"

#include <stdbool.h>

/* `kernel` is the key of its function. It never waits. */
uint64_t identities_of(uint64_t kernel, const struct argument_copy *copy);

/* Leaves out the words that are addresses, unless the kernel has been met before. */
void identities_meet(uint64_t kernel, const struct argument_copy *copy);

/* Compares a launch that was logged with the last one of this signature, and keeps it as an
 * example. Where more words are left out, what is known of the kernel's examples is carried over to
 * their new identities. */
void identities_compare(uint64_t kernel, uint64_t signature, const struct argument_copy *copy,
                        const struct record_work *sizes);

/* For a launch that is not known and was not logged. Logging itself fills the stack, so padding can
 * be the same in all launches that are logged, and differ in all others. If the launch differs from
 * an example only in words that cannot be sizes, those are left out. */
void identities_match(uint64_t kernel, const struct argument_copy *copy);

/* A hash of the grid and of every argument. */
uint64_t identities_fingerprint(const struct argument_copy *copy);
