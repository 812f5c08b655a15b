/* The gates that no rule of CUDA's asks for. They are tried only for an operation that started well
 * after its plain gates had opened, at `ready_ns`. Operations must come in order of start. */
#pragma once

#include "viewer-cli/model/explain/gate.h"

struct hardware;

struct hardware *hardware_create(const struct model *model);
void hardware_free(struct hardware *hardware);

void hardware_note_start(struct hardware *hardware, uint32_t op);

/* Room on the SMs, a copy engine or a channel; or no gate. */
struct gate hardware_gate(struct hardware *hardware, uint32_t op, int64_t ready_ns);

/* Another process, the profiler, or else CAUSE_UNEXPLAINED. */
struct gate hardware_foreign_gate(struct hardware *hardware, uint32_t op, int64_t ready_ns);
