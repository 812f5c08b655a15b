#include "tests/double/bad_pointers.h"

#include "agent/nvtx_payloads.h"
#include "base/array.h"
#include "base/number.h"
#include "tests/double/buffer_steps.h"
#include "tests/double/double.h"

#include <dlfcn.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cupti.h>
#include <nvtx3/nvToolsExt.h>

#define PAGE_BYTES ((size_t)4096)

enum {
    FIRST_ID = 600,
    ROUNDS = 400,
    MODULES = 200,
    DAMAGED_BYTES = 8,
    PARAMETER_WORDS = 16,
    PAGE_WORDS = PAGE_BYTES / sizeof(uintptr_t),
};

static const char *const calls[] = {"cuLaunchKernel_ptsz",
                                    "cuLaunchKernelEx_ptsz",
                                    "cuLaunchCooperativeKernel",
                                    "cuMemcpyAsync_ptsz",
                                    "cuMemcpyPeerAsync",
                                    "cuMemcpy2DAsync_v2",
                                    "cuMemcpy3DAsync_v2",
                                    "cuMemcpyBatchAsync_v2",
                                    "cuMemAllocAsync",
                                    "cuMemAllocPitch_v2",
                                    "cuMemHostAlloc",
                                    "cuMemHostRegister_v2",
                                    "cuIpcOpenMemHandle",
                                    "cuMemAddressReserve",
                                    "cuStreamBatchMemOp_v2_ptsz",
                                    "cuSignalExternalSemaphoresAsync",
                                    "cuGraphInstantiateWithFlags",
                                    "cuGraphExecUpdate_v2"};

struct fuzzer {
    unsigned short state[3];
    uintptr_t *readable; /* one page, before one that is not */
    char *past_file;     /* which raises SIGBUS */
    uintptr_t *on_stack;
};

static size_t below(struct fuzzer *fuzzer, size_t limit)
{
    return (size_t)nrand48(fuzzer->state) % limit;
}

static uintptr_t any_word(struct fuzzer *fuzzer)
{
    uintptr_t end = (uintptr_t)(fuzzer->readable + PAGE_WORDS);
    const uintptr_t words[] = {0,
                               below(fuzzer, 4),
                               below(fuzzer, 5000),
                               PAYLOADS_FIRST_SCHEMA,
                               (uintptr_t)(fuzzer->readable + below(fuzzer, PAGE_WORDS)),
                               (uintptr_t)(fuzzer->readable + below(fuzzer, PAGE_WORDS)),
                               (uintptr_t)fuzzer->on_stack,
                               end - below(fuzzer, 64),
                               end + below(fuzzer, PAGE_BYTES),
                               (uintptr_t)fuzzer->past_file,
                               UINTPTR_MAX - below(fuzzer, 64),
                               (uintptr_t)1 << 40};
    return words[below(fuzzer, COUNT_OF(words))];
}

static void *any_pointer(struct fuzzer *fuzzer)
{
    return handle_of(any_word(fuzzer));
}

static void fill(struct fuzzer *fuzzer, uintptr_t *words, size_t count)
{
    for (size_t i = 0; i < count; i++)
        words[i] = any_word(fuzzer);
}

