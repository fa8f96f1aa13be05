#pragma once

#include "kiln/jpeg.hpp"

namespace kiln::jpeg::detail {

/// Which of nvJPEG's calls decode a file rightly. Its choice of the GPU's JPEG engines cannot be trusted.
enum class Route {
  any,     ///< It is baseline, in one scan, with the usual sampling factors.
  single,  ///< The engines may refuse it, which would fail a whole batch.
  host,    ///< The engines take it, and get it wrong.
};

struct Outline {
  Info info{};
  Route route = Route::any;
  Bytes picture{};  ///< The file without what was found to follow its end marker.
};

/// Walks a file's markers, because nvJPEG decodes a truncated file without complaint. Throws ArgumentError with a text
/// such as "is truncated: ...", for the caller to put the file's name before.
Outline read_markers(Bytes file);

}  // namespace kiln::jpeg::detail
