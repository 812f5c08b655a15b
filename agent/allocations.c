#include "agent/allocations.h"

#include "agent/libraries.h"
#include "agent/parameters.h"
#include "agent/peek.h"
#include "agent/publish.h"
#include "agent/reserves.h"
#include "agent/seen.h"
#include "agent/stacks.h"
#include "agent/thread_memory.h"
#include "base/clock.h"
#include "transport/plan.h"

enum {
    /* The driver takes device memory in pieces of 2 MiB, and packs smaller allocations into them.
     */
    PIECE_BITS = 21,
    ALIGNMENT_BITS = 8,
    RECENT_GRANULES = 1024,
};

static atomic_int granule_bits = PIECE_BITS;
static atomic_bool takes_every_stack;

/* A launch names many addresses. Neighbours share a cache line here, which they do not in `seen`.
 */
static _Atomic uint64_t recent_granules[RECENT_GRANULES];

void allocations_start(bool is_late)
{
    granule_bits = is_late ? ALIGNMENT_BITS : PIECE_BITS;
    takes_every_stack = plan_wants_tensors();
    for (size_t i = 0; i < RECENT_GRANULES; i++)
        recent_granules[i] = 0;
}

static void publish_buffer(struct record_buffer buffer)
{
    buffer.at_ns = clock_now_ns();
    publish(&(struct record){.type = RECORD_BUFFER, .as.buffer = buffer});
}

struct pointer {
    struct record_buffer buffer; /* no bytes if the driver does not know it */
    bool is_on_host;
};

static struct pointer ask_driver(uint64_t address)
{
    CUpointer_attribute attributes[] = {
        CU_POINTER_ATTRIBUTE_RANGE_START_ADDR, CU_POINTER_ATTRIBUTE_RANGE_SIZE,
        CU_POINTER_ATTRIBUTE_MEMORY_TYPE, CU_POINTER_ATTRIBUTE_IS_MANAGED,
        CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL};
    struct pointer pointer = {.buffer = {.event = BUFFER_FOUND}};
    unsigned type = 0;
    unsigned is_managed = 0;
    int ordinal = -1;
    void *values[] = {&pointer.buffer.address, &pointer.buffer.bytes, &type, &is_managed, &ordinal};
    if (!driver.get_pointer_attributes ||
        driver.get_pointer_attributes(sizeof values / sizeof *values, attributes, values,
                                      address) != CUDA_SUCCESS)
        return (struct pointer){0};
    pointer.buffer.kind = is_managed                   ? BUFFER_MANAGED
                          : type == CU_MEMORYTYPE_HOST ? BUFFER_PINNED
                                                       : BUFFER_DEVICE;
    pointer.buffer.bytes = type ? pointer.buffer.bytes : 0;
    pointer.buffer.device = ordinal < 0 ? 0 : (uint32_t)ordinal + 1;
    pointer.is_on_host = !is_managed && (!type || type == CU_MEMORYTYPE_HOST);
    return pointer;
}

void allocations_find(uint64_t address)
{
    uint64_t granule = address >> atomic_load_explicit(&granule_bits, memory_order_relaxed);
    /* A pair of small integers looks like an address too, and differs only in its high half. */
    _Atomic uint64_t *recent = &recent_granules[(granule + (address >> 32)) % RECENT_GRANULES];
    if (atomic_load_explicit(recent, memory_order_relaxed) == granule)
        return;
    atomic_store_explicit(recent, granule, memory_order_relaxed);
    if (!seen_first_time(seen_mix(RECORD_BUFFER, granule)))
        return;
    struct record_buffer buffer = ask_driver(address).buffer;
    if (buffer.bytes)
        publish_buffer(buffer);
}

bool allocations_is_host_memory(uint64_t address)
{
    return ask_driver(address).is_on_host;
}

uint32_t allocations_device_of(CUcontext context)
{
    uint32_t ordinal;
    return context && cupti.GetDeviceId(context, &ordinal) == CUPTI_SUCCESS ? ordinal + 1 : 0;
}

void allocations_note_context_end(CUcontext context)
{
    uint32_t id;
    if (cupti.GetContextId(context, &id) == CUPTI_SUCCESS)
        publish_buffer((struct record_buffer){.event = BUFFER_CONTEXT_ENDED, .context = id});
}

