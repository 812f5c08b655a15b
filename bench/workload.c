#include "bench/workload.h"

#include "base/arch.h"
#include "base/memory.h"
#include "base/number.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    KERNELS = 50,
    STEP_LAUNCHES = 100,
    FIRST_STREAM = 13,
    CALL_LAUNCH = 1,
    CALL_SYNCHRONIZE = 2,
    CALL_GRAPH = 3,
    GRAPH = 2,
    GRAPH_NODES = 1000,
    FLEETING_LAUNCHES = 4,
    BURST_LAUNCHES = 2050,
};

struct player {
    void (*publish)(void *context, const struct record *record);
    void *context;
    int64_t now_ns, last_end_ns;
    uint32_t correlation;
    uint64_t random;
    int64_t *free_ns; /* by stream */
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
    say(player, (struct record){.type = RECORD_PROCESS,
                                .as.process = {.start_ns = player->now_ns, .pid = 1},
                                .text = "made-up"});
    say(player,
        (struct record){.type = RECORD_DEVICE,
                        .text = "made-up GPU",
                        .as.device = {.major = 9,
                                      .sms = 132,
                                      .copy_engines = 3,
                                      .sm_threads = arch->max_threads,
                                      .sm_blocks = arch->max_blocks,
                                      .sm_registers = arch->registers,
                                      .sm_shared_bytes = arch->shared_bytes,
                                      .block_registers = arch->block_registers,
                                      .block_shared_bytes = arch->block_shared_bytes,
                                      .reserved_shared_bytes = arch->reserved_shared_bytes}});
    say(player, (struct record){.type = RECORD_CONTEXT,
                                .as.context = {.context = 1, .device = 0, .legacy_stream = 7}});
    say(player, (struct record){.type = RECORD_CALL_NAME,
                                .as.name = {.name = CALL_LAUNCH},
                                .text = "cuLaunchKernel"});
    say(player, (struct record){.type = RECORD_CALL_NAME,
                                .as.name = {.name = CALL_SYNCHRONIZE},
                                .text = "cuCtxSynchronize"});
    say(player, (struct record){.type = RECORD_CALL_NAME,
                                .as.name = {.name = CALL_GRAPH},
                                .text = "cuGraphLaunch"});
    for (uint32_t stream = 0; stream < workload.streams; stream++)
        say(player, (struct record){.type = RECORD_STREAM,
                                    .as.stream = {.context = 1,
                                                  .stream = FIRST_STREAM + stream,
                                                  .priority = 0,
                                                  .kind = STREAM_NON_BLOCKING}});
    for (uint32_t kernel = 0; kernel < KERNELS; kernel++) {
        snprintf(text, sizeof text, "kernel_%u", kernel);
        say(player,
            (struct record){.type = RECORD_KERNEL_NAME, .as.name = {.name = kernel}, .text = text});
    }
    for (uint32_t site = 1; site <= workload.sites; site++)
        say(player, (struct record){.type = RECORD_SITE,
                                    .as.site = {.stack = site, .offset = 0, .line = site},
                                    .text = "step\nmade-up.cu\nmade-up\n"});
}

static void call(struct player *player, uint16_t name, int64_t end_ns, uint64_t stack)
{
    player->correlation += 1 + (uint32_t)up_to(player, 3);
    say(player, (struct record){.type = RECORD_CALL,
                                .as.call = {.start_ns = player->now_ns,
                                            .end_ns = end_ns,
                                            .correlation = player->correlation,
                                            .thread = 1,
                                            .context = 1,
                                            .name = name,
                                            .stack = stack}});
    player->now_ns = end_ns + 500 + up_to(player, 2000);
}

/* Returns its end. */
static int64_t run_kernel(struct player *player, uint32_t kernel, uint32_t stream, int64_t ready_ns,
                          uint32_t graph, uint32_t node)
{
    int64_t start_ns = max64(ready_ns, player->free_ns[stream] + 1000) + up_to(player, 500);
    int64_t end_ns = start_ns + 1500 + 8 * (int64_t)kernel * kernel + up_to(player, 300);
    player->free_ns[stream] = end_ns;
    player->last_end_ns = max64(player->last_end_ns, end_ns);
    say(player, (struct record){.type = RECORD_KERNEL,
                                .as.kernel = {.op = {.start_ns = start_ns,
                                                     .end_ns = end_ns,
                                                     .correlation = player->correlation,
                                                     .device = 0,
                                                     .context = 1,
                                                     .stream = FIRST_STREAM + stream,
                                                     .channel = stream % 8,
                                                     .graph = graph},
                                              .name = kernel,
                                              .grid = {1 + (graph ? kernel / 4 : kernel), 1, 1},
                                              .block = {128, 1, 1},
                                              .registers = 32,
                                              .node = node}});
    return end_ns;
}

