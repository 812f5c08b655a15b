-- Trace format 3. The tables are laid out for size, and views.sql is their public interface.
-- A launch adds one row to op and one to call, and all that repeats is stored once.

-- The status and the signal are those of the command of `ktrace run`, if it failed.
CREATE TABLE trace (
    start_unix_ns INTEGER,
    host TEXT,
    writer TEXT NOT NULL,
    closed INTEGER NOT NULL,
    exit_status INTEGER,
    signal INTEGER
);

-- It has paused if it ran for some time unrecorded.
CREATE TABLE process (
    id INTEGER PRIMARY KEY,
    pid INTEGER,
    parent_pid INTEGER,
    command TEXT,
    start_ns INTEGER,
    end_ns INTEGER,
    cupti_version INTEGER,
    driver_version INTEGER,
    rank INTEGER,
    exit_status INTEGER,
    signal INTEGER,
    exception TEXT,
    has_paused INTEGER,
    cores INTEGER
);

CREATE TABLE setting (process INTEGER NOT NULL, name TEXT NOT NULL, value TEXT NOT NULL);

-- Process 0 stands for the whole trace.
CREATE TABLE problem (
    process INTEGER,
    kind TEXT NOT NULL,
    message TEXT NOT NULL,
    count INTEGER NOT NULL,
    PRIMARY KEY (process, kind, message)
) WITHOUT ROWID;

CREATE TABLE device (
    id INTEGER PRIMARY KEY,
    name TEXT,
    uuid TEXT,
    major INTEGER,
    minor INTEGER,
    sms INTEGER,
    sm_threads INTEGER,
    sm_blocks INTEGER,
    sm_registers INTEGER,
    sm_shared_bytes INTEGER,
    block_registers INTEGER,
    block_shared_bytes INTEGER,
    reserved_shared_bytes INTEGER,
    memory_bytes INTEGER,
    copy_engines INTEGER,
    watchdog INTEGER,
    mps INTEGER,
    mig INTEGER,
    memory_gb_per_s INTEGER,
    pcie_generation INTEGER,
    pcie_lanes INTEGER,
    max_sm_mhz INTEGER,
    power_limit_w INTEGER,
    default_power_limit_w INTEGER,
    c2c INTEGER
);

CREATE TABLE context (
    process INTEGER,
    id INTEGER,
    device INTEGER,
    legacy_stream INTEGER,
    green INTEGER,
    parent INTEGER,
    sms INTEGER,
    PRIMARY KEY (process, id)
) WITHOUT ROWID;

CREATE TABLE stream (
    process INTEGER,
    id INTEGER,
    context INTEGER,
    kind TEXT,
    priority INTEGER,
    PRIMARY KEY (process, id)
) WITHOUT ROWID;

-- What the program calls a thread, or a stream.
CREATE TABLE label (
    process INTEGER,
    is_stream INTEGER,
    id INTEGER,
    text TEXT NOT NULL,
    PRIMARY KEY (process, is_stream, id)
) WITHOUT ROWID;

-- Of an instantiated graph. A node need not be an operation.
CREATE TABLE graph_edge (
    process INTEGER,
    graph INTEGER,
    node INTEGER,
    follows INTEGER,
    PRIMARY KEY (process, graph, node, follows)
) WITHOUT ROWID;

-- One for each distinct stack, so several can name the same line.
CREATE TABLE site (
    id INTEGER PRIMARY KEY,
    function TEXT,
    file TEXT,
    module TEXT,
    source TEXT,
    via TEXT,
    line INTEGER,
    offset INTEGER,
    frame INTEGER
);

-- A tree of all the stacks. A parent's id is lower than its children's.
CREATE TABLE frame (
    id INTEGER PRIMARY KEY,
    parent INTEGER,
    function TEXT,
    file TEXT,
    module TEXT,
    shapes TEXT,
    line INTEGER,
    offset INTEGER,
    own INTEGER NOT NULL,
    class TEXT
);

-- The name of a kernel, a range or a domain. Only kernels have a symbol.
CREATE TABLE name (id INTEGER PRIMARY KEY, text TEXT NOT NULL, symbol TEXT);

-- A kernel as it was linked. The flags are those of enum function_flag.
CREATE TABLE function (
    name INTEGER,
    device INTEGER,
    registers INTEGER,
    local_bytes INTEGER,
    flags INTEGER,
    PRIMARY KEY (name, device, registers)
) WITHOUT ROWID;

-- Where an operation ran. It has opaque work if one there, outside graphs, may use memory that it does
-- not name.
CREATE TABLE lane (
    id INTEGER PRIMARY KEY,
    process INTEGER NOT NULL,
    device INTEGER NOT NULL,
    context INTEGER NOT NULL,
    stream INTEGER NOT NULL,
    channel INTEGER,
    graph INTEGER,
    node INTEGER,
    has_opaque_work INTEGER
);

