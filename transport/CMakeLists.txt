add_library(ktrace_transport STATIC launch.c ring.c)
target_link_libraries(ktrace_transport PUBLIC ktrace_codec ktrace_error Threads::Threads)
