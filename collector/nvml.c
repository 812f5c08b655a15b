/* The library's header comes in a package of its own, so the little that is needed is declared
 * here. Every function returns 0 or an error's number. */
#include "collector/nvml.h"

#include "base/array.h"
#include "base/clock.h"
#include "collector/pcie.h"

#include <dlfcn.h>
#include <stdio.h>
#include <string.h>

#define COUNTERS_PERIOD_NS (100 * MILLISECOND_NS) /* how often the driver refreshes them */

enum {
    CLOCK_SM = 1,
    CLOCK_MEMORY = 2,

    REASON_APPLICATION_CLOCKS = 0x2,
    REASON_POWER_CAP = 0x4,
    REASON_HARDWARE = 0x8, /* for heat, the brake or a sudden draw of power */
    REASON_SYNC_BOOST = 0x10,
    REASON_SOFTWARE_HEAT = 0x20,
    REASON_HARDWARE_HEAT = 0x40,
    REASON_POWER_BRAKE = 0x80,
    REASON_DISPLAY_CLOCKS = 0x100,

    MEMORY_VERSION = 2 << 24, /* beside the size of the struct */
    MOST_PROCESSES = 256,

    GPM_VERSION = 1,
    METRIC_SMS = 2,
    METRIC_TENSOR = 5,
    METRIC_MEMORY = 10,
    METRICS_ROOM = 512, /* the library's array grows with its version; 210 in CUDA 12.9 */
};

struct gpm_support {
    unsigned version, is_supported;
};

struct gpm_metric {
    unsigned id;
    int result;
    double percent;
    char *names[3];
};

struct gpm_metrics {
    unsigned version, count;
    void *first, *second;
    struct gpm_metric metrics[METRICS_ROOM];
};

struct memory_info {
    unsigned version;
    unsigned long long total, reserved, free, used;
};

struct process_info {
    unsigned pid;
    unsigned long long bytes; /* all ones if not known */
    unsigned gpu_instance, compute_instance;
};

typedef int number_getter(void *gpu, unsigned *number);
typedef int clock_getter(void *gpu, int clock, unsigned *mhz);

static struct {
    int (*start)(void);
    int (*find)(const char *uuid, void **gpu);
    int (*find_whole)(void *instance, void **gpu);
    clock_getter *clock, *max_clock;
    number_getter *power, *power_limit, *default_power_limit;
    number_getter *generation, *max_generation, *lanes, *has_c2c;
    int (*reasons)(void *gpu, unsigned long long *reasons);
    int (*gpm_support)(void *gpu, struct gpm_support *support);
    int (*sample_create)(void **sample);
    int (*sample_free)(void *sample);
    int (*sample_take)(void *gpu, void *sample);
    int (*metrics)(struct gpm_metrics *metrics);
    int (*memory)(void *gpu, struct memory_info *memory);
    int (*processes)(void *gpu, unsigned *count, struct process_info *processes);
} nvml;

bool nvml_load(void)
{
    /* Where two name one function, the later is the newer. */
    static const struct {
        void *function;
        const char *name;
    } wanted[] = {
        {&nvml.start, "nvmlInit_v2"},
        {&nvml.find, "nvmlDeviceGetHandleByUUID"},
        {&nvml.find_whole, "nvmlDeviceGetDeviceHandleFromMigDeviceHandle"},
        {&nvml.clock, "nvmlDeviceGetClockInfo"},
        {&nvml.max_clock, "nvmlDeviceGetMaxClockInfo"},
        {&nvml.power, "nvmlDeviceGetPowerUsage"},
        {&nvml.power_limit, "nvmlDeviceGetEnforcedPowerLimit"},
        {&nvml.default_power_limit, "nvmlDeviceGetPowerManagementDefaultLimit"},
        {&nvml.generation, "nvmlDeviceGetCurrPcieLinkGeneration"},
        {&nvml.max_generation, "nvmlDeviceGetMaxPcieLinkGeneration"},
        {&nvml.lanes, "nvmlDeviceGetCurrPcieLinkWidth"},
        {&nvml.has_c2c, "nvmlDeviceGetC2cModeInfoV"},
        {&nvml.reasons, "nvmlDeviceGetCurrentClocksThrottleReasons"},
        {&nvml.reasons, "nvmlDeviceGetCurrentClocksEventReasons"},
        {&nvml.gpm_support, "nvmlGpmQueryDeviceSupport"},
        {&nvml.sample_create, "nvmlGpmSampleAlloc"},
        {&nvml.sample_free, "nvmlGpmSampleFree"},
        {&nvml.sample_take, "nvmlGpmSampleGet"},
        {&nvml.metrics, "nvmlGpmMetricsGet"},
        {&nvml.memory, "nvmlDeviceGetMemoryInfo_v2"},
        {&nvml.processes, "nvmlDeviceGetComputeRunningProcesses_v2"},
    };
    void *library = dlopen("libnvidia-ml.so.1", RTLD_LAZY | RTLD_LOCAL);
    for (size_t i = 0; library && i < COUNT_OF(wanted); i++) {
        void *symbol = dlsym(library, wanted[i].name);
        if (symbol)
            memcpy(wanted[i].function, &symbol, sizeof symbol);
    }
    return nvml.start && nvml.find && nvml.start() == 0;
}

