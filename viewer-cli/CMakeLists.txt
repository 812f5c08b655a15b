# The passes hand small structs from one short function to the next, for each operation. Unless those
# are inlined, the copies take a tenth of the time.
if(CMAKE_INTERPROCEDURAL_OPTIMIZATION AND CMAKE_C_COMPILER_ID STREQUAL "GNU")
    set(inlining --param=max-inline-insns-auto=80 --param=inline-unit-growth=100)
    add_compile_options(${inlining})
    add_link_options(${inlining})
endif()

# Each layer may use only those before it.
set(below ktrace_schema m)
foreach(layer import model analysis job render)
    file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${layer}/*.c)
    add_library(ktrace_${layer} STATIC ${sources})
    target_link_libraries(ktrace_${layer} PUBLIC ${below})
    set(below ktrace_${layer})
endforeach()
target_link_libraries(ktrace_import PUBLIC ktrace::yajl)
target_link_libraries(ktrace_render PUBLIC ktrace::utf8proc)
ktrace_embed(ktrace_render report_style render/page/page.css)
ktrace_embed(ktrace_render report_timeline render/page/timeline.html)
set(scripts readings data company paint timeline search links panel flames memory charts input explorer page)
list(TRANSFORM scripts REPLACE ".+" "render/page/\\0.js")
ktrace_embed(ktrace_render report_script ${scripts})

file(GLOB sources CONFIGURE_DEPENDS commands/*.c)
add_executable(ktrace ${sources})
ktrace_embed(ktrace dask_module ../python/ktrace/_dask.py)
target_link_libraries(ktrace PRIVATE ktrace_render ktrace_transport ktrace_inject)
