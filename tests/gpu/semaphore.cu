// One stream signals a Vulkan semaphore, and another waits for it.
#include "../../samples/sample.cuh"

#include <vulkan/vulkan.h>

constexpr int EXIT_NO_VULKAN = 77;

static void require(bool holds)
{
    if (!holds)
        std::exit(EXIT_NO_VULKAN);
}

static VkDevice open_device()
{
    VkApplicationInfo application = {VK_STRUCTURE_TYPE_APPLICATION_INFO};
    application.apiVersion = VK_API_VERSION_1_2;
    const VkInstanceCreateInfo about_instance = {VK_STRUCTURE_TYPE_INSTANCE_CREATE_INFO, nullptr, 0,
                                                 &application};
    VkInstance instance;
    VkPhysicalDevice gpu;
    uint32_t count = 1;
    require(vkCreateInstance(&about_instance, nullptr, &instance) == VK_SUCCESS);
    require(vkEnumeratePhysicalDevices(instance, &count, &gpu) >= VK_SUCCESS && count);

    const float priority = 1;
    const char *const extension = VK_KHR_EXTERNAL_SEMAPHORE_FD_EXTENSION_NAME;
    const VkDeviceQueueCreateInfo queue = {
        VK_STRUCTURE_TYPE_DEVICE_QUEUE_CREATE_INFO, nullptr, 0, 0, 1, &priority};
    const VkPhysicalDeviceTimelineSemaphoreFeatures timelines = {
        VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_TIMELINE_SEMAPHORE_FEATURES, nullptr, VK_TRUE};
    const VkDeviceCreateInfo about_device = {
        VK_STRUCTURE_TYPE_DEVICE_CREATE_INFO, &timelines, 0, 1, &queue, 0, nullptr, 1, &extension};
    VkDevice device;
    require(vkCreateDevice(gpu, &about_device, nullptr, &device) == VK_SUCCESS);
    return device;
}

static int export_semaphore(VkDevice device)
{
    constexpr auto AS_FILE = VK_EXTERNAL_SEMAPHORE_HANDLE_TYPE_OPAQUE_FD_BIT;
    const VkSemaphoreTypeCreateInfo type = {VK_STRUCTURE_TYPE_SEMAPHORE_TYPE_CREATE_INFO, nullptr,
                                            VK_SEMAPHORE_TYPE_TIMELINE};
    const VkExportSemaphoreCreateInfo exported = {VK_STRUCTURE_TYPE_EXPORT_SEMAPHORE_CREATE_INFO,
                                                  &type, AS_FILE};
    const VkSemaphoreCreateInfo about = {VK_STRUCTURE_TYPE_SEMAPHORE_CREATE_INFO, &exported};
    VkSemaphoreGetFdInfoKHR wanted = {VK_STRUCTURE_TYPE_SEMAPHORE_GET_FD_INFO_KHR, nullptr, nullptr,
                                      AS_FILE};
    require(vkCreateSemaphore(device, &about, nullptr, &wanted.semaphore) == VK_SUCCESS);
    const auto get_file = reinterpret_cast<PFN_vkGetSemaphoreFdKHR>(
        vkGetDeviceProcAddr(device, "vkGetSemaphoreFdKHR"));
    int file = -1;
    require(get_file(device, &wanted, &file) == VK_SUCCESS);
    return file;
}

int main(int argc, char **argv)
{
    Sample sample(argc, argv);
    const auto streams = make_streams(2);
    cudaExternalSemaphoreHandleDesc handle = {cudaExternalSemaphoreHandleTypeTimelineSemaphoreFd};
    handle.handle.fd = export_semaphore(open_device());
    cudaExternalSemaphore_t semaphore;
    CHECK(cudaImportExternalSemaphore(&semaphore, &handle));
    cudaExternalSemaphoreSignalParams signal = {};
    cudaExternalSemaphoreWaitParams wait = {};
    signal.params.fence.value = wait.params.fence.value = 1;
    sample.launch(streams[0], 3000);
    CHECK(cudaSignalExternalSemaphoresAsync(&semaphore, &signal, 1, streams[0]));
    CHECK(cudaWaitExternalSemaphoresAsync(&semaphore, &wait, 1, streams[1]));
    sample.launch(streams[1], 3000);
    return sample.finish();
}