/* Returns NULL if there is none. */
static void *find(const char *prefix, const uint8_t uuid[16])
{
    char name[64];
    int length = snprintf(name, sizeof name, "%s", prefix);
    for (int i = 0; i < 16; i++)
        length += snprintf(name + length, sizeof name - (size_t)length, "%s%02x",
                           !i || (i >= 4 && i <= 10 && i % 2 == 0) ? "-" : "", uuid[i]);
    void *handle = NULL;
    return nvml.find(name, &handle) == 0 ? handle : NULL;
}

static bool has_counters(void *handle)
{
    struct gpm_support support = {.version = GPM_VERSION};
    return nvml.gpm_support && nvml.sample_create && nvml.sample_free && nvml.sample_take &&
           nvml.metrics && nvml.gpm_support(handle, &support) == 0 && support.is_supported;
}

bool nvml_open(struct nvml_gpu *gpu, const uint8_t uuid[16], bool is_mig)
{
    *gpu = (struct nvml_gpu){.handle = find("GPU", uuid)};
    void *instance = !gpu->handle && nvml.find_whole ? find("MIG", uuid) : NULL;
    if (instance && nvml.find_whole(instance, &gpu->handle) != 0)
        gpu->handle = NULL;
    gpu->is_instance = instance || is_mig;
    if (gpu->handle && !instance && !is_mig && has_counters(gpu->handle))
        for (size_t i = 0; i < COUNT_OF(gpu->samples); i++)
            if (nvml.sample_create(&gpu->samples[i]) != 0)
                gpu->samples[i] = NULL;
    return gpu->handle;
}

void nvml_close(struct nvml_gpu *gpu)
{
    for (size_t i = 0; i < COUNT_OF(gpu->samples); i++)
        if (gpu->samples[i])
            nvml.sample_free(gpu->samples[i]);
}

/* Returns 0 if it is not known, as do the next two. */
static unsigned read_number(const struct nvml_gpu *gpu, number_getter *get)
{
    unsigned number = 0;
    return get && get(gpu->handle, &number) == 0 ? number : 0;
}

static unsigned read_watts(const struct nvml_gpu *gpu, number_getter *get_milliwatts)
{
    return (read_number(gpu, get_milliwatts) + 500) / 1000;
}

static unsigned read_mhz(const struct nvml_gpu *gpu, clock_getter *get, int clock)
{
    unsigned mhz = 0;
    return get && get(gpu->handle, clock, &mhz) == 0 ? mhz : 0;
}

struct record_device_limits nvml_limits(const struct nvml_gpu *gpu)
{
    unsigned lanes = read_number(gpu, nvml.lanes);
    uint8_t generation = pcie_working_generation(read_number(gpu, nvml.generation),
                                                 read_number(gpu, nvml.max_generation), lanes);
    return (struct record_device_limits){
        .max_sm_mhz = read_mhz(gpu, nvml.max_clock, CLOCK_SM),
        .power_limit_w = read_watts(gpu, nvml.power_limit),
        .default_power_limit_w = read_watts(gpu, nvml.default_power_limit),
        .pcie_generation = generation,
        .pcie_lanes = generation ? (uint8_t)lanes : 0,
        .has_c2c = read_number(gpu, nvml.has_c2c) != 0,
    };
}

static int32_t read_reasons(const struct nvml_gpu *gpu)
{
    unsigned long long bits = 0;
    if (!nvml.reasons || nvml.reasons(gpu->handle, &bits) != 0)
        return -1;
    bool is_braked =
        bits & REASON_POWER_BRAKE || (bits & REASON_HARDWARE && !(bits & REASON_HARDWARE_HEAT));
    return (bits & REASON_POWER_CAP ? THROTTLE_POWER : 0) |
           (bits & (REASON_SOFTWARE_HEAT | REASON_HARDWARE_HEAT) ? THROTTLE_HEAT : 0) |
           (is_braked ? THROTTLE_BRAKE : 0) |
           (bits & (REASON_APPLICATION_CLOCKS | REASON_SYNC_BOOST | REASON_DISPLAY_CLOCKS)
                ? THROTTLE_SETTING
                : 0);
}

