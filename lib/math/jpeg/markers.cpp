#include "lib/math/jpeg/markers.hpp"

#include <algorithm>
#include <array>
#include <string_view>

#include "kiln/error.hpp"
#include "lib/base/format.hpp"

// A file is a row of markers, each 0xFF and a code. Most begin a segment, whose first two bytes are its length. The
// compressed data follows each scan's segment. It has no length, but any 0xFF in it comes before 0 or a restart code.
namespace kiln::jpeg::detail {
namespace {

using namespace std::string_view_literals;
using kiln::detail::format;

namespace marker {
constexpr unsigned baseline = 0xC0, progressive = 0xC2, huffman_tables = 0xC4, arithmetic = 0xC8;
constexpr unsigned first_restart = 0xD0, start = 0xD8, end = 0xD9, scan = 0xDA, quantization_tables = 0xDB;
constexpr unsigned restart_interval = 0xDD, jfif = 0xE0, adobe = 0xEE;

constexpr bool is_frame(unsigned code) { return (code & 0xF0) == baseline && code != huffman_tables; }
}  // namespace marker

unsigned byte_at(std::string_view bytes, std::size_t at) { return static_cast<unsigned char>(bytes[at]); }
unsigned word_at(std::string_view bytes, std::size_t at) { return byte_at(bytes, at) << 8 | byte_at(bytes, at + 1); }

[[noreturn]] void damaged(std::string_view how) { throw ArgumentError{format("is damaged: {}", how)}; }
[[noreturn]] void unsupported(std::string_view kind) {
  throw ArgumentError{format("{}, which kiln cannot decode", kind)};
}

/// `channels` has three bytes for each: its name, its samples across and down, and its table.
Subsampling subsampling_of(std::string_view channels) {
  if (channels.size() == 3) return Subsampling::s444;
  constexpr std::array factors{0x11U, 0x21U, 0x22U, 0x12U, 0x41U, 0x42U};  // In the order of Subsampling.
  const unsigned first = byte_at(channels, 1), second = byte_at(channels, 4), third = byte_at(channels, 7);
  for (std::size_t i = 0; i < factors.size() && second == third; ++i) {
    if (first == (factors[i] & 0xF0) * (second >> 4) + (factors[i] & 0xF) * (second & 0xF)) {
      return static_cast<Subsampling>(i);
    }
  }
  unsupported(format("has the sampling factors {}x{}, {}x{} and {}x{}", first >> 4, first & 0xF, second >> 4,
                     second & 0xF, third >> 4, third & 0xF));
}

/// A table of 8-bit values has 64 of them after its first byte, whose upper half is 0.
bool has_wide_table(std::string_view tables) {
  for (std::size_t at = 0; at < tables.size(); at += 65) {
    if (byte_at(tables, at) > 0xF) return true;
  }
  return false;
}

class MarkerWalk {
 public:
  explicit MarkerWalk(std::string_view file) : file_{file} {}

  Outline run() {
    if (file_.empty()) throw ArgumentError{"is empty"};
    if (!"\xFF\xD8"sv.starts_with(file_.substr(0, 2)))
      throw ArgumentError{"is not a JPEG: it does not begin with FF D8"};
    for (unsigned code = next_marker(); code != marker::end; code = next_marker()) {
      if (code == marker::start) truncated("another image begins before its end marker");
      const std::string_view body = segment();
      if (marker::is_frame(code)) read_frame(code, body);
      if (code == marker::huffman_tables) has_codes_ = true;
      if (code == marker::scan) read_scan(body);
      if (code == marker::quantization_tables && has_wide_table(body)) route_ = Route::host;
      if (code == marker::restart_interval && body != "\0\0"sv) restarts_ = true;
      if (code == marker::jfif && body.starts_with("JFIF\0"sv)) jfif_ = true;
      if (code == marker::adobe && body.starts_with("Adobe") && body.size() >= 12) transform_ = body.substr(11, 1);
    }
    if (channels_.empty() || unseen_ != 0) truncated("its end marker comes before the data of a channel");
    // Each block of 8x8 pixels takes a bit at least. This keeps a few bytes from claiming gigabytes.
    if (info_.extent.size() / 64 / 8 > at_) truncated("that is too few for its width and height");
    // nvJPEG would take the channels for brightness and colour.
    if (is_rgb()) unsupported("stores RGB instead of YCbCr");
    // nvJPEG refuses some of these, and gets the last blocks of others wrong.
    if (info_.progressive && restarts_) unsupported("is progressive with restart markers");
    return {info_, info_.progressive ? Route::single : route_, file_.substr(0, at_)};
  }

