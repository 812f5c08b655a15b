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

/* The port above is asked last, since a virtual machine makes up its figures. */
static uint8_t working_generation(const char *folder)
{
    uint8_t now = read_generation(folder, "current_link_speed");
    if (now > FASTEST_IDLE_GENERATION)
        return now;
    int64_t both = min64(read_generation(folder, "max_link_speed"),
                         read_generation(folder, "../max_link_speed"));
    return both > FASTEST_IDLE_GENERATION ? (uint8_t)both : 0;
}

void pcie_find_link(const char *devices, struct record_device *device)
{
    char *folder = text_format("%s/%04x:%02x:%02x.0", devices, device->pci_domain, device->pci_bus,
                               device->pci_slot);
    device->pci_domain = device->pci_bus = device->pci_slot = 0;
    if (read_number(folder, "vendor") == VENDOR_NVIDIA) {
        double lanes = read_number(folder, "current_link_width");
        device->pcie_generation =
            lanes >= 1 && lanes <= MOST_LANES ? working_generation(folder) : 0;
        device->pcie_lanes = device->pcie_generation ? (uint8_t)lanes : 0;
    }
    free(folder);
}
