-- Trace format 1. The views at the end are the public interface; the tables are laid out for
-- size. A launch adds one row to op and one to call, and all that repeats is stored once.

CREATE TABLE trace (
    start_unix_ns INTEGER,
    host TEXT,
    writer TEXT NOT NULL,
    closed INTEGER NOT NULL
);

CREATE TABLE process (
    id INTEGER PRIMARY KEY,
    pid INTEGER,
    parent_pid INTEGER,
    command TEXT,
    start_ns INTEGER,
    end_ns INTEGER,
    cupti_version INTEGER,
    driver_version INTEGER,
    rank INTEGER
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
    mig INTEGER
);

CREATE TABLE context (
    process INTEGER,
    id INTEGER,
    device INTEGER,
    legacy_stream INTEGER,
    green INTEGER,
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
    offset INTEGER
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

-- Where an operation ran.
CREATE TABLE lane (
    id INTEGER PRIMARY KEY,
    process INTEGER NOT NULL,
    device INTEGER NOT NULL,
    context INTEGER NOT NULL,
    stream INTEGER NOT NULL,
    channel INTEGER,
    graph INTEGER,
    node INTEGER
);

-- What an operation was: a kernel with its launch configuration, a copy or a fill.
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
    most_clusters INTEGER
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

-- Who made a call, which one, and how it ended.
CREATE TABLE form (
    id INTEGER PRIMARY KEY,
    process INTEGER NOT NULL,
    thread INTEGER NOT NULL,
    name TEXT NOT NULL,
    context INTEGER,
    stream INTEGER,
    result INTEGER,
    polled INTEGER NOT NULL,
    takes_event INTEGER NOT NULL,
    site INTEGER
);

-- The argument is an event's number if the form takes one, and otherwise a size in bytes.
CREATE TABLE call (
    id INTEGER PRIMARY KEY,
    start_ns INTEGER,
    duration_ns INTEGER,
    correlation INTEGER,
    form INTEGER,
    argument INTEGER
);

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

-- The times that a run of rows of op (0), call (1), overhead (2) or annotation (3) covers, so that a
-- window need not read them all. An index on time would take half as much space again as the rows.
CREATE TABLE block (
    series INTEGER,
    first_id INTEGER,
    last_id INTEGER NOT NULL,
    start_ns INTEGER NOT NULL,
    end_ns INTEGER NOT NULL,
    PRIMARY KEY (series, first_id)
) WITHOUT ROWID;

-- Just-in-time compilers give many functions one name. A launch never has fewer registers than its
-- function, so the nearest count from below tells them apart.
CREATE VIEW shape_function AS
SELECT shape.id AS shape, max(function.registers) AS registers, function.local_bytes, flags
FROM shape
JOIN function ON function.name = shape.name AND function.device = shape.device
             AND function.registers <= shape.registers
GROUP BY shape.id;

CREATE VIEW kernels AS
SELECT op.id, name.text AS name, start_ns, start_ns + duration_ns AS end_ns, duration_ns,
       process, lane.device, context, stream, channel, graph, node, correlation,
       grid_x, grid_y, grid_z, block_x, block_y, block_z,
       shape.registers, linked.registers AS linked_registers,
       static_shared_bytes, dynamic_shared_bytes, shared_config_bytes,
       max(shape.local_bytes, ifnull(linked.local_bytes, 0)) AS local_bytes,
       blocks_per_sm, occupancy, limiter, cooperative OR ifnull(linked.flags & 16, 0) AS cooperative,
       cluster_blocks, name.symbol
FROM op
CROSS JOIN shape ON shape.id = op.shape
CROSS JOIN lane ON lane.id = op.lane
LEFT JOIN name ON name.id = shape.name
LEFT JOIN shape_function AS linked ON linked.shape = shape.id
WHERE kind = 'kernel';

CREATE VIEW copies AS
SELECT op.id, start_ns, start_ns + duration_ns AS end_ns, duration_ns,
       process, lane.device, context, stream, channel, graph, node, correlation,
       bytes, direction, source, destination
FROM op
CROSS JOIN shape ON shape.id = op.shape
CROSS JOIN lane ON lane.id = op.lane
WHERE kind = 'copy';

CREATE VIEW fills AS
SELECT op.id, start_ns, start_ns + duration_ns AS end_ns, duration_ns,
       process, lane.device, context, stream, channel, graph, node, correlation, bytes, destination
FROM op
CROSS JOIN shape ON shape.id = op.shape
CROSS JOIN lane ON lane.id = op.lane
WHERE kind = 'fill';

CREATE VIEW calls AS
SELECT call.id, name, start_ns, start_ns + duration_ns AS end_ns, duration_ns,
       process, thread, context, stream, correlation, result, polled,
       CASE WHEN takes_event THEN argument END AS event,
       CASE WHEN NOT takes_event THEN argument END AS bytes,
       function, file, line, module, offset, via
FROM call
CROSS JOIN form ON form.id = call.form
LEFT JOIN site ON site.id = form.site;

CREATE VIEW ranges AS
SELECT annotation.id, name.text AS name, start_ns, start_ns + duration_ns AS end_ns, duration_ns,
       process, thread, end_thread, domain.text AS domain
FROM annotation
CROSS JOIN name ON name.id = annotation.name
LEFT JOIN name AS domain ON domain.id = annotation.domain;

CREATE VIEW threads AS
SELECT used.process, thread, label.text AS name
FROM (SELECT process, thread FROM form UNION SELECT process, id FROM label WHERE NOT is_stream) AS used
LEFT JOIN label ON label.process = used.process AND NOT is_stream AND label.id = thread;

CREATE VIEW graph_edges AS
SELECT process, graph, node, follows FROM graph_edge;

CREATE VIEW overheads AS
SELECT kind, start_ns, start_ns + duration_ns AS end_ns, duration_ns, process, thread, correlation
FROM overhead;

CREATE VIEW streams AS
SELECT stream.process, stream.id AS stream, device, context,
       CASE WHEN stream.id = legacy_stream THEN 'legacy' ELSE kind END AS kind, priority,
       label.text AS name
FROM stream
LEFT JOIN label ON label.process = stream.process AND is_stream AND label.id = stream.id
LEFT JOIN context ON context.process = stream.process AND context.id = stream.context;

CREATE VIEW devices AS
SELECT id, name, uuid, major, minor, sms, sm_threads, sm_blocks, sm_registers, sm_shared_bytes,
       block_registers, block_shared_bytes, reserved_shared_bytes, memory_bytes, copy_engines,
       watchdog, mps, mig
FROM device;

CREATE VIEW processes AS
SELECT id, pid, parent_pid, command, (SELECT host FROM trace) AS host, start_ns, end_ns,
       cupti_version, driver_version, rank
FROM process;

CREATE VIEW settings AS
SELECT process, name, value FROM setting;

CREATE VIEW health AS
SELECT nullif(process, 0) AS process, kind, count, message FROM problem
UNION ALL
SELECT NULL, 'not-closed', 0,
       'the trace is still being written, or its collector was killed or could not write'
FROM trace WHERE NOT closed;
