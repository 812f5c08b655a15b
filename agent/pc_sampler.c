#include "agent/pc_sampler.h"

#include "agent/publish.h"
#include "agent/sampled_code.h"
#include "agent/sampler_claim.h"
#include "agent/seen.h"
#include "schema/warp_states.h"

#include <stdlib.h>
#include <string.h>

#define STATE_PREFIX "smsp__pcsamp_warps_issue_stalled_"
#define IDLE_SUFFIX "_not_issued"

enum {
    /* Each SM gives a sample in 2^16 cycles. On an H200, periods from 2^14 to 2^18 added 0.2% with
     * such a buffer, and dropped none. */
    PERIOD_BITS = 16,
    HARDWARE_BUFFER_BYTES = 64 << 20,

    MOST_COUNTERS = 96,
    PLACES = 16384, /* closing loses those that a batch cannot hold */
    MOST_BATCHES = 16,

    /* CUPTI lays its places out by its own header, whatever size they state. */
    LONGER_PLACE_VERSION = 22,
    SHORTER_PLACE_BYTES = 56,
    LONGER_PLACE_BYTES = 64,
};

/* One of the numbers that CUPTI can keep for each place. */
struct counter {
    uint32_t index;
    enum warp_state state;
    bool counts_idle;
};

struct batch {
    CUpti_PCSamplingData data;
    CUpti_PCSamplingStallReason *counts;
};

struct pc_sampler {
    CUcontext context;
    uint32_t device;
    bool has_failed;
    struct sampler_claim claim;
    struct counter counters[MOST_COUNTERS];
    size_t counter_count;
    struct batch filled; /* by CUPTI, for as long as it samples */
    struct batch taken;
};

static size_t place_bytes(void)
{
    return cupti.version < LONGER_PLACE_VERSION ? SHORTER_PLACE_BYTES : LONGER_PLACE_BYTES;
}

static CUpti_PCSamplingPCData *place_at(const struct batch *batch, size_t index)
{
    return (void *)((char *)batch->data.pPcData + index * place_bytes());
}

static bool make_batch(struct batch *batch, size_t counters)
{
    batch->data = (CUpti_PCSamplingData){.size = sizeof batch->data,
                                         .collectNumPcs = PLACES,
                                         .pPcData = calloc(PLACES, LONGER_PLACE_BYTES)};
    batch->counts = calloc(PLACES * counters, sizeof *batch->counts);
    for (size_t i = 0; batch->data.pPcData && batch->counts && i < PLACES; i++) {
        place_at(batch, i)->size = place_bytes();
        place_at(batch, i)->stallReason = batch->counts + i * counters;
    }
    return batch->data.pPcData && batch->counts;
}

static void free_sampler(struct pc_sampler *sampler)
{
    sampler_claim_drop(&sampler->claim);
    free(sampler->filled.data.pPcData);
    free(sampler->filled.counts);
    free(sampler->taken.data.pPcData);
    free(sampler->taken.counts);
    free(sampler);
}

static bool check(CUptiResult result, const char *what, struct error *error)
{
    if (result == CUPTI_ERROR_INSUFFICIENT_PRIVILEGES)
        return fail(error, "the driver lets only administrators sample; they can load it with "
                           "NVreg_RestrictProfilingToAdminUsers=0");
    if (result == CUPTI_ERROR_NOT_SUPPORTED ||
        result == CUPTI_ERROR_VIRTUALIZED_DEVICE_NOT_SUPPORTED ||
        result == CUPTI_ERROR_VIRTUALIZED_DEVICE_INSUFFICIENT_PRIVILEGES)
        return fail(error, "this GPU, or the way in which it is shared, does not allow it");
    return cupti_check(result, what, error);
}

static bool fail_as_taken(const struct pc_sampler *sampler, struct error *error)
{
    return fail(error, "another process seems to be sampling GPU %u, and only one can",
                sampler->device);
}

static bool claim(struct pc_sampler *sampler, struct error *error)
{
    CUptiResult result = sampler_claim_take(&sampler->claim, sampler->context, sampler->device);
    return result == CUPTI_ERROR_HARDWARE_BUSY
               ? fail_as_taken(sampler, error)
               : check(result, "cuptiProfilerGetCounterAvailability", error);
}

