/* The records that an agent publishes and a record stream stores.
 *
 * A record is a header, a fixed body and, for some types, a NUL-terminated text, padded to eight
 * bytes. Bodies only grow at the end and numbers are never reused: a reader zero-extends a shorter
 * body, ignores the rest of a longer one, and skips unknown types. Times are CLOCK_MONOTONIC, and
 * every id is scoped by the process that published it. */
#pragma once

#include <stdint.h>

#define RECORD_VERSION 1
#define RECORD_ALIGNMENT 8
#define RECORD_MAX_TEXT 65535

enum record_type {
    RECORD_PADDING = 0,
    RECORD_SOURCE = 1,  /* record streams only: whose records follow */
    RECORD_PROCESS = 2, /* text: the command line */
    RECORD_END = 3,
    RECORD_HEALTH = 4,  /* text: detail, possibly empty */
    RECORD_SETTING = 5, /* no body; text: NAME=value */
    RECORD_DEVICE = 6,  /* text: its name */
    RECORD_CONTEXT = 7,
    RECORD_STREAM = 8,
    RECORD_KERNEL_NAME = 9, /* text: the symbol */
    RECORD_CALL_NAME = 10,  /* text: the function */
    RECORD_KERNEL = 11,
    RECORD_COPY = 12,
    RECORD_FILL = 13,
    RECORD_CALL = 14,       /* text: the touches of its operation; see touch_text.h */
    RECORD_CALL_ENTRY = 15, /* a call that may block has begun; its RECORD_CALL follows */
    RECORD_OVERHEAD = 16,
    RECORD_RANGE = 17,    /* text: its domain's name, and then its own */
    RECORD_FUNCTION = 18, /* text: the symbol */
    RECORD_STACK =
        19, /* rings only: a raw frame ends a stack, which the collector turns into a site */
    RECORD_SITE = 20, /* text: the site_fields, each ended by a newline */
    RECORD_GRAPH_EDGE = 21,
    RECORD_LABEL = 22, /* text: what the program calls a thread or a stream */
    RECORD_WINDOW = 23,
    RECORD_MIGRATION = 24,
    RECORD_BUFFER = 25,
    RECORD_GRAPH_NODE = 26, /* text: its touches */
    RECORD_RAW_FRAME = 27,  /* rings only; text: see struct record_raw_frame */
    RECORD_FRAME = 28,      /* text: the frame_fields, each ended by a newline */
    RECORD_SAMPLE = 29,     /* text, in rings only: a copy of a native stack; see stack_copy.h */
    RECORD_COLLECTIVE = 30, /* text: its kind, as its library names it */
    RECORD_GROUP = 31,
    RECORD_ENDING = 32, /* text: the type of an exception that nothing caught */
    RECORD_WORK = 33,   /* text: what its sizes leave out, such as "3x3, stride 2, dgrad" */
    RECORD_READING = 34,
    RECORD_DEVICE_LIMITS = 35,
    RECORD_CODE = 36,             /* rings only; text: its bytes; see code_text.h */
    RECORD_SAMPLED_FUNCTION = 37, /* rings only; text: the symbol */
    RECORD_PC_SAMPLES = 38,       /* rings only */
    RECORD_SOURCE_LINE = 39, /* text: its file; then, if that is known, a newline and its own */
    RECORD_STALL = 40,
    RECORD_BACKING = 41,
    RECORD_REFUSAL = 42,
    RECORD_MEMORY_READING = 43,
    RECORD_RESERVE = 44,
};

struct record_header {
    uint32_t size; /* of the whole record */
    uint16_t type;
    uint16_t body_size;
};

struct record_source {
    uint32_t source;
    uint32_t unused;
};

struct record_process {
    int64_t start_ns;
    int64_t start_unix_ns;
    uint32_t pid;
    uint32_t parent_pid;
    uint32_t cupti_version;
    uint32_t driver_version;
    uint32_t has_rank;
    uint32_t rank;
    int64_t launch_unix_ns; /* when the system started it; 0 if not known */
    uint32_t cores;         /* that it may use; 0 if not known */
    uint32_t unused;
};

struct record_end {
    int64_t end_ns;
};

/* How a process ended. Each of several such records adds what it knows. */
struct record_ending {
    uint32_t command_pid; /* 0, unless this is about the command of `ktrace run`, from any source */
    uint16_t has_status;
    uint8_t status, signal; /* one of them */
};

