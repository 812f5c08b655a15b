/* Words for a POSIX shell. */
#pragma once

/* A word of only these needs no quotes. */
#define SHELL_PLAIN "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789_@%+=:,./-"
