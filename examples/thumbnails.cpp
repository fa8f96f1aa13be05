// Makes thumbnails.jpg, a sheet of the JPEG files that are its arguments. nvJPEG decodes them as a batch, NPP shrinks
// each into its place, a kernel that is compiled at run time frames them, and nvJPEG encodes the sheet, all on one
// stream. With no arguments, it first draws six fractals and encodes those.
#include <algorithm>
#include <fstream>
#include <iostream>
#include <iterator>
#include <kiln/jpeg.hpp>
#include <kiln/kiln.hpp>
#include <kiln/npp.hpp>
#include <string>
#include <vector>

constexpr const char* kernels = R"(
  __device__ uchar3 bytes(float r, float g, float b) { return make_uchar3(255 * r, 255 * g, 255 * b); }

  // Each picture fills a square cell. This rounds its corners, darkens its edges, and puts a shadow under it.
  __global__ void frame(uchar3* sheet, size_t pitch, int width, int height, int pictures) {
    int i = blockIdx.x * blockDim.x + threadIdx.x, x = i % width, y = i / width;
    if (y >= height) return;
    auto outside = [](float u, float v) {
      constexpr float radius = 18, flat = CELL / 2 - MARGIN - radius;
      return hypotf(fmaxf(fabsf(u) - flat, 0), fmaxf(fabsf(v) - flat, 0)) - radius;
    };
    float u = x % CELL - CELL / 2 + .5f, v = y % CELL - CELL / 2 + .5f;
    float used = y / CELL * (width / CELL) + x / CELL < pictures;
    float cover = used * __saturatef(.5f - outside(u, v));
    float shadow = used * __saturatef(.7f - outside(u, v - 3) / 12);
    float paper = (1 - cover) * (.96f - .6f * shadow * shadow);
    float light = cover * (1 - (u * u + v * v) / (CELL * CELL)) / 255;
    uchar3& pixel = sheet[y * pitch + x];
    pixel = bytes(paper + light * pixel.x, paper + light * pixel.y, paper + light * pixel.z);
  }

  __global__ void julia(uchar3* image, size_t pitch, int width, int height, float2 c, float hue) {
    int i = blockIdx.x * blockDim.x + threadIdx.x, x = i % width, y = i / width;
    if (y >= height) return;
    float step = 1.7f / min(width, height), re = (x - width / 2) * step, im = (y - height / 2) * step;
    int n = 0;
    for (; n < 400 && re * re + im * im < 256; ++n) {
      float next = re * re - im * im + c.x;
      im = 2 * re * im + c.y;
      re = next;
    }
    float depth = sqrtf(fmaxf(n + 3 - log2f(log2f(fmaxf(re * re + im * im, 256))), 0) / 400);
    auto shade = [=](float phase) { return __saturatef(3.5f * depth) * (.55f + .45f * cosf(hue + phase + 5 * depth)); };
    image[y * pitch + x] = bytes(shade(0), shade(.9f), shade(1.8f));
  })";

constexpr int cell = 256, margin = 12;

using Image = kiln::PitchedBuffer<kiln::uchar3>;

// Runs one of the kernels above, with a thread for each pixel.
void draw(kiln::StreamRef stream, const kiln::Kernel& kernel, Image& image, auto... more) {
  const kiln::Extent size = image.extent();
  stream.launch(kernel, kiln::over(size.size()), image, image.pitch(), static_cast<int>(size.width),
                static_cast<int>(size.height), more...);
}

std::vector<std::string> fractals(kiln::StreamRef stream, const kiln::Kernel& julia) {
  std::vector<std::string> files;
  for (const kiln::float2 c :
       {kiln::float2{-.8f, .156f}, {.285f, .01f}, {-.4f, .6f}, {-.7269f, .1889f}, {-.162f, .655f}, {.355f, .355f}}) {
    const int i = static_cast<int>(files.size());
    Image image{stream, {1200 - 75 * i, 800 + 61 * i}};
    draw(stream, julia, image, c, 2.5f + 2.2f * static_cast<float>(i));
    const std::vector<std::byte> file = kiln::jpeg::encode(stream, image, {.progressive = i % 2 == 1});
    files.emplace_back(reinterpret_cast<const char*>(file.data()), file.size());
  }
  return files;
}

std::string read_file(const std::string& path) {
  std::ifstream file{path, std::ios::binary};
  if (!file) throw kiln::Error{"cannot read " + path};
  return {std::istreambuf_iterator<char>{file}, {}};
}

int main(int argc, char** argv) try {
  kiln::JitEngine jit;
  kiln::Program program = jit.program(
      kiln::Source::text(kernels), {.defines = {"CELL=" + std::to_string(cell), "MARGIN=" + std::to_string(margin)}});
  kiln::Stream stream;

  std::vector<std::string> files;
  for (int i = 1; i < argc; ++i) files.push_back(read_file(argv[i]));
  if (files.empty()) files = fractals(stream, program.kernel("julia"));

  const std::vector<Image> pictures = kiln::jpeg::decode_batch(stream, files);

  const int count = static_cast<int>(pictures.size()), columns = std::min(count, 3);
  Image sheet{stream, {columns * cell, (count + columns - 1) / columns * cell}};
  sheet.zero(stream);
  for (int i = 0; i < count; ++i) {
    const kiln::Extent size = pictures[i].extent();
    const std::size_t side = std::min(size.width, size.height);
    const auto middle = pictures[i].subspan({(size.width - side) / 2, (size.height - side) / 2}, {side, side});
    const auto place = sheet.subspan({i % columns * cell + margin, i / columns * cell + margin},
                                     {cell - 2 * margin, cell - 2 * margin});
    using enum kiln::npp::Interpolation;
    kiln::npp::resize(stream, middle, place, {.interpolation = side > place.extent().width ? area : cubic});
  }
  draw(stream, program.kernel("frame"), sheet, count);
  const std::vector<std::byte> result = kiln::jpeg::encode(stream, sheet, {.quality = 75, .optimize = true});

  std::ofstream out{"thumbnails.jpg", std::ios::binary};
  out.write(reinterpret_cast<const char*>(result.data()), std::ssize(result));
  if (!out.flush()) throw kiln::Error{"cannot write thumbnails.jpg"};
  std::cout << "thumbnails.jpg has " << count << " pictures in " << result.size() << " bytes\n";
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
