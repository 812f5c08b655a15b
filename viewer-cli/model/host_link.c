#include "viewer-cli/model/host_link.h"

#include <stdbool.h>

/* 8 GT/s on 16 placements, with 128 of each 130 bits for data. Each later generation doubles it. */
#define PCIE_3_BYTES_PER_NS 15.75
/* Large pinned copies in tests/recordings reach 51 to 52 GB/s, of the 63 that PCIe 5.0 carries. */
#define USUAL_SHARE 0.8

enum {
    AMPERE = 8,
    HOPPER = 9,
};

static bool is_integrated(const struct arch *arch)
{
    static const int tegras[] = {53, 62, 72, 87, 101, 110, 121};
    for (size_t i = 0; i < sizeof tegras / sizeof *tegras; i++)
        if (arch->major == tegras[i] / 10 && arch->minor == tegras[i] % 10)
            return true;
    return false;
}

struct host_link host_link_of(const struct arch *arch)
{
    if (!arch->major || is_integrated(arch))
        return (struct host_link){NULL, 2 * PCIE_3_BYTES_PER_NS};
    if (arch->major >= HOPPER)
        return (struct host_link){"PCIe 5.0 x16", 4 * PCIE_3_BYTES_PER_NS};
    if (arch->major >= AMPERE)
        return (struct host_link){"PCIe 4.0 x16", 2 * PCIE_3_BYTES_PER_NS};
    return (struct host_link){"PCIe 3.0 x16", PCIE_3_BYTES_PER_NS};
}

double host_link_usual_speed(struct host_link link)
{
    return USUAL_SHARE * link.peak_bytes_per_ns;
}
