/* A stand-in for NVML that knows the GPU of tests/double. These variables steer it; the collector
 * inherits only names of their form.
 *
 *   KAGENT_TEST_NVML_REFUSES  the functions whose names hold this text fail
 *   KAGENT_TEST_NVML_HANGS    those never return
 *   KAGENT_TEST_NVML_REASONS  the bits of the reasons for throttling
 *   KAGENT_TEST_NVML_MIG      if set, that GPU is a MIG instance
 *   KAGENT_TEST_NVML_PIDS     those that it lists, with commas; by default one, of another
 * namespace. The first has 3 GiB, and each other 60 GiB */
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define UUID "-01000000-0000-0000-0000-000000000000"

enum {
    INVALID_ARGUMENT = 2,
    NOT_SUPPORTED = 3,
    NOT_FOUND = 6,
};

struct metrics {
    unsigned version, count;
    unsigned *first, *second;
    struct {
        unsigned id;
        int result;
        double percent;
        char *names[3];
    } metrics[];
};

struct memory {
    unsigned version;
    unsigned long long total, reserved, free, used;
};

struct process {
    unsigned pid;
    unsigned long long bytes;
    unsigned gpu_instance, compute_instance;
};

static char whole, instance;

static bool is_named(const char *variable, const char *function)
{
    const char *text = getenv(variable);
    return text && strstr(function, text);
}

static int enter(const char *function, const void *gpu)
{
    while (is_named("KAGENT_TEST_NVML_HANGS", function))
        pause();
    return gpu != &whole || is_named("KAGENT_TEST_NVML_REFUSES", function) ? NOT_SUPPORTED : 0;
}

#define GETTER(name, value)               \
    int name(void *gpu, unsigned *number) \
    {                                     \
        *number = (value);                \
        return enter(__func__, gpu);      \
    }

/* The names are NVML's. NOLINTBEGIN(readability-identifier-naming) */
GETTER(nvmlDeviceGetPowerUsage, 498700)
GETTER(nvmlDeviceGetEnforcedPowerLimit, 500000)
GETTER(nvmlDeviceGetPowerManagementDefaultLimit, 700000)
GETTER(nvmlDeviceGetCurrPcieLinkGeneration, 1)
GETTER(nvmlDeviceGetMaxPcieLinkGeneration, 4)
GETTER(nvmlDeviceGetCurrPcieLinkWidth, 8)
GETTER(nvmlDeviceGetC2cModeInfoV, 1)

int nvmlInit_v2(void)
{
    return enter(__func__, &whole);
}

int nvmlDeviceGetHandleByUUID(const char *uuid, void **gpu)
{
    bool is_mig = getenv("KAGENT_TEST_NVML_MIG");
    *gpu = is_mig ? &instance : &whole;
    return strcmp(uuid, is_mig ? "MIG" UUID : "GPU" UUID) == 0 ? enter(__func__, &whole)
                                                               : NOT_FOUND;
}

int nvmlDeviceGetDeviceHandleFromMigDeviceHandle(void *given, void **gpu)
{
    *gpu = &whole;
    return given == &instance ? 0 : INVALID_ARGUMENT;
}

int nvmlDeviceGetClockInfo(void *gpu, int clock, unsigned *mhz)
{
    *mhz = clock == 1 ? 1200 : 2619;
    return enter(__func__, gpu);
}

int nvmlDeviceGetMaxClockInfo(void *gpu, int clock, unsigned *mhz)
{
    *mhz = clock == 1 ? 1980 : 2619;
    return enter(__func__, gpu);
}

int nvmlDeviceGetCurrentClocksThrottleReasons(void *gpu, unsigned long long *reasons)
{
    const char *text = getenv("KAGENT_TEST_NVML_REASONS");
    *reasons = text ? strtoull(text, NULL, 0) : 0;
    return enter(__func__, gpu);
}

static unsigned list_processes(struct process *processes)
{
    const char *text = getenv("KAGENT_TEST_NVML_PIDS");
    unsigned count = 0;
    for (char *end; count < 2 && (text || !count); text = *end ? end + 1 : NULL) {
        processes[count] = (struct process){.pid = (unsigned)strtoul(text ? text : "1", &end, 10),
                                            .bytes = (count ? 60ULL : 3ULL) << 30};
        count++;
    }
    return count;
}

int nvmlDeviceGetComputeRunningProcesses_v2(void *gpu, unsigned *count, struct process *processes)
{
    if (*count < 2)
        return INVALID_ARGUMENT;
    *count = list_processes(processes);
    return enter(__func__, gpu);
}

/* Of its 80 GiB, the driver reserves 512 MiB, and 8 MiB are nobody's. */
int nvmlDeviceGetMemoryInfo_v2(void *gpu, struct memory *memory)
{
    struct process processes[2] = {0};
    list_processes(processes);
    memory->total = 80ULL << 30;
    memory->reserved = 512 << 20;
    memory->used = processes[0].bytes + processes[1].bytes + (8 << 20);
    memory->free = memory->total - memory->reserved - memory->used;
    return memory->version == (2 << 24 | sizeof *memory) ? enter(__func__, gpu) : INVALID_ARGUMENT;
}

int nvmlGpmQueryDeviceSupport(void *gpu, unsigned *support)
{
    support[1] = support[0] == 1;
    return enter(__func__, gpu);
}

int nvmlGpmSampleAlloc(void **sample)
{
    *sample = calloc(1, sizeof(unsigned));
    return *sample ? 0 : NOT_SUPPORTED;
}

int nvmlGpmSampleFree(void *sample)
{
    free(sample);
    return 0;
}

int nvmlGpmSampleGet(void *gpu, unsigned *sample)
{
    static unsigned taken;
    *sample = ++taken;
    return enter(__func__, gpu);
}

/* Each metric reads five times its number. */
int nvmlGpmMetricsGet(struct metrics *query)
{
    for (unsigned i = 0; i < query->count; i++)
        query->metrics[i].percent = 5.0 * query->metrics[i].id;
    return query->version == 1 && *query->first && *query->second == *query->first + 1
               ? enter(__func__, &whole)
               : INVALID_ARGUMENT;
}
/* NOLINTEND(readability-identifier-naming) */
