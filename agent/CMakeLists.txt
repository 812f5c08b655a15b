file(GLOB sources CONFIGURE_DEPENDS *.c)
add_library(kagent MODULE ${sources})
target_compile_definitions(kagent PRIVATE KTRACE_TOOLKIT_ROOT="${KTRACE_TOOLKIT_ROOT}")
target_link_libraries(kagent PRIVATE ktrace_transport ktrace::cuda_headers ${CMAKE_DL_LIBS})
# nodelete: its thread and CUPTI's callbacks outlive any dlclose.
# now: the children that start the collector must not enter the dynamic linker.
target_link_options(kagent PRIVATE
    LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map LINKER:-z,nodelete LINKER:-z,now)
add_dependencies(kagent kcollect)
