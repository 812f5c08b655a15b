/* How a test keeps pace with a program that works until it is told to stop. */
#pragma once

#include <poll.h>
#include <stdbool.h>
#include <stdio.h>
#include <unistd.h>

/* Answers a question mark on the input with a line. Returns false after any other input. */
static inline bool input_says_go_on(void)
{
    struct pollfd input = {.fd = STDIN_FILENO, .events = POLLIN, .revents = 0};
    char letter = 0;
    if (poll(&input, 1, 0) <= 0)
        return true;
    if (read(STDIN_FILENO, &letter, 1) != 1 || letter != '?')
        return false;
    puts("working");
    return fflush(stdout) == 0;
}