/* Returns when its work can start. */
static int64_t launch(struct player *player, uint16_t name)
{
    int64_t returned_ns = player->now_ns + 3000 + up_to(player, 1500);
    call(player, name, returned_ns, 0);
    return returned_ns + 2000;
}

static void synchronize(struct player *player, uint64_t site)
{
    call(player, CALL_SYNCHRONIZE, max64(player->now_ns, player->last_end_ns) + 4000, site);
}

static void rest(struct player *player)
{
    say(player, (struct record){.type = RECORD_WINDOW,
                                .as.window = {.at_ns = player->now_ns, .is_rest = true}});
    player->now_ns += 60 * SECOND_NS;
    say(player, (struct record){.type = RECORD_WINDOW,
                                .as.window = {.at_ns = player->now_ns, .is_open = true}});
}

static void play_steps(struct player *player, struct workload workload)
{
    bool has_bursts = workload.pattern == PATTERN_BURSTS;
    for (uint32_t i = 0; i < workload.launches; i++) {
        if (has_bursts && i && i % BURST_LAUNCHES == 0)
            rest(player);
        if (has_bursts && i % STEP_LAUNCHES == 0 && i / 2 >= workload.launches / 3)
            player->now_ns += 2 * MILLISECOND_NS;
        run_kernel(player, i % KERNELS, i % workload.streams, launch(player, CALL_LAUNCH), 0, 0);
        if ((i + 1) % STEP_LAUNCHES == 0)
            synchronize(player, 1 + i / STEP_LAUNCHES % workload.sites);
    }
}

static void play_fleeting(struct player *player, struct workload workload)
{
    for (uint32_t i = 0; i < workload.launches; i++)
        run_kernel(player, i % KERNELS, i / FLEETING_LAUNCHES, launch(player, CALL_LAUNCH), 0, 0);
}

static void play_graph(struct player *player, struct workload workload)
{
    for (uint32_t node = 1; node < GRAPH_NODES; node++)
        say(player, (struct record){.type = RECORD_GRAPH_EDGE,
                                    .as.graph_edge = {.graph = GRAPH,
                                                      .from = workload.streams > 1 ? 0 : node - 1,
                                                      .to = node}});
    for (uint32_t i = 0; i < workload.launches / GRAPH_NODES; i++) {
        int64_t forked_ns = run_kernel(player, 0, 0, launch(player, CALL_GRAPH), GRAPH, 0);
        for (uint32_t node = 1; node < GRAPH_NODES; node++)
            run_kernel(player, node % KERNELS, node % workload.streams, forked_ns + 1000, GRAPH,
                       node);
        synchronize(player, 1);
    }
}

static const struct {
    const char *name;
    void (*play)(struct player *player, struct workload workload);
} patterns[PATTERN_COUNT] = {{"steps", play_steps},
                             {"fleeting", play_fleeting},
                             {"graph", play_graph},
                             {"bursts", play_steps}};

enum pattern workload_pattern_named(const char *name)
{
    enum pattern pattern = 0;
    while (pattern < PATTERN_COUNT && strcmp(patterns[pattern].name, name) != 0)
        pattern++;
    return pattern;
}

void workload_play(struct workload workload,
                   void (*publish)(void *context, const struct record *record), void *context)
{
    if (workload.pattern == PATTERN_FLEETING)
        workload.streams = workload.launches / FLEETING_LAUNCHES + 1;
    struct player player = {.publish = publish,
                            .context = context,
                            .now_ns = SECOND_NS,
                            .free_ns = memory_zeroed(workload.streams, sizeof(int64_t))};
    introduce(&player, workload);
    patterns[workload.pattern].play(&player, workload);
    free(player.free_ns);
}
