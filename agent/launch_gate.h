/* Keeps the program's threads out of the calls that issue work, for the moment in which sampling or
 * the records are turned on or off. Beside a launch, CUPTI can then hang, or lose that thread's
 * kernels for good. No wait here is without a limit. */
#pragma once

#include <stdbool.h>

/* Around such a call, on its own thread. A call inside another does nothing. */
void launch_gate_enter(unsigned correlation);
void launch_gate_leave(unsigned correlation);

/* Returns false, with the gate open, if another thread's call or capture did not end in time. One
 * thread at a time may close it. */
bool launch_gate_close(void);

/* The same, but it gives up soon, and a capture may be under way. */
bool launch_gate_try_closing(void);

void launch_gate_open(void);

/* For when callbacks have been off, so that some calls were never seen to end. */
void launch_gate_reset(void);
