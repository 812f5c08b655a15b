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
ktrace_embed(ktrace_render report_script
             render/page/data.js render/page/paint.js render/page/timeline.js render/page/page.js)

file(GLOB sources CONFIGURE_DEPENDS commands/*.c)
add_executable(ktrace ${sources})
ktrace_embed(ktrace dask_module ../python/ktrace/_dask.py)
target_link_libraries(ktrace PRIVATE ktrace_render ktrace_transport ktrace_inject)
