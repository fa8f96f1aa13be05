#pragma once

// The other side of an import. Vulkan is loaded at run time, so that a program starts on a machine that lacks it.

#include <dlfcn.h>
#include <unistd.h>
#include <vulkan/vulkan_core.h>

#include <array>
#include <cstring>
#include <functional>
#include <kiln/device.hpp>
#include <span>
#include <string>
#include <vector>

#include "support/test.hpp"

/// A function of Vulkan's, as in `VK(vkDeviceWaitIdle)(device)`.
#define VK(name) reinterpret_cast<PFN_##name>(::kiln::test::vulkan_entry(::kiln::test::vulkan_instance(), #name))

namespace kiln::test {

inline PFN_vkVoidFunction vulkan_entry(VkInstance instance, const char* name) {
  static void* const loader = dlopen("libvulkan.so.1", RTLD_LAZY);
  if (loader == nullptr) return nullptr;
  return reinterpret_cast<PFN_vkGetInstanceProcAddr>(dlsym(loader, "vkGetInstanceProcAddr"))(instance, name);
}

inline VkInstance vulkan_instance() {
  static const VkInstance instance = [] {
    const VkApplicationInfo application{.sType = VK_STRUCTURE_TYPE_APPLICATION_INFO, .apiVersion = VK_API_VERSION_1_2};
    const VkInstanceCreateInfo info{.sType = VK_STRUCTURE_TYPE_INSTANCE_CREATE_INFO, .pApplicationInfo = &application};
    const auto create = reinterpret_cast<PFN_vkCreateInstance>(vulkan_entry(nullptr, "vkCreateInstance"));
    VkInstance made = nullptr;
    return create != nullptr && create(&info, nullptr, &made) == VK_SUCCESS ? made : nullptr;
  }();
  return instance;
}

/// CUDA's current device; null if the driver has no graphics part.
inline VkPhysicalDevice vulkan_gpu() {
  if (vulkan_instance() == nullptr) return nullptr;
  std::string wanted = Device::current().properties().uuid;
  std::erase(wanted, '-');
  std::uint32_t count = 32;
  std::vector<VkPhysicalDevice> gpus(count);
  if (VK(vkEnumeratePhysicalDevices)(vulkan_instance(), &count, gpus.data()) < 0) return nullptr;
  for (VkPhysicalDevice gpu : std::span{gpus}.first(count)) {
    VkPhysicalDeviceIDProperties ids{.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_ID_PROPERTIES};
    VkPhysicalDeviceProperties2 properties{.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PROPERTIES_2, .pNext = &ids};
    VK(vkGetPhysicalDeviceProperties2)(gpu, &properties);
    std::string uuid;
    for (const unsigned byte : ids.deviceUUID) uuid += {"0123456789abcdef"[byte / 16], "0123456789abcdef"[byte % 16]};
    if (wanted.ends_with(uuid)) return gpu;
  }
  return nullptr;
}

/// A Vulkan device with one queue. What it makes, the descriptors included, lasts as long as it does.
class VulkanExporter {
 public:
  static constexpr std::size_t staging_bytes = 1 << 20;

  struct Memory {
    VkDeviceMemory handle = nullptr;
    std::size_t bytes = 0;
    std::size_t offset = 0;  ///< Of the buffer or image in it.
    int descriptor = -1;
    VkBuffer buffer = nullptr;
    VkImage image = nullptr;
  };
  struct Semaphore {
    VkSemaphore handle = nullptr;
    int descriptor = -1;
  };