static void add_counter(struct pc_sampler *sampler, uint32_t index, char *name)
{
    static const char *const states[WARP_STATE_COUNT] = {WARP_STATE_NAMES};
    if (strncmp(name, STATE_PREFIX, strlen(STATE_PREFIX)) != 0)
        return;
    char *suffix = strstr(name, IDLE_SUFFIX);
    if (suffix)
        *suffix = '\0';
    enum warp_state state = WARP_STATE_COUNT - 1;
    while (state != WARP_OTHER && strcmp(name + strlen(STATE_PREFIX), states[state]) != 0)
        state--;
    sampler->counters[sampler->counter_count++] =
        (struct counter){.index = index, .state = state, .counts_idle = suffix != NULL};
}

static bool choose_counters(struct pc_sampler *sampler, struct error *error)
{
    size_t count = 0;
    CUpti_PCSamplingGetNumStallReasonsParams number = {
        .size = CUpti_PCSamplingGetNumStallReasonsParamsSize,
        .ctx = sampler->context,
        .numStallReasons = &count};
    if (!check(cupti.PCSamplingGetNumStallReasons(&number), "cuptiPCSamplingGetNumStallReasons",
               error))
        return false;
    uint32_t indices[MOST_COUNTERS];
    char texts[MOST_COUNTERS][CUPTI_STALL_REASON_STRING_SIZE] = {""};
    char *names[MOST_COUNTERS];
    for (size_t i = 0; i < MOST_COUNTERS; i++)
        names[i] = texts[i];
    CUpti_PCSamplingGetStallReasonsParams list = {.size = CUpti_PCSamplingGetStallReasonsParamsSize,
                                                  .ctx = sampler->context,
                                                  .numStallReasons = count,
                                                  .stallReasonIndex = indices,
                                                  .stallReasons = names};
    bool is_listed = count && count <= MOST_COUNTERS;
    if (is_listed &&
        !check(cupti.PCSamplingGetStallReasons(&list), "cuptiPCSamplingGetStallReasons", error))
        return false;
    for (size_t i = 0; is_listed && i < count; i++)
        add_counter(sampler, indices[i], names[i]);
    for (size_t i = 0; i < sampler->counter_count; i++)
        if (sampler->counters[i].counts_idle)
            return true;
    return fail(error, "CUPTI offers no stall reasons that ktrace knows");
}

static bool configure(struct pc_sampler *sampler, struct error *error)
{
    if (!make_batch(&sampler->filled, sampler->counter_count) ||
        !make_batch(&sampler->taken, sampler->counter_count))
        return fail(error, "there is no memory for them");
    uint32_t indices[MOST_COUNTERS];
    for (size_t i = 0; i < sampler->counter_count; i++)
        indices[i] = sampler->counters[i].index;
    CUpti_PCSamplingConfigurationInfo attributes[] = {
        {.attributeType = CUPTI_PC_SAMPLING_CONFIGURATION_ATTR_TYPE_COLLECTION_MODE,
         .attributeData.collectionModeData = {CUPTI_PC_SAMPLING_COLLECTION_MODE_CONTINUOUS}},
        {.attributeType = CUPTI_PC_SAMPLING_CONFIGURATION_ATTR_TYPE_SAMPLING_PERIOD,
         .attributeData.samplingPeriodData = {PERIOD_BITS}},
        {.attributeType = CUPTI_PC_SAMPLING_CONFIGURATION_ATTR_TYPE_HARDWARE_BUFFER_SIZE,
         .attributeData.hardwareBufferSizeData = {HARDWARE_BUFFER_BYTES}},
        {.attributeType = CUPTI_PC_SAMPLING_CONFIGURATION_ATTR_TYPE_STALL_REASON,
         .attributeData.stallReasonData = {.stallReasonCount = sampler->counter_count,
                                           .pStallReasonIndex = indices}},
        {.attributeType = CUPTI_PC_SAMPLING_CONFIGURATION_ATTR_TYPE_SAMPLING_DATA_BUFFER,
         .attributeData.samplingDataBufferData = {&sampler->filled.data}},
    };
    CUpti_PCSamplingConfigurationInfoParams all = {
        .size = CUpti_PCSamplingConfigurationInfoParamsSize,
        .ctx = sampler->context,
        .numAttributes = sizeof attributes / sizeof *attributes,
        .pPCSamplingConfigurationInfo = attributes};
    return check(cupti.PCSamplingSetConfigurationAttribute(&all),
                 "cuptiPCSamplingSetConfigurationAttribute", error);
}

