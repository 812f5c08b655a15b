// A buffer that reaches CUDA through a helper, and never frees.
#pragma once

#include <cstdlib>

template <typename T> T *allocate(size_t count)
{
    T *items = nullptr;
    if (cudaMalloc(&items, count * sizeof(T)) != cudaSuccess)
        std::abort();
    return items;
}

template <typename T> struct Buffer {
    T *items;
    explicit Buffer(size_t count) : items(allocate<T>(count))
    {
    }
};
