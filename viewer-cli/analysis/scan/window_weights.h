/* Chooses and weighs a few windows, so that together they have as much of each trait as all do. Say
 * that 100 windows have 10 ms of kernels each, three of them also a hold of 40 ms at line 80, and
 * one a hold of 40 ms at line 90:
 *
 *                   kernels   line 80   line 90   weight
 *     the run        1000       120        40
 *     a plain one      10         0         0       96
 *     one of three     10        40         0        3
 *     the one          10         0        40        1
 *
 * Each round takes the window that most resembles what is still missing, and solves for the weights
 * by least squares. A window whose weight would fall below zero is dropped; this is Lawson and
 * Hanson's method. It never needs more windows than there are traits, however long the run is. */
#pragma once

#include "viewer-cli/analysis/scan/excerpt_windows.h"

/* Sets `weights`, which is by window, for those from `first` up to `end`. Returns the most that a
 * trait is then off, as a share of the span, or of its own total where that is more. */
double window_weights_fit(const struct excerpt_windows *windows, size_t first, size_t end,
                          double *weights);
