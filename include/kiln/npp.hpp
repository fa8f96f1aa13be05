#pragma once

/// @file
/// Image processing, through NPP.

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <vector>

#include "kiln/api.hpp"
#include "kiln/matrix.hpp"
#include "kiln/npp_operands.hpp"
#include "kiln/span.hpp"
#include "kiln/stream.hpp"

/// Image processing, through NPP.
///
/// Unless a function says otherwise, its images have one size and one pixel type, and the output may not overlap an
/// input. Integer results saturate. Everything throws ArgumentError for operands that do not fit, UnavailableError
/// without NPP, and LibraryError or DriverError.
namespace kiln::npp {

/// The options of the four arithmetic operations.
struct ArithmeticOptions {
  /// Divides an integer result by 2 to this power, from -16 to 16, before it is rounded. Not for `float`.
  int shift = 0;
};

/// Computes `a + b`, `a - b`, `a * b` or `a / b` in each channel. `out` may be one of the inputs. @{
KILN_API void add(StreamRef stream, In<> a, In<> b, Out<> out, const ArithmeticOptions& options = {});
KILN_API void add(StreamRef stream, In<> a, const Value& b, Out<> out, const ArithmeticOptions& options = {});
KILN_API void subtract(StreamRef stream, In<> a, In<> b, Out<> out, const ArithmeticOptions& options = {});
KILN_API void subtract(StreamRef stream, In<> a, const Value& b, Out<> out, const ArithmeticOptions& options = {});
KILN_API void multiply(StreamRef stream, In<> a, In<> b, Out<> out, const ArithmeticOptions& options = {});
KILN_API void multiply(StreamRef stream, In<> a, const Value& b, Out<> out, const ArithmeticOptions& options = {});
KILN_API void divide(StreamRef stream, In<> a, In<> b, Out<> out, const ArithmeticOptions& options = {});
KILN_API void divide(StreamRef stream, In<> a, const Value& b, Out<> out, const ArithmeticOptions& options = {});
/// @}
/// Computes `|a - b|` in each channel. `out` may be one of the inputs.
KILN_API void abs_difference(StreamRef stream, In<> a, In<> b, Out<> out);
/// Computes `a & b`, `a | b` or `a ^ b` in each channel. `out` may be one of the inputs. @{
KILN_API void bitwise_and(StreamRef stream, In<Pixels::integer> a, In<Pixels::integer> b, Out<Pixels::integer> out);
KILN_API void bitwise_or(StreamRef stream, In<Pixels::integer> a, In<Pixels::integer> b, Out<Pixels::integer> out);
KILN_API void bitwise_xor(StreamRef stream, In<Pixels::integer> a, In<Pixels::integer> b, Out<Pixels::integer> out);
/// @}

/// A relation between two numbers.
enum class Comparison { less, less_equal, equal, greater_equal, greater };

/// Sets `mask` to 255 where the relation holds in every channel, and to 0 elsewhere. `mask` may be an input. @{
KILN_API void compare(StreamRef stream, In<> a, Comparison relation, In<> b, Out<Pixels::gray8> mask);
KILN_API void compare(StreamRef stream, In<> a, Comparison relation, const Value& b, Out<Pixels::gray8> mask);
/// @}

/// The options of `threshold`.
struct ThresholdOptions {
  Comparison when = Comparison::greater;  ///< `less` or `greater`.
  double level = 0;                       ///< What each channel is compared with.
  std::optional<double> value{};          ///< What replaces it. The default is `level`.
};

/// Replaces each channel that is beyond a level, and copies the others. `out` may be `in`.
KILN_API void threshold(StreamRef stream, In<> in, Out<> out, const ThresholdOptions& options);

/// Copies to another type of channel without scaling, and rounds to the nearest. The counts of channels must agree.
KILN_API void convert(StreamRef stream, In<> in, Out<> out);

/// A change of colour space.
enum class ColorConversion { rgb_to_ycbcr, ycbcr_to_rgb, rgb_to_yuv, yuv_to_rgb, rgb_to_hsv, hsv_to_rgb };

/// Converts each pixel to another colour space. `out` may be `in`.
KILN_API void convert_color(StreamRef stream, In<Pixels::color8> in, Out<Pixels::color8> out,
                            ColorConversion conversion);

/// The options of `to_gray`.
struct GrayOptions {
  /// The weight of each channel. The default gives the brightness of RGB or RGBA.
  std::array<float, 4> weights{0.299F, 0.587F, 0.114F, 0};
};

/// Computes a weighted sum of each pixel's channels. Both images have one type of channel.
KILN_API void to_gray(StreamRef stream, In<Pixels::color> in, Out<Pixels::gray> out, const GrayOptions& options = {});

/// The options of `copy_channels`.
struct ChannelOptions {
  /// For each channel of the output, the input's channel that it gets. There is no entry for an added fourth channel.
  /// The default keeps the order, and repeats the channel of a grey input.
  std::vector<int> order{};
  /// The value of an added fourth channel. The default is opaque: 255, 65535 or 1.
  std::optional<double> alpha{};
};

/// Reorders, drops, repeats or adds channels. Both images have one type of channel.
KILN_API void copy_channels(StreamRef stream, In<> in, Out<> out, const ChannelOptions& options = {});

/// The pixels from which a filter computes one pixel. Past the input's edge, the nearest pixel is repeated.
struct WindowOptions {
  /// The window's width and height.
  Extent size{3, 3};
  /// The place in the window of the pixel that is computed. The default is half the size, rounded down.
  std::optional<Offset> anchor{};
  /// If set, only the region of the input that starts here is computed, and the output has the region's size. Unlike
  /// with a `subspan` of the input, windows then see the pixels around the region.
  std::optional<Offset> region{};
};

/// Computes the mean of each window, which has at most 181 pixels on a side.
KILN_API void box_filter(StreamRef stream, In<> in, Out<> out, const WindowOptions& options = {});
/// Computes the median of each window, for each channel by itself. The window has at most 63 pixels on a side.
KILN_API void median_filter(StreamRef stream, In<> in, Out<> out, const WindowOptions& options = {});
/// Convolves with `weights`, which has the window's size, row by row. As in any convolution the weights are
/// reversed, so the last one meets the window's top left pixel.
KILN_API void convolve(StreamRef stream, In<> in, DeviceSpan<const float> weights, Out<> out,
                       const WindowOptions& options = {});

/// The options of `gaussian_filter`.
struct GaussianOptions {
  double sigma = 1;                ///< The standard deviation, in pixels.
  std::size_t size = 0;            ///< The window's width and height, which is odd. 0 means `2 * ceil(3 * sigma) + 1`.
  std::optional<Offset> region{};  ///< As in WindowOptions.
};

/// Blurs with a Gaussian.
KILN_API void gaussian_filter(StreamRef stream, In<> in, Out<> out, const GaussianOptions& options = {});

/// The direction of a derivative. x grows to the right, and y downwards.
enum class Axis { x, y };

/// The options of `sobel` and `prewitt`.
struct DerivativeOptions {
  std::optional<Offset> region{};  ///< As in WindowOptions.
};

/// Estimates the derivative along `axis` from a 3x3 window. In an 8-bit image, a negative result becomes 0. @{
KILN_API void sobel(StreamRef stream, In<Pixels::not_16_bit> in, Out<Pixels::not_16_bit> out, Axis axis,
                    const DerivativeOptions& options = {});
KILN_API void prewitt(StreamRef stream, In<Pixels::not_16_bit> in, Out<Pixels::not_16_bit> out, Axis axis,
                      const DerivativeOptions& options = {});
/// @}

/// The options of `canny`. The thresholds are lengths of Sobel's gradient, which are rounded down.
struct CannyOptions {
  int low = 50;    ///< A ridge's pixels must all be above this.
  int high = 150;  ///< A ridge is an edge if one of its pixels is above this.
};

/// Sets `edges` to 255 on the edges that Canny's method finds, and to 0 elsewhere. It does not blur first. `edges` may
/// be `in`.
KILN_API void canny(StreamRef stream, In<Pixels::gray8> in, Out<Pixels::gray8> edges, const CannyOptions& options = {});

/// The options of `erode`, `dilate`, `opening` and `closing`.
struct MorphologyOptions {
  Extent size{3, 3};  ///< As in WindowOptions.
  /// A byte for each pixel of the window, row by row. Pixels with a 0 are left out. Empty means the whole window.
  DeviceSpan<const std::uint8_t> mask{};
  std::optional<Offset> anchor{};  ///< As in WindowOptions.
  std::optional<Offset> region{};  ///< As in WindowOptions.
};

/// Computes the minimum of each window.
KILN_API void erode(StreamRef stream, In<> in, Out<> out, const MorphologyOptions& options = {});
/// Computes the maximum of each window.
KILN_API void dilate(StreamRef stream, In<> in, Out<> out, const MorphologyOptions& options = {});
/// Erodes and then dilates, which removes small bright spots. `out` may overlap `in`.
KILN_API void opening(StreamRef stream, In<> in, Out<> out, const MorphologyOptions& options = {});
/// Dilates and then erodes, which fills small dark holes. `out` may overlap `in`.
KILN_API void closing(StreamRef stream, In<> in, Out<> out, const MorphologyOptions& options = {});

/// How a value between pixels is found. `area` is the mean of what an output pixel covers, and only for shrinking with
/// `resize`.
enum class Interpolation { nearest, linear, cubic, area };

/// The options of `resize` and the warps.
struct SamplingOptions {
  Interpolation interpolation = Interpolation::linear;  ///< How the input is read.
};

/// Scales `in` to the size of `out`.
KILN_API void resize(StreamRef stream, In<> in, Out<> out, const SamplingOptions& options = {});

/// The first two rows of a matrix that maps a column (x, y, 1) of the input to the output.
using Affine = std::array<double, 6>;
/// The three rows of such a matrix. The result is divided by its third element.
using Perspective = std::array<double, 9>;

/// Moves the pixels of `in` to their places in `out`, which may have any size. The centre of a pixel has whole
/// coordinates. Pixels of `out` that nothing is mapped to keep their values. `in` must be at least 2x2. @{
KILN_API void warp_affine(StreamRef stream, In<> in, Out<> out, const Affine& map, const SamplingOptions& options = {});
KILN_API void warp_perspective(StreamRef stream, In<> in, Out<> out, const Perspective& map,
                               const SamplingOptions& options = {});
/// @}

/// What surrounds an image: one value, the nearest pixel, or the image again.
enum class Border { constant, replicate, wrap };

/// The options of `copy_with_border`.
struct BorderOptions {
  Offset at{};                       ///< The place of the input's first pixel in the output.
  Border border = Border::constant;  ///< What fills the rest.
  Value value{};                     ///< For a `constant` border.
};

/// Copies `in` into the larger `out`, and fills the border around it.
KILN_API void copy_with_border(StreamRef stream, In<> in, Out<> out, const BorderOptions& options);

/// The range that a histogram divides into equal bins.
struct HistogramOptions {
  int lower = 0;               ///< The smallest value that is counted.
  std::optional<int> upper{};  ///< The first value that is not. The default is 256 or 65536.
};

/// Counts the values in bins of one width, which must be a whole number. `counts` has all the bins of the first
/// channel, then those of the second, and so on, and its size gives their number.
KILN_API void histogram(StreamRef stream, In<Pixels::integer> in, DeviceSpan<std::int32_t> counts,
                        const HistogramOptions& options = {});
/// Counts the values from each of the rising `levels` up to the next, but without that one. The levels are `float` for
/// an image of `float`, and otherwise `std::int32_t`. `counts` is laid out as for `histogram`.
KILN_API void histogram_between(StreamRef stream, In<> in, const VectorIn& levels, DeviceSpan<std::int32_t> counts);

/// Replaces each channel's value `v` with `table[v]`. The table has 256 or 65536 elements of the channels' type, or
/// that many for each channel in turn. `out` may be `in`. @{
KILN_API void look_up(StreamRef stream, In<Pixels::integer> in, DeviceSpan<const std::uint8_t> table,
                      Out<Pixels::integer> out);
KILN_API void look_up(StreamRef stream, In<Pixels::integer> in, DeviceSpan<const std::uint16_t> table,
                      Out<Pixels::integer> out);
/// @}
/// Maps each channel through the straight lines that join the points (`levels[i]`, `values[i]`). Values below the first
/// level, and from the last one on, are copied. There are 2 to 256 rising levels. Both vectors are `float` for an image
/// of `float`, and otherwise `std::int32_t`. `out` may be `in`.
KILN_API void look_up_linear(StreamRef stream, In<> in, const VectorIn& levels, const VectorIn& values, Out<> out);

/// The smallest and the largest value of each channel.
struct MinMax {
  Channels min{};  ///< The smallest.
  Channels max{};  ///< The largest.
};

/// The mean and the standard deviation of each channel.
struct MeanStddev {
  Channels mean{};    ///< The mean.
  Channels stddev{};  ///< The root of the mean squared distance from it.
};

/// Returns a statistic of each channel, and waits for it. The image must not be empty. @{
KILN_API Channels sum(StreamRef stream, In<> in);
KILN_API Channels mean(StreamRef stream, In<> in);
KILN_API MinMax min_max(StreamRef stream, In<> in);
KILN_API MeanStddev mean_stddev(StreamRef stream, In<Pixels::no_alpha> in);
/// @}
/// Writes one number for each channel to device memory, and does not wait. @{
KILN_API void sum(StreamRef stream, In<> in, DeviceSpan<double> result);
KILN_API void mean(StreamRef stream, In<> in, DeviceSpan<double> result);
/// @}
/// Writes a pixel of minima and then a pixel of maxima to a 2x1 image, and does not wait.
KILN_API void min_max(StreamRef stream, In<> in, Out<> result);
/// Writes the channels' means and then their standard deviations, and does not wait.
KILN_API void mean_stddev(StreamRef stream, In<Pixels::no_alpha> in, DeviceSpan<double> result);

/// Which pixels are neighbours: those that share a side, or also those that share a corner.
enum class Connectivity { four, eight };

/// The options of `label`.
struct LabelOptions {
  Connectivity connectivity = Connectivity::eight;  ///< Which pixels are neighbours.
};

/// Labels each connected area of equal pixels, also of those that are 0, with `y * width + x` of its first pixel.
KILN_API void label(StreamRef stream, In<Pixels::integer_gray> in, PitchedSpan<std::uint32_t> labels,
                    const LabelOptions& options = {});
/// Renumbers the whole result of `label` or `watershed` from 0, without gaps. Waits, and returns the number of labels.
KILN_API std::size_t compress_labels(StreamRef stream, PitchedSpan<std::uint32_t> labels);
/// Divides `in` into basins, in which each pixel drains by the lowest of its eight neighbours to one minimum, or to a
/// flat area. `out` gets each basin's lowest value, and may be `in`. Unless it is empty, `labels` gets the basins'
/// labels, as from `label`. Cannot be captured.
KILN_API void watershed(StreamRef stream, In<Pixels::integer_gray> in, Out<Pixels::integer_gray> out,
                        PitchedSpan<std::uint32_t> labels = {});

KILN_CHECK_LAYOUTS(ArithmeticOptions, ThresholdOptions, GrayOptions, ChannelOptions, WindowOptions, GaussianOptions,
                   DerivativeOptions, CannyOptions, MorphologyOptions, SamplingOptions, BorderOptions, HistogramOptions,
                   MinMax, MeanStddev, LabelOptions);

}  // namespace kiln::npp
