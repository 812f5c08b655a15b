#include "schema/writer_readings.h"

static struct writer_device *device_with(struct writer *writer, const uint8_t *uuid)
{
    array_each (device, &writer->devices)
        if (memcmp(device->uuid, uuid, sizeof device->uuid) == 0)
            return device;
    return NULL;
}

void writer_add_reading(struct writer *writer, const struct record_reading *reading)
{
    const struct writer_device *device = device_with(writer, reading->uuid);
    if (!device || !writer->has_origin)
        return;
    int64_t start_ns = writer_time(writer, reading->start_ns);
    int64_t duration_ns = writer_duration(reading->start_ns, reading->end_ns);
    writer_append(
        writer, SERIES_READINGS, start_ns, duration_ns, cell_int(device->id), cell_int(start_ns),
        cell_int(duration_ns), cell_nonzero(reading->sm_mhz), cell_nonzero(reading->memory_mhz),
        cell_nonzero(reading->power_w), cell_unless_negative(reading->throttle_reasons),
        cell_unless_negative(reading->sm_activity), cell_unless_negative(reading->tensor_activity),
        cell_unless_negative(reading->memory_activity));
}

void writer_add_memory_reading(struct writer *writer, const struct record_memory_reading *reading)
{
    const struct writer_device *device = device_with(writer, reading->uuid);
    if (device && writer->has_origin)
        rows_insert(&writer->rows, TABLE_MEMORY_READING, cell_int(device->id),
                    cell_int(writer_time(writer, reading->at_ns)), cell_int(reading->total_bytes),
                    cell_int(reading->used_bytes), cell_unless_negative(reading->reserved_bytes),
                    cell_unless_negative(reading->own_bytes),
                    cell_unless_negative(reading->other_bytes));
}

void writer_store_device_limits(struct writer *writer, const struct writer_device *device)
{
    const struct record_device_limits *limits = &device->limits;
    rows_insert(&writer->rows, TABLE_DEVICE_LIMITS, cell_int(device->id),
                cell_nonzero(limits->max_sm_mhz), cell_nonzero(limits->power_limit_w),
                cell_nonzero(limits->default_power_limit_w), cell_nonzero(limits->pcie_generation),
                cell_nonzero(limits->pcie_lanes), cell_if(limits->has_c2c, 1));
}

void writer_add_device_limits(struct writer *writer, const struct record_device_limits *limits)
{
    struct writer_device *device = device_with(writer, limits->uuid);
    if (!device)
        return;
    device->limits = *limits;
    writer_store_device_limits(writer, device);
}
