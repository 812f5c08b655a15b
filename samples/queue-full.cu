// Thousands of launches fill one stream's queue, and the thread is stuck there while the other
// stream has nothing to do.
#include "sample.cuh"

int main(int argc, char **argv)
{
    Sample sample(argc, argv);
    if (sample.fixed)
        setenv("CUDA_SCALE_LAUNCH_QUEUES", "4x", 1);
    const auto streams = make_streams(2);
    for (int step = 0; step < 3000; step++)
        sample.launch(streams[0], 20);
    sample.launch(streams[1], 60000);
    return sample.finish();
}
