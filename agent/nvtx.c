#include "agent/nvtx.h"

#include "agent/calls.h"
#include "agent/labels.h"
#include "agent/nccl.h"
#include "agent/peek.h"
#include "agent/publish.h"
#include "agent/thread_memory.h"
#include "agent/utf8.h"
#include "base/clock.h"

#define NVTX_NO_IMPL
#include <nvtx3/nvToolsExt.h>

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    NAME_BYTES = 256,
    MAX_DEPTH = 64,
    MAX_STARTED = 1024,
};

/* A range is published when it ends, so one that began before CUDA did is still whole. */
struct open_range {
    const void *domain; /* its name */
    int64_t start_ns;
    uint32_t thread;
    char name[NAME_BYTES];
};

struct range_stack {
    int depth; /* counts the pushes beyond MAX_DEPTH too, which are not kept */
    struct open_range ranges[MAX_DEPTH];
};

/* Started ranges can end on any thread. An id finds its slot, and goes stale with it. */
static struct {
    _Atomic nvtxRangeId_t id;
    struct open_range range;
} started[MAX_STARTED];

static _Atomic nvtxRangeId_t last_id;
static pthread_key_t stack_key;
static bool has_stack_key;

static void narrow(const wchar_t *wide, char *name)
{
    wchar_t letters[NAME_BYTES];
    size_t count = peek_some((uintptr_t)wide, letters, sizeof letters) / sizeof *letters;
    size_t used = 0;
    for (size_t i = 0; i < count && letters[i] && used + UTF8_LONGEST < NAME_BYTES; i++)
        used += utf8_encode((uint32_t)letters[i], name + used);
    name[used] = '\0';
}

static void open_range(struct open_range *range, const void *domain,
                       const nvtxEventAttributes_t *given)
{
    int64_t entered_ns = clock_now_ns();
    nvtxEventAttributes_t event;
    if (!peek_into(&event, given))
        event = (nvtxEventAttributes_t){0};
    *range->name = '\0';
    if (event.messageType == NVTX_MESSAGE_TYPE_ASCII)
        peek_text(event.message.ascii, range->name, NAME_BYTES);
    else if (event.messageType == NVTX_MESSAGE_TYPE_REGISTERED)
        peek_text((const char *)event.message.registered, range->name, NAME_BYTES);
    else if (event.messageType == NVTX_MESSAGE_TYPE_UNICODE)
        narrow(event.message.unicode, range->name);
    range->domain = domain;
    range->thread = publish_thread();
    range->start_ns = clock_now_ns();
    if (event.payloadType == PAYLOADS_EVENT_TYPE && event.reserved0 > 0)
        /* NOLINTNEXTLINE(performance-no-int-to-ptr): NVTX passes the address as a number */
        nccl_note_payload(domain, range->name, (const void *)(uintptr_t)event.payload.ullValue);
    calls_charge(entered_ns);
}

static void close_range(const struct open_range *range, uint32_t end_thread)
{
    if (!publish_is_on() || !publish_covers(range->start_ns))
        return;
    int64_t end_ns = clock_now_ns();
    char text[2 * NAME_BYTES];
    char *name = text + strlen(peek_text(range->domain, text, NAME_BYTES));
    stpcpy(name, range->name);
    struct record_range body = {.start_ns = range->start_ns,
                                .end_ns = end_ns,
                                .thread = range->thread,
                                .end_thread = end_thread,
                                .domain_length = (uint32_t)(name - text)};
    publish(&(struct record){.type = RECORD_RANGE, .as.range = body, .text = text});
    calls_charge(end_ns);
}

static struct range_stack *own_stack(void)
{
    return thread_memory_under(stack_key, sizeof(struct range_stack));
}

static int domain_push(nvtxDomainHandle_t domain, const nvtxEventAttributes_t *event)
{
    struct range_stack *stack = own_stack();
    if (!stack)
        return NVTX_NO_PUSH_POP_TRACKING;
    if (stack->depth < MAX_DEPTH)
        open_range(&stack->ranges[stack->depth], domain, event);
    else
        publish_health(HEALTH_RANGES_LOST, 1, NULL);
    return stack->depth++;
}