-- What an operation was: a kernel with its launch configuration, a copy or a fill. The columns from
-- work on are those of struct record_work.
CREATE TABLE shape (
    id INTEGER PRIMARY KEY,
    kind TEXT NOT NULL,
    direction TEXT,
    source TEXT,
    destination TEXT,
    device INTEGER,
    name INTEGER,
    grid_x INTEGER,
    grid_y INTEGER,
    grid_z INTEGER,
    block_x INTEGER,
    block_y INTEGER,
    block_z INTEGER,
    registers INTEGER,
    static_shared_bytes INTEGER,
    dynamic_shared_bytes INTEGER,
    local_bytes INTEGER,
    local_total_bytes INTEGER,
    shared_config_bytes INTEGER,
    carveout_requested INTEGER,
    cooperative INTEGER,
    blocks_per_sm INTEGER,
    occupancy REAL,
    limiter TEXT,
    cluster_blocks INTEGER,
    most_clusters INTEGER,
    work TEXT,
    type TEXT,
    batch INTEGER,
    m INTEGER,
    n INTEGER,
    k INTEGER,
    flops INTEGER,
    operand_bytes INTEGER,
    detail TEXT
);

CREATE TABLE op (
    id INTEGER PRIMARY KEY,
    start_ns INTEGER,
    duration_ns INTEGER,
    correlation INTEGER,
    lane INTEGER,
    shape INTEGER,
    bytes INTEGER
);

-- Who made a call, which one, and how it ended. The count is of such calls that name no memory.
CREATE TABLE call_info (
    id INTEGER PRIMARY KEY,
    process INTEGER NOT NULL,
    thread INTEGER NOT NULL,
    name TEXT NOT NULL,
    context INTEGER,
    stream INTEGER,
    result INTEGER,
    polled INTEGER NOT NULL,
    takes_event INTEGER NOT NULL,
    site INTEGER,
    effect TEXT,
    priority INTEGER,
    count INTEGER
);

-- The argument is an event's number if the call takes one, and otherwise a size in bytes.
CREATE TABLE call (
    id INTEGER PRIMARY KEY,
    start_ns INTEGER,
    duration_ns INTEGER,
    correlation INTEGER,
    info INTEGER,
    argument INTEGER,
    touch_set INTEGER,
    tracer_ns INTEGER
);

-- The uses are the starts of the calls that name it. An output is what some operation uses otherwise
-- than as a kernel's untyped input. It is sliced if any region of it has an offset. One that
-- was never freed is lost when its context is destroyed.
CREATE TABLE buffer (
    id INTEGER PRIMARY KEY,
    process INTEGER NOT NULL,
    kind TEXT NOT NULL,
    address INTEGER NOT NULL,
    bytes INTEGER NOT NULL,
    start_ns INTEGER,
    site INTEGER,
    stream INTEGER,
    end_ns INTEGER,
    end_stream INTEGER,
    exported INTEGER,
    registered INTEGER,
    holds_addresses INTEGER,
    first_use_ns INTEGER,
    last_use_ns INTEGER,
    is_output INTEGER,
    has_inner_pointer INTEGER,
    is_sliced INTEGER,
    device INTEGER,
    lost_ns INTEGER
);

-- The memory behind virtual buffers.
CREATE TABLE backing (
    id INTEGER PRIMARY KEY,
    process INTEGER NOT NULL,
    device INTEGER,
    kind TEXT NOT NULL,
    bytes INTEGER NOT NULL,
    start_ns INTEGER NOT NULL,
    end_ns INTEGER,
    site INTEGER
);

-- The columns from bytes on are those of enum refusal_figure.
CREATE TABLE refusal (
    process INTEGER NOT NULL,
    device INTEGER,
    at_ns INTEGER NOT NULL,
    site INTEGER,
    uncaught INTEGER NOT NULL,
    bytes INTEGER,
    free_bytes INTEGER,
    process_bytes INTEGER,
    tensor_bytes INTEGER,
    cached_bytes INTEGER,
    allowed_bytes INTEGER
);

CREATE TABLE memory_reading (
    device INTEGER NOT NULL,
    at_ns INTEGER NOT NULL,
    total_bytes INTEGER NOT NULL,
    used_bytes INTEGER NOT NULL,
    reserved_bytes INTEGER,
    own_bytes INTEGER,
    other_bytes INTEGER
);

-- The columns from pool_bytes on are those of enum reserve_kind.
CREATE TABLE reserve (
    process INTEGER NOT NULL,
    device INTEGER NOT NULL,
    at_ns INTEGER NOT NULL,
    pool_bytes INTEGER,
    graph_bytes INTEGER,
    code_bytes INTEGER,
    tracing_bytes INTEGER
);

-- A place in a buffer, and what is done there. Only copies and fills have a length. Without a buffer,
-- it is the pageable source of an upload or, with no length either, a guess that was withdrawn.
CREATE TABLE region (
    id INTEGER PRIMARY KEY,
    buffer INTEGER,
    offset INTEGER NOT NULL,
    bytes INTEGER,
    access TEXT NOT NULL
);

