# The stand-ins bear the real libraries' names, and so keep to a folder of their own.
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
set(CMAKE_C_VISIBILITY_PRESET default)

add_library(double_driver SHARED driver.c pools.c)
set_target_properties(double_driver PROPERTIES OUTPUT_NAME cuda SOVERSION 1)
target_link_libraries(double_driver PUBLIC ktrace::cuda_headers ${CMAKE_DL_LIBS})

add_library(double_cupti SHARED activity.c cupti.c pc_sampling.c)
set_target_properties(double_cupti PROPERTIES OUTPUT_NAME cupti SOVERSION 13)
target_link_libraries(double_cupti PUBLIC ktrace::cuda_headers Threads::Threads)

add_library(double_runtime SHARED runtime.c)
set_target_properties(double_runtime PROPERTIES OUTPUT_NAME cudart SOVERSION 13)
target_link_libraries(double_runtime PUBLIC double_driver double_cupti)

add_library(double_memory SHARED memory_calls.c)
target_link_libraries(double_memory PUBLIC double_driver double_cupti)

add_library(operators MODULE operators.c)
target_link_libraries(operators PRIVATE double_runtime Threads::Threads)

add_executable(live bad_pointers.c buffer_steps.c cupti_steps.c live.c stall_steps.c steps.c)
target_compile_options(live PRIVATE -g)
target_link_libraries(live PRIVATE double_runtime double_memory)

add_executable(player bad_pointers.c buffer_steps.c cupti_steps.c playback.c player.c stall_steps.c
               steps.c)
target_compile_options(player PRIVATE -g)
target_link_libraries(player PRIVATE double_driver double_cupti double_memory ktrace_schema)

add_library(double_cublas SHARED cublas.c)
set_target_properties(double_cublas PROPERTIES OUTPUT_NAME cublasLt SOVERSION 13)
add_library(double_cudnn SHARED cudnn.c)
set_target_properties(double_cudnn PROPERTIES OUTPUT_NAME cudnn_graph SOVERSION 9)

add_executable(library_player library_player.c)
target_compile_definitions(library_player PRIVATE LIBRARY_FOLDER="${CMAKE_CURRENT_BINARY_DIR}")
target_link_libraries(library_player PRIVATE double_runtime)
add_dependencies(library_player double_cublas double_cudnn)

add_library(failing MODULE failing.c)
add_library(lockless MODULE lockless.c)
