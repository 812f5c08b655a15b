file(GLOB sources CONFIGURE_DEPENDS *.c)
# These only read text and arguments, and have tests of their own.
set(readers attention cublas_log cudnn_graph cudnn_log kernel_roles torch_arguments work)
list(TRANSFORM readers REPLACE ".+" "${CMAKE_CURRENT_SOURCE_DIR}/\\0.c")
list(REMOVE_ITEM sources ${readers})
add_library(kagent_readers OBJECT ${readers})
add_library(kagent MODULE ${sources})
target_compile_definitions(kagent PRIVATE KTRACE_TOOLKIT_ROOT="${KTRACE_TOOLKIT_ROOT}")
target_link_libraries(kagent PRIVATE kagent_readers ktrace_transport ktrace::cuda_headers
                      ${CMAKE_DL_LIBS})
# nodelete: its thread and CUPTI's callbacks outlive any dlclose.
# now: the children that start the collector must not enter the dynamic linker.
target_link_options(kagent PRIVATE
    LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map LINKER:-z,nodelete LINKER:-z,now)
add_dependencies(kagent kcollect)
