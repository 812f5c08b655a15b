/* What /proc says of another process. */
#pragma once

#include "base/array.h"

#include <stdbool.h>
#include <stdint.h>

typedef ARRAY(int) thread_list;

/* The main thread comes first. */
thread_list process_threads(int pid);

/* A zombie is not. */
bool process_is_running(int pid);

bool process_has_thread(int pid, const char *name);
bool process_has_library(int pid, const char *name);

/* The first number of a line of its status, such as "TracerPid"; -1 if there is none. */
int64_t process_status(int pid, const char *field);

/* How far the mapping that holds `address` reaches below it. The main stack grows, and has no end.
 */
uint64_t process_room_below(int pid, uint64_t address);
