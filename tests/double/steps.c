#include "tests/double/steps.h"

#include "base/array.h"
#include "base/clock.h"

#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

static void await_input(long unused)
{
    (void)unused;
    getchar();
}

static bool is_forked_child;

#ifdef __SANITIZE_ADDRESS__
#include <sanitizer/lsan_interface.h>

/* LeakSanitizer's check at exit takes every lock of its allocator, and in a child it would wait for
 * ever on one that another thread held at the fork. */
__attribute__((visibility("default"))) int __lsan_is_turned_off(void)
{
    return is_forked_child;
}
#endif

static void fork_and_wait(long unused)
{
    (void)unused;
    is_forked_child = fork() == 0;
    if (is_forked_child)
        exit(EXIT_SUCCESS);
    int children = 0;
    while (wait(NULL) > 0)
        children++;
    printf("children: %d\n", children);
}

/* The child takes the remaining steps, and the parent ends as it does. */
static void go_on_in_child(long unused)
{
    (void)unused;
    int status = 0;
    is_forked_child = fork() == 0;
    if (!is_forked_child)
        exit(wait(&status) > 0 && status == 0 ? EXIT_SUCCESS : EXIT_FAILURE);
}

static void end_with(long status)
{
    exit((int)status);
}

static void sleep_for(long milliseconds)
{
    clock_sleep(milliseconds * MILLISECOND_NS);
}

static void end_by_signal(long number)
{
    setrlimit(RLIMIT_CORE, &(struct rlimit){0});
    signal((int)number, SIG_DFL);
    raise((int)number);
}

static void end_abruptly(long status)
{
    _exit((int)status);
}

static void become_another(long unused)
{
    (void)unused;
    execlp("echo", "echo", "another", NULL);
}

static void close_descriptors(long first)
{
    for (long descriptor = first; descriptor < 1024; descriptor++)
        close((int)descriptor);
}

static void leave_folder(long unused)
{
    (void)unused;
    if (chdir("/") != 0)
        abort();
}

static const struct step common[] = {
    {"wait", await_input},     {"sleep", sleep_for},         {"fork", fork_and_wait},
    {"exit", end_with},        {"signal", end_by_signal},    {"_exit", end_abruptly},
    {"exec", become_another},  {"close", close_descriptors}, {"chdir", leave_folder},
    {"child", go_on_in_child},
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
        if (!take_from(*words, own, count) && !take_from(*words, common, COUNT_OF(common)) &&
            !take_from(*words, platform_steps, platform_step_count))
            return EXIT_USAGE;
        fflush(stdout);
    }
    return EXIT_SUCCESS;
}
