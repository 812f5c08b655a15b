cmake_minimum_required(VERSION 3.18)
project(ktrace VERSION 0.3.0 LANGUAGES C)

option(KTRACE_STATIC "Link all libraries but libc statically, for machines without them" OFF)
option(KTRACE_WERROR "Treat compiler warnings as errors" OFF)
option(KTRACE_SAMPLES "Build the CUDA samples, if nvcc is found" ON)
option(KTRACE_TESTS "Build the tests" OFF)
set(KTRACE_SANITIZE "" CACHE STRING "Sanitizers to build with, such as address,undefined")

if(NOT CMAKE_BUILD_TYPE)
    set(CMAKE_BUILD_TYPE RelWithDebInfo CACHE STRING "Build type" FORCE)
endif()

include(cmake/Compiler.cmake)
include(cmake/Embed.cmake)
include(cmake/Libraries.cmake)
include(cmake/Cuda.cmake)

add_subdirectory(base)
add_subdirectory(schema)
add_subdirectory(transport)
add_subdirectory(inject)
add_subdirectory(viewer-cli)

if(KTRACE_HAS_CUPTI)
    add_subdirectory(collector)
    add_subdirectory(agent)
else()
    message(NOTICE "No CUDA toolkit with CUPTI headers found: building the analyser alone. "
                   "To record too, pass -DCUDAToolkit_ROOT=DIR.")
endif()

set(CMAKE_INTERPROCEDURAL_OPTIMIZATION OFF)

if(KTRACE_HAS_NVCC AND KTRACE_SAMPLES)
    add_subdirectory(samples)
endif()

add_subdirectory(bench)
include(cmake/Install.cmake)

if(KTRACE_TESTS)
    enable_testing()
    add_subdirectory(tests)
endif()
