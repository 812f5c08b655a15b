# It bears the real library's name, and so keeps to a folder of its own.
add_library(double_nvml SHARED nvml.c)
set_target_properties(double_nvml PROPERTIES OUTPUT_NAME nvidia-ml SOVERSION 1
    LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR} C_VISIBILITY_PRESET default)
target_compile_options(double_nvml PRIVATE -Wno-missing-prototypes)
