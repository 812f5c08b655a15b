// The consumer reaches the producer's buffer without being given its start.
#include "hazard.cuh"

__global__ static void add_from(unsigned *sum, const unsigned *base, int first)
{
    EACH_INDEX(i, COUNT)
    sum[i] = scramble(sum[i] + base[first + static_cast<int>(i)], ROUNDS);
}

// The producer's buffer has a neighbour on each side.
static Step displaced(bool changed, int distance)
{
    unsigned *sum = apart();
    const std::vector<unsigned *> row = several_filled(3);
    return take_turns(changed, advancing(row[1]), [=](cudaStream_t stream) {
        add_from<<<GRID, THREADS, 0, stream>>>(sum, row[1] + distance, -distance);
    });
}

PROGRAM(end_pointer, "end-pointer")
{
    return displaced(changed, COUNT);
}

PROGRAM(pointer_before, "pointer-before")
{
    return displaced(changed, -1);
}

PROGRAM(pointer_past, "pointer-past")
{
    return displaced(changed, COUNT + 8);
}

__global__ static void store_address(unsigned *table, unsigned *address)
{
    *reinterpret_cast<unsigned **>(table) = address;
}

__global__ static void add_through_cast(unsigned *sum, const unsigned *table)
{
    const unsigned *values = *reinterpret_cast<const unsigned *const *>(table);
    EACH_INDEX(i, COUNT)
    sum[i] = scramble(sum[i] + values[i], ROUNDS);
}

__global__ static void add_through_copy(unsigned *sum, const unsigned *table)
{
    const unsigned *values;
    memcpy(&values, table, sizeof values);
    EACH_INDEX(i, COUNT)
    sum[i] = scramble(sum[i] + values[i], ROUNDS);
}

// A kernel builds the table during set-up, and no signature says that it is one.
static Step through_table(bool changed, void (*consumer)(unsigned *, const unsigned *))
{
    unsigned *data = apart();
    auto *table = reinterpret_cast<unsigned *>(device_buffer(sizeof data));
    store_address<<<1, 1>>>(table, data);
    return take_turns(changed, advancing(data), [=, sum = apart()](cudaStream_t stream) {
        consumer<<<GRID, THREADS, 0, stream>>>(sum, table);
    });
}

PROGRAM(built_table, "built-table")
{
    return through_table(changed, add_through_cast);
}

PROGRAM(copied_address, "copied-address")
{
    return through_table(changed, add_through_copy);
}

__global__ static void add_texture(unsigned *sum, long long texture)
{
    EACH_INDEX(i, COUNT)
    sum[i] = scramble(sum[i] + tex1Dfetch<unsigned>(static_cast<cudaTextureObject_t>(texture),
                                                    static_cast<int>(i)),
                      ROUNDS);
}

PROGRAM(texture_number, "texture-number")
{
    cudaResourceDesc resource = {cudaResourceTypeLinear};
    unsigned *data = apart();
    resource.res.linear = {data, cudaCreateChannelDesc<unsigned>(), COUNT * sizeof *data};
    const cudaTextureDesc reading = {};
    cudaTextureObject_t texture;
    CHECK(cudaCreateTextureObject(&texture, &resource, &reading, nullptr));
    return take_turns(changed, advancing(data), [=, sum = apart()](cudaStream_t stream) {
        add_texture<<<GRID, THREADS, 0, stream>>>(sum, static_cast<long long>(texture));
    });
}
