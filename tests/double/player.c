/* A CUDA program for machines without a GPU: player RECORDING STEP... takes each step in turn. */
#include "base/array.h"
#include "tests/double/double.h"
#include "tests/double/playback.h"

#include <stdio.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cupti.h>

enum {
    EXIT_USAGE = 64
};

static void initialize(long unused)
{
    (void)unused;
    if (!playback_start())
        exit(EXIT_FAILURE);
}

static void play(long times)
{
    for (long time = 0; time < times; time++)
        playback_run();
    puts("played");
    fflush(stdout);
}

static void await_input(long unused)
{
    (void)unused;
    getchar();
}

static void CUPTIAPI ignore(void *user, CUpti_CallbackDomain domain, CUpti_CallbackId id,
                            const void *data)
{
    (void)user, (void)domain, (void)id, (void)data;
}

static void subscribe(long unused)
{
    (void)unused;
    CUpti_SubscriberHandle handle;
    cuptiSubscribe(&handle, ignore, NULL);
}

static void drop(long count)
{
    cupti_drop_records((uint64_t)count);
}

static void fork_and_wait(long unused)
{
    (void)unused;
    if (fork() == 0)
        exit(EXIT_SUCCESS);
    int children = 0;
    while (wait(NULL) > 0)
        children++;
    printf("children: %d\n", children);
}

static void end_with(long status)
{
    exit((int)status);
}

static const struct {
    const char *name; /* NAME=N gives it a number other than 1 */
    void (*take)(long number);
} steps[] = {
    {"init", initialize}, {"play", play},          {"wait", await_input}, {"subscribe", subscribe},
    {"drop", drop},       {"fork", fork_and_wait}, {"exit", end_with},
};

static bool take_step(const char *word)
{
    size_t length = strcspn(word, "=");
    for (size_t i = 0; i < COUNT_OF(steps); i++) {
        if (strncmp(word, steps[i].name, length) == 0 && !steps[i].name[length]) {
            steps[i].take(word[length] ? strtol(word + length + 1, NULL, 10) : 1);
            return true;
        }
    }
    return false;
}

int main(int argc, char **argv)
{
    if (argc < 2 || !playback_load(argv[1]))
        return EXIT_USAGE;
    for (int i = 2; i < argc; i++)
        if (!take_step(argv[i]))
            return EXIT_USAGE;
    return EXIT_SUCCESS;
}
