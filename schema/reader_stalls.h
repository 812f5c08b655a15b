#pragma once

#include "schema/loader.h"

void load_source_line(struct loader *loader);
void load_stall(struct loader *loader);

void reader_order_stalls(struct trace *trace);