/* Counters that were reset in between give figures far out of range, or no number. */
static int16_t activity_of(const struct gpm_metric *metric)
{
    if (metric->result || !(metric->percent >= 0 && metric->percent < 101))
        return -1;
    return (int16_t)(lesser(metric->percent, 100) * FULL_ACTIVITY / 100 + 0.5);
}

static void read_activity(struct nvml_gpu *gpu, struct record_reading *reading)
{
    struct gpm_metrics query = {
        .version = GPM_VERSION,
        .count = 3,
        .first = gpu->samples[0],
        .second = gpu->samples[1],
        .metrics = {{.id = METRIC_SMS}, {.id = METRIC_TENSOR}, {.id = METRIC_MEMORY}}};
    bool had_sample = gpu->has_sample && reading->end_ns - reading->start_ns > COUNTERS_PERIOD_NS;
    gpu->has_sample =
        query.first && query.second && nvml.sample_take(gpu->handle, query.second) == 0;
    gpu->samples[0] = query.second;
    gpu->samples[1] = query.first;
    if (!had_sample || !gpu->has_sample || nvml.metrics(&query) != 0)
        return;
    reading->sm_activity = activity_of(&query.metrics[0]);
    reading->tensor_activity = activity_of(&query.metrics[1]);
    reading->memory_activity = activity_of(&query.metrics[2]);
}

bool nvml_read(struct nvml_gpu *gpu, struct record_reading *reading)
{
    *reading = (struct record_reading){.start_ns = gpu->since_ns,
                                       .end_ns = clock_now_ns(),
                                       .sm_activity = -1,
                                       .tensor_activity = -1,
                                       .memory_activity = -1};
    gpu->since_ns = reading->end_ns;
    read_activity(gpu, reading);
    reading->sm_mhz = read_mhz(gpu, nvml.clock, CLOCK_SM);
    reading->memory_mhz = read_mhz(gpu, nvml.clock, CLOCK_MEMORY);
    reading->power_w = read_watts(gpu, nvml.power);
    reading->throttle_reasons = read_reasons(gpu);
    return reading->start_ns && (reading->sm_mhz || reading->power_w ||
                                 reading->throttle_reasons >= 0 || reading->sm_activity >= 0);
}

/* In a container, the driver may list processes by the host's pids. They are then known to be ours
 * only if there are no more of them than of ours. */
static void read_processes(const struct nvml_gpu *gpu, const struct nvml_users *users,
                           struct record_memory_reading *reading)
{
    struct process_info listed[MOST_PROCESSES];
    unsigned count = MOST_PROCESSES;
    if (!nvml.processes || nvml.processes(gpu->handle, &count, listed) != 0 || !count ||
        count > MOST_PROCESSES || users->count > COUNT_OF(users->pids))
        return;
    int64_t own_bytes = 0;
    int64_t all_bytes = 0;
    bool knows_pids = false;
    for (const struct process_info *process = listed; process < listed + count; process++) {
        if (process->bytes > (unsigned long long)reading->total_bytes)
            return;
        bool is_own = false;
        for (size_t i = 0; i < users->count; i++)
            is_own |= users->pids[i] == process->pid;
        knows_pids |= is_own;
        own_bytes += is_own ? (int64_t)process->bytes : 0;
        all_bytes += (int64_t)process->bytes;
    }
    if (!knows_pids && count > users->count)
        return;
    reading->own_bytes = knows_pids ? own_bytes : all_bytes;
    reading->other_bytes = all_bytes - reading->own_bytes;
}

bool nvml_read_memory(const struct nvml_gpu *gpu, const struct nvml_users *users,
                      struct record_memory_reading *reading)
{
    struct memory_info memory = {.version = MEMORY_VERSION | sizeof memory};
    if (gpu->is_instance || !nvml.memory || nvml.memory(gpu->handle, &memory) != 0 ||
        !memory.total || memory.free > memory.total)
        return false;
    *reading = (struct record_memory_reading){.at_ns = clock_now_ns(),
                                              .total_bytes = (int64_t)memory.total,
                                              .used_bytes = (int64_t)(memory.total - memory.free),
                                              .reserved_bytes = (int64_t)memory.reserved,
                                              .own_bytes = -1,
                                              .other_bytes = -1};
    read_processes(gpu, users, reading);
    return true;
}
