#include "agent/describe.h"

#include "agent/attributes.h"
#include "agent/invocation.h"
#include "agent/libraries.h"
#include "agent/modules.h"
#include "agent/publish.h"
#include "agent/reserves.h"
#include "agent/seen.h"
#include "base/clock.h"
#include "base/proc_stat.h"
#include "schema/touch_text.h"

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

enum {
    ATTRIBUTE_MPS_ENABLED = 133, /* not in every CUDA 12 header */
};

/* An allow-list: the rest of the environment may hold secrets. */
static const char *const scheduling_variables[] = {
    "CUDA_LAUNCH_BLOCKING",
    "CUDA_DEVICE_MAX_CONNECTIONS",
    "CUDA_DEVICE_MAX_COPY_CONNECTIONS",
    "CUDA_SCALE_LAUNCH_QUEUES",
    "CUDA_MODULE_LOADING",
    "CUDA_MODULE_DATA_LOADING",
    "CUDA_VISIBLE_DEVICES",
    "CUDA_DEVICE_ORDER",
    "CUDA_FORCE_PTX_JIT",
    "CUDA_CACHE_DISABLE",
    "CUDA_MANAGED_FORCE_DEVICE_ALLOC",
    "CUDA_GRAPHS_USE_NODE_PRIORITY",
    "CUDA_MPS_ACTIVE_THREAD_PERCENTAGE",
    "NVIDIA_TF32_OVERRIDE",
    "PYTORCH_CUDA_ALLOC_CONF",
    "PYTORCH_ALLOC_CONF",
    "XLA_PYTHON_CLIENT_ALLOCATOR",
};

/* As torchrun, Open MPI, other MPIs and Slurm set it. The innermost launcher comes first. */
static void read_rank(struct record_process *process)
{
    static const char *const variables[] = {"RANK",      "OMPI_COMM_WORLD_RANK", "PMI_RANK",
                                            "PMIX_RANK", "MV2_COMM_WORLD_RANK",  "SLURM_PROCID"};
    for (size_t i = 0; !process->has_rank && i < sizeof variables / sizeof *variables; i++) {
        const char *value = getenv(variables[i]);
        process->has_rank = value && *value && !value[strspn(value, "0123456789")];
        process->rank = process->has_rank ? (uint32_t)strtoul(value, NULL, 10) : 0;
    }
}

/* Rounded up to a tick of the kernel's clock; 0 if it is not known. */
static int64_t launch_unix_ns(void)
{
    int64_t ticks = proc_stat_field(getpid(), STAT_START_TIME);
    return ticks < 0 ? 0
                     : clock_read_ns(CLOCK_REALTIME) - clock_read_ns(CLOCK_BOOTTIME) +
                           (ticks + 1) * (SECOND_NS / sysconf(_SC_CLK_TCK));
}

void describe_process(struct ring *ring, int64_t start_ns)
{
    char text[4096];
    invocation_command(text, sizeof text);
    struct record_process process = {
        .start_ns = start_ns,
        .start_unix_ns = clock_read_ns(CLOCK_REALTIME) - (clock_now_ns() - start_ns),
        .pid = (uint32_t)getpid(),
        .parent_pid = (uint32_t)getppid(),
        .cupti_version = cupti.version,
        .driver_version = (uint32_t)driver.version,
        .launch_unix_ns = launch_unix_ns(),
        .cores = invocation_cores(),
    };
    read_rank(&process);
    ring_publish(ring,
                 &(struct record){.type = RECORD_PROCESS, .as.process = process, .text = text});

    for (size_t i = 0; i < sizeof scheduling_variables / sizeof *scheduling_variables; i++) {
        const char *value = getenv(scheduling_variables[i]);
        if (!value)
            continue;
        snprintf(text, sizeof text, "%s=%s", scheduling_variables[i], value);
        ring_publish(ring, &(struct record){.type = RECORD_SETTING, .text = text});
    }
}

static int attribute(CUdevice device, int which)
{
    int value = 0;
    return driver.get_attribute(&value, (CUdevice_attribute)which, device) == CUDA_SUCCESS ? value
                                                                                           : 0;
}

static struct record_device read_limits(CUdevice device)
{
    return (struct record_device){
        .device = (uint32_t)device,
        .flags =
            (attribute(device, CU_DEVICE_ATTRIBUTE_KERNEL_EXEC_TIMEOUT) ? DEVICE_WATCHDOG : 0) |
            (attribute(device, ATTRIBUTE_MPS_ENABLED) ? DEVICE_MPS : 0),
        .major = attribute(device, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR),
        .minor = attribute(device, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR),
        .sms = attribute(device, CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT),
        .copy_engines = attribute(device, CU_DEVICE_ATTRIBUTE_ASYNC_ENGINE_COUNT),
        .sm_threads = attribute(device, CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR),
        .sm_blocks = attribute(device, CU_DEVICE_ATTRIBUTE_MAX_BLOCKS_PER_MULTIPROCESSOR),
        .sm_registers = attribute(device, CU_DEVICE_ATTRIBUTE_MAX_REGISTERS_PER_MULTIPROCESSOR),
        .sm_shared_bytes =
            attribute(device, CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_MULTIPROCESSOR),
        .block_registers = attribute(device, CU_DEVICE_ATTRIBUTE_MAX_REGISTERS_PER_BLOCK),
        .block_shared_bytes =
            attribute(device, CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN),
        .reserved_shared_bytes =
            attribute(device, CU_DEVICE_ATTRIBUTE_RESERVED_SHARED_MEMORY_PER_BLOCK),
        /* The clock is in kHz, and each cycle moves the bus's bits twice. */
        .memory_gb_per_s =
            (int32_t)((int64_t)attribute(device, CU_DEVICE_ATTRIBUTE_MEMORY_CLOCK_RATE) *
                      attribute(device, CU_DEVICE_ATTRIBUTE_GLOBAL_MEMORY_BUS_WIDTH) / 4000000),
        .pci_domain = (uint32_t)attribute(device, CU_DEVICE_ATTRIBUTE_PCI_DOMAIN_ID),
        .pci_bus = (uint8_t)attribute(device, CU_DEVICE_ATTRIBUTE_PCI_BUS_ID),
        .pci_slot = (uint8_t)attribute(device, CU_DEVICE_ATTRIBUTE_PCI_DEVICE_ID),
    };
}

