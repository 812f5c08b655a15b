add_executable(kcollect drain.c main.c meeting.c output.c summary.c)
target_link_libraries(kcollect PRIVATE ktrace_schema ktrace_transport)
