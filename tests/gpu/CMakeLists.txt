# Programs for the tests that need a GPU. scripts/test-gpu runs those; ctest does not.
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})

foreach(name busy_threads features tour)
    add_executable(${name} ${name}.cu)
    target_link_libraries(${name} PRIVATE Threads::Threads ${CMAKE_DL_LIBS})
endforeach()

foreach(name callback-first leak leak_in_helper loops retries rotation server steady)
    add_executable(${name} ${name}.cu)
endforeach()

add_executable(reserves reserves.cu)
target_link_libraries(reserves PRIVATE CUDA::cuda_driver Threads::Threads)
set_target_properties(reserves PROPERTIES SKIP_BUILD_RPATH ON)

add_executable(stalls stalls.cu)
target_compile_options(stalls PRIVATE -lineinfo)

if(CUDAToolkit_VERSION_MAJOR GREATER_EQUAL 13)
    add_executable(orderings orderings.cu)
    target_link_libraries(orderings PRIVATE CUDA::cuda_driver)
    set_target_properties(orderings PROPERTIES SKIP_BUILD_RPATH ON)
    file(GLOB sources CONFIGURE_DEPENDS hazards/*.cu)
    add_executable(hazards ${PROJECT_SOURCE_DIR}/bench/waits/main.cu ${sources})
    target_link_libraries(hazards PRIVATE CUDA::cuda_driver)
    set_target_properties(hazards PROPERTIES SKIP_BUILD_RPATH ON
                          CUDA_ARCHITECTURES "75-virtual;90-virtual")
endif()

find_package(Vulkan QUIET)
if(Vulkan_FOUND)
    add_executable(semaphore semaphore.cu)
    target_link_libraries(semaphore PRIVATE Vulkan::Vulkan)
endif()

add_executable(shared_runtime ${PROJECT_SOURCE_DIR}/samples/host-sync.cu)
set_target_properties(shared_runtime PROPERTIES CUDA_RUNTIME_LIBRARY Shared)
target_link_libraries(shared_runtime PRIVATE CUDA::cudart)

foreach(name contexts driver_api)
    add_executable(${name} ${name}.c)
    target_link_libraries(${name} PRIVATE CUDA::cuda_driver)
    set_target_properties(${name} PROPERTIES SKIP_BUILD_RPATH ON) # it would lead to the stub
endforeach()

if(TARGET CUDA::cublasLt)
    add_executable(products products.c)
    target_link_libraries(products PRIVATE CUDA::cublas CUDA::cublasLt CUDA::cudart_static)
endif()

add_executable(other_profiler other_profiler.cu)
target_link_libraries(other_profiler PRIVATE CUDA::cupti)

add_executable(live_on_gpu ../double/live.c ../double/steps.c runtime.cu)
target_link_libraries(live_on_gpu PRIVATE ktrace::cuda_headers Threads::Threads ${CMAKE_DL_LIBS})

# For torch.profiler, which sees only its own process.
foreach(source allocation blocking-copy carveout copy-engine default-stream event-wait gpu-full
        host-busy host-callback host-sync launch-bound lazy-load local-memory pageable-copy slowed
        small-grid stream-order control-full-sync control-malloc ../tests/gpu/callback-first)
    get_filename_component(name ${source} NAME)
    add_library(module-${name} MODULE ${PROJECT_SOURCE_DIR}/samples/${source}.cu)
    set_target_properties(module-${name} PROPERTIES PREFIX "" OUTPUT_NAME ${name}
                          LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
endforeach()
