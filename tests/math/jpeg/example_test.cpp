#include "libjpeg.hpp"
#include "support/environment.hpp"
#include "support/files.hpp"
#include "support/process.hpp"

namespace kiln::test {
namespace {

TEST_CASE("the example puts each file in its cell of the sheet, and draws its own if it is given none") {
  NEEDS_GPU();
  const std::string example = path_from_env("KILN_TEST_EXAMPLES", "../../examples") / "thumbnails";
  SKIP_UNLESS(std::filesystem::exists(example), "needs the examples, with NPP");
  const TempDir dir;
  const auto sheet = [&] { return libjpeg_picture(read_file(dir / "thumbnails.jpg"), 1); };
  CHECK_CONTAINS(run({example}, {.cwd = dir.path()}).out, "has 6 pictures");
  CHECK(sheet().extent == Extent{768, 512});

  const auto plain = [&](const char* name, Extent extent, int channels, std::uint8_t value) {
    return dir.write(name, libjpeg_file({extent, channels, std::vector(extent.size() * channels, value)})).string();
  };
  const std::string large = plain("large.jpg", {700, 301}, 3, 40), small = plain("small.jpg", {9, 31}, 1, 160);
  CHECK_CONTAINS(run({example, large, small}, {.cwd = dir.path()}).out, "has 2 pictures");
  const Picture two = sheet();
  REQUIRE(two.extent == Extent{512, 256});
  for (const auto& [x, y, expected] : {std::tuple{128, 128, 40}, {384, 128, 160}, {0, 0, 244}}) {
    CHECK(std::abs(two.values[y * 512 + x] - expected) <= 3);
  }

  std::filesystem::resize_file(large, 1000);
  const RunResult cut = run({example, small, large}, {.cwd = dir.path()});
  CHECK(cut.exit_code == 1);
  CHECK_CONTAINS(cut.err, "image 1: the file is truncated");
}

}  // namespace
}  // namespace kiln::test
