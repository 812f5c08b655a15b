#include "tests/double/steps.h"

#include "base/array.h"
#include "base/clock.h"
#include "tests/double/double.h"

#include <stdio.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cupti.h>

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

static void sleep_for(long milliseconds)
{
    clock_sleep(milliseconds * MILLISECOND_NS);
}

static void CUPTIAPI give_buffer(uint8_t **buffer, size_t *size, size_t *most_records)
{
    *size = (size_t)16 * ACTIVITY_BYTES;
    *buffer = malloc(*size);
    *most_records = 0;
}

static void CUPTIAPI free_buffer(CUcontext context, uint32_t stream, uint8_t *buffer, size_t size,
                                 size_t used)
{
    (void)context, (void)stream, (void)size, (void)used;
    free(buffer);
}

static void take_over(long unused)
{
    (void)unused;
    cuptiActivityRegisterCallbacks(give_buffer, free_buffer);
}

static const struct step common[] = {
    {"wait", await_input},    {"sleep", sleep_for}, {"subscribe", subscribe},
    {"take-over", take_over}, {"drop", drop},       {"fork", fork_and_wait},
    {"exit", end_with},
};

static bool take_from(const char *word, const struct step *steps, size_t count)
{
    size_t length = strcspn(word, "=");
    for (size_t i = 0; i < count; i++) {
        if (strncmp(word, steps[i].name, length) == 0 && !steps[i].name[length]) {
            steps[i].take(word[length] ? strtol(word + length + 1, NULL, 10) : 1);
            return true;
        }
    }
    return false;
}

int steps_take(char **words, const struct step *own, size_t count)
{
    for (; *words; words++) {
        if (!take_from(*words, own, count) && !take_from(*words, common, COUNT_OF(common)))
            return EXIT_USAGE;
        fflush(stdout);
    }
    return EXIT_SUCCESS;
}