enum health_kind {
    HEALTH_DROPPED = 1, /* the ring was full */
    HEALTH_CUPTI_DROPPED = 2,
    HEALTH_CUT_SHORT = 3,  /* the process ended without its exit handlers */
    HEALTH_UNFINISHED = 4, /* operations without times */
    HEALTH_NOT_RECORDING = 5,
    HEALTH_DAMAGED = 6,
    HEALTH_CUPTI_ERROR = 7,
    HEALTH_RANGES_LOST = 8,
    HEALTH_RANGES_LATE = 9, /* NVTX started without the agent */
    HEALTH_BLIND = 10,      /* another tool took CUPTI's records */
    HEALTH_TRIMMED = 11,    /* older rows were deleted on request */
    HEALTH_IMPORTED = 12,   /* the text says what its format lacks */
    HEALTH_SAMPLED = 13,
    HEALTH_LEFT_OUT = 14, /* the text says what an importer passed over */
    HEALTH_FAULT = 15,    /* a call returned an error that ends its context */
    HEALTH_NO_MEMORY = 16,
    HEALTH_UNKNOWN_PYTHON = 17, /* the text is its version */
    HEALTH_WHOLE_GRAPHS = 18,
    HEALTH_REPAIRED = 19,
    HEALTH_BAD_TIMES = 20,
    HEALTH_UNREAD = 21, /* the text says what work an importer cannot read */
    HEALTH_CANNOT_PEEK = 22,
    HEALTH_LOST_LAUNCHES = 23,
    HEALTH_FAILED = 24,           /* only in the view, which derives it from how processes ended */
    HEALTH_NO_LINES = 25,         /* the text says why, and how to get them */
    HEALTH_NO_STALLS = 26,        /* the text says why */
    HEALTH_MAY_HAVE_RUN_OUT = 27, /* of memory; only the analysis finds this */
};

struct record_health {
    uint64_t count;
    uint32_t kind;
    uint32_t unused;
    int64_t since_ns; /* 0 unless it holds from a certain time on */
};

enum device_flag {
    DEVICE_WATCHDOG = 1,
    DEVICE_MPS = 2,
    DEVICE_MIG = 4,
};

struct record_device {
    uint8_t uuid[16];
    uint64_t memory_bytes;
    uint32_t device; /* the CUDA ordinal */
    uint32_t flags;
    int32_t major, minor;
    int32_t sms;
    int32_t copy_engines;
    int32_t sm_threads;
    int32_t sm_blocks;
    int32_t sm_registers;
    int32_t sm_shared_bytes;
    int32_t block_registers;
    int32_t block_shared_bytes;
    int32_t reserved_shared_bytes;
    int32_t memory_gb_per_s; /* at the peak; 0 if not known */
    /* The agent gives the address, and the collector puts the link in its place. */
    uint32_t pci_domain;
    uint8_t pci_bus, pci_slot;
    uint8_t pcie_generation, pcie_lanes; /* 0 if not known */
};

/* This and a reading are the collector's own. They belong to no process, so they name their GPU by
 * its UUID. */
struct record_device_limits {
    uint8_t uuid[16];
    uint32_t max_sm_mhz, power_limit_w, default_power_limit_w; /* 0 if not known, here and below */
    uint8_t pcie_generation, pcie_lanes;
    uint8_t has_c2c; /* NVLink-C2C joins it to its host */
    uint8_t unused;
};

/* What held a GPU's clocks down. */
enum throttle_reason {
    THROTTLE_POWER = 1, /* the driver's cap */
    THROTTLE_HEAT = 2,
    THROTTLE_BRAKE = 4,   /* the hardware's own slowdown, as for a failing power supply */
    THROTTLE_SETTING = 8, /* clocks that someone set */
};

#define FULL_ACTIVITY 1000

/* A GPU's state, whoever used it. The activities are means over its time; the rest was read at its
 * end. */
struct record_reading {
    uint8_t uuid[16];
    int64_t start_ns, end_ns;
    uint32_t sm_mhz, memory_mhz, power_w; /* 0 if not known */
    int32_t throttle_reasons;             /* negative if not known, here and below */
    int16_t sm_activity, tensor_activity, memory_activity; /* up to FULL_ACTIVITY */
    uint16_t unused;
};

