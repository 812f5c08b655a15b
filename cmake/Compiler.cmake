set(CMAKE_C_STANDARD 11)
set(CMAKE_C_STANDARD_REQUIRED ON)
set(CMAKE_C_VISIBILITY_PRESET hidden)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})

include_directories(${PROJECT_SOURCE_DIR})

set(c_options
    -D_GNU_SOURCE -DKTRACE_VERSION="${PROJECT_VERSION}"
    -Wall -Wextra -Wshadow -Wconversion -Wformat=2 -Wstrict-prototypes -Wmissing-prototypes
    -fno-math-errno)
if(KTRACE_WERROR)
    list(APPEND c_options -Werror)
endif()
if(KTRACE_SANITIZE)
    list(APPEND c_options -fsanitize=${KTRACE_SANITIZE} -fno-sanitize-recover=all
         -fno-omit-frame-pointer -UNDEBUG)
    add_link_options($<$<LINK_LANGUAGE:C>:-fsanitize=${KTRACE_SANITIZE}>)
endif()
# The model's inner loops cross many small files.
include(CheckIPOSupported)
check_ipo_supported(RESULT has_ipo LANGUAGES C)
if(has_ipo AND NOT KTRACE_SANITIZE)
    set(CMAKE_INTERPROCEDURAL_OPTIMIZATION ON)
    # Tests and benchmarks link the same archives, which clang reads only when told.
    add_link_options($<$<LINK_LANG_AND_ID:C,Clang>:-flto=thin>)
endif()
add_compile_options("$<$<COMPILE_LANGUAGE:C>:${c_options}>")

# Call sites in the samples have lines, and their recordings hold no path of this machine.
add_compile_options(
    "$<$<COMPILE_LANGUAGE:CUDA>:-g;-Xcompiler=-fdebug-prefix-map=${PROJECT_SOURCE_DIR}=.>")