  VulkanExporter() {
    const float priority = 1;
    const VkDeviceQueueCreateInfo queue{
        .sType = VK_STRUCTURE_TYPE_DEVICE_QUEUE_CREATE_INFO, .queueCount = 1, .pQueuePriorities = &priority};
    const VkPhysicalDeviceTimelineSemaphoreFeatures timeline{
        .sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_TIMELINE_SEMAPHORE_FEATURES, .timelineSemaphore = VK_TRUE};
    const std::array extensions{VK_KHR_EXTERNAL_MEMORY_FD_EXTENSION_NAME, VK_KHR_EXTERNAL_SEMAPHORE_FD_EXTENSION_NAME};
    const VkDeviceCreateInfo info{.sType = VK_STRUCTURE_TYPE_DEVICE_CREATE_INFO,
                                  .pNext = &timeline,
                                  .queueCreateInfoCount = 1,
                                  .pQueueCreateInfos = &queue,
                                  .enabledExtensionCount = extensions.size(),
                                  .ppEnabledExtensionNames = extensions.data()};
    REQUIRE(VK(vkCreateDevice)(gpu_, &info, nullptr, &device) == VK_SUCCESS);
    VK(vkGetDeviceQueue)(device, 0, 0, &queue_);
    pool_ =
        make(VK(vkCreateCommandPool), VK(vkDestroyCommandPool), {.sType = VK_STRUCTURE_TYPE_COMMAND_POOL_CREATE_INFO});

    staging = new_buffer(staging_bytes, nullptr);
    VkMemoryRequirements needs{};
    VK(vkGetBufferMemoryRequirements)(device, staging, &needs);
    VkDeviceMemory memory =
        allocate(needs, VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT | VK_MEMORY_PROPERTY_HOST_COHERENT_BIT, nullptr);
    REQUIRE(VK(vkBindBufferMemory)(device, staging, memory, 0) == VK_SUCCESS);
    REQUIRE(VK(vkMapMemory)(device, memory, 0, VK_WHOLE_SIZE, 0, &staged_) == VK_SUCCESS);
  }
  ~VulkanExporter() {
    VK(vkDeviceWaitIdle)(device);
    for (; !undo_.empty(); undo_.pop_back()) undo_.back()();
    VK(vkDestroyDevice)(device, nullptr);
  }
  VulkanExporter(const VulkanExporter&) = delete;
  VulkanExporter& operator=(const VulkanExporter&) = delete;

  Memory export_buffer(std::size_t bytes) {
    const VkExternalMemoryBufferCreateInfo external{.sType = VK_STRUCTURE_TYPE_EXTERNAL_MEMORY_BUFFER_CREATE_INFO,
                                                    .handleTypes = opaque_memory};
    Memory memory{.buffer = new_buffer(bytes, &external)};
    VkMemoryRequirements needs{};
    VK(vkGetBufferMemoryRequirements)(device, memory.buffer, &needs);
    export_memory(memory, needs, false);
    REQUIRE(VK(vkBindBufferMemory)(device, memory.buffer, memory.handle, memory.offset) == VK_SUCCESS);
    return memory;
  }

  /// Of floats, in the general layout. Six layers make a cubemap.
  Memory export_image(VkExtent3D extent, std::uint32_t levels, std::uint32_t layers, VkImageUsageFlags usage,
                      bool dedicated) {
    const VkExternalMemoryImageCreateInfo external{.sType = VK_STRUCTURE_TYPE_EXTERNAL_MEMORY_IMAGE_CREATE_INFO,
                                                   .handleTypes = opaque_memory};
    Memory memory{.image = make(VK(vkCreateImage), VK(vkDestroyImage),
                                {.sType = VK_STRUCTURE_TYPE_IMAGE_CREATE_INFO,
                                 .pNext = &external,
                                 .flags = layers == 6 ? VkImageCreateFlags{VK_IMAGE_CREATE_CUBE_COMPATIBLE_BIT} : 0,
                                 .imageType = extent.depth > 1 ? VK_IMAGE_TYPE_3D : VK_IMAGE_TYPE_2D,
                                 .format = VK_FORMAT_R32_SFLOAT,
                                 .extent = extent,
                                 .mipLevels = levels,
                                 .arrayLayers = layers,
                                 .samples = VK_SAMPLE_COUNT_1_BIT,
                                 .tiling = VK_IMAGE_TILING_OPTIMAL,
                                 .usage = usage | VK_IMAGE_USAGE_TRANSFER_SRC_BIT | VK_IMAGE_USAGE_TRANSFER_DST_BIT})};
    VkMemoryRequirements needs{};
    VK(vkGetImageMemoryRequirements)(device, memory.image, &needs);
    export_memory(memory, needs, dedicated);
    REQUIRE(VK(vkBindImageMemory)(device, memory.image, memory.handle, memory.offset) == VK_SUCCESS);
    submit([&](VkCommandBuffer commands) {
      const VkImageMemoryBarrier barrier{.sType = VK_STRUCTURE_TYPE_IMAGE_MEMORY_BARRIER,
                                         .newLayout = VK_IMAGE_LAYOUT_GENERAL,
                                         .image = memory.image,
                                         .subresourceRange = {VK_IMAGE_ASPECT_COLOR_BIT, 0, levels, 0, layers}};
      VK(vkCmdPipelineBarrier)(commands, every_stage, every_stage, 0, 0, nullptr, 0, nullptr, 1, &barrier);
    });
    finish();
    return memory;
  }

