/* One row for each cause, with all its traits and words. struct cause_info says what the fields
 * mean. A row that lacks one does not compile. */
/* clang-format off */

CAUSE(CAUSE_NONE,
      .name = "none",
      .traits = CAUSE_NO_FIX,
      .tie_rank = 0,
      .problem = "",
      .summary = "it did not",
      .note = "{op} was the first to run, or did not wait",
      .outside = NULL,
      .help = "",
      .torch_help = NULL,
      .replay = "",
      .explanation = "")

CAUSE(CAUSE_HOST_SYNC,
      .name = "host-sync",
      .traits = CAUSE_ON_HOST | CAUSE_ORDERS,
      .tie_rank = 0,
      .problem = "the host waits for the GPU, and issues no work meanwhile",
      .summary = "its thread was in a device, stream or event synchronization, or polling for one",
      .note = "{op} came late, after {call}",
      .outside = "asleep in a polling loop",
      .help = "issue all the work first and synchronize once; order streams with "
              "cudaStreamWaitEvent",
      .torch_help = "keep values on the GPU and read them less often: .item(), .cpu(), print and "
                     "`if tensor:` all wait. Add non_blocking=True to uploads, and never to a download",
      .replay = "synchronizations return at once",
      .explanation = "A thread that waits for the GPU cannot feed it. Until the call returns "
                     "nothing more is issued, in any stream, and the GPU then idles for the "
                     "length of the next launch. In PyTorch, .item(), .cpu(), print(tensor) and "
                     "`if tensor:` all synchronize. Between kernels that each fill the GPU, a "
                     "synchronization costs only microseconds.")

CAUSE(CAUSE_BLOCKING_COPY,
      .name = "blocking-copy",
      .traits = CAUSE_ON_HOST | CAUSE_ORDERS,
      .tie_rank = 0,
      .problem = "the host waits for a synchronous copy, and issues no work meanwhile",
      .summary = "its thread was in a synchronous copy",
      .note = "{op} came late, after {call}",
      .outside = NULL,
      .help = "use cudaMemcpyAsync on pinned memory, in the stream of the kernel that uses the "
              "data, and wait for that copy before the host reads or refills the memory",
      .torch_help = NULL,
      .replay = "synchronous copies return at once, run at pinned speed, and move from the "
                "default stream to that of the neighbouring kernel; a line that copies only a few "
                "times pays for pinning",
      .explanation = "cudaMemcpy returns when the copy has ended, and the copy first waits for "
                     "earlier work in the default stream and in every blocking stream. A few "
                     "bytes can therefore hold the thread for a whole kernel. If the host needs "
                     "the value to go on, such as a convergence flag, fetch it less often or "
                     "decide on the device.")

CAUSE(CAUSE_PAGEABLE_COPY,
      .name = "pageable-copy",
      .traits = CAUSE_ON_HOST | CAUSE_ORDERS,
      .tie_rank = 0,
      .problem = "a copy of pageable memory holds up the host, although it is asynchronous",
      .summary = "its thread was in an \"async\" copy that blocked on pageable memory",
      .note = "{op} came late, after {call}",
      .outside = NULL,
      .help = "use cudaMallocHost, and then wait for the copy before the host reads or refills "
              "the buffer",
      .torch_help = "use pin_memory=True, with non_blocking=True only for uploads, of tensors "
                     "that then stay unchanged",
      .replay = "pageable copies return at once, and run at pinned speed; a line that copies only "
                "a few times pays for pinning",
      .explanation = "The GPU can only copy to and from pinned memory, so the driver passes other "
                     "memory through a buffer of its own, on the calling thread. A download then "
                     "returns only after the stream's earlier work and the copy itself; a large "
                     "upload holds the thread about as long. Both are several times slower than "
                     "with pinned memory. Pinning takes about 0.4 s for each GiB, so it pays only "
                     "for memory that is copied again and again.")

