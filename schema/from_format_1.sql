-- Format 1, seen as the tables of today's format.

CREATE VIEW trace AS SELECT *, NULL AS exit_status, NULL AS signal FROM main.trace;

CREATE VIEW process AS
SELECT *, NULL AS exit_status, NULL AS signal, NULL AS exception, NULL AS has_paused, NULL AS cores
FROM main.process;

CREATE VIEW device AS
SELECT *, NULL AS memory_gb_per_s, NULL AS pcie_generation, NULL AS pcie_lanes,
       NULL AS max_sm_mhz, NULL AS power_limit_w, NULL AS default_power_limit_w, NULL AS c2c
FROM main.device;

CREATE VIEW reading (id, device, start_ns, duration_ns, sm_mhz, memory_mhz, power_w,
                     throttle_reasons, sm_activity, tensor_activity, memory_activity) AS
SELECT 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0 WHERE 0;

CREATE VIEW context AS SELECT *, NULL AS parent, NULL AS sms FROM main.context;

CREATE VIEW call_info AS SELECT *, NULL AS effect, NULL AS priority, NULL AS count FROM main.form;

CREATE VIEW lane AS SELECT *, NULL AS has_opaque_work FROM main.lane;

CREATE VIEW shape AS
SELECT *, NULL AS work, NULL AS type, NULL AS batch, NULL AS m, NULL AS n, NULL AS k, NULL AS flops,
       NULL AS operand_bytes, NULL AS detail
FROM main.shape;

CREATE VIEW call_span (id, kind, first_ns, last_ns) AS SELECT 0, '', 0, 0 WHERE 0;

CREATE VIEW call AS
SELECT id, start_ns, duration_ns, correlation, form AS info, argument, NULL AS touch_set,
       NULL AS tracer_ns
FROM main.call;

CREATE VIEW migration (id, process, device, direction, requested, start_ns, duration_ns, bytes) AS
SELECT 0, 0, 0, '', 0, 0, 0, 0 WHERE 0;

CREATE VIEW buffer (id, process, kind, address, bytes, start_ns, site, stream, end_ns, end_stream,
                    exported, registered, holds_addresses, first_use_ns, last_use_ns, is_output,
                    has_inner_pointer, is_sliced, device, lost_ns) AS
SELECT 0, 0, '', 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0 WHERE 0;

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

CREATE VIEW region (id, buffer, offset, bytes, access) AS SELECT 0, 0, 0, 0, '' WHERE 0;

CREATE VIEW touch_set (id, regions, opacity) AS SELECT 0, '[]', '' WHERE 0;

CREATE VIEW graph_node (process, graph, node, touch_set, site, correlation) AS
SELECT 0, 0, 0, 0, 0, 0 WHERE 0;

CREATE VIEW site AS SELECT *, NULL AS frame FROM main.site;

CREATE VIEW frame (id, parent, function, file, module, shapes, line, offset, own, class) AS
SELECT 0, 0, '', '', '', '', 0, 0, 0, '' WHERE 0;

CREATE VIEW sample (id, process, thread, start_ns, duration_ns, state, waits_for, holder, site) AS
SELECT 0, 0, 0, 0, 0, '', '', 0, 0 WHERE 0;

CREATE VIEW communicator (process, id, size, place) AS SELECT 0, 0, 0, 0 WHERE 0;

CREATE VIEW collective (id, process, thread, start_ns, correlation, kind, communicator, bytes, peer,
                        sequence) AS
SELECT 0, 0, 0, 0, 0, '', 0, 0, 0, 0 WHERE 0;

CREATE VIEW source_line (id, file, line, text) AS SELECT 0, '', 0, '' WHERE 0;

CREATE VIEW stall (device, name, offset, blamed_offset, source_line, state, instruction,
                   access_bytes, samples, idle_samples) AS
SELECT 0, 0, 0, 0, 0, '', '', 0, 0, 0 WHERE 0;
