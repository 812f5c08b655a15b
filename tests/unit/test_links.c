#include "collector/pcie.h"
#include "tests/unit/testing.h"
#include "viewer-cli/model/host_link.h"

#include <ftw.h>
#include <stdio.h>
#include <sys/stat.h>

struct files {
    const char *vendor, *speed, *most_speed, *width, *port_speed;
};

static void write_file(const char *folder, const char *name, const char *text)
{
    char *path = text_format("%s/%s", folder, name);
    FILE *file = text ? fopen(path, "w") : NULL;
    if (file) {
        fprintf(file, "%s\n", text);
        fclose(file);
    }
    free(path);
}

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *place)
{
    (void)status, (void)type, (void)place;
    return remove(path);
}

static void assert_link(struct files files, int generation, int lanes)
{
    char port[] = "/tmp/ktrace-test-XXXXXX";
    assert_non_null(mkdtemp(port));
    char *folder = text_format("%s/0001:3b:00.0", port);
    mkdir(folder, 0700);
    write_file(folder, "vendor", files.vendor);
    write_file(folder, "current_link_speed", files.speed);
    write_file(folder, "max_link_speed", files.most_speed);
    write_file(folder, "current_link_width", files.width);
    write_file(port, "max_link_speed", files.port_speed);
    struct record_device device = {.pci_domain = 1, .pci_bus = 0x3b};
    pcie_find_link(port, &device);
    nftw(port, remove_entry, 2, FTW_DEPTH);
    free(folder);
    assert_int_equal(device.pcie_generation, generation);
    assert_int_equal(device.pcie_lanes, lanes);
    assert_int_equal(device.pci_domain + device.pci_bus, 0);
}

TEST(a_link_is_as_fast_as_it_runs_and_not_as_its_gpu_could)
{
    assert_link((struct files){.vendor = "0x10de",
                               .speed = "16.0 GT/s PCIe",
                               .most_speed = "32.0 GT/s PCIe",
                               .width = "8",
                               .port_speed = "2.5 GT/s PCIe"},
                4, 8);
}

TEST(an_idle_link_has_the_speed_that_both_its_ends_can_reach)
{
    struct files idle = {.vendor = "0x10de",
                         .speed = "2.5 GT/s PCIe",
                         .most_speed = "16.0 GT/s PCIe",
                         .width = "16"};
    assert_link(idle, 0, 0);
    idle.port_speed = "8 GT/s";
    assert_link(idle, 3, 16);
}

TEST(other_devices_and_unknown_figures_give_no_link)
{
    assert_link((struct files){.vendor = "0x8086", .speed = "8.0 GT/s PCIe", .width = "16"}, 0, 0);
    assert_link((struct files){.vendor = "0x10de", .speed = "Unknown", .width = "16"}, 0, 0);
    assert_link((struct files){.vendor = "0x10de", .speed = "8.0 GT/s PCIe", .width = "255"}, 0, 0);
}

TEST(without_a_recorded_link_the_name_tells)
{
    static const char *const cases[][2] = {
        {"NVIDIA H100 80GB HBM3", "PCIe 5.0 x16"},
        {"NVIDIA A100-SXM4-80GB", "PCIe 4.0 x16"},
        {"NVIDIA GeForce RTX 4090", "PCIe 4.0 x16"},
        {"Tesla V100-PCIE-16GB", "PCIe 3.0 x16"},
        {"AMD Instinct MI300X", "PCIe 5.0 x16"},
        {"NVIDIA GH200 480GB", "NVLink-C2C"},
        {"NVIDIA GB200", "NVLink-C2C"},
        {"NVIDIA GeForce RTX 4090 Laptop GPU", ""},
        {"NVIDIA RTX A1000", ""},
        {"NVIDIA T400", ""},
        {"", ""},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct host_link link =
            host_link_of(&(struct trace_device){.name = cases[i][0], .arch = {.major = 9}});
        assert_string_equal(link.name, cases[i][1]);
    }
}

TEST(a_recorded_link_comes_before_the_name_unless_copies_go_another_way)
{
    struct trace_device device = {
        .name = "NVIDIA H100 PCIe", .pcie_generation = 4, .pcie_lanes = 8};
    struct host_link link = host_link_of(&device);
    assert_string_equal(link.name, "PCIe 4.0 x8");
    assert_near(link.peak_bytes_per_ns, 15.75, 0.01);
    device.name = "NVIDIA GH200 480GB";
    assert_near(host_link_of(&device).peak_bytes_per_ns, 450, 0.01);
}