CAUSE(CAUSE_ALLOCATION,
      .name = "allocation",
      .traits = CAUSE_ON_HOST | CAUSE_ORDERS,
      .tie_rank = 0,
      .problem = "allocating or freeing memory holds up the host",
      .summary = "its thread was in an allocation or a free",
      .note = "{op} came late, after {call}",
      .outside = NULL,
      .help = "allocate once, with a buffer for each stream. Device memory can instead come from "
              "cudaMallocAsync and cudaFreeAsync, in the stream that uses it",
      .torch_help = "keep shapes steady so that the caching allocator can reuse its blocks, and "
                     "do not call empty_cache()",
      .replay = "allocations and frees take no time",
      .explanation = "cudaFree and cudaFreeHost wait for all running kernels, like a device "
                     "synchronization. cudaMalloc and cudaMallocHost do not, but are slow. They "
                     "are blamed only if they left the GPU idle or took over a millisecond.")

CAUSE(CAUSE_MEMORY_PRESSURE,
      .name = "memory-pressure",
      .traits = CAUSE_ON_HOST | CAUSE_ORDERS,
      .tie_rank = 0,
      .problem = "memory is nearly full, so the allocator frees its cache and tries again",
      .summary = "its thread was freeing cached memory to retry an allocation",
      .note = "{op} came late, after {call}",
      .outside = NULL,
      .help = "leave more room on the GPU, by working on less data at a time; `ktrace memory` "
              "shows what holds it",
      .torch_help = "leave more room, with a smaller batch or, if sizes vary, with "
                    "PYTORCH_CUDA_ALLOC_CONF=expandable_segments:True; `ktrace memory` shows what "
                    "holds it",
      .replay = "the frees and the allocations of each retry take no time",
      .explanation = "When a caching allocator cannot get another block, it gives its unused ones "
                     "back and asks again. Those frees wait for all running kernels, and later "
                     "requests must go to the driver again. The run is then close to running out "
                     "of memory. Under a cap of PyTorch's own no call fails, and a retry is "
                     "inferred from frees and an allocation in one operator.")

CAUSE(CAUSE_LOCAL_MEMORY,
      .name = "local-memory",
      .traits = CAUSE_ON_HOST | CAUSE_ORDERS,
      .tie_rank = 0,
      .problem = "a launch waits for all running work, so that local memory can grow",
      .summary = "a launch drained the device to grow local memory",
      .note = "{op} came late, after {call}",
      .outside = NULL,
      .help = "call cudaDeviceSetLimit(cudaLimitStackSize, ...) at start-up, or shrink the "
              "kernel's stack",
      .torch_help = NULL,
      .replay = "launches do not wait for local memory to grow",
      .explanation = "The driver keeps local memory for every thread that the GPU can hold. When "
                     "a kernel needs more for each thread than any before it, its launch waits "
                     "for all running work and then reallocates. Large local arrays, recursion "
                     "and register spills all add to the need.")

CAUSE(CAUSE_LAUNCH_BLOCKING,
      .name = "launch-blocking",
      .traits = CAUSE_ON_HOST,
      .tie_rank = 0,
      .problem = "each launch waits for its kernel to end",
      .summary = "CUDA_LAUNCH_BLOCKING is set",
      .note = "{op} came late, after {call}",
      .outside = NULL,
      .help = "unset CUDA_LAUNCH_BLOCKING",
      .torch_help = NULL,
      .replay = "launches return at once",
      .explanation = "This debugging variable makes every launch return only when its kernel has "
                     "ended, so one thread can never have two kernels in flight.")

CAUSE(CAUSE_QUEUE_FULL,
      .name = "queue-full",
      .traits = CAUSE_ON_HOST,
      .tie_rank = 0,
      .problem = "a full launch queue keeps the host from feeding the other streams",
      .summary = "its thread was stuck on a full command buffer",
      .note = "{op} came late, after {call}",
      .outside = NULL,
      .help = "feed the streams in turn, or raise the queue's size with "
              "CUDA_SCALE_LAUNCH_QUEUES=4x",
      .torch_help = NULL,
      .replay = "launch queues never fill, unless all work is in one stream",
      .explanation = "A queue holds about a thousand launches. Once it is full, each further "
                     "launch waits for one to end. That is harmless while all work goes to that "
                     "stream, but starves any other stream that the same thread feeds.")

