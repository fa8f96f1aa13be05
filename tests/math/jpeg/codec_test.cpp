#include <bit>
#include <random>

#include "libjpeg.hpp"

namespace kiln::test {
namespace {

const Extent odd_extents[] = {{1, 1}, {7, 5}, {16, 16}, {17, 33}, {203, 151}};

struct NamedFile {
  std::string name, content;
};

std::vector<NamedFile> files_of_every_kind() {
  const std::pair<std::string, FileKind> kinds[] = {{"4:4:4", {1, 1}},
                                                    {"4:2:2", {2, 1}},
                                                    {"4:2:0", {2, 2}},
                                                    {"4:4:0", {1, 2}},
                                                    {"4:1:1", {4, 1}},
                                                    {"4:1:0", {4, 2}},
                                                    {"progressive", {.progressive = true}},
                                                    {"three scans", {.scan_per_channel = true}},
                                                    {"restarts", {.restart_interval = 3}},
                                                    {"16-bit tables", {.quality = 3}}};
  std::vector<NamedFile> files;
  for (const Extent extent : odd_extents) {
    const std::string size = std::to_string(extent.width) + 'x' + std::to_string(extent.height) + ' ';
    const auto picture = [&](int channels) { return waves(extent, channels, static_cast<unsigned>(files.size())); };
    for (const auto& [name, kind] : kinds) files.push_back({size + name, libjpeg_file(picture(3), kind)});
    files.push_back({size + "grey", libjpeg_file(picture(1), {1, 1})});
    files.push_back({size + "grey sampled 2x2", libjpeg_file(picture(1), {2, 2})});
    files.push_back({size + "grey progressive", libjpeg_file(picture(1), {.progressive = true})});
    files.push_back({size + "EXIF", with_exif(libjpeg_file(picture(3)))});
    files.push_back({size + "trailing bytes", libjpeg_file(picture(3)) + "\xFF\xD8 more"});
    files.push_back({size + "second picture", libjpeg_file(picture(3)) + libjpeg_file(waves({40, 40}))});
  }
  return files;
}

TEST_CASE_TEMPLATE("each kind of file decodes as in libjpeg, and only into its region", Pixel, uchar3, std::uint8_t) {
  NEEDS_GPU();
  const Stream stream;
  PitchedBuffer<Pixel> canvas{stream, {440, 170}};
  const auto guard = std::bit_cast<Pixel>(std::array<std::uint8_t, sizeof(Pixel)>{0xA5});
  canvas.fill(stream, guard);
  for (const NamedFile& file : files_of_every_kind()) {
    CAPTURE(file.name);
    const Extent extent = jpeg::info(file.content).extent;
    const std::array regions{canvas.subspan({3, 1}, extent), canvas.subspan({213, 2}, extent)};
    const auto check_region = [&](PitchedSpan<Pixel> region) {
      check_decoded(stream, region, file.content);
      region.fill(stream, guard);
    };
    CHECK_NOTHROW(jpeg::decode(stream, file.content, regions[0]));
    check_region(regions[0]);
    CHECK_NOTHROW(jpeg::decode_batch(stream, std::array{file.content, file.content}, regions));
    for (const auto& region : regions) check_region(region);
    CHECK(canvas.to_vector(stream) == std::vector(canvas.extent().size(), guard));
  }
}

TEST_CASE_TEMPLATE("a batch may mix kinds and sizes", Pixel, uchar3, std::uint8_t) {
  NEEDS_GPU();
  const Stream stream;
  const std::vector<NamedFile> all = files_of_every_kind();
  for (const std::size_t count : {1, 150, 9}) {
    const auto file = [&](std::size_t i) -> const NamedFile& { return all[all.size() - 1 - i % all.size()]; };
    std::vector<jpeg::Bytes> files(count);
    for (std::size_t i = 0; i < count; ++i) files[i] = file(i).content;
    auto images = jpeg::decode_batch<Pixel>(stream, files);
    REQUIRE(images.size() == count);
    for (std::size_t i = 0; i < count; ++i) {
      INFO(file(i).name, " in a batch of ", count);
      check_decoded(stream, images[i].span(), files[i]);
    }
  }
}

TEST_CASE("a file that nvJPEG refuses is named in its batch, and later calls work") {
  NEEDS_GPU();
  const Stream stream;
  std::vector files(3, libjpeg_file(waves({40, 30})));
  files[1][files[1].find("\xFF\xC4") + 5] = '\xFF';  // A Huffman table now has 255 codes of one bit.
  CHECK_CONTAINS(thrown<LibraryError>([&] { jpeg::decode_batch(stream, files); }), "image 1: nvJPEG reports");
  CHECK_CONTAINS(thrown<LibraryError>([&] { jpeg::decode(stream, files[1]); }), "jpeg::decode: nvJPEG reports");
  files[1] = files[0];
  for (int i = 0; i < 2; ++i) check_decoded(stream, jpeg::decode_batch(stream, files)[1].span(), files[1]);
}

/// The file must be what was asked for, and about as true to the picture as libjpeg's own.
template <class Pixel>
std::size_t check_encoded(StreamRef stream, const Picture& picture, const jpeg::EncodeOptions& options, FileKind kind) {
  INFO(picture.extent.width, "x", picture.extent.height, " sampled ", kind.across, "x", kind.down, " at ",
       options.quality, " progressive ", options.progressive, " optimized ", options.optimize);
  PitchedBuffer<Pixel> canvas{stream, {picture.extent.width + 9, picture.extent.height + 9}};
  canvas.zero(stream);
  const auto region = canvas.subspan({3, 1}, picture.extent);
  region.copy_from(stream, pixels_of<Pixel>(picture));
  const std::vector<std::byte> file = jpeg::encode(stream, region, options);

  const jpeg::Info info = jpeg::info(file);
  CHECK(info.channels == picture.channels);
  CHECK(info.progressive == options.progressive);
  if (picture.channels == 3) CHECK(info.subsampling == options.subsampling);
  kind.quality = options.quality;
  const Difference theirs{libjpeg_picture(libjpeg_file(picture, kind), picture.channels), picture};
  const Difference ours{libjpeg_picture(file, picture.channels), picture};
  CHECK(ours.mean < 1.1 * theirs.mean + 1);
  check_decoded(stream, jpeg::decode<Pixel>(stream, file).span(), file);
  return file.size();
}

TEST_CASE_TEMPLATE("libjpeg reads what is encoded from a region", Pixel, uchar3, std::uint8_t) {
  NEEDS_GPU();
  const Stream stream;
  using enum jpeg::Subsampling;
  for (const Extent extent : odd_extents) {
    const Picture picture = waves(extent, sizeof(Pixel));
    for (const auto& [across, down, subsampling] :
         {std::tuple{1, 1, s444}, {2, 1, s422}, {2, 2, s420}, {1, 2, s440}, {4, 1, s411}, {4, 2, s410}}) {
      for (const bool progressive : {false, true}) {
        check_encoded<Pixel>(stream, picture, {.subsampling = subsampling, .progressive = progressive}, {across, down});
      }
    }
  }
  const auto size = [&](const jpeg::EncodeOptions& options) {
    return check_encoded<Pixel>(stream, waves({203, 151}, sizeof(Pixel)), options, {});
  };
  CHECK(size({.quality = 25}) < size({.quality = 50}));
  CHECK(size({.optimize = true}) < size({}));
  CHECK(size({}) < size({.quality = 100}));
}

TEST_CASE_TEMPLATE("the longest sides are encoded and decoded, and so is noise that grows when compressed", Pixel,
                   uchar3, std::uint8_t) {
  NEEDS_GPU();
  const Stream stream;
  for (const Extent extent : {Extent{256, 256}, {65500, 1}, {1, 65500}}) {
    Picture noise = waves(extent, sizeof(Pixel));
    std::minstd_rand bits{1};
    for (std::uint8_t& value : noise.values) value = bits() % 64 < 32 ? 0 : 255;
    for (const bool progressive : {false, true}) {
      check_encoded<Pixel>(stream, noise, {100, jpeg::Subsampling::s444, progressive}, {1, 1});
    }
  }
}

}  // namespace
}  // namespace kiln::test