  Semaphore export_semaphore(VkSemaphoreType type) {
    constexpr auto opaque = VK_EXTERNAL_SEMAPHORE_HANDLE_TYPE_OPAQUE_FD_BIT;
    const VkSemaphoreTypeCreateInfo kind{.sType = VK_STRUCTURE_TYPE_SEMAPHORE_TYPE_CREATE_INFO, .semaphoreType = type};
    const VkExportSemaphoreCreateInfo exported{
        .sType = VK_STRUCTURE_TYPE_EXPORT_SEMAPHORE_CREATE_INFO, .pNext = &kind, .handleTypes = opaque};
    Semaphore semaphore{make(VK(vkCreateSemaphore), VK(vkDestroySemaphore),
                             {.sType = VK_STRUCTURE_TYPE_SEMAPHORE_CREATE_INFO, .pNext = &exported})};
    const VkSemaphoreGetFdInfoKHR info{
        .sType = VK_STRUCTURE_TYPE_SEMAPHORE_GET_FD_INFO_KHR, .semaphore = semaphore.handle, .handleType = opaque};
    REQUIRE(VK(vkGetSemaphoreFdKHR)(device, &info, &semaphore.descriptor) == VK_SUCCESS);
    undo_.emplace_back([semaphore] { close(semaphore.descriptor); });
    return semaphore;
  }

  /// The semaphores are binary ones, or null.
  void submit(const std::function<void(VkCommandBuffer)>& record, VkSemaphore wait = nullptr,
              VkSemaphore signal = nullptr) {
    const VkCommandBufferAllocateInfo wanted{
        .sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_ALLOCATE_INFO, .commandPool = pool_, .commandBufferCount = 1};
    VkCommandBuffer commands = nullptr;
    REQUIRE(VK(vkAllocateCommandBuffers)(device, &wanted, &commands) == VK_SUCCESS);
    const VkCommandBufferBeginInfo begin{.sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO};
    VK(vkBeginCommandBuffer)(commands, &begin);
    record(commands);
    const VkMemoryBarrier barrier{.sType = VK_STRUCTURE_TYPE_MEMORY_BARRIER,
                                  .srcAccessMask = VK_ACCESS_MEMORY_WRITE_BIT,
                                  .dstAccessMask = VK_ACCESS_MEMORY_READ_BIT | VK_ACCESS_HOST_READ_BIT};
    VK(vkCmdPipelineBarrier)(commands, every_stage, every_stage | VK_PIPELINE_STAGE_HOST_BIT, 0, 1, &barrier, 0,
                             nullptr, 0, nullptr);
    VK(vkEndCommandBuffer)(commands);
    const VkSubmitInfo info{.sType = VK_STRUCTURE_TYPE_SUBMIT_INFO,
                            .waitSemaphoreCount = wait != nullptr,
                            .pWaitSemaphores = &wait,
                            .pWaitDstStageMask = &every_stage,
                            .commandBufferCount = 1,
                            .pCommandBuffers = &commands,
                            .signalSemaphoreCount = signal != nullptr,
                            .pSignalSemaphores = &signal};
    REQUIRE(VK(vkQueueSubmit)(queue_, 1, &info, nullptr) == VK_SUCCESS);
  }
  void finish() const { REQUIRE(VK(vkQueueWaitIdle)(queue_) == VK_SUCCESS); }

