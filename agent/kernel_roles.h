/* Where the work of a kernel can be learned, as far as its symbol tells. */
#pragma once

#include <stdint.h>

enum kernel_role_kind {
    ROLE_NONE,
    ROLE_WINOGRAD, /* one of that method's transforms */
    ROLE_SERVES,   /* it prepares or finishes the arithmetic of a library's call */
    ROLE_COMPUTES, /* it may do that arithmetic */
    /* From here on, its arguments say it all. */
    ROLE_FLASH_FORWARD,
    ROLE_FLASH_SPLIT_FORWARD,
    ROLE_FLASH_BACKWARD,
    ROLE_EFFICIENT_FORWARD,
    ROLE_EFFICIENT_BACKWARD,
    ROLE_STREAMS,
};

struct kernel_role {
    uint8_t kind;
    uint8_t type, output_type; /* of those whose arguments say it all */
    uint8_t libraries;         /* a bit for each enum library that was seen to launch it */
    uint8_t wakes;             /* of a logger, since a launch of it last taught anything */
    uint8_t unlogged;          /* likewise: kinds of its launches that the log passed over */
};

struct kernel_role kernel_role_of(const char *symbol);
