/* Steps in which the stand-in's operations name buffers. */
#pragma once

#include <stddef.h>

/* Must come before CUDA starts. */
void buffer_steps_name_calls(long unused);

/* Allocates three buffers and works on them. Its first launch is of `kernels` different kernels. */
void buffer_steps_work(long kernels);

/* Uploads the number beside two addresses, and passes it to a kernel. */
void buffer_steps_pass_number(long number);

/* The cubin that the variable MODULE names. The first returns a new array. */
char *buffer_steps_read_module(size_t *size);
void buffer_steps_load_module(long unused);

/* Launches each of the symbols in the variable KERNELS on two buffers. */
void buffer_steps_launch_kernels(long unused);
