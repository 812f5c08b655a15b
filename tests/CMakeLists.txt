add_subdirectory(unit)

find_package(Python3 3.9 REQUIRED COMPONENTS Interpreter)
file(GLOB modules CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} cli/test_*.py)
if(KTRACE_HAS_CUPTI)
    add_subdirectory(double)
    add_library(cupti_layouts OBJECT cupti_layouts.c)
    target_link_libraries(cupti_layouts PRIVATE ktrace::cuda_headers)
    file(GLOB more CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} agent/test_*.py)
    list(APPEND modules ${more})
else()
    message(NOTICE "Without a CUDA toolkit, the tests of the agent and the collector are left out")
endif()
foreach(module ${modules})
    string(REGEX REPLACE "(.*)/(.*)\\.py" "\\1.\\2" name ${module})
    add_test(NAME ${name} COMMAND Python3::Interpreter -B -m unittest tests.${name}
             WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
    set_tests_properties(${name} PROPERTIES ENVIRONMENT
                         "KTRACE_BUILD=${PROJECT_BINARY_DIR};KTRACE_SANITIZE=${KTRACE_SANITIZE}")
endforeach()

if(KTRACE_HAS_CUPTI AND KTRACE_HAS_NVCC)
    add_subdirectory(gpu)
endif()
