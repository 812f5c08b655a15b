#include "viewer-cli/model/host_link.h"

#include "viewer-cli/model/device_names.h"

#include <stdio.h>

/* Large pinned copies in tests/recordings reach 51 to 52 GB/s, of the 63 that PCIe 5.0 carries. */
#define USUAL_SHARE 0.8

enum {
    FULL_LANES = 16,
    MIDDLE_GENERATION = 4,
};

/* By generation, from the first: what a lane carries, less its encoding. */
static const double lane_bytes_per_ns[] = {0.25, 0.5, 0.985, 1.969, 3.938, 7.563, 15.125};

/* The first that matches counts. A laptop's GPU bears a card's name, but has fewer lanes. */
static const struct {
    const char *pattern;
    int generation;
} cards[] = {
    {.pattern = WORD("Laptop|Mobile|Max-Q"), .generation = 0},
    {.pattern = WORD("H100|H200|H800|H20|B200|RTX 50[789]0|RTX PRO [456]000|MI3[025][058]X"),
     .generation = 5},
    {.pattern = WORD("A100|A800|A10|A10G|A30|A40|L4|L20|L40|L40S|RTX [34]0[789]0|RTX A[456]000|"
                     "RTX [456]000 Ada|MI100|MI210"),
     .generation = 4},
    {.pattern = WORD("V100|V100S|T4|P100|P40|P4|K80|GTX 10[678]0|RTX 20[678]0|TITAN RTX|TITAN V"),
     .generation = 3},
};

static bool is_integrated(const struct arch *arch)
{
    static const int tegras[] = {53, 62, 72, 87, 101, 110, 121};
    for (size_t i = 0; i < COUNT_OF(tegras); i++)
        if (arch->major == tegras[i] / 10 && arch->minor == tegras[i] % 10)
            return true;
    return false;
}

static struct host_link pcie_link(int generation, int lanes)
{
    bool is_known = generation > 0 && (size_t)generation <= COUNT_OF(lane_bytes_per_ns) && lanes;
    if (!is_known)
        return (struct host_link){.peak_bytes_per_ns =
                                      FULL_LANES * lane_bytes_per_ns[MIDDLE_GENERATION - 1]};
    struct host_link link = {.peak_bytes_per_ns = lanes * lane_bytes_per_ns[generation - 1]};
    snprintf(link.name, sizeof link.name, "PCIe %d.0 x%d", (uint8_t)generation, (uint8_t)lanes);
    return link;
}

struct host_link host_link_of(const struct trace_device *device)
{
    /* These show a PCIe link too, which carries none of their copies. */
    if (device_is_named(device, WORD("GH200|GB200|GB300")) ||
        (device->has_c2c && !is_integrated(&device->arch)))
        return (struct host_link){.name = "NVLink-C2C", .peak_bytes_per_ns = 450};
    if (is_integrated(&device->arch))
        return pcie_link(0, 0);
    if (device->pcie_generation)
        return pcie_link(device->pcie_generation, device->pcie_lanes);
    for (size_t i = 0; i < COUNT_OF(cards); i++)
        if (device_is_named(device, cards[i].pattern))
            return pcie_link(cards[i].generation, FULL_LANES);
    return pcie_link(0, 0);
}

double host_link_usual_speed(struct host_link link)
{
    return USUAL_SHARE * link.peak_bytes_per_ns;
}
