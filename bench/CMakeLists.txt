set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})

add_executable(collect collect.c workload.c)
target_link_libraries(collect PRIVATE ktrace_schema ktrace_transport)

add_executable(plain_inserts plain_inserts.c)
target_link_libraries(plain_inserts PRIVATE ktrace_schema)

add_executable(bare_yajl bare_yajl.c)
target_link_libraries(bare_yajl PRIVATE ktrace::yajl)

if(NOT KTRACE_HAS_NVCC OR NOT KTRACE_SAMPLES)
    return()
endif()

add_executable(stretch stretch.cu)
add_executable(launches launches.cu)
target_link_libraries(launches PRIVATE ${CMAKE_DL_LIBS})
file(GLOB sources CONFIGURE_DEPENDS jobs/*.cu)
foreach(source ${sources})
    get_filename_component(name ${source} NAME_WE)
    add_executable(${name} ${source})
endforeach()
add_library(loads MODULE loads.cu)

if(TARGET CUDA::cupti)
    add_library(floor MODULE floor.c)
    target_link_libraries(floor PRIVATE ktrace::cuda_headers CUDA::cupti)
endif()

if(TARGET CUDA::cublas)
    add_executable(pairs pairs.cu)
    target_link_libraries(pairs PRIVATE CUDA::cublas ${CMAKE_DL_LIBS})
    file(GLOB sources CONFIGURE_DEPENDS waits/*.cu)
    add_executable(waits ${sources})
    target_link_libraries(waits PRIVATE CUDA::cublas)
endif()
