/* Kernels that are launched from the device leave no record, but hold their parent's stream until
 * they end. Without them, the GPU would seem idle. */
#pragma once

#include "viewer-cli/model/model.h"

/* Lengthens each kernel that can launch others to when its stream was next seen to be free. `trace`
 * is the model's. */
void device_launches_cover(const struct model *model, struct trace *trace);
