#include "agent/sampler_claim.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

#define NAME_PREFIX "\0ktrace-stalls-"

/* A name without a file, which ends with the process. Nobody can connect to it. */
static bool is_claimed(struct sampler_claim *claim, uint32_t device)
{
    struct sockaddr_un address = {.sun_family = AF_UNIX, .sun_path = NAME_PREFIX};
    CUuuid uuid;
    struct stat status;
    if (!driver.get_uuid || driver.get_uuid(&uuid, (CUdevice)device) != CUDA_SUCCESS)
        return false;
    memcpy(address.sun_path + sizeof NAME_PREFIX - 1, uuid.bytes, sizeof uuid.bytes);
    int descriptor = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
    if (descriptor < 0)
        return false;
    if (bind(descriptor, (const struct sockaddr *)&address, sizeof address) == 0 &&
        fstat(descriptor, &status) == 0) {
        *claim = (struct sampler_claim){.socket = descriptor, .inode = status.st_ino};
        return false;
    }
    bool is_in_use = errno == EADDRINUSE;
    close(descriptor);
    return is_in_use;
}

/* The answer is of no interest, but the question fails while anybody samples. */
static CUptiResult ask_for_counters(CUcontext context)
{
    CUpti_Profiler_GetCounterAvailability_Params question = {
        .structSize = CUpti_Profiler_GetCounterAvailability_Params_STRUCT_SIZE, .ctx = context};
    CUptiResult result = cupti.ProfilerInitialize(&(CUpti_Profiler_Initialize_Params){
        .structSize = CUpti_Profiler_Initialize_Params_STRUCT_SIZE});
    if (result == CUPTI_SUCCESS)
        result = cupti.ProfilerGetCounterAvailability(&question);
    if (result != CUPTI_SUCCESS)
        return result;
    question.pCounterAvailabilityImage = malloc(question.counterAvailabilityImageSize);
    result = question.pCounterAvailabilityImage ? cupti.ProfilerGetCounterAvailability(&question)
                                                : CUPTI_ERROR_OUT_OF_MEMORY;
    free(question.pCounterAvailabilityImage);
    return result;
}

CUptiResult sampler_claim_take(struct sampler_claim *claim, CUcontext context, uint32_t device)
{
    *claim = (struct sampler_claim){0};
    CUptiResult result =
        is_claimed(claim, device) ? CUPTI_ERROR_HARDWARE_BUSY : ask_for_counters(context);
    if (result != CUPTI_SUCCESS)
        sampler_claim_drop(claim);
    return result;
}

/* The program may have closed the descriptor, and opened another. */
void sampler_claim_drop(struct sampler_claim *claim)
{
    struct stat status;
    if (claim->inode && fstat(claim->socket, &status) == 0 && S_ISSOCK(status.st_mode) &&
        status.st_ino == claim->inode)
        close(claim->socket);
    claim->inode = 0;
}