/* The collector's own too: a GPU's memory at one moment, as the driver reports it. */
struct record_memory_reading {
    uint8_t uuid[16];
    int64_t at_ns;
    int64_t total_bytes, used_bytes; /* both with what the driver reserves */
    int64_t reserved_bytes;          /* negative if not known, here and below */
    int64_t own_bytes;               /* of the processes that are being recorded */
    int64_t other_bytes;             /* of the others that the driver lists */
};

struct record_context {
    uint32_t context;
    uint32_t device;
    uint32_t legacy_stream;
    uint32_t is_green;
    uint32_t parent; /* of a green one; 0 if not known, here and below */
    uint32_t sms;
};

enum stream_kind {
    STREAM_UNKNOWN = 0,
    STREAM_BLOCKING = 1,
    STREAM_NON_BLOCKING = 2,
    STREAM_LEGACY = 3,
};

struct record_stream {
    uint32_t context;
    uint32_t stream;
    int32_t priority; /* lower runs first */
    uint32_t kind;
};

struct record_name {
    uint32_t name;
    uint32_t unused;
};

/* What a kernel calls, directly or not, and what else its module shows. */
enum function_flag {
    FUNCTION_CALLS_OTHERS = 1, /* functions that were not inlined */
    FUNCTION_LAUNCHES = 2,
    FUNCTION_ALLOCATES = 4,
    FUNCTION_PRINTS = 8,       /* or asserts */
    FUNCTION_COOPERATIVE = 16, /* it was launched so by an attribute, which CUPTI leaves out */
    FUNCTION_HAS_GLOBALS = 32, /* its module has variables, constant ones too */
    /* Without this, the lack of a flag from FUNCTION_HAS_GLOBALS on proves nothing. */
    FUNCTION_WAS_EXAMINED = 64,
    /* It loads so many bytes at once from global memory. Loads of 2 and 4 have no flag. */
    FUNCTION_LOADS_1 = 128,
    FUNCTION_LOADS_8 = 256,
    FUNCTION_LOADS_16 = 512,
    FUNCTION_HAS_OTHER_CODE = 1024, /* which was not read, or may reach memory in other ways */
    /* All its own instructions were read. Without this, the flags below are never set. They show
     * what the code holds, not how often that runs. */
    FUNCTION_CODE_IS_KNOWN = 1 << 11,
    FUNCTION_USES_TENSOR_CORES = 1 << 12,
    FUNCTION_USES_FLOATS = 1 << 13, /* single-precision arithmetic */
    FUNCTION_USES_DOUBLES = 1 << 14,
    FUNCTION_WIDENS_FLOATS = 1 << 15, /* it converts floats to doubles, and doubles back */
    FUNCTION_USES_LOCAL_MEMORY = 1 << 16,
    FUNCTION_USES_ATOMICS = 1 << 17, /* on global memory */
    FUNCTION_USES_BARRIERS = 1 << 18,
};

/* A kernel as it was linked, whatever it is launched with. */
struct record_function {
    uint32_t device;
    uint32_t registers;
    uint32_t local_bytes; /* each thread's stack and spills */
    uint32_t flags;
    uint64_t key; /* by which touches name it */
};

#define CHANNEL_UNKNOWN UINT32_MAX

/* What kernels, copies and fills have in common. */
struct record_op {
    int64_t start_ns;
    int64_t end_ns;
    uint32_t correlation; /* equal to that of the call that issued it */
    uint32_t device;
    uint32_t context;
    uint32_t stream;
    uint32_t channel;
    uint32_t graph; /* 0 outside graphs */
};

enum work_kind {
    WORK_UNKNOWN = 0,
    WORK_MATMUL = 1,      /* `batch` products of an m x k and a k x n matrix */
    WORK_CONVOLUTION = 2, /* `batch` images; k channels in, n out, and m pixels of each output */
    WORK_ATTENTION = 3,   /* `batch` heads in all, of m queries and n keys, each of k numbers */
    WORK_STREAMING = 4,   /* m elements, each read or written once; only its bytes count */
    WORK_KIND_COUNT,
};

enum number_type {
    NUMBER_UNKNOWN = 0,
    NUMBER_FP64 = 1,
    NUMBER_FP32 = 2,
    NUMBER_TF32 = 3, /* FP32 in memory, which the library was allowed to round */
    NUMBER_FP16 = 4,
    NUMBER_BF16 = 5,
    NUMBER_FP8 = 6,
    NUMBER_FP4 = 7,
    NUMBER_INT8 = 8,
    NUMBER_TYPE_COUNT,
};

