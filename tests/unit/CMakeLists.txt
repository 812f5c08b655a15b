set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})

find_library(CMOCKA_LIBRARY cmocka REQUIRED)
add_library(testing STATIC scene.c testing.c)
target_link_libraries(testing PUBLIC ktrace_analysis ktrace_transport ${CMOCKA_LIBRARY})

file(GLOB sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} test_*.c)
if(NOT KTRACE_HAS_CUPTI)
    list(REMOVE_ITEM sources test_occupancy_oracle.c test_shapes.c)
endif()
foreach(source ${sources})
    get_filename_component(name ${source} NAME_WE)
    add_executable(${name} ${source})
    target_link_libraries(${name} PRIVATE testing)
    add_test(NAME unit.${name} COMMAND ${name})
endforeach()
target_sources(test_links PRIVATE ${PROJECT_SOURCE_DIR}/collector/pcie.c)
target_sources(test_captures PRIVATE ${PROJECT_SOURCE_DIR}/agent/captures.c
               ${PROJECT_SOURCE_DIR}/agent/thread_memory.c)
target_compile_definitions(test_windows PRIVATE SOURCE_FOLDER="${PROJECT_SOURCE_DIR}")

if(KTRACE_HAS_CUPTI)
    target_link_libraries(test_shapes PRIVATE kagent_readers ktrace::zlib)
    target_compile_definitions(test_shapes PRIVATE SOURCE_FOLDER="${PROJECT_SOURCE_DIR}")
    target_link_libraries(test_occupancy_oracle PRIVATE ktrace::cuda_headers)
    target_compile_definitions(test_occupancy_oracle
                               PRIVATE TOOLKIT_MAJOR=${CUDAToolkit_VERSION_MAJOR})
endif()
