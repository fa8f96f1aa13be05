#pragma once

#include "kiln/jpeg.hpp"

namespace kiln::jpeg::detail {

struct Outline {
  Info info{};
  bool rgb = false;  ///< Whether the channels are red, green and blue, and not brightness and two of colour.
  bool one_scan = false;
  Bytes picture{};  ///< The file without what was found to follow its end marker.
};

/// Walks a file's markers, because nvJPEG decodes a truncated file without complaint. Throws ArgumentError with a text
/// such as "is truncated: ...", for the caller to put the file's name before.
Outline read_markers(Bytes file);

}  // namespace kiln::jpeg::detail
