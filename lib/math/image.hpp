#pragma once

#include <string>
#include <string_view>

#include "kiln/image.hpp"

// What the image libraries check of a view before a call.
namespace kiln::detail {

/// Such as "640x480", with the width first.
std::string size_text(Extent extent);
/// Such as "640x480 uchar3".
std::string image_text(const ImageIn& image);

/// Throws ArgumentError unless the image has one slice, its rows are aligned for its channels, and its sizes fit the
/// `int` that the libraries take. `name` is what the operation calls it.
void require_image(std::string_view operation, std::string_view name, const ImageIn& image);

}  // namespace kiln::detail
