// The files that line information names. readelf reads the cubins, so kiln is not its own witness.
#include <unistd.h>

#include <set>
#include <sstream>

#include "kiln/algorithms.hpp"
#include "kiln/cache.hpp"
#include "kiln/stream.hpp"
#include "lib/image/image_readers.hpp"
#include "sandbox/own_toolkit.hpp"
#include "support/environment.hpp"

namespace kiln::test {
namespace {

using Paths = std::set<fs::path>;

std::vector<std::string> parts_of(const std::string& text, char separator) {
  std::vector<std::string> parts;
  std::istringstream stream{text};
  for (std::string part; std::getline(stream, part, separator);) parts.push_back(part);
  return parts;
}

std::string read_elf(const Artifact& cubin, const std::string& part) {
  const TempDir dir;
  return run({"readelf", "--debug-dump=" + part, dir.write("a.cubin", text_of(cubin))}, {.env = {{"LC_ALL", "C"}}}).out;
}

Paths paths_in(const Artifact& artifact) {
  Paths paths;
  if (artifact.format() == Format::ptx) {
    for (const std::string& line : parts_of(std::string{text_of(artifact)}, '\n')) {
      if (line.starts_with("\t.file\t")) paths.insert(parts_of(line, '"').at(1));
    }
    return paths;
  }
  std::vector<fs::path> folders;
  for (const std::string& line : parts_of(read_elf(artifact, "rawline"), '\n')) {
    if (contains(line, "The Directory Table")) folders = {""};
    const std::vector<std::string> fields = parts_of(line, '\t');
    if (fields.size() == 2) folders.emplace_back(fields[1]);
    if (fields.size() == 5 && fields[1] != "Dir") paths.insert(folders.at(std::stoul(fields[1])) / fields[4]);
  }
  return paths;
}

/// Checks that each path opens, and returns all the files' texts.
std::set<std::string> texts_named_by(const Artifact& artifact) {
  std::set<std::string> texts;
  for (const fs::path& path : paths_in(artifact)) {
    if (path.filename() == "__nv_nvrtc_builtin_header.h") continue;
    CHECK_MESSAGE(fs::is_regular_file(path), path);
    if (fs::is_regular_file(path)) texts.insert(read_file(path));
  }
  return texts;
}

fs::path path_named(const Artifact& artifact, std::string_view name) {
  for (const fs::path& path : paths_in(artifact)) {
    if (path.filename() == name) return path;
  }
  throw std::runtime_error{"the line information does not name " + std::string{name}};
}

/// The lines of source that the PTX says its stores to global memory come from.
std::string storing_lines(const Artifact& ptx) {
  std::map<int, fs::path> files;
  std::vector<std::pair<int, std::size_t>> stores;
  std::pair<int, std::size_t> place;
  for (const std::string& line : parts_of(std::string{text_of(ptx)}, '\n')) {
    std::istringstream words{line};
    std::string first;
    words >> first;
    if (first == ".loc") words >> place.first >> place.second;
    if (first.starts_with("st.global")) stores.push_back(place);
    if (int number = 0; first == ".file" && words >> number) files[number] = parts_of(line, '"').at(1);
  }
  std::string lines;
  for (const auto& [file, line] : stores) lines += parts_of(read_file(files.at(file)), '\n').at(line - 1) + '\n';
  return lines;
}

const std::string query_text =
    "#include \"gen/near.h\"\n#include <far.h>\n"
    "__global__ void query(int* p) {\n  near(p);\n  far(p);\n  p[2] = 3;\n}\n";
const std::string near_text = "// near\n__device__ inline void near(int* p) {\n  p[0] = 1;\n}\n";
const std::string far_text = "\n\n\n__device__ inline void far(int* p) {\n  p[1] = 2;\n}\n";
const std::vector<Header> query_headers{{"gen/near.h", near_text}, {"far.h", far_text}};
const std::set<std::string> query_texts{query_text, near_text, far_text};
const Options with_lines{.arch = "sm_90", .line_info = true};

Source query(std::string name = "query.cu") { return Source::text(query_text, {std::move(name), query_headers}); }

TEST_CASE_FIXTURE(Sandbox, "a source in memory and its headers open at the lines that the code names") {
  for (const Backend backend : backends()) {
    CAPTURE(to_string(backend));
    Options options{.arch = "sm_90", .emit = Format::ptx, .line_info = true, .backend = backend};
    CHECK(storing_lines(jit.compile(query(), options)) == "  p[0] = 1;\n  p[1] = 2;\n  p[2] = 3;\n");

    options.emit = Format::cubin;
    const Artifact artifact = jit.compile(query(), options);
    CHECK(texts_named_by(artifact) == query_texts);
    CHECK(machine_code_of(artifact) == machine_code_of(jit.compile(query(), {.arch = "sm_90", .backend = backend})));

    const Artifact debugged = jit.compile(query(), {.arch = "sm_100", .debug = true, .backend = backend});
    CHECK(texts_named_by(debugged) == query_texts);
    CHECK_CONTAINS(read_elf(debugged, "info"), path_named(debugged, "query.cu").parent_path().native() + "//");
    CHECK_FALSE(contains(text_of(debugged), "/./././"));
  }
}

TEST_CASE_FIXTURE(Sandbox, "new paths change only the sections that name files, and leave no mark") {
  const std::string text = "__constant__ char name[] = \"/./././././././././././././././././.\" __FILE__;\n" +
                           query_text + "__global__ void check(int* p) { assert(*p == name[p[1]]); }\n";
  for (const bool debug : {false, true}) {
    for (const char* arch : {"sm_90", "sm_120"}) {
      CAPTURE(arch);
      const Artifact artifact = jit.compile(Source::text(text, {"query.cu", query_headers}),
                                            {.arch = arch, .rdc = true, .line_info = !debug, .debug = debug});
      const Source stored = Source::image(artifact);
      std::string restored{text_of(artifact)};
      REQUIRE(restored.size() == stored.content().size());
      CHECK(restored != stored.content());
      for (const auto& section : detail::read_cubin_sections(stored.content())) {
        if (!section.name.ends_with(".debug_line") && !section.name.ends_with(".debug_info")) continue;
        const auto& [offset, size] = std::pair{section.header.sh_offset, section.header.sh_size};
        CHECK_FALSE(contains(restored.substr(offset, size), "/./././"));
        restored.replace(offset, size, stored.content().substr(offset, size));
      }
      CHECK((restored == stored.content()));
    }
  }
}

TEST_CASE_FIXTURE(Sandbox, "kiln's own headers open too") {
  const Source source = Source::text("#include <algorithm>\n__global__ void k(int* p) { *p = std::max(p[1], p[2]); }");
  CHECK_CONTAINS(read_file(path_named(jit.compile(source, with_lines), "min_max.h")), "max(");
}

TEST_CASE_FIXTURE(Sandbox, "an algorithm's expression and generated code open") {
  const Elementwise triple{jit, "y = 3 * x", {.inputs = {"x"}, .outputs = {"y"}}, {.compile = with_lines}};
  const Artifact artifact = triple.program<DeviceSpan<float>, DeviceSpan<float>>().artifact();
  CHECK(texts_named_by(artifact).size() >= 3);
  CHECK(read_file(path_named(artifact, "<expression>")).starts_with("y = 3 * x"));
  const std::string generated = read_file(path_named(artifact, "<generated>"));
  CHECK_CONTAINS(generated, "kiln_expression(");
  CHECK_CONTAINS(generated, "__global__");
}

TEST_CASE_FIXTURE(Sandbox, "a #line names its file if there is one, and otherwise a copy of its lines") {
  const ScopedFolder folder{dir.path()};
  dir.write("model.txt", "first\nsecond\n");
  fs::create_directory(dir / "no model");
  const Source source = Source::text(
      "__global__ void k(int* p) {\n#line 2 \"model.txt\"\np[0] = 1;\n"
      "# line 7 \"no model\"\np[1] = 2;\n#line 3\np[2] = 3;\n}\n");
  const Artifact artifact = jit.compile(source, {.arch = "sm_90", .emit = Format::ptx, .line_info = true});
  CHECK(storing_lines(artifact) == "second\np[1] = 2;\np[2] = 3;\n");
}

TEST_CASE_FIXTURE(Sandbox, "a raw flag that asks nvcc's front end for line information gets files too") {
  NEEDS_NVCC();
  for (const char* flag : {"-Xcicc=-generate-line-info", "-Xcicc=--generate-line-info"})
    CHECK(texts_named_by(jit.compile(query(), ptx_by(Backend::nvcc, {flag}))) == query_texts);
}

TEST_CASE_FIXTURE(Sandbox, "nvcc can still put the lines of a file and of its headers into the PTX") {
  NEEDS_NVCC();
  dir.write("src/gen/near.h", near_text);
  dir.write("src/inc/far.h", far_text);
  Options options = ptx_by(Backend::nvcc, {"-src-in-ptx"});
  options.line_info = true;
  const Artifact artifact =
      jit.compile(Source::file(dir.write("src/query.cu", query_text), {.include_dirs = {dir / "src/inc"}}), options);
  for (const char* line : {"near.h:3   p[0] = 1;", "far.h:5   p[1] = 2;", "query.cu:6   p[2] = 3;"})
    CHECK_CONTAINS(text_of(artifact), line);
}

TEST_CASE_FIXTURE(Sandbox, "a quote in a source's name is an apostrophe in __FILE__, and stays in messages and paths") {
  const fs::path file = dir.write("a\"b.cu",
                                  "static_assert(__FILE__[1] == '\\'');\n#warning careful\n"
                                  "__global__ void k(int* p) { *p = 1; }\n");
  for (const Backend backend : backends()) {
    const Artifact artifact = jit.compile(Source::file(file), {.arch = "sm_90", .line_info = true, .backend = backend});
    CHECK_CONTAINS(artifact.log(), "a\"b.cu");
    CHECK(paths_in(artifact) == Paths{file});
  }
}

TEST_CASE_FIXTURE(Sandbox, "__FILE__ and messages are as they are without line information") {
  const std::string text = "#include \"h.h\"\n#warning main\n__device__ char main_name[] = __FILE__;\n";
  const SourceOptions given{.headers = {{"h.h", "#warning header\n__device__ char header_name[] = __FILE__;\n"}}};
  const auto names_in = [](const Artifact& artifact) {
    std::string names;
    for (const std::string& line : parts_of(std::string{text_of(artifact)}, '\n'))
      names += line.starts_with(".global") ? line : "";
    return names;
  };
  for (const Backend backend : backends()) {
    const Source source = Source::file(dir.write("src/a.cu", text), given);
    Options options = ptx_by(backend);
    const Artifact plain = jit.compile(source, options);
    options.line_info = true;
    const Artifact lined = jit.compile(source, options);
    CHECK_CONTAINS(names_in(lined), "header_name");
    CHECK(names_in(lined) == names_in(plain));
    CHECK_CONTAINS(lined.log(), "header");
    CHECK(lined.log() == plain.log());
  }
}

TEST_CASE_FIXTURE(Sandbox, "sources that share a prefix each name their own files") {
  for (const Backend backend : backends()) {
    std::string text;
    std::optional<Artifact> last;
    for (int i = 0; i < 3; ++i) {
      text = heavy + query_text + "// " + std::to_string(i);
      last = jit.compile(Source::text(text, {"query.cu", query_headers}),
                         {.arch = "sm_90", .line_info = true, .backend = backend});
    }
    CHECK(last->provenance().reuse.kind == (backend == Backend::nvcc ? ReuseKind::paused : ReuseKind::pch));
    CHECK(texts_named_by(*last) == std::set{text, near_text, far_text});
  }
}

TEST_CASE_FIXTURE(Sandbox, "a hit writes the copies again after they were deleted or edited") {
  const fs::path copy = path_named(jit.compile(query(), with_lines), "query.cu");
  CHECK(copy.native().starts_with(config.cache_dir.native()));
  for (const Origin origin : {Origin::memory, Origin::disk}) {
    if (origin == Origin::disk) restart();
    fs::remove_all(config.cache_dir / "sources");
    const Artifact hit = jit.compile(query(), with_lines);
    CHECK(origin_of(hit) == origin);
    CHECK(texts_named_by(hit) == query_texts);
  }
  write_file(copy, std::string(query_text.size(), 'x'));
  CHECK(texts_named_by(jit.compile(query(), with_lines)) == query_texts);
}

TEST_CASE_FIXTURE(Sandbox, "another machine hits from a bundle, and the code names its own copies and toolkit") {
  const std::string text = "#include <cuda_fp16.h>\n__global__ void k(__half* p) { *p = p[1]; }\n";
  const Source callee = Source::text("__device__ int f(int* p) { return p[1] * p[2]; }\n");
  const Source caller = Source::text("__device__ int f(int*);\n__global__ void k(int* p) { *p = f(p); }\n");
  const LinkOptions linking{.arch = "sm_90", .compile = {.line_info = true}};
  const Options debugging{.arch = "sm_90", .debug = true};
  const auto link_in_two_steps = [&](const JitEngine& engine) {
    const Artifact part = engine.compile(callee, {.arch = "sm_90", .rdc = true, .line_info = true});
    return engine.link({caller, Source::image(part)}, linking);
  };
  {
    const OwnToolkit maker;
    CHECK(path_named(maker.jit.compile(Source::text(text), debugging), "cuda_fp16.h").parent_path() ==
          maker.home / "include");
    link_in_two_steps(maker.jit);
    Cache{maker.config}.export_bundle(dir / "app.bundle");
  }
  config.cache_layers = {dir / "app.bundle"};
  config.cache_only = true;
  restart();
  const Artifact hit = jit.compile(Source::text(text), debugging);
  CHECK(origin_of(hit) == Origin::layer);
  CHECK(texts_named_by(hit).contains(text));
  CHECK(texts_named_by(link_in_two_steps(jit)) ==
        std::set{std::string{callee.content()}, std::string{caller.content()}});
}

TEST_CASE_FIXTURE(Sandbox, "a link tells apart sources of one name, with LTO and from saved LTO-IR too") {
  const std::string callee = "__device__ __noinline__ int f(int* p) { return p[1] * p[2]; }\n";
  const std::string caller = "__device__ int f(int*);\n__global__ void k(int* p) { *p = f(p); }\n";
  const LinkOptions linking{.arch = "sm_90", .lto = true, .compile = {.line_info = true}};
  const auto link = [&] { return jit.link({Source::text(caller), Source::text(callee)}, linking); };
  CHECK(texts_named_by(link()) == std::set{caller, callee});
  fs::remove_all(config.cache_dir / "sources");
  CHECK(texts_named_by(link()) == std::set{caller, callee});

  fs::remove_all(config.cache_dir / "sources");
  const Artifact saved = jit.compile(Source::text(callee), {.arch = "sm_90", .emit = Format::ltoir, .line_info = true});
  CHECK(texts_named_by(jit.link({Source::text(caller), Source::image(saved.image())}, linking)) ==
        std::set{caller, callee});
}

TEST_CASE_FIXTURE(Sandbox, "a result that is taken by its key names the same copies") {
  const std::string key = jit.compile(query(), with_lines).provenance().key;
  CHECK(texts_named_by(Cache{config}.peek(key).value()) == query_texts);
}

TEST_CASE_FIXTURE(Sandbox, "an artifact that is made a source again keeps its paths") {
  const Artifact artifact = jit.compile(query(), with_lines);
  fs::remove_all(config.cache_dir / "sources");
  const Artifact again = jit.compile(Source::image(artifact));
  CHECK(text_of(again) == text_of(artifact));
  CHECK(texts_named_by(again) == query_texts);
}

TEST_CASE_FIXTURE(Sandbox, "files on the disk are named where they are, also after the checkout has moved") {
  dir.write("first/src/query.cu", query_text);
  dir.write("first/src/gen/near.h", near_text);
  dir.write("first/inc/far.h", far_text);
  fs::path checkout = dir / "first";
  for (const Backend backend : backends()) {
    for (const char* next : {"second", "caf\u00e9 \\ 'x'"}) {
      fs::rename(checkout, dir / next);
      checkout = dir / next;
      const Artifact artifact =
          jit.compile(Source::file(checkout / "src/query.cu", {.include_dirs = {checkout / "inc"}}),
                      {.arch = "sm_90", .line_info = true, .backend = backend});
      CHECK(texts_named_by(artifact) == query_texts);
      CHECK(path_named(artifact, "query.cu") == checkout / "src/query.cu");
    }
  }
  CHECK_FALSE(fs::exists(config.cache_dir / "sources"));
}

TEST_CASE_FIXTURE(Sandbox, "a file that was given another name, or is gone, gets a copy") {
  const fs::path file = dir.write("src/\"tmp\"/a.cu", query_text);
  CHECK(texts_named_by(jit.compile(Source::file(file, {"other.cu", query_headers}), with_lines)) == query_texts);
  const Source source = Source::file(file, {.headers = query_headers});
  CHECK(path_named(jit.compile(source, with_lines), "a.cu") == file);
  fs::remove(file);
  restart();
  CHECK(texts_named_by(jit.compile(source, with_lines)) == query_texts);
}

TEST_CASE_FIXTURE(Sandbox, "any name gives a copy inside the source's own folder") {
  for (const std::string& name :
       {std::string{"../../../up.cu"}, std::string{"/etc/-a \"b\" $(c) %41 \\\u00e9.cu"}, std::string(300, 'x') + ".cu",
        std::string{"far.h"}, std::string{"a\"b.cu"}, std::string{"a\\b.cu"}}) {
    CAPTURE(name);
    const std::string text = "#include <far.h>\n__global__ void k(int* p) {\n  far(p);\n  p[2] = 3;\n}\n";
    const Artifact artifact = jit.compile(Source::text(text, {name, query_headers}), with_lines);
    CHECK(texts_named_by(artifact) == std::set{text, far_text});
    for (const fs::path& path : paths_in(artifact))
      CHECK(path.lexically_normal().native().starts_with((config.cache_dir / "sources").native()));
  }
}

TEST_CASE_FIXTURE(Sandbox, "where others can write the store, the copies are in the user's private folder") {
  const TempDir runtime;
  const ScopedEnv variable{"KILN_RUNTIME_DIR", runtime.path()};
  const fs::path own = runtime / ("kiln-" + std::to_string(geteuid()));
  SUBCASE("a shared store") { config.cache_shared = true; }
  SUBCASE("a link in place of the folder") {
    fs::create_directories(config.cache_dir);
    fs::create_directory_symlink(runtime.path(), config.cache_dir / "sources");
  }
  restart();
  const Artifact artifact = jit.compile(query(), with_lines);
  CHECK(texts_named_by(artifact) == query_texts);
  CHECK(path_named(artifact, "query.cu").parent_path().parent_path() == own / "sources");
  CHECK(fs::status(own).permissions() == fs::perms::owner_all);
}

TEST_CASE_FIXTURE(Sandbox, "copies go when they have long been unused, when there are too many, and with the cache") {
  const fs::path root = config.cache_dir / "sources";
  const auto age = [](const fs::path& folder, std::chrono::hours by) {
    fs::last_write_time(folder, fs::file_time_type::clock::now() - by);
  };
  const fs::path old = path_named(jit.compile(query("old.cu"), with_lines), "old.cu");
  const fs::path used = path_named(jit.compile(query("used.cu"), with_lines), "used.cu");
  for (const fs::path& copy : {old, used}) age(copy.parent_path(), 24h * 31);
  jit.compile(query("used.cu"), with_lines);
  SUBCASE("by age") {}
  SUBCASE("by number") {
    age(old.parent_path(), 2h);
    for (long i = 0; i < 2000; ++i) {
      const fs::path folder = root / ("kiln-" + std::to_string(1'000'000'000'000'000 + i));
      fs::create_directory(folder);
      age(folder, 1h);
    }
  }
  restart();
  const fs::path fresh = path_named(jit.compile(query("fresh.cu"), with_lines), "fresh.cu");
  CHECK_FALSE(fs::exists(old));
  CHECK(fs::exists(used));

  age(used.parent_path(), 3h);
  Cache{config}.prune({.unused_for = 2h});
  CHECK_FALSE(fs::exists(used));
  CHECK(fs::exists(fresh));
  Cache{config}.clear();
  CHECK_FALSE(fs::exists(root));
}

TEST_CASE_FIXTURE(Sandbox, "what the user keeps in a folder named sources is never deleted") {
  const fs::path own = config.cache_dir / "sources/0123456789abcdef/notes";
  fs::create_directories(own.parent_path());
  write_file(own, "mine");
  fs::last_write_time(own.parent_path(), fs::file_time_type::clock::now() - 24h * 31);
  const fs::path copy = path_named(jit.compile(query(), with_lines), "query.cu");
  Cache{config}.prune({.unused_for = 1h});
  Cache{config}.clear();
  CHECK_FALSE(fs::exists(copy));
  CHECK(fs::exists(own));
}

constexpr const char* faulty_line = "  p[1 << 28] = 1;";

// The next case runs this one under compute-sanitizer.
TEST_CASE("faulty launch" * doctest::skip()) {
  const JitEngine jit{{.cache_dir = std::getenv("KILN_TEST_STORE")}};
  const std::string text = std::string{"// generated\n__global__ void faulty(int* p) {\n"} + faulty_line + "\n}\n";
  const Kernel kernel = jit.program(Source::text(text, {.name = "faulty.cu"}), {.line_info = true}).kernel("faulty");
  const Stream stream;
  stream.launch(kernel, {}, static_cast<int*>(nullptr));
  CHECK_THROWS_AS(stream.synchronize(), Error);
}

TEST_CASE("compute-sanitizer names a file that opens at the faulty line, after a compile and after a hit") {
  NEEDS_GPU();
  fs::path sanitizer = find_program("compute-sanitizer");
  if (sanitizer.empty()) sanitizer = nvcc_path().parent_path() / "compute-sanitizer";
  SKIP_UNLESS(fs::exists(sanitizer), "needs compute-sanitizer");
  const TempDir dir;
  for (int round = 0; round < 2; ++round) {
    fs::remove_all(dir / "store/sources");
    const std::string report =
        run({sanitizer, "--strip-paths", "no", fs::read_symlink("/proc/self/exe"), "--no-skip", "-tc=faulty launch"},
            {.env = {{"KILN_TEST_STORE", (dir / "store").string()}}})
            .out;
    INFO(report);
    // kiln's own calls of the driver add nothing before it.
    CHECK(report.find("Program hit") > report.find("Invalid __global__ write"));
    constexpr std::string_view name = "/faulty.cu:";
    const std::size_t at = report.find(name);
    REQUIRE(at != std::string::npos);
    const std::size_t start = report.rfind(" in ", at) + 4;
    const std::string text = read_file(report.substr(start, at + name.size() - 1 - start));
    CHECK(parts_of(text, '\n').at(std::stoul(report.substr(at + name.size())) - 1) == faulty_line);
  }
}

}  // namespace
}  // namespace kiln::test
