-- The public interface of a trace. upgrade.c lays the same views over an older format.

-- Just-in-time compilers give many functions one name. A launch never has fewer registers than its
-- function, so the nearest count from below tells them apart.
CREATE VIEW shape_function AS
SELECT shape.id AS shape, max(function.registers) AS registers, function.local_bytes, flags
FROM shape
JOIN function ON function.name = shape.name AND function.device = shape.device
             AND function.registers <= shape.registers
GROUP BY shape.id;

-- The flags are those of enum function_flag.
CREATE VIEW kernels AS
SELECT op.id, name.text AS name, start_ns, start_ns + duration_ns AS end_ns, duration_ns,
       process, lane.device, context, stream, channel, graph, node, correlation,
       grid_x, grid_y, grid_z, block_x, block_y, block_z,
       shape.registers, linked.registers AS linked_registers,
       static_shared_bytes, dynamic_shared_bytes, shared_config_bytes,
       max(shape.local_bytes, ifnull(linked.local_bytes, 0)) AS local_bytes,
       blocks_per_sm, occupancy, limiter, cooperative OR ifnull(linked.flags & 16, 0) AS cooperative,
       cluster_blocks, name.symbol, work, type, batch, m, n, k, flops, operand_bytes, detail,
       CASE WHEN flags & 2048 THEN flags >> 12 & 1 END AS uses_tensor_cores,
       CASE WHEN flags & 2048 THEN flags >> 13 & 1 END AS uses_floats,
       CASE WHEN flags & 2048 THEN flags >> 14 & 1 END AS uses_doubles,
       CASE WHEN flags & 2048 THEN flags >> 15 & 1 END AS widens_floats,
       CASE WHEN flags & 2048 THEN flags >> 16 & 1 END AS uses_local_memory,
       CASE WHEN flags & 2048 THEN flags >> 17 & 1 END AS uses_atomics,
       CASE WHEN flags & 2048 THEN flags >> 18 & 1 END AS uses_barriers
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
       function, file, line, module, offset, via, effect, priority, frame, tracer_ns
FROM call
CROSS JOIN call_info ON call_info.id = call.info
LEFT JOIN site ON site.id = call_info.site;

CREATE VIEW frames AS
SELECT id, parent, function, file, line, module, offset, shapes, own, class FROM frame;

CREATE VIEW samples AS
SELECT start_ns, start_ns + duration_ns AS end_ns, duration_ns, process, thread, state, waits_for,
       holder, function, file, line, module, offset, via, frame
FROM sample
LEFT JOIN site ON site.id = sample.site;

CREATE VIEW collectives AS
SELECT start_ns, collective.process, thread, correlation, kind, communicator, size AS members,
       CASE WHEN size THEN place END AS place, bytes, peer, sequence
FROM collective
LEFT JOIN communicator AS own ON own.process = collective.process AND own.id = communicator;

CREATE VIEW graph_nodes AS
SELECT process, graph, node, function, file, line, module, offset, via, frame
FROM graph_node
JOIN site ON site.id = graph_node.site;

CREATE VIEW ranges AS
SELECT annotation.id, name.text AS name, start_ns, start_ns + duration_ns AS end_ns, duration_ns,
       process, thread, end_thread, domain.text AS domain
FROM annotation
CROSS JOIN name ON name.id = annotation.name
LEFT JOIN name AS domain ON domain.id = annotation.domain;

CREATE VIEW threads AS
SELECT used.process, thread, label.text AS name
FROM (SELECT process, thread FROM call_info
      UNION SELECT process, id FROM label WHERE NOT is_stream) AS used
LEFT JOIN label ON label.process = used.process AND NOT is_stream AND label.id = thread;

CREATE VIEW graph_edges AS
SELECT process, graph, node, follows FROM graph_edge;

CREATE VIEW overheads AS
SELECT kind, start_ns, start_ns + duration_ns AS end_ns, duration_ns, process, thread, correlation
FROM overhead;

CREATE VIEW buffers AS
SELECT buffer.id, process, kind, address, bytes, start_ns, ifnull(end_ns, lost_ns) AS end_ns,
       stream, end_stream, ifnull(exported, 0) AS exported, function, file, line, module, offset,
       via, device, frame
FROM buffer
LEFT JOIN site ON site.id = buffer.site;

CREATE VIEW backings AS
SELECT process, device, kind, bytes, start_ns, end_ns, function, file, line, module, offset, via,
       frame
FROM backing
LEFT JOIN site ON site.id = backing.site;