/* Returns the end of `size` bytes, after which nothing can be read. */
static char *map_before_guard(size_t size)
{
    size = (size_t)round_up((int64_t)size, PAGE_BYTES);
    char *start =
        mmap(NULL, size + PAGE_BYTES, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (start == MAP_FAILED || mprotect(start + size, PAGE_BYTES, PROT_NONE) != 0)
        abort();
    return start + size;
}

void bad_pointers_name_calls(long unused)
{
    (void)unused;
    for (uint32_t i = 0; i < COUNT_OF(calls); i++)
        cupti_name_call(FIRST_ID + i, calls[i]);
}

/* A function's handle is the driver's own, and so stays sound. */
static void call_driver(struct fuzzer *fuzzer, const char *name)
{
    static struct record functions[ROUNDS];
    uintptr_t parameters[PARAMETER_WORDS];
    fill(fuzzer, parameters, PARAMETER_WORDS);
    if (strstr(name, "Launch"))
        parameters[strstr(name, "KernelEx") != NULL] = (uintptr_t)&functions[below(fuzzer, ROUNDS)];
    cupti_make_launch(name, parameters, "_Z5scalePKf8Operands");
}

static void annotate(struct fuzzer *fuzzer, nvtxDomainHandle_t nccl)
{
    nvtxEventAttributes_t event = {.payloadType = PAYLOADS_EVENT_TYPE,
                                   .reserved0 = 1,
                                   .payload.ullValue = any_word(fuzzer),
                                   .messageType = (int32_t)below(fuzzer, 4),
                                   .message.ascii = any_pointer(fuzzer)};
    nvtxDomainHandle_t domain = below(fuzzer, 2) ? nccl : any_pointer(fuzzer);
    nvtxRangePushA(any_pointer(fuzzer));
    nvtxRangeEnd(nvtxRangeStartW(any_pointer(fuzzer)));
    nvtxDomainRangePushEx(domain, below(fuzzer, 4) ? &event : any_pointer(fuzzer));
    nvtxDomainRangePop(domain);
    nvtxRangePop();
    nvtxDomainRegisterStringA(nccl, any_pointer(fuzzer));
    nvtxDomainCreateW(any_pointer(fuzzer));
    nvtxNameOsThreadA(1, any_pointer(fuzzer));
}

typedef uint64_t schema_registrar(nvtxDomainHandle_t domain, const struct nvtx_schema *schema);

static schema_registrar *attach_payloads(void)
{
    intptr_t slots[SLOT_IS_ENABLED + 1] = {0};
    struct nvtx_module module = {.module = PAYLOADS_MODULE, .segment_count = 1};
    module.segments =
        &(__typeof__(*module.segments)){.id = 0, .slot_count = COUNT_OF(slots), .slots = slots};
    void *symbol = dlsym(dlopen(getenv("NVTX_INJECTION64_PATH"), RTLD_NOW),
                         "InitializeInjectionNvtxExtension");
    int (*attach)(const struct nvtx_module *);
    schema_registrar *registrar;
    memcpy(&attach, &symbol, sizeof symbol);
    attach(&module);
    memcpy(&registrar, &slots[SLOT_REGISTER_SCHEMA], sizeof registrar);
    return registrar;
}

void bad_pointers_hand_over(long seed)
{
    /* Larger than anything that is read through one pointer. */
    uintptr_t on_stack[PAGE_WORDS];
    struct fuzzer fuzzer = {
        .state = {(unsigned short)seed},
        .readable = (uintptr_t *)map_before_guard(PAGE_BYTES) - PAGE_WORDS,
        .past_file = mmap(NULL, PAGE_BYTES, PROT_READ, MAP_SHARED, memfd_create("empty", 0), 0),
        .on_stack = on_stack};
    nvtxDomainHandle_t nccl = nvtxDomainCreateA("NCCL");
    schema_registrar *register_schema = attach_payloads();
    for (int round = 0; round < ROUNDS; round++) {
        fill(&fuzzer, fuzzer.readable, PAGE_WORDS);
        fill(&fuzzer, on_stack, PAGE_WORDS);
        if (round % 2) /* a text without an end */
            memset(fuzzer.readable + PAGE_WORDS - 8, 'x', 8 * sizeof(uintptr_t));
        for (size_t i = 0; i < COUNT_OF(calls); i++)
            call_driver(&fuzzer, calls[i]);
        annotate(&fuzzer, nccl);
        register_schema(nccl, any_pointer(&fuzzer));
        register_schema(nccl, &(struct nvtx_schema){.valid_fields = PAYLOADS_SCHEMA_HAS_ID,
                                                    .entries = any_pointer(&fuzzer),
                                                    .entry_count = any_word(&fuzzer),
                                                    .id = PAYLOADS_FIRST_SCHEMA});
        cupti_load_module(any_pointer(&fuzzer), any_word(&fuzzer));
    }
}

void bad_pointers_load_modules(long seed)
{
    struct fuzzer fuzzer = {.state = {(unsigned short)seed}};
    size_t size;
    char *sound = buffer_steps_read_module(&size);
    char *end = map_before_guard(size);
    for (int round = 0; round < MODULES; round++) {
        size_t kept = round % 4 ? size : 1 + below(&fuzzer, size);
        char *copy = memcpy(end - kept, sound, kept);
        for (int i = 0; i < DAMAGED_BYTES; i++)
            copy[below(&fuzzer, kept)] = (char)below(&fuzzer, 256);
        cupti_load_module(copy, size);
    }
    free(sound);
}