CAUSE(CAUSE_LAUNCH_BOUND,
      .name = "launch-bound",
      .traits = CAUSE_ON_HOST | CAUSE_STARVES | CAUSE_MAY_APPEAR,
      .tie_rank = 0,
      .problem = "the GPU finishes work faster than the host launches it",
      .summary = "the host issues work more slowly than the GPU finishes it",
      .note = "{op} could have started {time} sooner; a launch call takes about {launch_cost}",
      .outside = NULL,
      .help = "capture the launches in a CUDA graph if their arguments repeat, fuse kernels, or "
              "give each more work",
      .torch_help = "if shapes stay fixed, use CUDA graphs: torch.compile with "
                    "mode=\"reduce-overhead\", which takes tens of seconds once; clone any output "
                    "that must outlast its step. Or fuse operations, or use larger batches, which "
                    "changes how a model trains",
      .replay = "launches and the short times between them take no time, as in one graph launch",
      .explanation = "Each launch costs the host a few microseconds, and a framework adds tens. "
                     "With kernels shorter than that, the GPU runs dry after each. Tracing adds "
                     "to a launch's cost, so the untraced program is somewhat less bound. "
                     "Launches that were late only because a blocking call had emptied the queue "
                     "are blamed on that call.")

CAUSE(CAUSE_HOST_BUSY,
      .name = "host-busy",
      .traits = CAUSE_ON_HOST | CAUSE_STARVES | CAUSE_IS_HOST_TIME | CAUSE_IS_CEILING,
      .tie_rank = 0,
      .problem = "the GPU waits while the host does other work",
      .summary = "its thread was outside CUDA for a millisecond or more",
      .note = "{op} came late, after {call}",
      .outside = "outside CUDA",
      .help = "unless the launch needs it, move that host work after it, to a thread, or out of "
              "the loop",
      .torch_help = NULL,
      .replay = "times outside CUDA of a millisecond or more shrink to nothing",
      .explanation = "The thread made no recorded CUDA call. Samples split that time into parts, "
                     "by line and by what the thread was doing there. The gain of the whole is an "
                     "upper bound, reached only if all of that work disappears; each part has the "
                     "gain of its own advice.")

CAUSE(CAUSE_SLOW_CALL,
      .name = "slow-call",
      .traits = CAUSE_ON_HOST | CAUSE_IS_HOST_TIME,
      .tie_rank = 0,
      .problem = "a slow CUDA call holds up the host",
      .summary = "its thread was in some other long CUDA call: start-up, module loading, sharing "
                 "memory, building or updating a graph",
      .note = "{op} came late, after {call}",
      .outside = "compiling code",
      .help = "if its arguments repeat, make that call once, beforehand, and keep its result",
      .torch_help = NULL,
      .replay = "those calls take no time",
      .explanation = "Creating contexts and streams, loading or compiling modules, sharing or "
                     "importing memory and instantiating graphs take from tens of microseconds to "
                     "seconds. They are meant to happen once. Capturing or updating a graph "
                     "counts too, however short each call is.")

CAUSE(CAUSE_RECOMPILES,
      .name = "recompiles",
      .traits = CAUSE_ON_HOST | CAUSE_STARVES | CAUSE_IS_HOST_TIME | CAUSE_IS_CEILING,
      .tie_rank = 0,
      .problem = "code is built or loaded again and again",
      .summary = "its thread was building, tuning or loading code at a line that had run before",
      .note = "{op} came late, after {call}",
      .outside = "building code",
      .help = "keep each kernel once it is built and loaded, and pass what varies as an argument; "
              "if a library builds one for each shape, pad the inputs to a few shapes",
      .torch_help = "pad the inputs to a few fixed shapes, and mask the padding out, so that the "
                    "libraries can reuse the code that they build",
      .replay = "building and loading code at a line that has run before takes no time",
      .explanation = "Compilers and libraries build a kernel for each new shape or constant. A "
                     "loop whose shapes keep changing then builds in every step, which takes far "
                     "longer than running the kernel. The first pass through a line does not "
                     "count. It takes stacks to tell, so without them this is host-busy.")

CAUSE(CAUSE_STREAM_ORDER,
      .name = "stream-order",
      .traits = CAUSE_ORDERS | CAUSE_REDESIGNS | CAUSE_FILLS_SMS | CAUSE_NEVER_SERIALIZES,
      .tie_rank = 1,
      .problem = "work runs in turn in one stream, with room to spare",
      .summary = "it follows other work in its own stream or graph",
      .note = "{op} {waited} behind {blocker}",
      .outside = NULL,
      .help = "deal the unrelated work over several streams, which all wait and are waited for "
              "as this one is, or batch it into one larger launch",
      .torch_help = NULL,
      .replay = "each stream's chains, or else its repeats, are dealt over several streams",
      .explanation = "A stream runs its operations one after another, which is usually what the "
                     "program needs. It is a loss only when the repetitions of a loop are "
                     "unrelated and each leaves much of the GPU, or the copy engines, unused. "
                     "Operations that name a common buffer stay in order, as the steps of a "
                     "solver or of training must.")

