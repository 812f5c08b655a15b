/* The rows about communicators and collectives. */
#pragma once

#include "schema/loader.h"

void load_group(struct loader *loader);
void load_collective(struct loader *loader);
