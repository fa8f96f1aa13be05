#include <fcntl.h>

#include <algorithm>
#include <filesystem>
#include <kiln/external.hpp>

#include "launch/gpu.hpp"
#include "launch/interop/vulkan_exporter.hpp"
#include "launch/stall.hpp"
#include "support/files.hpp"

#define NEEDS_VULKAN() \
  NEEDS_GPU();         \
  SKIP_UNLESS(vulkan_gpu() != nullptr, "needs Vulkan, and the graphics part of NVIDIA's driver")

namespace kiln::test {
namespace {

auto copying(VkBuffer from, VkBuffer to, std::size_t bytes) {
  return [=](VkCommandBuffer commands) {
    const VkBufferCopy region{.size = bytes};
    VK(vkCmdCopyBuffer)(commands, from, to, 1, &region);
  };
}

std::ptrdiff_t open_descriptors() { return std::distance(std::filesystem::directory_iterator{"/proc/self/fd"}, {}); }

TEST_CASE("binary semaphores put a kernel between Vulkan's copies") {
  NEEDS_VULKAN();
  VulkanExporter vulkan;
  const Stream stream;
  const Kernel axpy = program_of(axpy_source).kernel("axpy");
  constexpr int n = Axpy<>::n;
  constexpr std::size_t bytes = n * sizeof(float);
  const auto exported = vulkan.export_buffer(bytes);
  const auto filled = vulkan.export_semaphore(VK_SEMAPHORE_TYPE_BINARY);
  const auto computed = vulkan.export_semaphore(VK_SEMAPHORE_TYPE_BINARY);
  const ExternalMemory memory{stream, exported.descriptor, exported.bytes};
  const ExternalSemaphore start{stream, filled.descriptor};
  const ExternalSemaphore end{stream, computed.descriptor};
  const DeviceSpan<float> y = memory.span<float>(exported.offset, n);

  for (const bool captured : {false, false, true}) {
    CAPTURE(captured);
    const Axpy<> problem{stream, std::random_device{}()};
    const auto work = [&] {
      start.wait(stream);
      stall(stream);
      stream.launch(axpy, over(n), Axpy<>::a, problem.x, y, n);
      end.signal(stream);
    };
    vulkan.stage(problem.host_y);
    vulkan.submit(copying(vulkan.staging, exported.buffer, bytes), nullptr, filled.handle);
    if (captured) {
      stream.launch(GraphExec{capture(stream, work)});
    } else {
      work();
    }
    vulkan.submit(copying(exported.buffer, vulkan.staging, bytes), computed.handle);
    CHECK(vulkan.staged(n) == problem.expected());
    stream.synchronize();
  }
}

TEST_CASE("a stream waits for a timeline's value, and raises it") {
  NEEDS_VULKAN();
  VulkanExporter vulkan;
  const Stream stream;
  const auto exported = vulkan.export_semaphore(VK_SEMAPHORE_TYPE_TIMELINE);
  const ExternalTimeline timeline{stream, exported.descriptor};
  const auto raise_to = [&](std::uint64_t value) {
    const VkSemaphoreSignalInfo info{
        .sType = VK_STRUCTURE_TYPE_SEMAPHORE_SIGNAL_INFO, .semaphore = exported.handle, .value = value};
    CHECK(VK(vkSignalSemaphore)(vulkan.device, &info) == VK_SUCCESS);
  };
  constexpr std::uint64_t last = (1ULL << 32) + 7;
  const auto reaches_last = [&](std::chrono::nanoseconds patience) {
    const VkSemaphoreWaitInfo info{.sType = VK_STRUCTURE_TYPE_SEMAPHORE_WAIT_INFO,
                                   .semaphoreCount = 1,
                                   .pSemaphores = &exported.handle,
                                   .pValues = &last};
    return VK(vkWaitSemaphores)(vulkan.device, &info, patience.count()) == VK_SUCCESS;
  };

  timeline.wait(stream, 5);
  timeline.signal(stream, last);
  raise_to(4);
  CHECK_FALSE(reaches_last(std::chrono::milliseconds{50}));
  CHECK_FALSE(stream.ready());
  raise_to(5);
  CHECK(reaches_last(std::chrono::seconds{10}));
  stream.synchronize();
  std::uint64_t value = 0;
  VK(vkGetSemaphoreCounterValue)(vulkan.device, exported.handle, &value);
  CHECK(value == last);
}

TEST_CASE("a Vulkan image is an array with the same texels") {
  NEEDS_VULKAN();
  VulkanExporter vulkan;
  const Stream stream;
  struct Case {
    Extent extent;
    ExternalArrayOptions options;
    bool dedicated;
  };
  for (Case image :
       {Case{{301, 203}, {.gather = true}, false}, Case{{301, 203}, {.surface = true, .color_attachment = true}, true},
        Case{{301, 203}, {.levels = 3}, true}, Case{{33, 21, 9}, {}, false},
        Case{{33, 21, 4}, {.kind = ArrayKind::layered_2d}, false},
        Case{{24, 24, 6}, {.kind = ArrayKind::cubemap}, false}}) {
    CAPTURE(image.extent.depth);
    CAPTURE(image.options.levels);
    CAPTURE(image.dedicated);
    const auto narrow = [](std::size_t size) { return static_cast<std::uint32_t>(size); };
    const std::uint32_t layers = image.options.kind == ArrayKind::plain ? 1 : narrow(image.extent.depth);
    const std::uint32_t level = image.options.levels - 1;
    const VkExtent3D extent{narrow(image.extent.width), narrow(image.extent.height),
                            narrow(image.extent.depth) / layers};
    const auto exported =
        vulkan.export_image(extent, image.options.levels, layers,
                            image.options.surface ? VK_IMAGE_USAGE_STORAGE_BIT | VK_IMAGE_USAGE_COLOR_ATTACHMENT_BIT
                                                  : VK_IMAGE_USAGE_SAMPLED_BIT,
                            image.dedicated);
    image.options.offset = exported.offset;
    // The array alone keeps the import.
    const ExternalArray<float> array{
        ExternalMemory{stream, exported.descriptor, exported.bytes, {.dedicated = image.dedicated}}, image.extent,
        image.options};
    CHECK(array.extent() == image.extent);
    CHECK_THROWS_AS(array.level(level + 1), ArgumentError);

    const VkBufferImageCopy region{.imageSubresource = {VK_IMAGE_ASPECT_COLOR_BIT, level, 0, layers},
                                   .imageExtent = {extent.width >> level, extent.height >> level, extent.depth}};
    const ArrayRef<float> view = array.level(level);
    REQUIRE(view.extent() == Extent{region.imageExtent.width, region.imageExtent.height, image.extent.depth});
    const std::vector<float> sent = random_values<float>(view.extent().size(), 1);
    vulkan.stage(sent);
    vulkan.submit([&](VkCommandBuffer commands) {
      VK(vkCmdCopyBufferToImage)(commands, vulkan.staging, exported.image, VK_IMAGE_LAYOUT_GENERAL, 1, &region);
    });
    vulkan.finish();
    CHECK(view.to_vector(stream) == sent);

    std::vector<float> returned = random_values<float>(sent.size(), 2);
    if (image.options.surface) {
      const Kernel negate = program_of(R"cu(__global__ void negate(cudaTextureObject_t from, cudaSurfaceObject_t to) {
        surf2Dwrite(-tex2D<float>(from, threadIdx.x, blockIdx.x), to, threadIdx.x * sizeof(float), blockIdx.x);
      })cu")
                                .kernel("negate");
      const Texture texture{stream, array};
      const Surface surface{stream, array};
      stream.launch(negate, {.grid = extent.height, .block = extent.width}, texture, surface);
      stream.synchronize();
      std::ranges::transform(sent, returned.begin(), std::negate{});
    } else {
      view.copy_from(stream, returned);
    }
    vulkan.submit([&](VkCommandBuffer commands) {
      VK(vkCmdCopyImageToBuffer)(commands, exported.image, VK_IMAGE_LAYOUT_GENERAL, vulkan.staging, 1, &region);
    });
    CHECK(vulkan.staged(sent.size()) == returned);
  }
}

TEST_CASE("a descriptor stays the caller's, and no import leaks one") {
  NEEDS_VULKAN();
  VulkanExporter vulkan;
  const Stream stream;
  const auto exported = vulkan.export_buffer(4096);
  const auto semaphore = vulkan.export_semaphore(VK_SEMAPHORE_TYPE_BINARY);
  const TempDir folder;
  const int file = open(folder.write("plain", "x").c_str(), O_RDONLY | O_CLOEXEC);
  const auto use = [&](int value) {
    const int descriptor = dup(exported.descriptor);
    const ExternalMemory first{stream, descriptor, exported.bytes};
    const ExternalMemory second{stream, descriptor, exported.bytes};
    CHECK(close(descriptor) == 0);
    first.span<int>(exported.offset, 10).write(stream, 3, value);
    CHECK(second.span<int>(exported.offset + 12, 1).read(stream, 0) == value);
    const ExternalSemaphore imported{stream, semaphore.descriptor};
    CHECK_THROWS_AS((ExternalMemory{stream, file, 4096}), DriverError);
  };
  use(1);
  const auto before = open_descriptors();
  use(2);
  CHECK(open_descriptors() == before);
  CHECK(fcntl(semaphore.descriptor, F_GETFD) >= 0);
  CHECK(close(file) == 0);
}

TEST_CASE("a view that does not fit its external memory names both sizes") {
  NEEDS_VULKAN();
  VulkanExporter vulkan;
  const Stream stream;
  const auto exported = vulkan.export_buffer(4096);
  const ExternalMemory memory{stream, exported.descriptor, exported.bytes};
  const std::string has = " the external memory has " + std::to_string(exported.bytes) + " bytes";
  CHECK(memory.size_bytes() == exported.bytes);
  CHECK(memory.span<char>(0, exported.bytes).size() == exported.bytes);
  CHECK_CONTAINS(thrown<ArgumentError>([&] { memory.span<float>(8, 100'000); }),
                 "100000 elements of 4 bytes at offset 8:" + has);
  CHECK_CONTAINS(thrown<ArgumentError>([&] { memory.span<float>(0, 1ULL << 62); }), has);
  CHECK_CONTAINS(thrown<ArgumentError>([&] { memory.span<char>(exported.bytes + 1, 0); }), has);
  CHECK_CONTAINS(thrown<ArgumentError>([&] { memory.span<float4>(8, 1); }), "a multiple of 16");
  CHECK_CONTAINS(thrown<ArgumentError>([&] { const ExternalArray<float> refused{memory, {640, 480}, {.levels = 2}}; }),
                 "640 x 480 x 1 at offset 0: its levels have 384000 texels of 4 bytes, but" + has);
  CHECK_CONTAINS(thrown<DriverError>([&] { ExternalMemory{stream, exported.descriptor, 1 << 30}.span<char>(0, 1); }),
                 "1073741824 bytes");
}

TEST_CASE("a descriptor that is no export is refused, and stays open") {
  NEEDS_GPU();
  const Stream stream;
  CHECK_CONTAINS(thrown<ArgumentError>([&] { const ExternalTimeline refused{stream, -1}; }),
                 "descriptor -1 as a timeline semaphore");
  const TempDir folder;
  const int file = open(folder.write("plain", std::string(4096, 'x')).c_str(), O_RDWR | O_CLOEXEC);
  CHECK_CONTAINS(thrown<DriverError>([&] { const ExternalMemory refused{stream, file, 4096}; }),
                 "an opaque export of 4096 bytes of memory");
  CHECK_CONTAINS(thrown<DriverError>([&] { const ExternalSemaphore refused{stream, file}; }),
                 "an opaque export of a binary semaphore");
  CHECK(close(file) == 0);
}

}  // namespace
}  // namespace kiln::test
