// One release of kiln is made, built and installed, and each case uses it in another way. Building it is most of the
// cost, so that happens once: as the subproject.
#include <thread>
#include <utility>

#include "support/environment.hpp"
#include "tools/harness.hpp"

#define NEEDS_CHECKOUT()                                                                         \
  NEEDS_BUILD_TOOLS();                                                                           \
  SKIP_UNLESS(!find_program("git").empty() && fs::exists(setting("KILN_TEST_SOURCE") + "/.git"), \
              "meson dist needs git and a git checkout")

namespace kiln::test {
namespace {

namespace fs = std::filesystem;
using Words = std::vector<std::string>;

/// A folder in which programs see none of the test's own build, and no git settings.
class Outside : public Workspace {
 public:
  /// Requires success, and returns stdout.
  std::string must(Words argv, decltype(RunOptions::env) env = {}) const {
    for (const char* name :
         {"LD_LIBRARY_PATH", "GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "DESTDIR", "MALLOC_PERTURB_"}) {
      env.emplace(name, std::nullopt);
    }
    env.emplace("GIT_CONFIG_GLOBAL", git_settings_);
    env.emplace("CXX", split(setting("KILN_TEST_CXX"), '\n').back());
    // Each run has new paths, so ccache would only be filled.
    env.emplace("CCACHE_DISABLE", "1");
    return expect_exit(0, run(std::move(argv), {.env = std::move(env), .timeout = std::chrono::minutes{15}})).out;
  }

  void commit_all(const fs::path& dir) const {
    must({"git", "-C", dir, "init"});
    must({"git", "-C", dir, "add", "--all", "--force"});
    must({"git", "-C", dir, "commit", "--message", "kiln"});
  }

  void copy_project() const {
    fs::copy(setting("KILN_TEST_SOURCE") + "/tests/consumers/project", *this / "project", fs::copy_options::recursive);
  }

 private:
  fs::path git_settings_ = write(
      "gitconfig",
      "[user]\nname = test\nemail = test@example.invalid\n[safe]\ndirectory = " + setting("KILN_TEST_SOURCE") + '\n');
};

/// A `meson dist` archive of the working tree; a parent that wraps it; and the parent's install, moved.
class Release : public Outside {
 public:
  static const Release& get() {
    static Release release;
    // A build that fails is not tried again by each case.
    if (!std::exchange(release.begun_, true)) {
      release.build_parent(release.unpack(release.make_archive()));
      release.must({"meson", "install", "-C", "build", "--no-rebuild"});
      fs::rename(release / "prefix", release.prefix());
    }
    REQUIRE_MESSAGE(fs::exists(release.prefix()), "the release was not installed; an earlier case says why");
    return release;
  }

  fs::path prefix() const { return *this / "moved prefix"; }

 private:
  bool begun_ = false;
  std::string toolkit_ = "toolkit=" + setting("KILN_TEST_TOOLKIT");

  /// From a copy, since `meson dist` takes only what is committed.
  fs::path make_archive() const {
    const fs::path source = setting("KILN_TEST_SOURCE");
    for (const std::string& name :
         split(must({"git", "-C", source, "ls-files", "-z", "-co", "--exclude-standard"}), '\0')) {
      if (!fs::is_regular_file(source / name)) continue;
      fs::create_directories((*this / "copy" / name).parent_path());
      fs::copy_file(source / name, *this / "copy" / name, fs::copy_options::skip_existing);
    }
    commit_all("copy");
    must({"meson", "setup", "dist", "copy", "-D" + toolkit_, "-Dauto_features=disabled"});
    must({"meson", "dist", "-C", "dist", "--no-tests", "--formats", "gztar"});
    return *this / "dist/meson-dist/kiln-" KILN_VERSION ".tar.gz";
  }

  fs::path unpack(const fs::path& archive) const {
    must({"tar", "-xf", archive});
    commit_all("kiln-" KILN_VERSION);
    return *this / "kiln-" KILN_VERSION;
  }

