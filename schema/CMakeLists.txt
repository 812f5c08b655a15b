add_library(ktrace_codec STATIC codec.c)

file(READ schema.sql schema_hex HEX)
string(REGEX REPLACE "(..)" "0x\\1," schema_bytes "${schema_hex}")
configure_file(schema_sql.c.in schema_sql.c @ONLY)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS schema.sql)

add_library(ktrace_schema STATIC
    format.c reader.c reader_load.c reader_order.c record_stream.c rows.c writer.c writer_gpu.c
    writer_host.c writer_trim.c
    ${CMAKE_CURRENT_BINARY_DIR}/schema_sql.c)
target_link_libraries(ktrace_schema PUBLIC ktrace_codec ktrace_base ktrace::sqlite ktrace::zlib)
