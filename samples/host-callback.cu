// Host functions hold their streams, and those of different streams run one at a time.
#include "sample.cuh"

static void CUDART_CB write_log(void * /*unused*/)
{
    compute_on_host(2000);
}

int main(int argc, char **argv)
{
    Sample sample(argc, argv);
    for (cudaStream_t stream : make_streams(4)) {
        sample.launch(stream, 2000);
        if (!sample.fixed)
            CHECK(cudaLaunchHostFunc(stream, write_log, nullptr));
        sample.launch(stream, 2000);
    }
    return sample.finish();
}