/* What one launch computes. It comes before the first kernel that names it. Of the kernels of one
 * library call, only the one that does the arithmetic has it; if several do, they divide it. */
struct record_work {
    uint32_t work; /* from 1 */
    uint16_t kind;
    uint16_t type; /* of its inputs */
    uint64_t batch, m, n, k;
    /* 0 if not known, here and above. A multiply-add is two, and masked attention counts only what
     * the mask leaves. */
    uint64_t flops;
    uint64_t bytes; /* of its operands, each once */
};

enum kernel_flag {
    KERNEL_CARVEOUT_REQUESTED = 1,
    KERNEL_COOPERATIVE = 2,
    /* In imports. For a grid, a block and registers, 0 already means unknown. */
    KERNEL_LACKS_SHARED = 4,
    KERNEL_LACKS_LOCAL = 8,
};

struct record_kernel {
    struct record_op op;
    uint32_t name;
    uint32_t grid[3];
    uint32_t block[3];
    uint32_t registers;
    uint32_t static_shared_bytes;
    uint32_t dynamic_shared_bytes;
    uint32_t local_bytes;         /* for each thread */
    uint32_t shared_config_bytes; /* each SM's shared memory while it ran */
    uint64_t local_total_bytes;   /* the context's local-memory pool at its launch */
    uint32_t flags;
    uint32_t node; /* in its graph */
    uint32_t cluster_blocks;
    uint32_t most_clusters; /* that fit on the device at once */
    uint32_t work;          /* the number of its RECORD_WORK, or 0 */
    uint32_t unused;
};

enum copy_direction {
    COPY_UNKNOWN = 0,
    COPY_TO_DEVICE = 1,
    COPY_TO_HOST = 2,
    COPY_IN_DEVICE = 3,
    COPY_IN_HOST = 4,
    COPY_PEER = 5,
    COPY_DIRECTION_COUNT,
};

enum memory_kind {
    MEMORY_UNKNOWN = 0,
    MEMORY_PAGEABLE = 1,
    MEMORY_PINNED = 2,
    MEMORY_DEVICE = 3,
    MEMORY_ARRAY = 4,
    MEMORY_MANAGED = 5,
    MEMORY_KIND_COUNT,
};

/* A copy, or a fill, which has only a destination. */
struct record_transfer {
    struct record_op op;
    uint64_t bytes;
    uint16_t direction;
    uint16_t source;
    uint16_t destination;
    uint16_t unused;
    uint32_t node; /* in its graph */
    uint32_t unused_too;
};

enum call_flag {
    CALL_POLLED = 1, /* stands for a run of queries, from the first one's start */
    CALL_HAS_PRIORITY = 2,
    /* A call can wait for or signal several things: a batch of memory operations, semaphores, or
     * the events in a launch's attributes. Each is a further record with the call's name, one of
     * these two flags, no length and no correlation. */
    CALL_WAITS = 4,
    CALL_SIGNALS = 8,
};

#define CALL_NOT_READY 600 /* the result of a query whose work is still running */

struct record_call {
    int64_t start_ns;
    int64_t end_ns;
    uint64_t event; /* its handle, a semaphore's, or the address of a value; or 0 */
    uint64_t bytes; /* of an allocation, or 0 */
    uint32_t correlation;
    uint32_t thread;
    uint32_t context;
    uint32_t stream; /* 0 if it takes none, or if its operation tells */
    uint32_t result;
    uint16_t name;
    uint16_t flags;
    uint64_t stack;   /* the number of its RECORD_STACK, or 0 */
    int32_t priority; /* that a launch asked for, in place of its stream's */
    /* The agent's own time on this thread, from the end of the call before; 0 if not known. */
    uint32_t tracer_ns;
};

/* A frame under its callers, as the agent sees it. Its text is a line with tabs between the fields:
 * "P" LINE FUNCTION QUALIFIED_NAME FILE for Python, or "N" OFFSET MODULE, in decimal, for native
 * code. It is empty for a frame that only the interpreter cares about. A stack goes by the key of
 * its innermost one.
 */
struct record_raw_frame {
    uint64_t key, parent; /* 0 for the outermost */
    uint64_t native;      /* a native stack that stands in its place, under Python's frames; or 0 */
};

enum frame_field {
    FRAME_FUNCTION,
    FRAME_FILE,
    FRAME_MODULE,
    FRAME_SHAPES, /* of an operator's inputs */
    FRAME_CLASS,  /* that defines a Python method */
    FRAME_FIELD_COUNT,
};

