add_library(ktrace_transport STATIC launch.c plan.c request.c ring.c)
target_link_libraries(ktrace_transport PUBLIC ktrace_codec ktrace_guest Threads::Threads)