-- All that one operation names, as a JSON array of regions. Its opacity says why it may use other
-- memory too, and is NULL if it cannot.
CREATE TABLE touch_set (id INTEGER PRIMARY KEY, regions TEXT NOT NULL, opacity TEXT);

-- Node -1 says that the graph was updated, so that the rows of its other nodes no longer hold.
-- The correlation is that of the call that captured the node.
CREATE TABLE graph_node (
    process INTEGER,
    graph INTEGER,
    node INTEGER,
    touch_set INTEGER,
    site INTEGER,
    correlation INTEGER,
    PRIMARY KEY (process, graph, node)
) WITHOUT ROWID;

CREATE TABLE overhead (
    id INTEGER PRIMARY KEY,
    process INTEGER NOT NULL,
    thread INTEGER,
    kind TEXT NOT NULL,
    start_ns INTEGER NOT NULL,
    duration_ns INTEGER NOT NULL,
    correlation INTEGER
);

CREATE TABLE annotation (
    id INTEGER PRIMARY KEY,
    process INTEGER NOT NULL,
    thread INTEGER NOT NULL,
    end_thread INTEGER,
    name INTEGER NOT NULL,
    domain INTEGER,
    start_ns INTEGER NOT NULL,
    duration_ns INTEGER NOT NULL
);

CREATE TABLE migration (
    id INTEGER PRIMARY KEY,
    process INTEGER NOT NULL,
    device INTEGER NOT NULL,
    direction TEXT NOT NULL,
    requested INTEGER NOT NULL,
    start_ns INTEGER NOT NULL,
    duration_ns INTEGER NOT NULL,
    bytes INTEGER
);

CREATE TABLE sample (
    id INTEGER PRIMARY KEY,
    process INTEGER NOT NULL,
    thread INTEGER NOT NULL,
    start_ns INTEGER NOT NULL,
    duration_ns INTEGER NOT NULL,
    state TEXT NOT NULL,
    waits_for TEXT,
    holder INTEGER,
    site INTEGER
);

-- Without a size, the places only put the members in order.
CREATE TABLE communicator (
    process INTEGER,
    id INTEGER,
    size INTEGER,
    place INTEGER NOT NULL,
    PRIMARY KEY (process, id)
) WITHOUT ROWID;

-- A request of a thread. With a correlation, it is that of the kernel that starts at that time.
CREATE TABLE collective (
    id INTEGER PRIMARY KEY,
    process INTEGER NOT NULL,
    thread INTEGER,
    start_ns INTEGER NOT NULL,
    correlation INTEGER,
    kind TEXT NOT NULL,
    communicator INTEGER,
    bytes INTEGER,
    peer INTEGER,
    sequence INTEGER
);

-- The reasons are a set of enum throttle_reason, and the activities are in thousandths.
CREATE TABLE reading (
    id INTEGER PRIMARY KEY,
    device INTEGER NOT NULL,
    start_ns INTEGER NOT NULL,
    duration_ns INTEGER NOT NULL,
    sm_mhz INTEGER,
    memory_mhz INTEGER,
    power_w INTEGER,
    throttle_reasons INTEGER,
    sm_activity INTEGER,
    tensor_activity INTEGER,
    memory_activity INTEGER
);

-- A line of a kernel's source. It has no text if the file has changed since it was compiled.
CREATE TABLE source_line (id INTEGER PRIMARY KEY, file TEXT NOT NULL, line INTEGER NOT NULL, text TEXT);

-- The columns are those of struct record_stall, added up over the run. Source line 0 stands for none.
CREATE TABLE stall (
    device INTEGER,
    name INTEGER,
    offset INTEGER,
    blamed_offset INTEGER,
    source_line INTEGER,
    state TEXT,
    instruction TEXT,
    access_bytes INTEGER,
    samples INTEGER NOT NULL,
    idle_samples INTEGER NOT NULL,
    PRIMARY KEY (device, name, offset, blamed_offset, source_line, state, instruction, access_bytes)
) WITHOUT ROWID;

-- When calls of one kind began, so that a window knows what lies before and after it. Calls that are
-- close together share a row. The kinds are those of enum span_kind.
CREATE TABLE call_span (
    id INTEGER PRIMARY KEY,
    kind TEXT NOT NULL,
    first_ns INTEGER NOT NULL,
    last_ns INTEGER NOT NULL
);

-- The times that a run of rows of op (0), call (1), overhead (2), annotation (3), migration (4),
-- sample (5), collective (6) or reading (7) covers, so that a window need not read them all. An
-- index on time would take half as much space again as the rows.
CREATE TABLE block (
    series INTEGER,
    first_id INTEGER,
    last_id INTEGER NOT NULL,
    start_ns INTEGER NOT NULL,
    end_ns INTEGER NOT NULL,
    PRIMARY KEY (series, first_id)
) WITHOUT ROWID;