  void build_parent(const fs::path& repository) const {
    copy_project();
    write("project/subprojects/kiln.wrap",
          "[wrap-git]\nurl = file://" + repository.string() +
              "\nrevision = HEAD\n\n[provide]\ndependency_names = kiln\nprogram_names = kiln\n");
    Words setup{"meson",
                "setup",
                "build",
                "project",
                "--prefix",
                *this / "prefix",
                "--libdir=lib",
                "-Ddebug=false",
                "-Doptimization=0",
                "--force-fallback-for=kiln",
                "-Dpkgconfig.relocatable=true",
                "-Dkiln:" + toolkit_};
    // Not with auto_features, which would leave out the tests and examples too.
    for (const std::string name : {"cublas", "cusolver", "cusparse", "cufft", "curand", "cudnn", "npp", "nvjpeg",
                                   "cufile", "redis", "http", "nvtx", "cupti"}) {
      setup.push_back("-Dkiln:" + name + "=disabled");
    }
    must(setup);
    // The program alone, which must bring all that it needs.
    must({"ninja", "-C", "build", "-j", std::to_string(std::thread::hardware_concurrency()), "app"});
  }
};

/// The program prints where its kernels came from, and their PTX.
void check_compiles_once(const Outside& here, const fs::path& app, const std::string& stamp) {
  const TempDir cache;
  for (const char* origin : {"compiled\n", "disk\n"}) {
    const std::string printed = here.must({app, "compile"}, {{"KILN_CACHE_DIR", cache.path()}});
    CHECK(printed.starts_with(origin));
    CHECK_CONTAINS(printed, stamp);
  }
}

/// `build` has just made build/app from project/, with the kiln in `prefix`.
void check_follows_its_headers(const Outside& here, const Words& build, const fs::path& prefix) {
  const fs::path app = here / "build/app";
  const fs::file_time_type built = fs::last_write_time(app);
  here.must(build);
  CHECK((fs::last_write_time(app) == built));

  here.write("project/include/app/config.cuh", "#pragma once\nnamespace app { constexpr int stamp = 80000; }\n");
  here.must(build);
  fs::remove_all(here / "project");
  check_compiles_once(here, app, "80007");
  CHECK(here.must({app, "sm_86"}) == "cubin sm_80 2");
  CHECK(fs::equivalent(here.must({app, "worker"}), prefix / "lib/kiln-" KILN_SONAME "/kiln-worker"));
}

TEST_CASE("a parent finds its subproject's worker in the build, and after it is installed and moved") {
  NEEDS_CHECKOUT();
  const Release& here = Release::get();
  check_compiles_once(here, here / "build/app", "70007");
  CHECK(fs::equivalent(here.must({here / "build/app", "worker"}), here / "build/subprojects/kiln/lib/kiln-worker"));

  const fs::path installed = here.prefix() / "bin/app";
  check_compiles_once(here, installed, "70007");
  CHECK(fs::equivalent(here.must({installed, "worker"}), here.prefix() / "lib/kiln-" KILN_SONAME "/kiln-worker"));
}

TEST_CASE("a parent gets none of kiln's tests, examples or benchmarks") {
  NEEDS_CHECKOUT();
  const Release& here = Release::get();
  const std::string targets = here.must({"meson", "introspect", "build", "--targets"});
  CHECK_CONTAINS(targets, "/kiln/tools/");
  for (const char* folder : {"/kiln/tests/", "/kiln/examples/", "/kiln/bench/"}) CHECK_FALSE(contains(targets, folder));
  CHECK(here.must({"meson", "introspect", "build", "--tests"}).starts_with("[]"));
}

TEST_CASE("a program links against a kiln without cuBLAS, and is told so when it calls it") {
  NEEDS_CHECKOUT();
  const Release& here = Release::get();
  CHECK_CONTAINS(here.must({here / "build/app", "blas"}), "unavailable: this kiln was built without cuBLAS");
}

TEST_CASE("a Meson project embeds kernels with a moved install, which it finds through pkg-config") {
  NEEDS_CHECKOUT();
  const fs::path prefix = Release::get().prefix();
  const Outside here;
  here.copy_project();
  here.must({"meson", "setup", "build", "project", "-Ddebug=false", "--pkg-config-path", prefix / "lib/pkgconfig"},
            {{"PATH", (prefix / "bin").string() + ':' + setting("PATH")}});
  here.must({"ninja", "-C", "build"});
  check_follows_its_headers(here, {"ninja", "-C", "build"}, prefix);
}

TEST_CASE("a CMake project embeds kernels through find_package, and once installed needs no kiln but its own copy") {
  NEEDS_CHECKOUT();
  SKIP_UNLESS(!find_program("cmake").empty(), "needs CMake");
  const Outside here;
  here.copy_project();
  const fs::path prefix = here / "kiln prefix";
  fs::copy(Release::get().prefix(), prefix, fs::copy_options::recursive | fs::copy_options::copy_symlinks);
  write_file(prefix / "lib/kiln-" KILN_SONAME "/plug-in", "of a later release");
  here.must({"cmake", "-S", "project", "-B", "build", "-G", "Ninja", "-DCMAKE_PREFIX_PATH=" + prefix.string()});
  here.must({"cmake", "--build", "build"});
  check_follows_its_headers(here, {"cmake", "--build", "build"}, prefix);

  here.must({"cmake", "--install", "build", "--prefix", here / "installed", "--component", "Unspecified"});
  here.must({"cmake", "--install", "build", "--prefix", here / "component", "--component", "just_kiln"});
  CHECK(fs::exists(here / "component/lib/libkiln.so." KILN_SONAME));
  CHECK(fs::exists(here / "component/lib/kiln-" KILN_SONAME "/kiln-worker"));
  for (const fs::path& gone : {prefix, here / "build", here / "component"}) fs::remove_all(gone);
  fs::rename(here / "installed", here / "moved");
  check_compiles_once(here, here / "moved/bin/app", "80007");
  const fs::path companions = here / "moved/app libs/kiln-" KILN_SONAME;
  CHECK(fs::equivalent(here.must({here / "moved/bin/app", "worker"}), companions / "kiln-worker"));
  CHECK(fs::exists(companions / "plug-in"));
}

}  // namespace
}  // namespace kiln::test