/* Each domain nests on its own, so the range that ends need not be the topmost. */
static int pop_with_payloads(nvtxDomainHandle_t domain, const struct nvtx_payload *payloads,
                             size_t count)
{
    struct range_stack *stack = own_stack();
    if (!stack)
        return NVTX_NO_PUSH_POP_TRACKING;
    if (stack->depth > MAX_DEPTH)
        return --stack->depth;
    int at = stack->depth - 1;
    while (at >= 0 && stack->ranges[at].domain != domain)
        at--;
    if (at < 0)
        return -1;
    nccl_note_payload((const char *)domain, stack->ranges[at].name, count ? payloads : NULL);
    close_range(&stack->ranges[at], 0);
    stack->depth--;
    memmove(&stack->ranges[at], &stack->ranges[at + 1],
            (size_t)(stack->depth - at) * sizeof *stack->ranges);
    return at;
}

static int domain_pop(nvtxDomainHandle_t domain)
{
    return pop_with_payloads(domain, NULL, 0);
}

static nvtxRangeId_t domain_start(nvtxDomainHandle_t domain, const nvtxEventAttributes_t *event)
{
    for (int attempt = 0; attempt < MAX_STARTED; attempt++) {
        nvtxRangeId_t id = atomic_fetch_add(&last_id, 1) + 1;
        nvtxRangeId_t vacant = 0;
        if (atomic_compare_exchange_strong(&started[id % MAX_STARTED].id, &vacant, id)) {
            open_range(&started[id % MAX_STARTED].range, domain, event);
            return id;
        }
    }
    publish_health(HEALTH_RANGES_LOST, 1, NULL);
    return 0;
}

static void domain_end(nvtxDomainHandle_t domain, nvtxRangeId_t id)
{
    (void)domain;
    if (!id || atomic_load(&started[id % MAX_STARTED].id) != id)
        return;
    close_range(&started[id % MAX_STARTED].range, publish_thread());
    atomic_store(&started[id % MAX_STARTED].id, 0);
}

#define ASCII_EVENT(text) \
    (&(nvtxEventAttributes_t){.messageType = NVTX_MESSAGE_TYPE_ASCII, .message.ascii = (text)})
#define WIDE_EVENT(text) \
    (&(nvtxEventAttributes_t){.messageType = NVTX_MESSAGE_TYPE_UNICODE, .message.unicode = (text)})

static int push_event(const nvtxEventAttributes_t *event)
{
    return domain_push(NULL, event);
}

static int push_ascii(const char *text)
{
    return domain_push(NULL, ASCII_EVENT(text));
}

static int push_wide(const wchar_t *text)
{
    return domain_push(NULL, WIDE_EVENT(text));
}

static int pop(void)
{
    return domain_pop(NULL);
}

static nvtxRangeId_t start_event(const nvtxEventAttributes_t *event)
{
    return domain_start(NULL, event);
}

static nvtxRangeId_t start_ascii(const char *text)
{
    return domain_start(NULL, ASCII_EVENT(text));
}

static nvtxRangeId_t start_wide(const wchar_t *text)
{
    return domain_start(NULL, WIDE_EVENT(text));
}

static void end(nvtxRangeId_t id)
{
    domain_end(NULL, id);
}

/* The handle of a domain or a registered string is its text. Equal texts share one copy, which
 * lasts as long as the process. */
static const char *keep_text(const char *given)
{
    struct kept {
        struct kept *next;
        char text[];
    };
    static struct kept *_Atomic buckets[256];
    char text[NAME_BYTES];
    size_t length = strlen(peek_text(given, text, sizeof text));
    uint8_t hash = 0;
    for (size_t i = 0; i < length; i++)
        hash = (uint8_t)(hash * 31 + text[i]);
    for (struct kept *kept = buckets[hash]; kept; kept = kept->next)
        if (strcmp(kept->text, text) == 0)
            return kept->text;
    struct kept *kept = calloc(1, sizeof *kept + length + 1);
    if (!kept)
        return NULL;
    memcpy(kept->text, text, length);
    kept->next = buckets[hash];
    while (!atomic_compare_exchange_weak(&buckets[hash], &kept->next, kept))
        continue;
    return kept->text;
}

static const char *keep_wide(const wchar_t *text)
{
    char name[NAME_BYTES];
    narrow(text, name);
    return keep_text(name);
}

static const char *register_ascii(nvtxDomainHandle_t domain, const char *text)
{
    (void)domain;
    return keep_text(text);
}