CAUSE(CAUSE_DEFAULT_STREAM,
      .name = "default-stream",
      .traits = CAUSE_ORDERS | CAUSE_MAY_BE_HIDDEN | CAUSE_MAY_APPEAR | CAUSE_AT_OWN_CALL,
      .tie_rank = 4,
      .problem = "the legacy default stream keeps the other streams apart",
      .summary = "the legacy default stream fenced it",
      .note = "{op} {waited} behind the default stream's fence, for {blocker}",
      .outside = NULL,
      .help = "keep work out of the default stream, or create the others with "
              "cudaStreamNonBlocking; then synchronize wherever one stream needs another's data, "
              "as after set-up and before a download",
      .torch_help = NULL,
      .replay = "the default stream fences nothing",
      .explanation = "Work in the legacy default stream, an event record included, waits for all "
                     "earlier work in blocking streams, and all later work in those waits for it. "
                     "Streams are blocking unless created with cudaStreamNonBlocking. Compiling "
                     "with --default-stream per-thread also lifts the fence.")

CAUSE(CAUSE_EVENT_WAIT,
      .name = "event-wait",
      .traits = CAUSE_ORDERS,
      .tie_rank = 2,
      .problem = "a stream waits for an event of another",
      .summary = "its stream waits for an event",
      .note = "{op} {waited} for an event that was recorded after {blocker}",
      .outside = NULL,
      .help = "drop the cudaStreamWaitEvent, or record the event right after the work that is "
              "needed",
      .torch_help = NULL,
      .replay = "streams do not wait for events",
      .explanation = "The program asked for this ordering, and it is often needed. It is a loss "
                     "when the event covers more than the waiting stream depends on: an event "
                     "stands for all earlier work in the stream that recorded it.")

CAUSE(CAUSE_VALUE_WAIT,
      .name = "value-wait",
      .traits = CAUSE_IS_LIMIT | CAUSE_NO_FIX,
      .tie_rank = 3,
      .problem = "a stream waits for a value in memory or for a semaphore",
      .summary = "its stream waits for a value in memory or for an external semaphore",
      .note = "{op} {waited} in {call}, for a value that was set{after_blocker}",
      .outside = NULL,
      .help = "the program asked for this ordering: look at whatever sets the value",
      .torch_help = NULL,
      .replay = "nothing",
      .explanation = "cuStreamWaitValue32, cuStreamBatchMemOp and cudaWaitExternalSemaphoresAsync "
                     "hold a stream until another stream, a kernel, the host or another process "
                     "sets a value. Communication libraries hand data over in this way, so a "
                     "replay keeps the wait. If no stream of the trace wrote the value, the work "
                     "that it waited for is inferred from timing.")

CAUSE(CAUSE_HOST_CALLBACK,
      .name = "host-callback",
      .traits = CAUSE_ON_HOST | CAUSE_ORDERS,
      .tie_rank = 5,
      .problem = "a host function holds up its stream",
      .summary = "a host function ran, or queued behind another, before it",
      .note = "{op} {waited} for a host function from {call}, which ran for about {callback_time}",
      .outside = NULL,
      .help = "have the host function only wake a worker thread, or queue it in a stream of its "
              "own, behind an event",
      .torch_help = NULL,
      .replay = "host functions take no time",
      .explanation = "A function queued with cudaLaunchHostFunc holds its stream until it "
                     "returns, and those of all streams share one thread. They leave no record, "
                     "so their length is inferred from when the work behind them started.")

