#pragma once

#include "kiln/jpeg.hpp"

namespace kiln::jpeg::detail {

struct Outline {
  Info info{};
  /// Whether it is baseline, in one scan, with 8-bit tables and the usual sampling factors. The GPU's JPEG engines
  /// refuse some other files, and get some wrong without a word.
  bool plain = true;
  Bytes picture{};  ///< The file without what was found to follow its end marker.
};

/// Walks a file's markers, because nvJPEG decodes a truncated file without complaint. Throws ArgumentError with a text
/// such as "is truncated: ...", for the caller to put the file's name before.
Outline read_markers(Bytes file);

}  // namespace kiln::jpeg::detail