 private:
  [[noreturn]] void truncated(std::string_view sign) const {
    throw ArgumentError{format("is truncated: it has {} bytes, and {}", file_.size(), sign)};
  }

  void keep_from_batch() { route_ = std::max(route_, Route::single); }

  /// Passes over compressed data, padding, and the stray bytes that some programs leave between segments.
  unsigned next_marker() {
    for (at_ = file_.find('\xFF', at_); at_ < file_.size() - 1; at_ = file_.find('\xFF', at_ + 1)) {
      const unsigned code = byte_at(file_, at_ + 1);
      if (code <= 1 || code == 0xFF || (code & 0xF8) == marker::first_restart) continue;
      at_ += 2;
      return code;
    }
    truncated("no end marker");
  }

  std::string_view segment() {
    const std::string_view rest = file_.substr(at_);
    if (rest.size() < 2 || word_at(rest, 0) > rest.size()) truncated("ends within a header");
    const std::size_t length = word_at(rest, 0);
    if (length < 2) damaged(format("the header at byte {} has a length of {}", at_ - 2, length));
    at_ += length;
    return rest.substr(2, length - 2);
  }

  void read_frame(unsigned code, std::string_view body) {
    if (code >= marker::arithmetic) unsupported("has arithmetic coding");
    if (code > marker::huffman_tables) unsupported("is hierarchical");
    if (code > marker::progressive) unsupported("is lossless");
    if (!channels_.empty()) damaged("it has two frame headers");
    if (body.size() < 9 || body.size() != 6 + 3 * byte_at(body, 5)) damaged("its frame header has the wrong length");
    const unsigned bits = byte_at(body, 0), count = byte_at(body, 5);
    if (bits != 8) unsupported(format("has {}-bit samples", bits));
    if (count != 1 && count != 3) unsupported(count == 4 ? "is CMYK" : format("has {} channels", count));
    channels_ = body.substr(6);
    for (std::size_t i = 0; i < count; ++i) {
      const unsigned factors = byte_at(channels_, 3 * i + 1);
      if ((factors >> 4) - 1 > 3 || (factors & 0xF) - 1 > 3) damaged("a sampling factor is not from 1 to 4");
    }
    info_ = {.extent = {word_at(body, 3), word_at(body, 1)},
             .channels = static_cast<int>(count),
             .subsampling = subsampling_of(channels_),
             .progressive = code == marker::progressive};
    if (info_.extent.size() == 0) unsupported("gives its width or height as 0");
    unseen_ = (1U << count) - 1;
    const unsigned first = byte_at(channels_, 1);
    if (count == 1 && first != 0x11) route_ = Route::host;
    if (code != marker::baseline || first > 0x22 || (count == 3 && byte_at(channels_, 4) != 0x11)) keep_from_batch();
  }

  void read_scan(std::string_view body) {
    if (channels_.empty()) damaged("it has no frame header");
    if (body.size() < 6 || body.size() != 4 + 2 * byte_at(body, 0)) damaged("a scan's header has the wrong length");
    if (!has_codes_) unsupported("has no Huffman tables, as in some Motion JPEG streams");
    const std::size_t count = byte_at(body, 0);
    for (std::size_t i = 0; i < count; ++i) {
      for (std::size_t channel = 0; 3 * channel < channels_.size(); ++channel) {
        if (channels_[3 * channel] == body[1 + 2 * i]) unseen_ &= ~(1U << channel);
      }
    }
    if (unseen_ != 0) keep_from_batch();
    // This is the last scan, and no cut in its data could leave these two bytes at the end. So the data needs no
    // search.
    if (!info_.progressive && unseen_ == 0 && file_.substr(at_).ends_with("\xFF\xD9")) at_ = file_.size() - 2;
  }

  /// By the rules that libjpeg set.
  bool is_rgb() const {
    if (info_.channels != 3 || jfif_) return false;
    if (!transform_.empty()) return transform_[0] == 0;
    return channels_[0] == 'R' && channels_[3] == 'G' && channels_[6] == 'B';
  }

  std::string_view file_;
  std::size_t at_ = 2;
  Info info_;
  std::string_view channels_;
  unsigned unseen_ = 0;  ///< A bit for each channel that no scan has had.
  Route route_ = Route::any;
  bool restarts_ = false;
  bool has_codes_ = false;
  bool jfif_ = false;
  std::string_view transform_;
};

}  // namespace

Outline read_markers(Bytes file) { return MarkerWalk{{reinterpret_cast<const char*>(file.data()), file.size()}}.run(); }

}  // namespace kiln::jpeg::detail