static bool disable(const struct pc_sampler *sampler)
{
    return cupti.PCSamplingDisable(&(CUpti_PCSamplingDisableParams){
               .size = CUpti_PCSamplingDisableParamsSize, .ctx = sampler->context}) ==
           CUPTI_SUCCESS;
}

struct pc_sampler *pc_sampler_open(CUcontext context, struct error *error)
{
    struct pc_sampler *sampler = calloc(1, sizeof *sampler);
    if (!sampler) {
        error_set(error, "there is no memory for them");
        return NULL;
    }
    sampler->context = context;
    CUpti_PCSamplingEnableParams enabling = {.size = CUpti_PCSamplingEnableParamsSize,
                                             .ctx = context};
    bool is_enabled =
        check(cupti.GetDeviceId(context, &sampler->device), "cuptiGetDeviceId", error) &&
        claim(sampler, error) &&
        check(cupti.PCSamplingEnable(&enabling), "cuptiPCSamplingEnable", error);
    if (is_enabled && choose_counters(sampler, error) && configure(sampler, error))
        return sampler;
    if (is_enabled)
        disable(sampler);
    free_sampler(sampler);
    return NULL;
}

void pc_sampler_note_launch(struct pc_sampler *sampler)
{
    sampler_claim_drop(&sampler->claim);
}

/* The function's name stays CUPTI's, since the kernels' records may share it. */
static void publish_place(const struct pc_sampler *sampler, const CUpti_PCSamplingPCData *place)
{
    uint64_t function =
        seen_mix(seen_mix(RECORD_SAMPLED_FUNCTION, place->cubinCrc), place->functionIndex);
    if (seen_first_time(function))
        sampled_code_publish(function, place->cubinCrc, place->functionName);
    struct record_pc_samples states[WARP_STATE_COUNT] = {0};
    for (size_t at = 0; at < place->stallReasonCount && at < sampler->counter_count; at++) {
        for (size_t i = 0; i < sampler->counter_count; i++) {
            const struct counter *counter = &sampler->counters[i];
            struct record_pc_samples *state = &states[counter->state];
            if (counter->index == place->stallReason[at].pcSamplingStallReasonIndex)
                *(counter->counts_idle ? &state->idle_samples : &state->samples) +=
                    place->stallReason[at].samples;
        }
    }
    for (enum warp_state state = 0; state < WARP_STATE_COUNT; state++)
        if (states[state].samples)
            publish(
                &(struct record){.type = RECORD_PC_SAMPLES,
                                 .as.pc_samples = {.function = function,
                                                   .offset = (uint32_t)place->pcOffset,
                                                   .device = sampler->device,
                                                   .state = state,
                                                   .samples = states[state].samples,
                                                   .idle_samples = states[state].idle_samples}});
}

static void publish_batch(const struct pc_sampler *sampler, const struct batch *batch)
{
    for (size_t i = 0; i < batch->data.totalNumPcs && i < PLACES && publish_await_room(); i++)
        if (place_at(batch, i)->functionName)
            publish_place(sampler, place_at(batch, i));
}

bool pc_sampler_drain(struct pc_sampler *sampler, struct error *error)
{
    CUpti_PCSamplingData *data = &sampler->taken.data;
    for (int batch = 0; !sampler->has_failed && batch < MOST_BATCHES; batch++) {
        data->totalNumPcs = data->remainingNumPcs = 0;
        CUptiResult result = cupti.PCSamplingGetData(
            &(CUpti_PCSamplingGetDataParams){.size = CUpti_PCSamplingGetDataParamsSize,
                                             .ctx = sampler->context,
                                             .pcSamplingData = data});
        /* A full hardware buffer loses some samples, which hardly changes their shares. */
        sampler->has_failed = result != CUPTI_SUCCESS && result != CUPTI_ERROR_OUT_OF_MEMORY;
        if (result == CUPTI_ERROR_UNKNOWN)
            return fail_as_taken(sampler, error);
        if (sampler->has_failed)
            return check(result, "cuptiPCSamplingGetData", error);
        publish_batch(sampler, &sampler->taken);
        if (!data->remainingNumPcs && data->totalNumPcs < PLACES)
            break;
    }
    return true;
}

bool pc_sampler_close(struct pc_sampler *sampler, struct error *error)
{
    bool ok = pc_sampler_drain(sampler, error);
    /* Otherwise CUPTI's threads may still write to the batch. */
    if (!disable(sampler))
        return ok;
    if (!sampler->has_failed)
        publish_batch(sampler, &sampler->filled);
    free_sampler(sampler);
    return ok;
}
