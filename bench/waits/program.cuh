// What the programs of this folder share. Each sets up its buffers and returns one step. Its
// arithmetic is on integers, so a race shows in the checksum.
#pragma once

#include "../../samples/sample.cuh"

#include <functional>
#include <map>
#include <string>

using Step = std::function<void()>;

// `changed` asks for the program without the ordering in question.
using Program = Step (*)(bool changed);

inline std::map<std::string, Program> &programs()
{
    static std::map<std::string, Program> all;
    return all;
}

inline bool list_program(const char *name, Program program) noexcept
{
    return programs().emplace(name, program).second;
}

#define PROGRAM(function, name)                                            \
    static Step function(bool changed);                                    \
    static const bool function##_is_listed = list_program(name, function); \
    static Step function(bool changed)

// The program's second argument, or empty.
inline std::string &variant()
{
    static std::string name;
    return name;
}

struct Checked {
    const void *data;
    size_t bytes;
};

// The memory that goes into the checksum.
inline std::vector<Checked> &checked()
{
    static std::vector<Checked> all;
    return all;
}

constexpr int GRID = 16;
constexpr int THREADS = 256;
constexpr size_t COUNT = size_t{GRID} * THREADS;
constexpr int ROUNDS = 100000;

template <typename Value = unsigned> Value *filled(size_t count = COUNT)
{
    std::vector<Value> values(count);
    for (size_t i = 0; i < count; i++)
        values[i] = static_cast<Value>((i + checked().size()) % 7);
    Value *data = nullptr;
    CHECK(cudaMalloc(&data, count * sizeof(Value)));
    CHECK(cudaMemcpy(data, values.data(), count * sizeof(Value), cudaMemcpyHostToDevice));
    checked().push_back({data, count * sizeof(Value)});
    return data;
}

template <typename Value = unsigned>
std::vector<Value *> several_filled(size_t buffers, size_t count = COUNT)
{
    std::vector<Value *> all(buffers);
    for (Value *&data : all)
        data = filled<Value>(count);
    return all;
}

inline unsigned *pinned(size_t count = COUNT)
{
    char *data = host_buffer(count * sizeof(unsigned), true);
    checked().push_back({data, count * sizeof(unsigned)});
    return reinterpret_cast<unsigned *>(data);
}

inline std::vector<cudaEvent_t> make_events(size_t count)
{
    std::vector<cudaEvent_t> events(count);
    for (cudaEvent_t &event : events)
        CHECK(cudaEventCreateWithFlags(&event, cudaEventDisableTiming));
    return events;
}

#define EACH_INDEX(index, count)                                                          \
    for (size_t index = size_t{blockIdx.x} * blockDim.x + threadIdx.x; (index) < (count); \
         (index) += size_t{gridDim.x} * blockDim.x)

__device__ inline unsigned scramble(unsigned value, int rounds)
{
    for (int round = 0; round < rounds; round++)
        value = (value ^ value >> 15) * 2654435761U + 1;
    return value;
}

[[maybe_unused]] static __global__ void transform(unsigned *out, const unsigned *in, size_t count,
                                                  int rounds)
{
    EACH_INDEX(i, count)
    out[i] = scramble(in[i] + out[i], rounds);
}

inline void transform_in(cudaStream_t stream, unsigned *out, const unsigned *in,
                         int rounds = ROUNDS, size_t count = COUNT)
{
    transform<<<GRID, THREADS, 0, stream>>>(out, in, count, rounds);
}
