file(GLOB sources CONFIGURE_DEPENDS *.c)
add_executable(kcollect ${sources})
target_link_libraries(kcollect PRIVATE ktrace_schema ktrace_transport ktrace::dw ${CMAKE_DL_LIBS})
