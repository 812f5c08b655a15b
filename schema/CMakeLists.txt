add_library(ktrace_codec STATIC codec.c)

add_library(ktrace_schema STATIC
    batch.c format.c reader.c reader_file.c reader_load.c reader_order.c reader_rows.c row_chunks.c
    record_stream.c rows.c series.c writer.c writer_gpu.c writer_host.c writer_state.c
    writer_buffers.c writer_touches.c writer_trim.c reader_collectives.c reader_data.c upgrade.c
    frames.c writer_stacks.c reader_stacks.c reader_queries.c catalog.c writer_kernels.c writer_sift.c
    writer_spans.c writer_readings.c reader_readings.c live_buffers.c
    writer_stalls.c reader_stalls.c writer_memory.c shelf.c live_allocations.c reader_memory.c)
ktrace_embed(ktrace_schema trace_tables_sql tables.sql)
ktrace_embed(ktrace_schema trace_views_sql views.sql)
ktrace_embed(ktrace_schema from_format_1_sql from_format_1.sql)
ktrace_embed(ktrace_schema from_format_2_sql from_format_2.sql)
target_link_libraries(ktrace_schema PUBLIC ktrace_codec ktrace_base ktrace::sqlite ktrace::zlib)
