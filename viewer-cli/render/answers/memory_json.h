#pragma once

#include "viewer-cli/render/answers/memory.h"

void render_memory_json(const struct memory_report *report);

/* Adds a field to the open document. */
void render_least_room_json(const struct least_room *least);
