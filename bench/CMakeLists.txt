set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})

add_executable(stretch stretch.cu)

if(TARGET CUDA::cublas)
    add_executable(pairs pairs.cu)
    target_link_libraries(pairs PRIVATE CUDA::cublas ${CMAKE_DL_LIBS})
endif()
