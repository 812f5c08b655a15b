#include "agent/invocation.h"

#include "base/shell.h"

#include <fcntl.h>
#include <sched.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* Returns the length of what it read, and ends that with a zero. */
static size_t read_start(const char *path, char *text, size_t size)
{
    int descriptor = open(path, O_RDONLY | O_CLOEXEC);
    ssize_t length = descriptor < 0 ? 0 : read(descriptor, text, size - 1);
    if (descriptor >= 0)
        close(descriptor);
    size_t kept = length > 0 ? (size_t)length : 0;
    text[kept] = '\0';
    return kept;
}

static void append(char *text, size_t size, size_t *length, const char *more)
{
    while (*more && *length + 1 < size)
        text[(*length)++] = *more++;
    text[*length] = '\0';
}

void invocation_command(char *text, size_t size)
{
    char words[4096];
    const char *end = words + read_start("/proc/self/cmdline", words, sizeof words);
    size_t length = 0;
    *text = '\0';
    for (const char *word = words; word < end; word += strlen(word) + 1) {
        const char *quote = *word && !word[strspn(word, SHELL_PLAIN)] ? "" : "'";
        append(text, size, &length, word > words ? " " : "");
        append(text, size, &length, quote);
        for (const char *at = word; *at; at++)
            append(text, size, &length, *at == '\'' ? "'\\''" : (const char[]){*at, '\0'});
        append(text, size, &length, quote);
    }
}

uint32_t invocation_cores(void)
{
    cpu_set_t allowed;
    long cores = sched_getaffinity(0, sizeof allowed, &allowed) == 0 ? CPU_COUNT(&allowed) : 0;
    char limit[64];
    char *rest;
    read_start("/sys/fs/cgroup/cpu.max", limit, sizeof limit);
    long quota = strtol(limit, &rest, 10);
    long period = strtol(rest, NULL, 10);
    if (quota > 0 && period > 0 && quota / period < cores)
        cores = (quota + period - 1) / period;
    return (uint32_t)cores;
}