enum frame_flag {
    FRAME_IS_OWN = 1, /* it is the user's code, and no library's */
};

/* A frame with its names. It comes after its parent. */
struct record_frame {
    uint32_t frame, parent; /* 0 for the outermost */
    uint32_t line;
    uint32_t flags;
    uint64_t offset; /* in the module, where it has no line */
};

enum thread_state {
    THREAD_RUNNING = 0,
    THREAD_GIL = 1, /* waiting for Python's interpreter lock */
    THREAD_GC = 2,
    THREAD_IO = 3,
    THREAD_WAITING = 4,
    THREAD_DESCHEDULED = 5,
    THREAD_STATE_COUNT,
};

/* What a thread that is asleep waits for. */
enum wait_kind {
    WAITS_UNKNOWN = 0,
    WAITS_FOR_THREAD = 1, /* on a lock or a condition */
    WAITS_FOR_EVENT = 2,  /* on any of several descriptors, or for a connection */
    WAITS_FOR_PEER = 3,   /* on one pipe or socket */
    WAITS_FOR_CHILD = 4,
    WAITS_FOR_TIME = 5,
    WAIT_KIND_COUNT,
};

/* A time in which a thread stayed in one state and at one place, outside CUDA. */
struct record_sample {
    int64_t start_ns, end_ns;
    uint64_t stack; /* 0 if not known */
    uint32_t thread;
    uint32_t holder; /* of the interpreter lock that it waits for, or 0 */
    uint16_t state;
    uint16_t wait;
    uint32_t unused;
};

enum site_field {
    SITE_FUNCTION,
    SITE_FILE,
    SITE_MODULE,
    SITE_SOURCE, /* the line's text */
    SITE_VIA,    /* the library code through which it reached CUDA */
    SITE_FIELD_COUNT,
};

/* Of a stack, or of its site. A later site for the same stack replaces an earlier one. */
struct record_site {
    uint64_t stack;
    uint64_t offset; /* in the module */
    uint32_t line;
    uint32_t frame; /* the stack's innermost, or 0 */
};

struct record_graph_edge {
    uint32_t graph;
    uint32_t from, to; /* nodes */
    uint32_t unused;
};

struct record_label {
    uint32_t thread, stream; /* one of them */
};

/* A process records from its start, until a window says otherwise. */
struct record_window {
    int64_t at_ns;
    uint32_t is_open;
    uint32_t is_rest; /* it closes until the next burst */
};

enum overhead_kind {
    OVERHEAD_OTHER = 0,
    OVERHEAD_COMPILER = 1,
    OVERHEAD_MODULE_LOAD = 2,
    OVERHEAD_FUNCTION_LOAD = 3,
    OVERHEAD_QUEUE_FULL = 4,
    OVERHEAD_PROFILER_FLUSH = 5,
    OVERHEAD_PROFILER_BUFFER = 6,
    OVERHEAD_PROFILER_SETUP = 7,
    OVERHEAD_PAUSED = 8,  /* between two windows */
    OVERHEAD_RESTING = 9, /* between two bursts */
    OVERHEAD_KIND_COUNT,
};

struct record_overhead {
    int64_t start_ns;
    int64_t end_ns;
    uint32_t kind;
    uint32_t thread;
    uint32_t correlation;
    uint32_t unused;
};

struct record_range {
    int64_t start_ns;
    int64_t end_ns;
    uint32_t thread;
    uint32_t end_thread; /* 0 for a pushed range, which belongs to its one thread */
    uint32_t domain_length;
    uint32_t unused;
};

/* Managed memory that the driver moved. */
struct record_migration {
    int64_t start_ns;
    int64_t end_ns;
    uint64_t bytes;
    uint32_t device;
    uint16_t direction;
    uint16_t was_requested; /* by a prefetch call, rather than by a fault */
};

enum buffer_kind {
    BUFFER_DEVICE = 0,
    BUFFER_PINNED = 1,
    BUFFER_MANAGED = 2,
    BUFFER_POOL = 3,
    BUFFER_VIRTUAL = 4,  /* a range of addresses, whatever is mapped into it */
    BUFFER_IMPORTED = 5, /* another process's */
    /* 6 stood for a texture object, and had no bytes. */
};

