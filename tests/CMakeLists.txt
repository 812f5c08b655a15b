if(KTRACE_HAS_CUPTI AND KTRACE_HAS_NVCC)
    add_subdirectory(gpu)
endif()
