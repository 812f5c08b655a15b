#include "schema/reader_readings.h"

static float take_activity(struct loader *loader)
{
    bool is_known = !next_is_null(loader);
    int64_t activity = clamp64(take_integer(loader), 0, FULL_ACTIVITY);
    return is_known ? (float)activity / FULL_ACTIVITY : -1;
}

void load_reading(struct loader *loader)
{
    struct trace_reading reading;
    bool ok = take_times(loader, &reading.start_ns, &reading.end_ns);
    reading.device = take_reference(loader, &loader->devices);
    reading.sm_mhz = take_count(loader);
    reading.memory_mhz = take_count(loader);
    reading.power_w = take_count(loader);
    reading.throttle_reasons = (uint32_t)take_count(loader);
    reading.sm_activity = take_activity(loader);
    reading.tensor_activity = take_activity(loader);
    reading.memory_activity = take_activity(loader);
    if (ok)
        array_push(&loader->trace->readings, reading);
}