enum buffer_event {
    BUFFER_ALLOCATED = 0,
    BUFFER_FOUND = 1, /* the driver knows it; its allocation may not have been seen */
    BUFFER_FREED = 2,
    BUFFER_EXPORTED = 3,      /* to another process */
    BUFFER_CONTEXT_ENDED = 4, /* and took its buffers along; only the time and the context count */
};

struct record_buffer {
    int64_t at_ns;
    uint64_t address;
    uint64_t bytes;
    uint64_t stack;
    uint32_t stream; /* of a stream-ordered call, or 0 */
    uint16_t kind;
    uint16_t event;
    uint32_t is_registered; /* the program's own pages, which it may have mapped elsewhere too */
    uint32_t device;        /* its ordinal plus one; 0 if not known, here and below */
    uint32_t context;       /* that allocated it; may be 0 if a pool did */
    uint32_t unused;
};

enum backing_event {
    BACKING_CREATED = 0,
    BACKING_RELEASED = 1,
    BACKING_MAPPED = 2,
    BACKING_UNMAPPED = 3, /* has no handle, and may cover several mappings */
};

/* The memory behind virtual ranges. It lasts until it has been both released and unmapped. */
struct record_backing {
    int64_t at_ns;
    uint64_t handle, address, bytes;
    uint64_t stack;
    uint32_t device; /* as in a buffer */
    uint16_t kind;   /* BUFFER_DEVICE or BUFFER_PINNED */
    uint16_t event;
};

/* The figures of a request for a GPU's memory that was not met. */
enum refusal_figure {
    REFUSAL_REQUESTED,
    /* Only a framework's error has these. */
    REFUSAL_FREE,    /* on the GPU */
    REFUSAL_PROCESS, /* all that the process had */
    REFUSAL_TENSORS,
    REFUSAL_CACHED,  /* that its allocator held, and no tensor used */
    REFUSAL_ALLOWED, /* the program's own cap */
    REFUSAL_FIGURE_COUNT,
};

struct record_refusal {
    int64_t at_ns;
    uint64_t stack;
    uint32_t device;      /* as in a buffer */
    uint32_t is_uncaught; /* an exception that nothing caught, rather than a driver's call */
    int64_t bytes[REFUSAL_FIGURE_COUNT]; /* negative if not known */
};

/* What a process holds of a GPU's memory that no allocation of its own shows. */
enum reserve_kind {
    RESERVE_POOLS,   /* all that the driver has reserved for them, in use or not */
    RESERVE_GRAPHS,  /* likewise, for the allocations that are nodes of graphs */
    RESERVE_CODE,    /* at least: the instructions of the kernels that were launched */
    RESERVE_TRACING, /* at least: CUPTI's buffers */
    RESERVE_KIND_COUNT,
};

/* It holds until the process's next one for that GPU. */
struct record_reserve {
    int64_t at_ns;
    uint32_t device; /* as in a buffer */
    uint32_t unused;
    int64_t bytes[RESERVE_KIND_COUNT]; /* negative if the driver would not say */
};

/* Stands for all the nodes of a graph that was updated, whose touches then no longer hold. */
#define NODE_UPDATED UINT32_MAX

struct record_graph_node {
    uint32_t graph, node;
    uint64_t stack;       /* that captured or added it, or 0 */
    uint32_t correlation; /* of that call, or 0 */
    uint32_t unused;
};

/* A thread asked for a collective, a send or a receive. One kernel can serve several. */
struct record_collective {
    int64_t at_ns;
    uint64_t group; /* equal on all its members; 0 if not known */
    /* That this member puts in or, if fewer, takes out; of an all-to-all, for each peer. 0 if not
     * known. */
    uint64_t bytes;
    uint32_t thread;
    uint32_t correlation; /* of its kernel, which then starts at `at_ns`; or 0 */
    int32_t peer;         /* or the root: a place in the group; -1 for none */
    uint32_t has_sequence;
    uint64_t sequence; /* its number in the group */
};

/* The process is a member of a communicator. A later record of the same group replaces this one. */
struct record_group {
    uint64_t group;
    int64_t place; /* from 0; while the size is not known, it only puts the members in order */
    uint32_t size; /* 0 if not known */
    uint32_t unused;
};

/* A part of a cubin. Only those that its sampled functions need are sent. */
struct record_code {
    uint64_t cubin;
    uint64_t offset, cubin_bytes;
};

/* It comes after its code. */
struct record_sampled_function {
    uint64_t function;
    uint64_t cubin; /* 0 if its code is not known */
};

