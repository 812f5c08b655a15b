// Each step builds and loads a kernel anew, although it could keep the first.
#include "sample.cuh"

#include <string>

// The number makes each text new to the driver's cache.
static cudaKernel_t build_kernel(long number)
{
    const std::string code = ".version 7.0\n.target sm_75\n.address_size 64\n"
                             ".visible .global .u64 seed = " +
                             std::to_string(number) + ";\n.visible .entry built() { ret; }\n";
    cudaLibrary_t library;
    CHECK(cudaLibraryLoadData(&library, code.c_str(), nullptr, nullptr, 0, nullptr, nullptr, 0));
    cudaKernel_t kernel;
    CHECK(cudaLibraryGetKernel(&kernel, library, "built"));
    preload(reinterpret_cast<const void *>(kernel));
    return kernel;
}

int main(int argc, char **argv)
{
    Sample sample(argc, argv);
    cudaStream_t stream = make_streams(1)[0];
    preload(work);
    cudaKernel_t kernel = nullptr;
    for (int step = 0; step < 12; step++) {
        if (!sample.fixed || step == 0)
            kernel = build_kernel(std::chrono::system_clock::now().time_since_epoch().count());
        CHECK(cudaLaunchKernel(kernel, dim3(1), dim3(1), nullptr, 0, stream));
        sample.launched();
        sample.launch(stream, 500);
    }
    return sample.finish();
}
