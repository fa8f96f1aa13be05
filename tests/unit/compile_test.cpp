#include "kiln/cache.hpp"
#include "kiln/error.hpp"
#include "lib/compile/recipe.hpp"
#include "lib/compile/resources.hpp"
#include "lib/worker/prefix/prefix.hpp"
#include "support/files.hpp"
#include "support/test.hpp"

using namespace kiln::detail;
using kiln::test::TempDir;

namespace {

std::vector<std::string> directives_of(std::string_view text) {
  std::vector<std::string> all;
  for (const Prefix& prefix : find_prefixes(text)) all.push_back(prefix.directives);
  return all;
}

using Texts = std::vector<std::string>;

}  // namespace

TEST_CASE("a prefix ends at the last include before any code") {
  const std::string_view text =
      "// licence\r\n#define A \\\r\n 1\r\n#include <a> /* x\n y */\n#define B\nint x;\n#include <b>\n";
  const auto prefixes = find_prefixes(text);
  REQUIRE(prefixes.size() == 1);
  CHECK(prefixes[0].directives == "#define A 1\n#include <a>\n");
  CHECK(text.substr(prefixes[0].size).starts_with("#define B"));
  CHECK(prefixes[0].lines == 5);
  CHECK_FALSE(prefixes[0].looks_beside);
}

TEST_CASE("library includes make a shorter prefix of their own") {
  CHECK(directives_of("#include <a>\n#include \"b\"\n#include <c>\n") ==
        Texts{"#include <a>\n", "#include <a>\n#include \"b\"\n#include <c>\n"});
  CHECK(find_prefixes("#include MACRO\n").at(0).looks_beside);
}

TEST_CASE("a prefix never ends inside a conditional, a comment or a renumbered part") {
  CHECK(directives_of("#if A\n#include <a>\n#endif\n") == Texts{"#if A\n#include <a>\n#endif\n"});
  CHECK(directives_of("#ifndef GUARD\n#include <a>\nint x;\n#endif\n").empty());
  CHECK(directives_of("/*\n#include <a>\n*/\n// \\\n#include <b>\n").empty());
  CHECK(directives_of("#include <a>\n#line 9\n#include <b>\n") == Texts{"#include <a>\n"});
  CHECK(directives_of("#define S \"/*\"\n#include <a//b>\n") == Texts{"#define S \"/*\"\n#include <a//b>\n"});
  CHECK(directives_of("#include <a>\rint x;\r\n").empty());
}

TEST_CASE("options that mean the same have the same recipe") {
  const auto bytes = [](const kiln::Options& options, const char* arch) {
    return kiln::cache::encode(compile_recipe(options, arch));
  };
  CHECK(bytes({.names = {"f<int, 2>", "g<a>", "g< a >"}}, "sm_90") ==
        bytes({.standard = "c++17", .names = {"g<a>", "f<int,2>"}}, "sm_90"));
  CHECK(bytes({.emit = kiln::Format::ptx}, "compute_90") == bytes({.emit = kiln::Format::ptx}, "sm_90"));
  CHECK(bytes({}, "sm_90") != bytes({}, "sm_90a"));
}

TEST_CASE("the pool is sized by the tightest control group") {
  constexpr std::uint64_t gib = std::uint64_t{1} << 30;
  const Resources machine{64, 512 * gib};
  const TempDir root;
  CHECK(pool_size(limit_by_cgroups(machine, root.path())) == 64);

  SUBCASE("version 2") {
    root.write("proc/self/cgroup", "0::/pod/box\n");
    root.write("sys/fs/cgroup/pod/box/cpu.max", "max 100000\n");
    root.write("sys/fs/cgroup/pod/cpu.max", "350000 100000\n");
    root.write("sys/fs/cgroup/pod/box/memory.max", "max\n");
    CHECK(pool_size(limit_by_cgroups(machine, root.path())) == 4);
    root.write("sys/fs/cgroup/memory.max", std::to_string(2 * gib));
    CHECK(pool_size(limit_by_cgroups(machine, root.path())) == 2);
  }
  SUBCASE("version 1") {
    root.write("proc/self/cgroup", "5:memory:/job\n3:cpu,cpuacct:/job\n");
    root.write("sys/fs/cgroup/cpu,cpuacct/job/cpu.cfs_quota_us", "800000\n");
    root.write("sys/fs/cgroup/cpu,cpuacct/job/cpu.cfs_period_us", "100000\n");
    CHECK(pool_size(limit_by_cgroups(machine, root.path())) == 8);
    root.write("sys/fs/cgroup/memory/job/memory.limit_in_bytes", "1000000\n");
    CHECK(pool_size(limit_by_cgroups(machine, root.path())) == 1);
  }
}

TEST_CASE("sizes are read as people write them") {
  CHECK(kiln::parse_size("500M", "X") == 500U << 20);
  CHECK(kiln::parse_size("1.5 GiB", "X") == 3U << 29);
  CHECK(kiln::parse_size("2kb", "X") == 2048);
  CHECK(kiln::parse_size("77", "X") == 77);
  for (const char* bad : {"", "G", "-1G", "5X", "1,5G", "nan", "99999999999T"}) {
    CHECK_THROWS_AS(kiln::parse_size(bad, "X"), kiln::ArgumentError);
  }
}
