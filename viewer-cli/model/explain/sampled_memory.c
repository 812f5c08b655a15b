#include "viewer-cli/model/explain/sampled_memory.h"

#include "viewer-cli/model/peaks.h"

#include <math.h>

/* These were measured on an H200, on the tuning sizes of bench/accuracy.py: what a written byte
 * costs, and a read at a random address, in bytes of coalesced reads; and the latency of such a
 * read when few are in flight. */
#define WRITE_COST 1.3
#define SCATTERED_BYTES 96.0
#define LATENCY_NS 590.0

/* A choice: fewer samples of accesses give their rate to no better than a fifth. */
#define FEWEST_ACCESSES 25

/* A choice: with this many stores for each load, the memory often turns from reading to writing. */
#define MANY_STORES 0.2

/* Choices. Caches serve a kernel that asks for this many times what the memory can have moved. What
 * is not known of its accesses matters if it waits for them for this share of its time. */
#define REREADING 1.5
#define MUCH_WAITING 0.25

/* Choices. The demand of a kernel's largest launch is looked for between these. */
#define LEAST_DEMAND 1e-6
#define MOST_DEMAND 32.0
#define HALVINGS 24

/* The samples of the instructions that use global memory. */
struct accesses {
    double loads, stores; /* issued; atomics count as loads */
    double coalesced_bytes;
    double waits;
};

static struct accesses accesses_in(struct stall_rows rows)
{
    struct accesses global = {0};
    array_each (stall, &rows) {
        enum instruction_kind kind = stall->instruction;
        double samples = (double)stall->samples;
        bool is_store = kind == INSTRUCTION_STORE;
        if (!is_store && kind != INSTRUCTION_LOAD && kind != INSTRUCTION_ATOMIC)
            continue;
        if (stall->state == WARP_SELECTED) {
            *(is_store ? &global.stores : &global.loads) += samples;
            global.coalesced_bytes += samples * stall->access_bytes * (is_store ? WRITE_COST : 1);
        } else if (stall->state != WARP_NOT_SELECTED) {
            global.waits += samples;
        }
    }
    return global;
}

static double threads_of(const struct sampled_launch *launch)
{
    return (double)footprint_first_wave(launch->footprint) * (double)launch->op_config->threads;
}

/* Other kernels may or may not have queued for the memory too. */
enum company_guess {
    ONLY_ALIKE_QUEUED,
    ALL_QUEUED,
};

/* How fast the sampled threads ran, from 0 to 1, if each asks for `demand`. An SM gives samples at
 * a fixed rate, and shares them among its kernels. */
static double mean_speed(struct sampled_kernel kernel, enum company_guess guess, double demand)
{
    double samples = 0;
    double speeds = 0;
    array_each (launch, &kernel) {
        const struct footprint *footprint = launch->footprint;
        double blocks = (double)footprint_first_wave(footprint);
        const struct launch_times both[] = {launch->alone, launch->shared};
        for (const struct launch_times *times = both; times < both + COUNT_OF(both); times++) {
            double kernels = lesser(guess == ALL_QUEUED ? times->kernels : times->alike,
                                    (double)footprint->wave_blocks / blocks);
            double weight = times->ns * lesser(blocks, footprint->sms / times->kernels);
            samples += weight;
            speeds += weight / contention_queueing(footprint->memory_knee,
                                                   demand * threads_of(launch) * kernels);
        }
    }
    return speeds / samples;
}

enum mean {
    MEAN_QUEUE,       /* how many times longer an access took than with none */
    MEAN_UTILIZATION, /* of the memory, by one thread */
};

/* The demand of one thread under which the samples would have that mean. Each grows with it. */
static double demand_for(struct sampled_kernel kernel, enum company_guess guess, enum mean mean,
                         double sampled)
{
    double most_threads = 0;
    array_each (launch, &kernel)
        most_threads = greater(most_threads, threads_of(launch));
    double low = LEAST_DEMAND / most_threads;
    double high = MOST_DEMAND / most_threads;
    for (int halving = 0; halving < HALVINGS; halving++) {
        double middle = sqrt(low * high);
        double speed = mean_speed(kernel, guess, middle);
        *((mean == MEAN_QUEUE ? 1 / speed : middle * speed) < sampled ? &low : &high) = middle;
    }
    return low;
}

/* The share of the bandwidth for one pass over its buffers, in which it updates all that it may
 * write. Where those say nothing, a full memory would at least have kept it waiting. */
static double most_utilization_of(const struct sampled_launch *launch, double bytes_per_ns)
{
    double reading = (launch->read_bytes_per_ns + launch->written_bytes_per_ns) / bytes_per_ns;
    double writing = WRITE_COST * launch->written_bytes_per_ns / bytes_per_ns;
    bool is_plausible = reading > 0 && reading < IMPOSSIBLE_SHARE;
    return lesser(is_plausible ? reading + writing : launch->footprint->memory_share,
                  MOST_UTILIZATION);
}

/* The demands are those of one thread. */
static void set_demand(struct sampled_launch *launch, double coalesced, double scattered,
                       double most_utilization, bool waits_much)
{
    struct footprint *footprint = launch->footprint;
    double demand = greater(coalesced, scattered) * threads_of(launch);
    double utilization = demand / contention_queueing(footprint->memory_knee, demand);
    if (scattered <= coalesced && utilization > most_utilization) {
        demand = contention_demand_at(footprint->memory_knee, most_utilization);
        footprint->is_guess |= waits_much && utilization > REREADING * most_utilization;
    }
    footprint->block_bandwidth = demand / (double)footprint_first_wave(footprint);
}

void sampled_memory_fit(const struct trace *trace, struct sampled_kernel kernel,
                        const struct stall_mix *mix, double resident)
{
    const struct trace_device *device = &trace->devices.items[kernel.items->op_config->device];
    struct accesses global = accesses_in(stall_rows_of(trace, kernel.items->op_config));
    bool waits_much = mix->time[UNIT_GLOBAL] >= MUCH_WAITING;
    if (global.loads + global.stores < FEWEST_ACCESSES) {
        array_each (launch, &kernel)
            launch->footprint->is_guess |= waits_much;
        return;
    }
    enum knee knee = global.stores > MANY_STORES * global.loads ? KNEE_SOFT : KNEE_SHARP;
    array_each (launch, &kernel)
        launch->footprint->memory_knee = knee;
    double cycles_per_ns = stall_cycles_per_ns(device);
    double bytes_per_ns = REACHABLE * peaks_of(device).gb_per_s;
    /* A warp is selected for one cycle, and each of its cycles is as likely to be sampled. */
    double of_a_byte = resident * cycles_per_ns / mix->samples / bytes_per_ns;
    double wait_ns = global.waits / greater(global.loads, global.stores) / cycles_per_ns;
    double coalesced =
        demand_for(kernel, ONLY_ALIKE_QUEUED, MEAN_UTILIZATION, of_a_byte * global.coalesced_bytes);
    double scattered =
        lesser(demand_for(kernel, ALL_QUEUED, MEAN_QUEUE, wait_ns / LATENCY_NS),
               demand_for(kernel, ALL_QUEUED, MEAN_UTILIZATION,
                          of_a_byte * SCATTERED_BYTES * (global.loads + global.stores)));
    array_each (launch, &kernel)
        set_demand(launch, coalesced, scattered, most_utilization_of(launch, bytes_per_ns),
                   waits_much);
}
