#include "viewer-cli/model/cause.h"

#include <string.h>

static const struct cause_info causes[CAUSE_COUNT] = {
    [CAUSE_NONE] = {"none", CAUSE_NO_FIX, "did not wait", "it did not", "", "", ""},
    [CAUSE_HOST_SYNC] =
        {"host-sync", CAUSE_ON_HOST | CAUSE_ORDERS, "came late, after a synchronization",
         "its thread was in a device, stream or event synchronization, or polling for one",
         "issue all the work first and synchronize once; order streams with cudaStreamWaitEvent",
         "synchronizations return at once",
         "A thread that waits for the GPU cannot feed it. Until the call returns nothing more is "
         "issued, in any stream, and the GPU then idles for the length of the next launch. In "
         "PyTorch, .item(), .cpu(), print(tensor) and `if tensor:` all synchronize. Between "
         "kernels "
         "that each fill the GPU, a synchronization costs only microseconds.",
         "keep values on the GPU and read them less often: .item(), .cpu(), print and `if tensor:` "
         "all wait, as does .to() without non_blocking=True"},
    [CAUSE_BLOCKING_COPY] =
        {"blocking-copy", CAUSE_ON_HOST | CAUSE_ORDERS, "came late, after a synchronous copy",
         "its thread was in a synchronous copy",
         "use cudaMemcpyAsync on pinned memory, in the stream of the kernel that uses the data",
         "synchronous copies return at once, run at pinned speed, and move from the default stream "
         "to that of the neighbouring kernel",
         "cudaMemcpy returns when the copy has ended, and the copy first waits for earlier work in "
         "the default stream and in every blocking stream. A few bytes can therefore hold the "
         "thread for a whole kernel. If the host needs the value to go on, such as a convergence "
         "flag, fetch it less often or decide on the device."},
    [CAUSE_PAGEABLE_COPY] =
        {"pageable-copy", CAUSE_ON_HOST | CAUSE_ORDERS,
         "came late, after a copy of pageable memory",
         "its thread was in an \"async\" copy that blocked on pageable memory",
         "allocate the host buffer with cudaMallocHost",
         "pageable copies return at once, and run at pinned speed",
         "The GPU can only copy to and from pinned memory, so the driver passes other memory "
         "through a buffer of its own, on the calling thread. A download then returns only after "
         "the stream's earlier work and the copy itself; a large upload holds the thread about as "
         "long. Both are several times slower than with pinned memory.",
         "use pinned memory (pin_memory=True) with non_blocking=True, or read values back less "
         "often"},
    [CAUSE_ALLOCATION] =
        {"allocation", CAUSE_ON_HOST | CAUSE_ORDERS, "came late, after an allocation or a free",
         "its thread was in an allocation or a free",
         "allocate once and reuse the buffers, or use cudaMallocAsync and cudaFreeAsync",
         "allocations and frees take no time",
         "cudaFree and cudaFreeHost wait for all running kernels, like a device synchronization. "
         "cudaMalloc and cudaMallocHost do not, but are slow. They are blamed only if they left "
         "the "
         "GPU idle or took over a millisecond.",
         "keep shapes steady so that the caching allocator can reuse its blocks, and do not call "
         "empty_cache()"},
    [CAUSE_LOCAL_MEMORY] =
        {"local-memory", CAUSE_ON_HOST | CAUSE_ORDERS, "came late, after local memory was grown",
         "a launch drained the device to grow local memory",
         "call cudaDeviceSetLimit(cudaLimitStackSize, ...) at start-up, or shrink the kernel's "
         "stack",
         "launches do not wait for local memory to grow",
         "The driver keeps local memory for every thread that the GPU can hold. When a kernel "
         "needs "
         "more for each thread than any before it, its launch waits for all running work and then "
         "reallocates. Large local arrays, recursion and register spills all add to the need."},
    [CAUSE_LAUNCH_BLOCKING] =
        {"launch-blocking", CAUSE_ON_HOST, "came late, because each launch waits for its kernel",
         "CUDA_LAUNCH_BLOCKING is set", "unset CUDA_LAUNCH_BLOCKING", "launches return at once",
         "This debugging variable makes every launch return only when its kernel has ended, so one "
         "thread can never have two kernels in flight."},
    [CAUSE_QUEUE_FULL] =
        {"queue-full", CAUSE_ON_HOST, "came late, behind a full launch queue",
         "its thread was stuck on a full command buffer",
         "feed the streams in turn, or raise the queue's size with CUDA_SCALE_LAUNCH_QUEUES=4x",
         "launch queues never fill",
         "A queue holds about a thousand launches. Once it is full, each further launch waits for "
         "one to end. That is harmless while all work goes to that stream, but starves any other "
         "stream that the same thread feeds."},
    [CAUSE_LAUNCH_BOUND] =
        {"launch-bound", CAUSE_ON_HOST, "came late, as the host launches too slowly",
         "the host issues work more slowly than the GPU finishes it",
         "capture the launches in a CUDA graph, fuse kernels, or give each more work",
         "launches and the short times between them take no time, as in one graph launch",
         "Each launch costs the host a few microseconds, and a framework adds tens. With kernels "
         "shorter than that, the GPU runs dry after each. Tracing adds to a launch's cost, so the "
         "untraced program is somewhat less bound. Launches that were late only because a blocking "
         "call had emptied the queue are blamed on that call.",
         "use CUDA graphs (torch.compile with mode=\"reduce-overhead\"), fuse operations, or use "
         "larger batches"},
    [CAUSE_HOST_BUSY] =
        {"host-busy", CAUSE_ON_HOST, "came late, while the host was busy outside CUDA",
         "its thread was outside CUDA for a millisecond or more",
         "move that host work to another thread or out of the loop, or launch before doing it",
         "times outside CUDA of a millisecond or more shrink to nothing",
         "The thread made no recorded CUDA call: it was computing, reading data, waiting for a "
         "lock "
         "or descheduled. ktrace cannot see which; a CPU profiler can. The gain is an upper bound, "
         "reached only if all of that work leaves the thread.",
         "move that work off the thread: for data, give the DataLoader more workers"},
    [CAUSE_SLOW_CALL] = {"slow-call", CAUSE_ON_HOST, "came late, after a slow CUDA call",
                         "its thread was in some other long CUDA call: start-up, module loading, "
                         "graph instantiation",
                         "make that call once, before the work starts, and keep its result",
                         "those calls take no time",
                         "Creating contexts and streams, loading or compiling modules and "
                         "instantiating graphs take "
                         "from tens of microseconds to seconds. They are meant to happen once."},
    [CAUSE_STREAM_ORDER] =
        {"stream-order", CAUSE_ORDERS, "ran in turn in one stream, with room to spare",
         "it follows other work in its own stream or graph",
         "deal the repetitions over several streams, or batch them into one larger launch",
         "each stream's shortest repeating sequence is dealt over several streams",
         "A stream runs its operations one after another, which is usually what the program needs. "
         "It is a loss only when the repetitions of a loop are independent and each leaves much of "
         "the GPU, or the copy engines, unused. A trace cannot show independence; the steps of a "
         "solver or of training are not independent."},
    [CAUSE_DEFAULT_STREAM] =
        {"default-stream", CAUSE_ORDERS, "waited at the legacy default stream",
         "the legacy default stream fenced it",
         "keep work out of the default stream, or create the others with cudaStreamNonBlocking",
         "the default stream fences nothing",
         "Work in the legacy default stream, an event record included, waits for all earlier work "
         "in blocking streams, and all later work in those waits for it. Streams are blocking "
         "unless created with cudaStreamNonBlocking. Compiling with --default-stream per-thread "
         "also lifts the fence."},
    [CAUSE_EVENT_WAIT] =
        {"event-wait", CAUSE_ORDERS, "waited for another stream's event",
         "its stream waits for an event",
         "drop the cudaStreamWaitEvent, or record the event right after the work that is needed",
         "streams do not wait for events",
         "The program asked for this ordering, and it is often needed. It is a loss when the event "
         "covers more than the waiting stream depends on: an event stands for all earlier work in "
         "the stream that recorded it."},
    [CAUSE_HOST_CALLBACK] =
        {"host-callback", CAUSE_ON_HOST | CAUSE_ORDERS, "waited for a host function",
         "a host function ran, or queued behind another, before it",
         "have the host function only wake a worker thread, or queue it in a stream of its own",
         "host functions take no time",
         "A function queued with cudaLaunchHostFunc holds its stream until it returns, and those "
         "of "
         "all streams share one thread. They leave no record, so their length is inferred from "
         "when "
         "the work behind them started."},
    [CAUSE_LAZY_LOAD] =
        {"lazy-load", 0, "waited for code to be loaded at a first launch",
         "its code was loaded at first launch, which waits for running work",
         "set CUDA_MODULE_LOADING=EAGER, or launch each kernel once while warming up",
         "all code is loaded beforehand",
         "CUDA loads a kernel's code when it is first used. The launch returns at once, but the "
         "kernel starts only after all earlier kernels have ended. It happens once for each "
         "kernel, "
         "so it matters in short programs and for kernels that must run side by side."},
    [CAUSE_HARDWARE_QUEUE] =
        {"hardware-queue", 0, "waited behind another stream in a hardware queue",
         "its stream shares a channel with one whose head is waiting",
         "set CUDA_DEVICE_MAX_CONNECTIONS=32, or issue one operation to each stream in turn",
         "every stream has a channel of its own",
         "Streams are mapped onto channels, eight by default. A channel is served in order, so an "
         "operation that waits for its own stream holds up those of other streams behind it. "
         "Issuing all of one stream's work before the next one's makes this worst."},
    [CAUSE_GPU_FULL] =
        {"gpu-full", CAUSE_IS_LIMIT, "found no room on any SM",
         "no SM had room for a block; the limiter is threads, blocks, registers or shared memory",
         "nothing to fix with streams: only faster kernels will help",
         "blockers of a single wave lose their register or shared-memory limit; others stay",
         "Occupancy is not spare room. A kernel at 50% occupancy has used up some resource of "
         "every "
         "SM, and while it has blocks left to place, a later kernel gets none: two large grids "
         "overlap only in the first one's last wave. Only a blocker that fits in one wave can make "
         "room, by using fewer registers or less shared memory."},
    [CAUSE_CARVEOUT] =
        {"carveout", 0, "waited for the SMs to change their shared-memory configuration",
         "the SMs had room, but not under their current shared-memory configuration",
         "raise the blocker's cudaFuncAttributePreferredSharedMemoryCarveout",
         "SMs always offer all their shared memory",
         "An SM splits one memory between cache and shared memory, and can change the split only "
         "when it is empty. A kernel that uses little shared memory selects a small share, and so "
         "locks out one that needs more."},
    [CAUSE_COPY_ENGINE] =
        {"copy-engine", CAUSE_IS_LIMIT, "waited for another copy in the same direction",
         "another copy held the engine",
         "issue small, urgent copies first, or split large ones; their total time will not shrink",
         "a shorter copy goes ahead of a longer one",
         "Copies in one direction share one link and run in turn, whatever their streams. More "
         "streams cannot speed them up. Their order still matters when a kernel needs a small copy "
         "that is stuck behind a large one."},
    [CAUSE_DISPATCH] =
        {"dispatch", 0, "paid the GPU's fixed cost between operations",
         "the GPU has a fixed cost between queued operations, which adds up on tiny ones",
         "fuse the small kernels, or give each more work",
         "queued operations follow each other with no gap",
         "Even with work queued, a microsecond or more passes between the end of one operation and "
         "the start of the next in its stream. Tracing widens that gap a little."},
    [CAUSE_OTHER_PROCESS] = {"other-process", CAUSE_IS_LIMIT | CAUSE_NO_FIX,
                             "waited for another process", "another traced process had the device",
                             "give each process a GPU of its own, or share this one through MPS",
                             "nothing",
                             "Without MPS, processes take turns on a GPU in time slices, as do the "
                             "contexts of one. Processes that are not in the "
                             "trace cannot be seen, and their turns show as unexplained."},
    [CAUSE_PROFILER] =
        {"profiler", CAUSE_ON_HOST, "came late because of tracing", "tracing itself held it",
         "nothing to fix: an untraced run does not pay this", "the tracer's own work takes no time",
         "CUPTI reported that it was allocating or flushing buffers at that moment."},
    [CAUSE_UNEXPLAINED] =
        {"unexplained", CAUSE_IS_LIMIT | CAUSE_NO_FIX,
         "waited for a reason that the trace does not show", "none of the other causes fits",
         "look for other users of the GPU, managed-memory faults, and warnings in `ktrace info`",
         "nothing",
         "The operation started well after every gate that ktrace knows had opened, or the records "
         "that would tell are missing. Untraced processes, page migration, waits on memory values "
         "and a GPU waking from idle all look like this."},
};

const struct cause_info *cause_info(enum cause cause)
{
    return &causes[cause];
}

enum cause cause_named(const char *name)
{
    for (enum cause cause = CAUSE_NONE + 1; cause < CAUSE_COUNT; cause++)
        if (strcmp(causes[cause].name, name) == 0)
            return cause;
    return CAUSE_NONE;
}
