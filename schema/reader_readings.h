/* The rows of a GPU's state. */
#pragma once

#include "schema/loader.h"

void load_reading(struct loader *loader);
