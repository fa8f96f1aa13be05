// What tells kiln what to do: settings, manifests and recorded requests. Also the JPEG files that it is given.
#include <stdexcept>

#include "cache/io/wire.hpp"
#include "cache/remote/redis/redis_url.hpp"
#include "cache/remote/s3/s3_location.hpp"
#include "cache/remote/s3/s3_refusal.hpp"
#include "fuzz/target.hpp"
#include "kiln/cache.hpp"
#include "kiln/error.hpp"
#include "lib/engine/recording/request_codec.hpp"
#include "lib/math/jpeg/markers.hpp"
#include "tools/prewarm/manifest.hpp"

namespace kiln::fuzz {
namespace {

constexpr const char* manifest_seed = R"(version = 1
[defaults]
arch = ["sm_80", "sm_90"]
include = ["inc"]
emit = "ptx"
[[source]]
file = "gemm.cu"
names = ["f<1>"]
defines = ["A=1", { TILE = [16, 32] }]
rdc = true
max_registers = 64
[[source.template]]
name = "gemm"
arguments = [["float", "double"], [1, 4], true]
)";

bool parse_size_text(std::string_view input) try {
  require(parse_size(input) < std::uint64_t{1} << 63);
  return true;
} catch (const ArgumentError&) {
  return false;
}

bool parse_url(std::string_view input) try {
  const cache::RedisUrl url = cache::parse_redis_url(input);
  require(!url.host.empty() && url.host.find('\0') == std::string::npos && std::stoi(url.port) <= 65535);
  return true;
} catch (const std::invalid_argument&) {
  return false;
}

bool parse_s3_url(std::string_view input) try {
  const std::string url = cache::locate_bucket(input, {}).bucket_url;
  require(url.substr(0, url.find('/', std::string_view{"https://"}.size())).ends_with(".amazonaws.com"));
  return true;
} catch (const std::invalid_argument&) {
  return false;
}

bool parse_s3_error(std::string_view input) {
  const cache::S3Refusal refusal{.method = "GET", .status = 404, .body = input};
  const std::string text = refusal.explain({.session_token = "Hunter2"});
  require(text.find("Hunter2") == std::string::npos && text.find('\n') == std::string::npos);
  return !refusal.is_miss();
}

bool parse_manifest(std::string_view input) try {
  const MemoryFile file{input};
  for (const cli::SourceMatrix& matrix : cli::read_manifest(file.path(), {})) {
    const double count = cli::count_requests(matrix);
    if (count < 100) require(static_cast<double>(cli::expand(matrix).size()) == count);
  }
  return true;
} catch (const ArgumentError&) {
  return false;
}

bool parse_request(std::string_view input) try {
  const Request request = detail::decode_request(input, {{"/old", "/new"}});
  const Request again = detail::decode_request(detail::encode_request(request), {});
  require(detail::request_digest(again) == detail::request_digest(request));
  return true;
} catch (const cache::FormatError&) {
  return false;
} catch (const ArgumentError&) {
  return false;
}

std::vector<std::string> request_seeds() {
  const Source source =
      Source::text("int i;", {.name = "k.cu", .headers = {{"a.h", "a"}, {"b.h", "b"}}, .include_dirs = {"/old/inc"}});
  return {detail::encode_request(CompileRequest{source, {.arch = "sm_90", .defines = {"A=1"}, .names = {"k<1>"}}}),
          detail::encode_request(LinkRequest{{source, Source::text("int j;")}, {.lto = true}})};
}

bool parse_jpeg(std::string_view input) try {
  const auto [info, route, picture] = jpeg::detail::read_markers(input);
  require(info.extent.size() > 0 && (info.channels == 1 || info.channels == 3) &&
          !(route == jpeg::detail::Route::any && info.progressive));
  require(input.substr(0, picture.size()).ends_with("\xFF\xD9"));
  require(jpeg::detail::read_markers(picture).info.extent == info.extent);
  return true;
} catch (const ArgumentError&) {
  return false;
}

}  // namespace

std::vector<Target> input_targets() {
  return {
      {"request", parse_request, request_seeds()},
      {"size", parse_size_text, {"500M", "1.5 GiB", "77"}},
      {"redis-url", parse_url, {"redis://me:w%40rd@host:7000/3", "redis://[fe80::1%25eth0]:1"}},
      {"s3-url", parse_s3_url, {"s3://bucket/a b/c", "s3://my.bucket/"}},
      {"s3-error", parse_s3_error, {"<Error><Code>Hunter2</Code><Region>eu-west-1</Region></Error>"}},
      {"manifest", parse_manifest, {manifest_seed}},
      {"jpeg", parse_jpeg, {seed_file("baseline.jpg"), seed_file("progressive.jpg") + "more"}},
  };
}

}  // namespace kiln::fuzz
