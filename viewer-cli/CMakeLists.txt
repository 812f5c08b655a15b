# Each layer may use only those before it.
set(below ktrace_schema m)
foreach(layer import model analysis render)
    file(GLOB sources CONFIGURE_DEPENDS ${layer}/*.c)
    add_library(ktrace_${layer} STATIC ${sources})
    target_link_libraries(ktrace_${layer} PUBLIC ${below})
    set(below ktrace_${layer})
endforeach()
target_link_libraries(ktrace_render PUBLIC ktrace::yajl)

file(GLOB sources CONFIGURE_DEPENDS commands/*.c)
add_executable(ktrace ${sources})
target_link_libraries(ktrace PRIVATE ktrace_render ktrace_transport ktrace_inject)
