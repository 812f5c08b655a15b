#include "bench/workload.h"

#include "base/arch.h"
#include "base/memory.h"
#include "base/number.h"

#include <stdio.h>
#include <stdlib.h>

enum {
    KERNELS = 50,
    STEP_LAUNCHES = 100,
    FIRST_STREAM = 13,
    CALL_LAUNCH = 1,
    CALL_SYNCHRONIZE = 2,
};

struct player {
    void (*publish)(void *context, const struct record *record);
    void *context;
    int64_t now_ns, last_end_ns;
    uint32_t correlation;
    uint64_t random;
};

static int64_t up_to(struct player *player, int64_t limit)
{
    player->random = player->random * 6364136223846793005U + 1442695040888963407U;
    return (int64_t)(player->random >> 33) % limit;
}

static void say(const struct player *player, struct record record)
{
    player->publish(player->context, &record);
}

static void introduce(const struct player *player, struct workload workload)
{
    const struct arch *arch = arch_find(9, 0);
    char text[64];
    say(player, (struct record){RECORD_PROCESS, .as.process = {player->now_ns, .pid = 1},
                                .text = "made-up"});
    say(player, (struct record){RECORD_DEVICE, .text = "made-up GPU",
                                .as.device = {.major = 9,
                                              .sms = 132,
                                              .copy_engines = 3,
                                              arch->max_threads,
                                              arch->max_blocks,
                                              arch->registers,
                                              arch->shared_bytes,
                                              arch->block_registers,
                                              arch->block_shared_bytes,
                                              arch->reserved_shared_bytes}});
    say(player, (struct record){RECORD_CONTEXT, .as.context = {1, 0, 7}});
    say(player,
        (struct record){RECORD_CALL_NAME, .as.name = {CALL_LAUNCH}, .text = "cuLaunchKernel"});
    say(player, (struct record){RECORD_CALL_NAME, .as.name = {CALL_SYNCHRONIZE},
                                .text = "cuCtxSynchronize"});
    for (uint32_t stream = 0; stream < workload.streams; stream++)
        say(player, (struct record){RECORD_STREAM, .as.stream = {1, FIRST_STREAM + stream, 0,
                                                                 STREAM_NON_BLOCKING}});
    for (uint32_t kernel = 0; kernel < KERNELS; kernel++) {
        snprintf(text, sizeof text, "kernel_%u", kernel);
        say(player, (struct record){RECORD_KERNEL_NAME, .as.name = {kernel}, .text = text});
    }
    for (uint32_t site = 1; site <= workload.sites; site++)
        say(player, (struct record){RECORD_SITE, .as.site = {site, 0, site},
                                    .text = "step\nmade-up.cu\nmade-up\n"});
}

static void call(struct player *player, uint16_t name, int64_t end_ns, uint64_t stack)
{
    player->correlation += 1 + (uint32_t)up_to(player, 3);
    say(player, (struct record){RECORD_CALL, .as.call = {player->now_ns, end_ns,
                                                         .correlation = player->correlation, 1, 1,
                                                         .name = name, .stack = stack}});
    player->now_ns = end_ns + 500 + up_to(player, 2000);
}

void workload_play(struct workload workload,
                   void (*publish)(void *context, const struct record *record), void *context)
{
    struct player player = {publish, context, SECOND_NS};
    int64_t *free_ns = memory_zeroed(workload.streams, sizeof *free_ns);
    introduce(&player, workload);
    for (uint32_t launch = 0; launch < workload.launches; launch++) {
        uint32_t stream = launch % workload.streams;
        uint32_t kernel = launch % KERNELS;
        int64_t returned_ns = player.now_ns + 3000 + up_to(&player, 1500);
        call(&player, CALL_LAUNCH, returned_ns, 0);
        int64_t start_ns = max64(returned_ns + 2000, free_ns[stream] + 1000) + up_to(&player, 500);
        free_ns[stream] = start_ns + 1500 + 8 * (int64_t)kernel * kernel + up_to(&player, 300);
        player.last_end_ns = max64(player.last_end_ns, free_ns[stream]);
        say(&player, (struct record){RECORD_KERNEL,
                                     .as.kernel = {{start_ns, free_ns[stream], player.correlation,
                                                    0, 1, FIRST_STREAM + stream, stream % 8},
                                                   kernel,
                                                   {1 + kernel, 1, 1},
                                                   {128, 1, 1},
                                                   32}});
        if ((launch + 1) % STEP_LAUNCHES == 0)
            call(&player, CALL_SYNCHRONIZE, max64(player.now_ns, player.last_end_ns) + 4000,
                 1 + launch / STEP_LAUNCHES % workload.sites);
    }
    free(free_ns);
}
