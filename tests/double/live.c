/* A CUDA program that lives in real time, on the stand-in or on a GPU: live STEP... */
#include "base/array.h"
#include "base/clock.h"
#include "tests/double/input.h"
#include "tests/double/runtime.h"
#include "tests/double/steps.h"

#include <errno.h>
#include <pthread.h>
#include <stdio.h>
#include <sys/epoll.h>
#include <unistd.h>

#include <nvtx3/nvToolsExt.h>

enum {
    MOST_THREADS = 64
};

static void initialize(long unused)
{
    (void)unused;
    runtime_start();
}

static void launch(long count)
{
    for (long i = 0; i < count; i++)
        runtime_launch();
}

static void *launch_some(void *unused)
{
    for (int i = 0; i < 100; i++) {
        nvtxRangePushA("some");
        runtime_launch();
        runtime_synchronize(0);
        nvtxRangePop();
    }
    return unused;
}

static void launch_in_threads(long count)
{
    pthread_t threads[MOST_THREADS];
    nvtxInitialize(NULL); /* its own start is a race by design */
    for (long i = 0; i < count && i < MOST_THREADS; i++)
        pthread_create(&threads[i], NULL, launch_some, NULL);
    for (long i = 0; i < count && i < MOST_THREADS; i++)
        pthread_join(threads[i], NULL);
}

static void fault(long unused)
{
    (void)unused;
    printf("error %d\n", runtime_fault());
}

static void reset(long unused)
{
    (void)unused;
    runtime_reset();
}

static inline __attribute__((always_inline)) void wait_inlined(long microseconds)
{
    runtime_synchronize((int)microseconds); /* the site */
}

static void synchronize(long microseconds)
{
    wait_inlined(microseconds);
    errno = 0; /* keeps that from being a tail call */
}

static void alternate(long count)
{
    for (long i = 0; i < count; i++) {
        runtime_synchronize(0); /* the first line */
        runtime_synchronize(1); /* the second line */
        runtime_launch();
    }
}

static void profile(long starts)
{
    runtime_profile(starts);
}

static void say_ready(long unused)
{
    (void)unused;
    puts("ready");
}

static void annotate(long unused)
{
    (void)unused;
    nvtxNameOsThreadA((uint32_t)getpid(), "feeder");
    runtime_name_stream("uploads");
    nvtxDomainHandle_t domain = nvtxDomainCreateA("engine");
    nvtxDomainRangePushEx(domain, &(nvtxEventAttributes_t){.messageType = NVTX_MESSAGE_TYPE_ASCII,
                                                           .message.ascii = "decode"});
    runtime_launch();
    nvtxDomainRangePop(domain);
}

static void mark_range(long unused)
{
    (void)unused;
    nvtxRangePushA("marked");
    nvtxRangePop();
}

static double churn(void)
{
    static volatile double seed = 1.5;
    double value = seed;
    for (int i = 0; i < 2000; i++)
        value = value * 0.999 + i;
    return value;
}

/* Until it is told to stop: a step, the allocator, arithmetic, and that long inside CUDA. */
static void work(long microseconds)
{
    long wrong = 0;
    double expected = churn();
    for (long step = 0; input_says_go_on(); step++) {
        char name[32];
        snprintf(name, sizeof name, "request %ld", step);
        nvtxRangePushA(name);
        runtime_launch();
        void *volatile block = malloc(1000 + (size_t)step % 100000);
        free(block);
        errno = EDOM;
        wrong += churn() != expected || *(volatile int *)&errno != EDOM;
        runtime_synchronize((int)microseconds);
        nvtxRangePop();
    }
    printf("wrong: %ld\n", wrong);
}

/* Until there is input, in a call that any stop would interrupt. */
static void idle(long unused)
{
    (void)unused;
    int set = epoll_create1(0);
    struct epoll_event event = {.events = EPOLLIN};
    epoll_ctl(set, EPOLL_CTL_ADD, STDIN_FILENO, &event);
    printf("woken: %d\n", epoll_wait(set, &event, 1, -1));
}

int main(int argc, char **argv)
{
    static const struct step steps[] = {
        {"init", initialize}, {"launch", launch},   {"sync", synchronize},
        {"profile", profile}, {"ready", say_ready}, {"annotate", annotate},
        {"work", work},       {"idle", idle},       {"threads", launch_in_threads},
        {"fault", fault},     {"reset", reset},     {"alternate", alternate},
        {"range", mark_range}};
    return argc > 1 ? steps_take(argv + 1, steps, COUNT_OF(steps)) : EXIT_USAGE;
}
