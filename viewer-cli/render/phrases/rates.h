/* Shapes, rates and limits in words. */
#pragma once

#include "viewer-cli/model/rates.h"
#include "viewer-cli/render/output/words.h"

/* "BF16"; empty if it is not known. */
struct words words_type(enum number_type type);

/* "BF16 12288 x 50257 x 768"; empty if it is not known. */
struct words words_work(const struct trace_work *work);

/* Three digits, and none after the point of a large number: "7.52", "612", "3350". */
struct words words_rate(double rate);

/* "64%", for a share from 0 to 1. */
struct words words_fraction(double share);

/* "the BF16 tensor peak", or "the memory's bandwidth"; empty if it is not known. */
struct words words_limit(const struct rates *rates);

/* "64% of the BF16 tensor peak", or "at most 3% of the memory's bandwidth"; likewise. */
struct words words_of_peak(const struct rates *rates);

/* The fields tflops, gb_per_s, of_peak, limit and bytes_bound. */
void render_rates_json(const struct rates *rates);

/* The fields shape and code, each null where it is not known. */
void render_work_json(const struct trace_work *work);
void render_code_json(uint32_t function_flags);
