-- Format 2, seen as the tables of today's format.

CREATE VIEW trace AS SELECT *, NULL AS exit_status, NULL AS signal FROM main.trace;

CREATE VIEW process AS
SELECT *, NULL AS exit_status, NULL AS signal, NULL AS exception, NULL AS has_paused, NULL AS cores
FROM main.process;

CREATE VIEW device AS
SELECT *, NULL AS pcie_generation, NULL AS pcie_lanes, NULL AS max_sm_mhz, NULL AS power_limit_w,
       NULL AS default_power_limit_w, NULL AS c2c
FROM main.device;

CREATE VIEW reading (id, device, start_ns, duration_ns, sm_mhz, memory_mhz, power_w,
                     throttle_reasons, sm_activity, tensor_activity, memory_activity) AS
SELECT 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0 WHERE 0;

CREATE VIEW call AS SELECT *, NULL AS tracer_ns FROM main.call;

CREATE VIEW call_info AS SELECT *, NULL AS count FROM main.call_info;

CREATE VIEW frame AS SELECT *, NULL AS class FROM main.frame;

CREATE VIEW lane AS SELECT *, NULL AS has_opaque_work FROM main.lane;

CREATE VIEW shape AS
SELECT *, NULL AS work, NULL AS type, NULL AS batch, NULL AS m, NULL AS n, NULL AS k, NULL AS flops,
       NULL AS operand_bytes, NULL AS detail
FROM main.shape;

CREATE VIEW call_span (id, kind, first_ns, last_ns) AS SELECT 0, '', 0, 0 WHERE 0;

CREATE VIEW buffer AS
SELECT *, NULL AS registered, NULL AS holds_addresses, NULL AS first_use_ns, NULL AS last_use_ns,
       NULL AS is_output, NULL AS has_inner_pointer, NULL AS is_sliced, NULL AS device,
       NULL AS lost_ns
FROM main.buffer;

CREATE VIEW backing (id, process, device, kind, bytes, start_ns, end_ns, site) AS
SELECT 0, 0, 0, '', 0, 0, 0, 0 WHERE 0;

CREATE VIEW refusal (process, device, at_ns, site, uncaught, bytes, free_bytes, process_bytes,
                     tensor_bytes, cached_bytes, allowed_bytes) AS
SELECT 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0 WHERE 0;

CREATE VIEW reserve (process, device, at_ns, pool_bytes, graph_bytes, code_bytes, tracing_bytes) AS
SELECT 0, 0, 0, 0, 0, 0, 0 WHERE 0;

CREATE VIEW memory_reading (device, at_ns, total_bytes, used_bytes, reserved_bytes, own_bytes,
                            other_bytes) AS
SELECT 0, 0, 0, 0, 0, 0, 0 WHERE 0;

CREATE VIEW touch_set AS SELECT *, 'unexamined' AS opacity FROM main.touch_set;

CREATE VIEW source_line (id, file, line, text) AS SELECT 0, '', 0, '' WHERE 0;

CREATE VIEW stall (device, name, offset, blamed_offset, source_line, state, instruction,
                   access_bytes, samples, idle_samples) AS
SELECT 0, 0, 0, 0, 0, '', '', 0, 0, 0 WHERE 0;