CREATE VIEW refusals AS
SELECT at_ns, process, device, uncaught, bytes, free_bytes, process_bytes, tensor_bytes,
       cached_bytes, allowed_bytes, function, file, line, module, offset, via, frame
FROM refusal
LEFT JOIN site ON site.id = refusal.site;

CREATE VIEW memory_readings AS
SELECT at_ns, device, total_bytes, used_bytes, reserved_bytes, own_bytes, other_bytes
FROM memory_reading;

CREATE VIEW reserves AS
SELECT at_ns, process, device, pool_bytes, graph_bytes, code_bytes, tracing_bytes
FROM reserve;

CREATE VIEW touches AS
SELECT named.op, buffer, offset, region.bytes, access
FROM (SELECT op.id AS op, touch_set
      FROM call
      CROSS JOIN call_info ON call_info.id = call.info
      JOIN op ON op.correlation = call.correlation
      JOIN lane ON lane.id = op.lane AND lane.process = call_info.process
      WHERE touch_set IS NOT NULL
      UNION ALL
      SELECT op.id, touch_set
      FROM op
      CROSS JOIN lane ON lane.id = op.lane
      JOIN graph_node USING (process, graph, node)
      WHERE (process, graph) NOT IN (SELECT process, graph FROM graph_node WHERE node = -1)) AS named
CROSS JOIN touch_set ON touch_set.id = named.touch_set
CROSS JOIN json_each(regions) AS listed
CROSS JOIN region ON region.id = listed.value
WHERE buffer IS NOT NULL;

CREATE VIEW migrations AS
SELECT start_ns, start_ns + duration_ns AS end_ns, duration_ns, process, device, direction, bytes,
       requested
FROM migration;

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
       watchdog, mps, mig, memory_gb_per_s, pcie_generation, pcie_lanes, c2c, max_sm_mhz,
       power_limit_w, default_power_limit_w
FROM device;

CREATE VIEW readings AS
SELECT start_ns, start_ns + duration_ns AS end_ns, duration_ns, device, sm_mhz, memory_mhz, power_w,
       throttle_reasons & 1 AS throttled_by_power, throttle_reasons >> 1 & 1 AS throttled_by_heat,
       throttle_reasons >> 2 & 1 AS throttled_by_brake,
       throttle_reasons >> 3 & 1 AS throttled_by_setting,
       sm_activity / 1000.0 AS sm_activity, tensor_activity / 1000.0 AS tensor_activity,
       memory_activity / 1000.0 AS memory_activity
FROM reading;

CREATE VIEW stalls AS
SELECT name.text AS name, device, file, line, source_line.text AS source, state, samples,
       idle_samples, nullif(instruction, 'unknown') AS instruction,
       nullif(access_bytes, 0) AS access_bytes, offset, blamed_offset
FROM stall
CROSS JOIN name ON name.id = stall.name
LEFT JOIN source_line ON source_line.id = stall.source_line
WHERE samples;

CREATE VIEW processes AS
SELECT id, pid, parent_pid, command, (SELECT host FROM trace) AS host, start_ns, end_ns,
       cupti_version, driver_version, rank, exit_status, signal, exception, cores
FROM process;

CREATE VIEW settings AS
SELECT process, name, value FROM setting;

-- A launcher fails because its worker did, and is then left out.
CREATE VIEW failure AS
SELECT id AS process, exit_status, signal, exception FROM process WHERE exit_status OR signal
UNION ALL
SELECT NULL, exit_status, signal, NULL FROM trace
WHERE (exit_status OR signal) AND NOT EXISTS (SELECT 1 FROM process WHERE exit_status OR signal);

CREATE VIEW health AS
SELECT nullif(process, 0) AS process, kind, count, message FROM problem
UNION ALL
SELECT NULL, 'not-closed', 0,
       'the trace is still being written, or its collector was killed or could not write. '
       || 'Its latest rows are in the -wal file beside it, which a copy needs too'
FROM trace WHERE NOT closed
UNION ALL
SELECT process, 'failed', 0,
       'the program ' || ifnull('died of an uncaught ' || exception || ', and ', '') ||
       ifnull('was ended by signal ' || signal ||
              CASE signal WHEN 1 THEN ' (SIGHUP)' WHEN 2 THEN ' (SIGINT)' WHEN 6 THEN ' (SIGABRT)'
                          WHEN 7 THEN ' (SIGBUS)' WHEN 9 THEN ' (SIGKILL)' WHEN 11 THEN ' (SIGSEGV)'
                          WHEN 13 THEN ' (SIGPIPE)' WHEN 15 THEN ' (SIGTERM)' ELSE '' END,
              'exited with status ' || exit_status)
FROM failure;