  void stage(std::span<const float> values) { std::memcpy(staged_, values.data(), values.size_bytes()); }
  /// Waits for the queue.
  std::vector<float> staged(std::size_t count) const {
    finish();
    return {static_cast<float*>(staged_), static_cast<float*>(staged_) + count};
  }

  VkDevice device = nullptr;
  VkBuffer staging = nullptr;

 private:
  static constexpr auto opaque_memory = VK_EXTERNAL_MEMORY_HANDLE_TYPE_OPAQUE_FD_BIT;
  static constexpr VkPipelineStageFlags every_stage = VK_PIPELINE_STAGE_ALL_COMMANDS_BIT;

  template <class Info, class Handle, class Destroy>
  Handle make(VkResult (*create)(VkDevice, const Info*, const VkAllocationCallbacks*, Handle*), Destroy destroy,
              const Info& info) {
    Handle handle = nullptr;
    REQUIRE(create(device, &info, nullptr, &handle) == VK_SUCCESS);
    undo_.emplace_back([=, this] { destroy(device, handle, nullptr); });
    return handle;
  }

  VkBuffer new_buffer(std::size_t bytes, const void* next) {
    return make(VK(vkCreateBuffer), VK(vkDestroyBuffer),
                {.sType = VK_STRUCTURE_TYPE_BUFFER_CREATE_INFO,
                 .pNext = next,
                 .size = bytes,
                 .usage = VK_BUFFER_USAGE_TRANSFER_SRC_BIT | VK_BUFFER_USAGE_TRANSFER_DST_BIT});
  }

  VkDeviceMemory allocate(const VkMemoryRequirements& needs, VkMemoryPropertyFlags flags, const void* next) {
    VkPhysicalDeviceMemoryProperties kinds{};
    VK(vkGetPhysicalDeviceMemoryProperties)(gpu_, &kinds);
    std::uint32_t kind = 0;
    while (kind < kinds.memoryTypeCount &&
           ((needs.memoryTypeBits >> kind & 1) == 0 || (kinds.memoryTypes[kind].propertyFlags & flags) != flags))
      ++kind;
    REQUIRE(kind < kinds.memoryTypeCount);
    return make(VK(vkAllocateMemory), VK(vkFreeMemory),
                {.sType = VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_INFO,
                 .pNext = next,
                 .allocationSize = needs.size,
                 .memoryTypeIndex = kind});
  }

  /// What has no allocation of its own does not start at offset 0.
  void export_memory(Memory& memory, VkMemoryRequirements needs, bool dedicated) {
    const VkMemoryDedicatedAllocateInfo own{.sType = VK_STRUCTURE_TYPE_MEMORY_DEDICATED_ALLOCATE_INFO,
                                            .image = memory.image};
    const VkExportMemoryAllocateInfo exported{.sType = VK_STRUCTURE_TYPE_EXPORT_MEMORY_ALLOCATE_INFO,
                                              .pNext = dedicated ? &own : nullptr,
                                              .handleTypes = opaque_memory};
    memory.offset = dedicated ? 0 : 3 * needs.alignment;
    memory.bytes = needs.size += memory.offset;
    memory.handle = allocate(needs, VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT, &exported);
    const VkMemoryGetFdInfoKHR info{
        .sType = VK_STRUCTURE_TYPE_MEMORY_GET_FD_INFO_KHR, .memory = memory.handle, .handleType = opaque_memory};
    REQUIRE(VK(vkGetMemoryFdKHR)(device, &info, &memory.descriptor) == VK_SUCCESS);
    undo_.emplace_back([memory] { close(memory.descriptor); });
  }

  VkPhysicalDevice gpu_ = vulkan_gpu();
  VkQueue queue_ = nullptr;
  VkCommandPool pool_ = nullptr;
  void* staged_ = nullptr;
  std::vector<std::function<void()>> undo_;
};

}  // namespace kiln::test
