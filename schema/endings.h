#pragma once

#include "schema/record.h"

#include <sys/wait.h>

/* From a status as waitpid gives it. */
static inline struct record_ending ending_of_status(int status)
{
    return WIFSIGNALED(status)
               ? (struct record_ending){.signal = (uint8_t)WTERMSIG(status)}
               : (struct record_ending){.has_status = 1, .status = (uint8_t)WEXITSTATUS(status)};
}