CAUSE(CAUSE_LAZY_LOAD,
      .name = "lazy-load",
      .traits = CAUSE_MAY_BE_HIDDEN | CAUSE_MAY_APPEAR | CAUSE_AT_OWN_CALL,
      .tie_rank = 6,
      .problem = "work waits while a kernel's code is loaded for its first launch",
      .summary = "its code was loaded at first launch, which waits for running work",
      .note = "{op} {waited} for code to be loaded, which waited for {blocker}{deadlock}",
      .outside = "loading code",
      .help = "set CUDA_MODULE_LOADING=EAGER, or launch each kernel once on dummy data while "
              "warming up",
      .torch_help = "each kernel is loaded only once: run a step on dummy data before the work that "
                    "is timed",
      .replay = "all code is loaded beforehand",
      .explanation = "CUDA loads a kernel's code when it is first used. The launch returns at "
                     "once, but the kernel starts only after all earlier kernels have ended. It "
                     "happens once for each kernel, so it matters in short programs and for "
                     "kernels that must run side by side. If a running kernel waits for the new "
                     "one, as a resident kernel waits for requests, the two deadlock.")

CAUSE(CAUSE_HARDWARE_QUEUE,
      .name = "hardware-queue",
      .traits = CAUSE_MAY_APPEAR,
      .tie_rank = 0,
      .problem = "streams share hardware queues, and wait for each other there",
      .summary = "its stream shares a channel with one whose head is waiting",
      .note = "{op} {waited} {behind_in_channel}",
      .outside = NULL,
      .help = "set CUDA_DEVICE_MAX_CONNECTIONS=32, unless your job sets it on purpose, or issue "
              "one operation to each stream in turn",
      .torch_help = NULL,
      .replay = "every stream has a channel of its own",
      .explanation = "Streams are mapped onto channels, eight by default. A channel is served in "
                     "order, so an operation that waits for its own stream holds up those of "
                     "other streams behind it. Issuing all of one stream's work before the next "
                     "one's makes this worst.")

CAUSE(CAUSE_GPU_FULL,
      .name = "gpu-full",
      .traits = CAUSE_IS_LIMIT | CAUSE_NEVER_SERIALIZES,
      .tie_rank = 0,
      .problem = "a kernel finds no room on the SMs",
      .summary = "no SM had room for a block; the limiter is threads, blocks, registers or shared "
                 "memory",
      .note = "{op} waited {time} for the {lacking} that {blocker} held. That has "
              "{blocker_waves}. Occupancy is not spare room",
      .outside = NULL,
      .help = "nothing to fix with streams: only faster kernels will help",
      .torch_help = NULL,
      .replay = "a blocker of a single wave loses its limit of registers, threads or shared "
                "memory, if half as much would let the other kernel in",
      .explanation = "Occupancy is not spare room. A kernel at 50% occupancy has used up some "
                     "resource of every SM, and while it has blocks left to place, a later kernel "
                     "gets none: two large grids overlap only in the first one's last wave. Only "
                     "a blocker that fits in one wave can make room, by using smaller blocks, fewer "
                     "registers or less shared memory.")

CAUSE(CAUSE_CARVEOUT,
      .name = "carveout",
      .traits = 0,
      .tie_rank = 0,
      .problem = "a kernel waits for the SMs to change how much shared memory they offer",
      .summary = "the SMs had room, but not under their current shared-memory configuration",
      .note = "{op} {waited} for more shared memory than the {shared_config} that {blocker} had "
              "set the SMs to",
      .outside = NULL,
      .help = "raise the blocker's cudaFuncAttributePreferredSharedMemoryCarveout",
      .torch_help = NULL,
      .replay = "SMs always offer all their shared memory",
      .explanation = "An SM splits one memory between cache and shared memory, and can change the "
                     "split only when it is empty. A kernel that uses little shared memory "
                     "selects a small share, and so locks out one that needs more.")

CAUSE(CAUSE_COPY_ENGINE,
      .name = "copy-engine",
      .traits = CAUSE_IS_LIMIT | CAUSE_MAY_APPEAR,
      .tie_rank = 0,
      .problem = "copies in one direction wait for each other",
      .summary = "another copy held the engine",
      .note = "{op} {waited} for the engine, held by {blocker}",
      .outside = NULL,
      .help = "issue small, urgent copies first, or split large ones; their total time will not "
              "shrink",
      .torch_help = NULL,
      .replay = "a shorter copy goes ahead of a longer one",
      .explanation = "Copies in one direction share one link and run in turn, whatever their "
                     "streams. More streams cannot speed them up. Their order still matters when "
                     "a kernel needs a small copy that is stuck behind a large one.")