static void publish_allocation(struct record_buffer buffer, bool is_pooled)
{
    /* A pool's call is as quick and as common as a launch, and so gets its stack on the same terms.
     */
    bool matters =
        !is_pooled || takes_every_stack || seen_first_time(seen_mix(buffer.address, buffer.bytes));
    /* Its many sizes would push the launches' stacks out of those that a thread recognizes. */
    uint64_t hint = is_pooled ? BUFFER_POOL : buffer.bytes;
    buffer.stack = matters ? stacks_take(hint) : stacks_take_if_cheap(hint);
    buffer.event = BUFFER_ALLOCATED;
    publish_buffer(buffer);
}

/* A stream may be of another GPU than the current context is. */
static uint32_t device_of_stream(const CUpti_CallbackData *data, const struct record_buffer *buffer)
{
    struct thread_memory *memory = thread_memory();
    if (!memory)
        return ask_driver(buffer->address).buffer.device;
    uint64_t key = seen_mix((uintptr_t)data->context, buffer->stream);
    if (memory->pool.key != key || !memory->pool.device)
        memory->pool =
            (struct thread_pool){.key = key, .device = ask_driver(buffer->address).buffer.device};
    return memory->pool.device;
}

/* A pool that the call names may be of any GPU, or of pinned or managed memory. */
static void locate_in_named_pool(struct record_buffer *buffer)
{
    struct record_buffer found = ask_driver(buffer->address).buffer;
    buffer->kind = found.kind == BUFFER_DEVICE ? BUFFER_POOL : found.kind;
    buffer->device = found.device;
}

/* Most of these calls return the address through their first parameter, and take the size second.
 */
static void note_allocation(const CUpti_CallbackData *data, struct chosen_call kind)
{
    void *const *parameters = data->functionParams;
    struct record_buffer buffer = {.address = (uintptr_t)parameters[0],
                                   .bytes = (uintptr_t)parameters[1]};
    if (kind.memory != REGISTERS && !peek_into(&buffer.address, parameters[0]))
        return;
    switch (kind.memory) {
    case ALLOCATES_PITCHED:
        if (!peek_into(&buffer.bytes, parameters[1]))
            return;
        buffer.bytes *= (uintptr_t)parameters[3];
        break;
    case ALLOCATES_PINNED:
    case REGISTERS:
        buffer.kind = BUFFER_PINNED;
        buffer.is_registered = kind.memory == REGISTERS;
        break;
    case ALLOCATES_MANAGED:
        buffer.kind = BUFFER_MANAGED;
        break;
    case ALLOCATES_IN_STREAM:
        buffer.kind = BUFFER_POOL;
        buffer.stream = parameters_stream_id(data, kind, parameters[2]);
        buffer.device = device_of_stream(data, &buffer);
        break;
    case ALLOCATES_FROM_POOL:
        buffer.stream = parameters_stream_id(data, kind, parameters[3]);
        locate_in_named_pool(&buffer);
        break;
    case RESERVES:
        buffer.kind = BUFFER_VIRTUAL;
        break;
    case IMPORTS:
        buffer = ask_driver(buffer.address).buffer;
        buffer.kind = BUFFER_IMPORTED;
        break;
    default:
        break;
    }
    if (buffer.kind == BUFFER_POOL)
        reserves_note_pool_use(buffer.address);
    if (!buffer.device)
        buffer.device = allocations_device_of(data->context);
    bool is_pooled = kind.memory == ALLOCATES_IN_STREAM || kind.memory == ALLOCATES_FROM_POOL;
    buffer.context = data->context && !is_pooled ? data->contextUid : 0; /* that it ends with */
    publish_allocation(buffer, is_pooled);
}

/* A free is published on entry: by its exit, another thread may have been given the address. */
void allocations_note_call(const CUpti_CallbackData *data, struct chosen_call kind)
{
    void *const *parameters = data->functionParams;
    bool frees = kind.memory == FREES || kind.memory == FREES_IN_STREAM;
    if (frees != (data->callbackSite == CUPTI_API_ENTER))
        return;
    if (frees && parameters[0])
        publish_buffer((struct record_buffer){
            .address = (uintptr_t)parameters[0],
            .event = BUFFER_FREED,
            .stream = kind.memory == FREES ? 0 : parameters_stream_id(data, kind, parameters[1])});
    else if (kind.memory == EXPORTS)
        publish_buffer(
            (struct record_buffer){.address = (uintptr_t)parameters[1], .event = BUFFER_EXPORTED});
    else if (!frees)
        note_allocation(data, kind);
}