/* What a warp was doing when the GPU sampled it, by NVIDIA's names. */
enum warp_state {
    WARP_OTHER = 0,
    WARP_SELECTED = 1,     /* it issued an instruction */
    WARP_NOT_SELECTED = 2, /* it could have, but another did */
    WARP_WAIT = 3,         /* for a result of fixed latency */
    WARP_MATH_PIPE_THROTTLE = 4,
    WARP_DISPATCH_STALL = 5,
    WARP_BRANCH_RESOLVING = 6,
    WARP_LONG_SCOREBOARD = 7,  /* for global or local memory */
    WARP_SHORT_SCOREBOARD = 8, /* for shared memory, or a special function */
    WARP_LG_THROTTLE = 9,      /* the queue to global and local memory is full */
    WARP_TEX_THROTTLE = 10,
    WARP_MIO_THROTTLE = 11, /* the queue to shared memory and the special functions is full */
    WARP_DRAIN = 12,        /* it has ended, but its stores have not */
    WARP_BARRIER = 13,
    WARP_MEMBAR = 14,
    WARP_GMMA = 15,
    WARP_NO_INSTRUCTIONS = 16,
    WARP_IMC_MISS = 17,
    WARP_SLEEPING = 18,
    WARP_STATE_COUNT,
};

/* Warps that were next to run one instruction. */
struct record_pc_samples {
    uint64_t function;
    uint32_t offset; /* in the function */
    uint32_t device;
    uint32_t state;
    uint32_t samples;
    uint32_t idle_samples; /* those of them in which the warp's scheduler issued nothing */
    uint32_t unused;
};

struct record_source_line {
    uint32_t source_line; /* from 1 */
    uint32_t line;
};

enum instruction_kind {
    INSTRUCTION_UNKNOWN = 0, /* its code was not read */
    INSTRUCTION_OTHER = 1,
    INSTRUCTION_FLOAT = 2, /* arithmetic in single or half precision */
    INSTRUCTION_DOUBLE = 3,
    INSTRUCTION_TENSOR = 4,
    INSTRUCTION_LOAD = 5, /* from global memory; so are the next two */
    INSTRUCTION_STORE = 6,
    INSTRUCTION_ATOMIC = 7,
    INSTRUCTION_LOCAL = 8,
    INSTRUCTION_SHARED = 9,
    INSTRUCTION_SHARED_ATOMIC = 10,
    INSTRUCTION_BARRIER = 11,
    INSTRUCTION_KIND_COUNT,
};

/* The collector names the kernels of its stalls by numbers from this one up. */
#define FIRST_STALLED_NAME (UINT32_C(1) << 31)

/* Samples of a kernel, put down to the instruction that they waited for. They add to the earlier
 * ones. With none, it only says that the line is the kernel's. */
struct record_stall {
    uint64_t samples, idle_samples;
    uint32_t device, name;
    uint32_t offset, blamed_offset; /* in the kernel's code */
    uint32_t source_line;           /* of the blamed instruction, as are the next two; or 0 */
    uint8_t instruction;
    uint8_t access_bytes; /* for each thread, or 0 */
    uint16_t state;
};

/* A decoded record. */
struct record {
    enum record_type type;
    union {
        struct record_source source;
        struct record_process process;
        struct record_end end;
        struct record_ending ending;
        struct record_health health;
        struct record_device device;
        struct record_device_limits device_limits;
        struct record_reading reading;
        struct record_context context;
        struct record_stream stream;
        struct record_name name;
        struct record_function function;
        struct record_work work;
        struct record_kernel kernel;
        struct record_transfer transfer;
        struct record_call call;
        struct record_overhead overhead;
        struct record_range range;
        struct record_site site;
        struct record_graph_edge graph_edge;
        struct record_label label;
        struct record_window window;
        struct record_migration migration;
        struct record_buffer buffer;
        struct record_backing backing;
        struct record_refusal refusal;
        struct record_reserve reserve;
        struct record_memory_reading memory_reading;
        struct record_graph_node graph_node;
        struct record_raw_frame raw_frame;
        struct record_frame frame;
        struct record_sample sample;
        struct record_collective collective;
        struct record_group group;
        struct record_code code;
        struct record_sampled_function sampled_function;
        struct record_pc_samples pc_samples;
        struct record_source_line source_line;
        struct record_stall stall;
    } as;
    const char *text; /* NULL or empty when it has none */
};
