#include "collector/pcie.h"

#include "base/array.h"
#include "base/number.h"

#include <stdio.h>
#include <stdlib.h>

enum {
    VENDOR_NVIDIA = 0x10de,
    FASTEST_IDLE_GENERATION = 2, /* an idle GPU slows its link down to this, or to the first */
    MOST_LANES = 32,
};

/* Returns the number that the file begins with, or 0. */
static double read_number(const char *folder, const char *name)
{
    char text[32] = "";
    char *path = text_format("%s/%s", folder, name);
    FILE *file = fopen(path, "re");
    bool has_text = file && fgets(text, sizeof text, file);
    if (file)
        fclose(file);
    free(path);
    return has_text ? strtod(text, NULL) : 0;
}

/* Such a file reads "16.0 GT/s PCIe". */
static uint8_t read_generation(const char *folder, const char *name)
{
    static const double transfers_per_ns[] = {2.5, 5, 8, 16, 32, 64, 128};
    double speed = read_number(folder, name);
    uint8_t generation = 0;
    while (generation < COUNT_OF(transfers_per_ns) && speed >= transfers_per_ns[generation])
        generation++;
    return generation;
}

uint8_t pcie_working_generation(int64_t now, int64_t most, double lanes)
{
    int64_t generation = now > FASTEST_IDLE_GENERATION ? now : most;
    bool is_known = generation > FASTEST_IDLE_GENERATION && generation <= UINT8_MAX && lanes >= 1 &&
                    lanes <= MOST_LANES;
    return is_known ? (uint8_t)generation : 0;
}

void pcie_find_link(const char *devices, struct record_device *device)
{
    char *folder = text_format("%s/%04x:%02x:%02x.0", devices, device->pci_domain, device->pci_bus,
                               device->pci_slot);
    device->pci_domain = device->pci_bus = device->pci_slot = 0;
    if (read_number(folder, "vendor") == VENDOR_NVIDIA) {
        double lanes = read_number(folder, "current_link_width");
        /* A virtual machine makes up the figures of the port above. */
        int64_t most = min64(read_generation(folder, "max_link_speed"),
                             read_generation(folder, "../max_link_speed"));
        device->pcie_generation =
            pcie_working_generation(read_generation(folder, "current_link_speed"), most, lanes);
        device->pcie_lanes = device->pcie_generation ? (uint8_t)lanes : 0;
    }
    free(folder);
}
