// Memory that the program maps itself.
#include "../driver_check.h"
#include "hazard.cuh"

#include <sys/mman.h>
#include <unistd.h>

constexpr size_t GRANULE = 2 * MIB;

static CUmemGenericAllocationHandle physical(CUmemLocationType where)
{
    CHECK(cudaFree(nullptr));
    CUmemAllocationProp properties = {CU_MEM_ALLOCATION_TYPE_PINNED};
    properties.location.type = where;
    CUmemGenericAllocationHandle handle;
    check(cuMemCreate(&handle, GRANULE, &properties, 0));
    return handle;
}

// For the GPU alone.
static unsigned *mapped(CUmemGenericAllocationHandle handle)
{
    const CUmemAccessDesc access = {{CU_MEM_LOCATION_TYPE_DEVICE, 0},
                                    CU_MEM_ACCESS_FLAGS_PROT_READWRITE};
    CUdeviceptr address;
    check(cuMemAddressReserve(&address, GRANULE, 0, 0, 0));
    check(cuMemMap(address, GRANULE, 0, handle, 0));
    check(cuMemSetAccess(address, GRANULE, &access, 1));
    check(cuMemsetD8(address, 1, GRANULE));
    return reinterpret_cast<unsigned *>(address); // NOLINT(performance-no-int-to-ptr)
}

static Step through_alias(bool changed, unsigned *written, const unsigned *read)
{
    return take_turns(changed, advancing(written),
                      [=, sum = apart()](cudaStream_t stream) { transform_in(stream, sum, read); });
}

PROGRAM(mapped_twice, "mapped-twice")
{
    const CUmemGenericAllocationHandle handle = physical(CU_MEM_LOCATION_TYPE_DEVICE);
    unsigned *first = mapped(handle);
    return through_alias(changed, first, mapped(handle));
}

static unsigned *registered(int file)
{
    void *pages = mmap(nullptr, GRANULE, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
    CHECK(cudaHostRegister(pages, COUNT * sizeof(unsigned), cudaHostRegisterMapped));
    return static_cast<unsigned *>(pages);
}

PROGRAM(registered_twice, "registered-twice")
{
    const int file = memfd_create("shared", 0);
    if (ftruncate(file, GRANULE) != 0)
        std::exit(EXIT_FAILURE);
    unsigned *first = registered(file);
    return through_alias(changed, first, registered(file));
}

// The driver calls the source of the copy the host's memory, and the host cannot read it.
PROGRAM(unreadable_source, "unreadable-source")
{
    unsigned *source = mapped(physical(CU_MEM_LOCATION_TYPE_HOST_NUMA));
    return take_turns(
        changed, advancing(source), [=, data = apart(), sum = apart()](cudaStream_t stream) {
            CHECK(cudaMemcpyAsync(data, source, COUNT * sizeof *data, cudaMemcpyDefault, stream));
            transform_in(stream, sum, data);
        });
}
