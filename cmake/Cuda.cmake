# Sets KTRACE_HAS_CUPTI (the agent needs only headers) and KTRACE_HAS_NVCC (for the samples).
find_package(CUDAToolkit QUIET)

set(KTRACE_HAS_CUPTI OFF)
set(KTRACE_HAS_NVCC OFF)
if(NOT CUDAToolkit_FOUND)
    return()
endif()
if(CUDAToolkit_VERSION_MAJOR LESS 12)
    message(NOTICE "CUDA ${CUDAToolkit_VERSION} is too old: recording needs 12.1 or later")
    return()
endif()

get_filename_component(KTRACE_TOOLKIT_ROOT ${CUDAToolkit_BIN_DIR} DIRECTORY)
find_path(CUPTI_INCLUDE_DIR cupti.h
          HINTS ${CUDAToolkit_INCLUDE_DIRS} ${KTRACE_TOOLKIT_ROOT}/extras/CUPTI/include)
if(CUPTI_INCLUDE_DIR)
    set(KTRACE_HAS_CUPTI ON)
    add_library(ktrace::cuda_headers INTERFACE IMPORTED)
    target_include_directories(ktrace::cuda_headers
                               INTERFACE ${CUDAToolkit_INCLUDE_DIRS} ${CUPTI_INCLUDE_DIR})
endif()

if(KTRACE_SAMPLES AND CUDAToolkit_NVCC_EXECUTABLE)
    set(CMAKE_CUDA_COMPILER ${CUDAToolkit_NVCC_EXECUTABLE} CACHE FILEPATH "CUDA compiler")
    # PTX alone: the driver compiles it for whichever GPU is there, from Turing on.
    set(CMAKE_CUDA_ARCHITECTURES 75-virtual CACHE STRING "GPU architectures of the samples")
    enable_language(CUDA)
    set(CMAKE_CUDA_STANDARD 17)
    set(KTRACE_HAS_NVCC ON)
endif()
