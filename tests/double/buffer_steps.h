/* Steps in which the stand-in's operations name buffers. */
#pragma once

/* Must come before CUDA starts. */
void buffer_steps_name_calls(long unused);

/* Allocates three buffers and works on them. Its first launch is of `kernels` different kernels. */
void buffer_steps_work(long kernels);
