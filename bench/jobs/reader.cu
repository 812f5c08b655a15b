// Reads a frame from a file, and filters it on the GPU. As advised, a thread reads the next
// meanwhile.
#include "../../samples/workloads.cuh"

#include <future>
#include <string>

constexpr size_t VALUES = 4 * MIB;
constexpr int STEPS = 40;

__global__ void filter(float *values)
{
    values[thread_in_grid()] = churn(values[thread_in_grid()], 4000);
}

static void read_frame(std::FILE *file, char *frame)
{
    std::rewind(file);
    for (size_t at = 0; at < VALUES; at += 1024)
        if (std::fread(frame + at * sizeof(float), sizeof(float), 1024, file) != 1024) // the cause
            std::exit(EXIT_FAILURE);
}

int main(int argc, char **argv)
{
    const bool is_advised = argc > 1 && std::string(argv[1]) == "advised";
    const size_t bytes = VALUES * sizeof(float);
    char *frames[] = {host_buffer(bytes, true), host_buffer(bytes, true)};
    auto *values = device_array<float>(VALUES);
    std::FILE *file = std::tmpfile();
    if (file == nullptr || std::fwrite(frames[0], 1, bytes, file) != bytes)
        return EXIT_FAILURE;
    preload(filter);
    const double milliseconds = milliseconds_for([&] {
        for (int step = 0; step < STEPS; step++) {
            std::future<void> next;
            if (is_advised)
                next = std::async(std::launch::async, read_frame, file, frames[1 - step % 2]);
            else
                read_frame(file, frames[step % 2]);
            CHECK(cudaMemcpyAsync(values, frames[step % 2], bytes, cudaMemcpyDefault));
            filter<<<VALUES / BLOCK, BLOCK>>>(values);
            CHECK(cudaMemcpyAsync(frames[step % 2], values, BLOCK, cudaMemcpyDefault));
            CHECK(cudaDeviceSynchronize());
        }
    });
    std::printf("steps %d seconds %g\n", STEPS, milliseconds / 1e3 / STEPS);
}
