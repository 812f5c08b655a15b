/* A GPU's link to its host, as Linux shows it. */
#pragma once

#include "schema/record.h"

#define PCIE_DEVICES "/sys/bus/pci/devices"

/* Puts the link in the place of the device's address. The link stays unknown unless that folder has
 * one of NVIDIA's devices there. */
void pcie_find_link(const char *devices, struct record_device *device);

/* The generation at which a link works under load, from its present one and the highest of both its
 * ends. Returns 0 if those or its lanes cannot be believed. */
uint8_t pcie_working_generation(int64_t now, int64_t most, double lanes);