CAUSE(CAUSE_DISPATCH,
      .name = "dispatch",
      .traits = CAUSE_MAY_APPEAR | CAUSE_IS_CEILING | CAUSE_NEVER_SERIALIZES,
      .tie_rank = 0,
      .problem = "the gaps between queued operations add up",
      .summary = "the GPU has a fixed cost between queued operations, which adds up on tiny ones",
      .note = "{op} {waited} after the end of {blocker}",
      .outside = NULL,
      .help = "fuse the small kernels, or give each more work",
      .torch_help = NULL,
      .replay = "queued operations follow each other with no gap",
      .explanation = "Even with work queued, a microsecond or more passes between the end of one "
                     "operation and the start of the next in its stream. Tracing widens that gap "
                     "a little.")

CAUSE(CAUSE_SLOWED,
      .name = "slowed",
      .traits = CAUSE_IN_KERNEL | CAUSE_IS_LIMIT | CAUSE_NEVER_SERIALIZES,
      .tie_rank = 0,
      .problem = "kernels take longer side by side than alone",
      .summary = "a kernel ran longer beside another than it does alone",
      .note = "{op} took {duration} beside {blocker}, and takes about {time_alone} "
              "alone{second_wave}",
      .outside = NULL,
      .help = "running these kernels side by side gains less than the timeline suggests: time "
              "them in turn too",
      .torch_help = NULL,
      .replay = "a kernel that needed a second wave gets many small blocks, which fill whatever "
                "room it has; other slowdowns stay",
      .explanation = "A grid that is sized to fill the GPU once needs a second wave when another "
                     "kernel holds even a few SMs, and then takes twice as long. That can be "
                     "fixed. Kernels that share SMs or memory bandwidth slow each other too, "
                     "which is the price of running them together.")

#include "viewer-cli/model/kernel_cause_rows.h"

CAUSE(CAUSE_UNPIPELINED,
      .name = "unpipelined",
      .traits = CAUSE_IN_KERNEL | CAUSE_IS_CEILING | CAUSE_REDESIGNS | CAUSE_AT_OWN_CALL |
                CAUSE_NEVER_SERIALIZES,
      .tie_rank = 0,
      .problem = "large copies and their kernels take turns",
      .summary = "large copies and their kernels took turns, although they use different engines",
      .note = "{op} took {duration}, and did not overlap {blocker}",
      .outside = NULL,
      .help = "if each part of the result needs only its own part of the input, split the data "
              "into chunks, and give each chunk's copies and kernels one of several streams",
      .torch_help = NULL,
      .replay = "of an upload, its kernels and the download, only a sixteenth of the shorter two "
                "stays, as with 16 chunks",
      .explanation = "A GPU can upload, compute and download at once. One large upload, followed "
                     "by its kernel and one large download, uses each engine in turn. Chunks in "
                     "several streams overlap them, and so does a second buffer in a loop. Only "
                     "copies of pinned memory count, since others cannot overlap. A trace does "
                     "not say whether the work can be split, so the gain is an upper bound.")

CAUSE(CAUSE_EXPOSED_COMMUNICATION,
      .name = "exposed-communication",
      .traits = CAUSE_IN_KERNEL | CAUSE_IS_CEILING | CAUSE_REDESIGNS | CAUSE_AT_OWN_CALL |
                CAUSE_NEVER_SERIALIZES,
      .tie_rank = 0,
      .problem = "collectives run with no compute beside them",
      .summary = "a collective ran with no compute beside it",
      .note = "{op} ran for {time} with no other kernel beside it. Some of that may be waiting for "
              "a late rank, which `ktrace ranks` shows",
      .outside = NULL,
      .help = "start each collective as soon as its data is ready, and wait for it only where its "
              "result is needed; or send less, or less often",
      .torch_help = "start each collective as soon as its data is ready, with async_op=True or "
                    "smaller DDP buckets, and wait for it where its result is needed; or send less, "
                    "as with no_sync() while gradients accumulate",
      .replay = "collectives lose the time in which no other kernel ran",
      .explanation = "A collective needs few SMs, so compute that does not depend on it can run "
                     "beside it. The time in which none does adds to the step. One rank's trace "
                     "cannot tell a transfer from waiting for a late rank, nor whether any compute "
                     "is free to move, so the gain is an upper bound.")

