/* Reads the state of the GPUs that are being recorded. That is done on a thread of its own, since
 * NVML can block and the drain must not. */
#pragma once

#include "schema/record_stream.h"

struct monitor;

/* With a period of 0 it reads nothing. NVML is not loaded until a process records on a GPU. */
struct monitor *monitor_create(int64_t period_ns);

/* Learns from a process's records which GPUs it uses, and when it pauses and ends. */
void monitor_note(struct monitor *monitor, uint32_t source, const struct record *record);

/* Visits the readings and limits that are ready. It never waits for NVML. */
void monitor_collect(struct monitor *monitor, record_visitor *visit, void *context);

/* Frees it. Returns false if the thread was still in NVML after `patience_ns`; the process must
 * then end without running that library's exit handlers. */
bool monitor_finish(struct monitor *monitor, int64_t patience_ns);
