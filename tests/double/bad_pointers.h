/* A fuzzer of the agent's reads. Wherever a call takes a pointer, it passes one to memory that is
 * unmapped, unreadable, cut short, or full of more such pointers. */
#pragma once

/* Must come before CUDA starts. */
void bad_pointers_name_calls(long unused);

void bad_pointers_hand_over(long seed);

/* Loads damaged copies of the cubin that the variable MODULE names, each ending at a page that
 * cannot be read. */
void bad_pointers_load_modules(long seed);
