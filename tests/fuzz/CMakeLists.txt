add_executable(fuzz analyse.c cells.c fuzz.c)
target_link_libraries(fuzz PRIVATE ktrace_render)
target_link_options(fuzz PRIVATE -fsanitize=fuzzer)
