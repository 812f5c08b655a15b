/* A module's variables, which its kernels reach without being given an address. */
#pragma once

#include "agent/cubin.h"

/* Whether it has any but those that the compiler and its headers add, which never change and hold
 * no address. */
bool variables_exist(const struct cubin *cubin);