CAUSE(CAUSE_PAGE_MIGRATION,
      .name = "page-migration",
      .traits = CAUSE_IN_KERNEL | CAUSE_IS_CEILING | CAUSE_NEVER_SERIALIZES,
      .tie_rank = 0,
      .problem = "kernels stall while managed memory moves",
      .summary = "managed memory moved while a kernel ran",
      .note = "managed memory was moving for {time} of the {duration} that {op} took",
      .outside = NULL,
      .help = "call cudaMemPrefetchAsync ahead of the kernel, or keep the data on the device",
      .torch_help = NULL,
      .replay = "kernels lose the time in which pages were moving",
      .explanation = "A kernel that touches a managed page that is elsewhere stalls until the "
                     "driver has moved it. Prefetching moves the same bytes in larger pieces and "
                     "can overlap other work, so the gain is an upper bound. Only traces of "
                     "Nsight Systems and nvprof hold migrations.")

CAUSE(CAUSE_OTHER_PROCESS,
      .name = "other-process",
      .traits = CAUSE_IS_LIMIT | CAUSE_NO_FIX,
      .tie_rank = 0,
      .problem = "another process has the GPU",
      .summary = "another traced process had the device",
      .note = "{op} {waited} while the GPU ran {blocker}",
      .outside = NULL,
      .help = "give each process a GPU of its own, or share this one through MPS",
      .torch_help = NULL,
      .replay = "nothing",
      .explanation = "Without MPS, processes take turns on a GPU in time slices, as do the "
                     "contexts of one. Processes that are not in the trace cannot be seen, and "
                     "their turns show as unexplained.")

CAUSE(CAUSE_NO_WORK,
      .name = "no-work",
      .traits = CAUSE_NO_FIX,
      .tie_rank = 0,
      .problem = "the program has nothing to do",
      .summary = "the program had nothing to do",
      .note = "{op} came after {call}",
      .outside = "waiting for work",
      .help = "nothing to fix: the program was waiting for work",
      .torch_help = NULL,
      .replay = "nothing",
      .explanation = "The thread was asleep on a queue, a lock or its connections, and no other "
                     "thread was busy, as in a server between requests. That time is a part of the "
                     "idle time, and never a finding. Shares and gains leave it out.")

CAUSE(CAUSE_LATE_RANK,
      .name = "late-rank",
      .traits = CAUSE_NO_FIX,
      .tie_rank = 0,
      .problem = "another rank comes to the collectives late",
      .summary = "another rank came to the collective later",
      .note = "{op} {waited} for another rank",
      .outside = NULL,
      .help = "give `ktrace ranks` the traces of all the ranks, to find where the delay begins",
      .torch_help = NULL,
      .replay = "the late rank takes no longer between collectives than its peers do",
      .explanation = "A collective's kernel spins until the last member of its group has come. One "
                     "rank's trace cannot tell that from the transfer, so this is a cause of the "
                     "whole job, which `ranks`, `overlap` and `whatif` find from all its traces.")

CAUSE(CAUSE_PROFILER,
      .name = "profiler",
      .traits = CAUSE_ON_HOST | CAUSE_IS_HOST_TIME,
      .tie_rank = 0,
      .problem = "tracing holds up the host",
      .summary = "tracing itself held it",
      .note = "{op} {waited} while CUPTI was busy",
      .outside = "in the tracer",
      .help = "nothing to fix: an untraced run does not pay this",
      .torch_help = NULL,
      .replay = "the tracer's own work takes no time",
      .explanation = "CUPTI reported that it was allocating or flushing buffers at that moment.")

CAUSE(CAUSE_UNEXPLAINED,
      .name = "unexplained",
      .traits = CAUSE_IS_LIMIT | CAUSE_NO_FIX,
      .tie_rank = 0,
      .problem = "work waits for a reason that the trace does not show",
      .summary = "none of the other causes fits",
      .note = "{op} {waited} after all its known gates had opened",
      .outside = "where records may be missing",
      .help = "look for other users of the GPU, managed-memory faults, and warnings in `ktrace "
              "info`",
      .torch_help = NULL,
      .replay = "nothing",
      .explanation = "The operation started well after every gate that ktrace knows had opened, "
                     "or the records that would tell are missing. Untraced processes, page "
                     "migration that the trace lacks and a GPU waking from idle all look like "
                     "this.")
/* clang-format on */