static void describe_ordinal(CUdevice device)
{
    if (!driver.get_attribute || !seen_first_time(seen_mix(RECORD_DEVICE, (uint64_t)device)))
        return;
    char name[256] = "";
    struct record record = {.type = RECORD_DEVICE, .as.device = read_limits(device), .text = name};
    CUuuid uuid;
    size_t memory_bytes;
    if (driver.get_name && driver.get_name(name, sizeof name - 1, device) == CUDA_SUCCESS &&
        strstr(name, " MIG "))
        record.as.device.flags |= DEVICE_MIG;
    if (driver.get_uuid && driver.get_uuid(&uuid, device) == CUDA_SUCCESS)
        memcpy(record.as.device.uuid, uuid.bytes, sizeof uuid.bytes);
    if (driver.get_memory && driver.get_memory(&memory_bytes, device) == CUDA_SUCCESS)
        record.as.device.memory_bytes = memory_bytes;
    publish(&record);
}

void describe_device(CUcontext context)
{
    uint32_t ordinal;
    if (cupti.GetDeviceId(context, &ordinal) == CUPTI_SUCCESS)
        describe_ordinal((CUdevice)ordinal);
}

void describe_devices_in_use(void)
{
    int count = 0;
    bool any = false;
    if (!driver.get_count || !driver.get_context_state || driver.get_count(&count) != CUDA_SUCCESS)
        return;
    for (CUdevice device = 0; device < count; device++) {
        unsigned flags;
        int is_active = 0;
        if (driver.get_context_state(device, &flags, &is_active) == CUDA_SUCCESS && is_active)
            describe_ordinal(device);
        any |= is_active;
    }
    /* A program of the driver API may have only contexts of its own. */
    for (CUdevice device = 0; !any && device < count; device++)
        describe_ordinal(device);
}

/* A launch takes either a function of one context or a kernel of a library, and does not say
 * which. */
static bool function_attribute(void *handle, CUdevice device, CUfunction_attribute which,
                               uint32_t *value)
{
    int found = 0;
    bool ok = (driver.get_function_attribute &&
               driver.get_function_attribute(&found, which, handle) == CUDA_SUCCESS) ||
              (driver.get_kernel_attribute &&
               driver.get_kernel_attribute(&found, which, handle, device) == CUDA_SUCCESS);
    *value = (uint32_t)found;
    return ok;
}

static bool is_cooperative(const CUlaunchConfig *config)
{
    CUlaunchAttribute attribute;
    for (unsigned i = 0; attributes_read(config, i, &attribute); i++)
        if (attribute.id == CU_LAUNCH_ATTRIBUTE_COOPERATIVE)
            return attribute.value.cooperative;
    return false;
}

static atomic_uint unloads;

void describe_forget_functions(void)
{
    unloads++;
    reserves_forget_code(); /* each kernel counts again at its next launch */
}

uint64_t describe_function_key(CUcontext context, void *handle, const char *symbol)
{
    uint64_t key =
        seen_mix(atomic_load_explicit(&unloads, memory_order_relaxed), (uintptr_t)context);
    return seen_mix(seen_mix(key, (uintptr_t)handle), (uintptr_t)symbol) & TOUCH_VALUE_MASK;
}

void describe_function(CUcontext context, void *handle, const char *symbol,
                       const CUlaunchConfig *config)
{
    struct record_function function = {.key = describe_function_key(context, handle, symbol)};
    if (!symbol || !seen_first_time(function.key) ||
        cupti.GetDeviceId(context, &function.device) != CUPTI_SUCCESS)
        return;
    reserves_note_kernel(function.device, modules_code_bytes_of(symbol));
    CUdevice device = (CUdevice)function.device;
    if (!function_attribute(handle, device, CU_FUNC_ATTRIBUTE_NUM_REGS, &function.registers) ||
        !function_attribute(handle, device, CU_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES,
                            &function.local_bytes))
        return;
    function.flags = modules_flags_of(symbol, function.local_bytes) |
                     (is_cooperative(config) ? FUNCTION_COOPERATIVE : 0);
    publish(&(struct record){.type = RECORD_FUNCTION, .as.function = function, .text = symbol});
}