static const char *register_wide(nvtxDomainHandle_t domain, const wchar_t *text)
{
    (void)domain;
    return keep_wide(text);
}

static void name_thread_wide(uint32_t thread, const wchar_t *text)
{
    char name[NAME_BYTES];
    narrow(text, name);
    labels_name_thread(thread, name);
}

static void name_stream_wide(void *stream, const wchar_t *text)
{
    char name[NAME_BYTES];
    narrow(text, name);
    labels_name_stream(stream, name);
}

#define HANDLER(module, name, function)                                                       \
    {                                                                                         \
        NVTX_CB_MODULE_##module, NVTX_CBID_##module##_##name, (NvtxFunctionPointer)(function) \
    }

static const struct {
    NvtxCallbackModule module;
    unsigned id;
    NvtxFunctionPointer function;
} handlers[] = {
    HANDLER(CORE, RangePushEx, push_event),
    HANDLER(CORE, RangePushA, push_ascii),
    HANDLER(CORE, RangePushW, push_wide),
    HANDLER(CORE, RangePop, pop),
    HANDLER(CORE, RangeStartEx, start_event),
    HANDLER(CORE, RangeStartA, start_ascii),
    HANDLER(CORE, RangeStartW, start_wide),
    HANDLER(CORE, RangeEnd, end),
    HANDLER(CORE, NameOsThreadA, labels_name_thread),
    HANDLER(CORE, NameOsThreadW, name_thread_wide),
    HANDLER(CUDA, NameCuStreamA, labels_name_stream),
    HANDLER(CUDA, NameCuStreamW, name_stream_wide),
    HANDLER(CUDART, NameCudaStreamA, labels_name_stream),
    HANDLER(CUDART, NameCudaStreamW, name_stream_wide),
    HANDLER(CORE2, DomainRangePushEx, domain_push),
    HANDLER(CORE2, DomainRangePop, domain_pop),
    HANDLER(CORE2, DomainRangeStartEx, domain_start),
    HANDLER(CORE2, DomainRangeEnd, domain_end),
    HANDLER(CORE2, DomainCreateA, keep_text),
    HANDLER(CORE2, DomainCreateW, keep_wide),
    HANDLER(CORE2, DomainRegisterStringA, register_ascii),
    HANDLER(CORE2, DomainRegisterStringW, register_wide),
};

bool nvtx_is_handler(uintptr_t function)
{
    for (size_t i = 0; i < sizeof handlers / sizeof *handlers; i++)
        if ((uintptr_t)handlers[i].function == function)
            return true;
    return false;
}

static void create_stack_key(void)
{
    has_stack_key = pthread_key_create(&stack_key, free) == 0;
}

bool nvtx_attach(const void *(*get_export_table)(uint32_t id))
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, create_stack_key);
    const NvtxExportTableCallbacks *callbacks = get_export_table(NVTX_ETID_CALLBACKS);
    if (!has_stack_key || !callbacks)
        return false;
    publish_start_ns();
    for (size_t i = 0; i < sizeof handlers / sizeof *handlers; i++) {
        NvtxFunctionTable table = NULL;
        unsigned size = 0;
        if (callbacks->GetModuleFunctionTable(handlers[i].module, &table, &size) && table &&
            handlers[i].id <= size && table[handlers[i].id])
            *table[handlers[i].id] = handlers[i].function;
    }
    return true;
}

static uint64_t register_schema(const char *domain, const struct nvtx_schema *given)
{
    struct nvtx_schema schema;
    if (!peek_into(&schema, given) || !(schema.valid_fields & PAYLOADS_SCHEMA_HAS_ID))
        return 0;
    nccl_note_schema(domain, &schema);
    return schema.id;
}

static uint8_t is_enabled(const char *domain)
{
    (void)domain;
    return 1;
}

bool nvtx_attach_extension(const struct nvtx_module *module)
{
    if (!has_stack_key || !module || module->module != PAYLOADS_MODULE || !module->segment_count ||
        module->segments->slot_count <= SLOT_IS_ENABLED)
        return false;
    module->segments->slots[SLOT_REGISTER_SCHEMA] = (intptr_t)register_schema;
    module->segments->slots[SLOT_POP] = (intptr_t)pop_with_payloads;
    module->segments->slots[SLOT_IS_ENABLED] = (intptr_t)is_enabled;
    return true;
}
