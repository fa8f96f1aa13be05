// The operations that find connected areas.
#include <optional>

#include "kiln/error.hpp"
#include "kiln/launch_config.hpp"
#include "lib/launch/driver/per_thread.hpp"
#include "lib/math/device_code.hpp"
#include "lib/math/npp/call.hpp"
#include "lib/math/npp/operands.hpp"
#include "lib/math/own_kernel.hpp"

namespace kiln::npp {
namespace {

using namespace detail;

/// An image as NPP's labelling needs it, with no padding: the image itself, or else scratch memory.
class DenseImage {
 public:
  DenseImage(StreamRef stream, const Plane& image) : plane{image} {
    if (image.empty() || image.row_bytes() == image.image.pitch_bytes) return;
    plane.image = scratch_.emplace(stream, image.image.extent, image.pixels()).view;
  }

  Plane plane;

 private:
  std::optional<ScratchImage> scratch_;
};

NppiNorm npp_connectivity(const SegmentOptions& options) {
  return options.connectivity == Connectivity::four ? nppiNormL1 : nppiNormInf;
}

/// The kernels of connected_areas.ptx, which says what each takes.
struct AreaKernels {
  static CUfunction find(const char* name) {
    static const CUlibrary library = kiln::detail::load_own_code(KILN_CONNECTED_AREAS);
    return kiln::detail::own_function(library, name);
  }

  CUfunction join_areas = find("kiln_join_areas");
  CUfunction settle_labels = find("kiln_settle_labels");
  CUfunction find_ridges = find("kiln_find_ridges");
  CUfunction mark_roots = find("kiln_mark_roots");
  CUfunction spread_marks = find("kiln_spread_marks");
};

/// Dense labels, as those kernels see them.
struct Forest {
  template <class... Arguments>
  void launch(CUfunction AreaKernels::* kernel, Arguments... arguments) {
    int count = size.width * size.height;
    void* pointers[] = {&labels, &size.width, &count, &arguments...};
    const LaunchConfig config = over(static_cast<std::size_t>(count));
    kiln::detail::check(
        kiln::detail::driver().launch(kiln::detail::per_thread<AreaKernels>(call.scope()).*kernel, config.grid.x, 1, 1,
                                      config.block.x, 1, 1, 0, call.stream().native(), pointers, nullptr),
        "connect an image's areas");
  }

  /// Pixels below `least` stay alone.
  void join(const Plane& image, Connectivity connectivity, int least) {
    launch(&AreaKernels::join_areas, image.image.data, image.step(), static_cast<int>(image.pixels().size()),
           connectivity == Connectivity::eight ? 1 : 2, least);
  }

  const Call& call;
  void* labels;
  NppiSize size;
};

void refuse_capture(StreamRef stream, std::string_view operation) {
  if (stream.is_capturing()) {
    throw ArgumentError{format("{} cannot be captured in a graph, as it waits for the GPU", operation)};
  }
}

}  // namespace

// NPP's own function for this keeps weak pixels that touch no edge, drops some that do, and reads past its memory.
void canny(StreamRef stream, In<Pixels::gray8> in_image, Out<Pixels::gray8> edge_image, const CannyOptions& options) {
  static constinit Table gradient{Part::filtering, KILN_NPP_ROW(nppiGradientVectorSobelBorder_8u16s_C1R_Ctx, 8u, 1)};
  constexpr std::string_view operation = "npp::canny";
  const Plane in{operation, "in", in_image};
  const Plane edges{operation, "edges", edge_image};
  require_pointwise(in, edges);
  if (options.low < 0 || options.low > options.high) {
    throw ArgumentError{
        format("{}: the thresholds are {} and {}, but they must rise from 0", operation, options.low, options.high)};
  }
  const std::size_t count = in_image.extent.size();
  if (count > INT_MAX / 2) refuse(in, "it must have fewer than 2^30 pixels");
  if (count == 0) return;

  const Call call{stream, operation};
  // For each pixel, a label, three 16-bit numbers and two marks.
  const std::size_t padded = (count + 255) / 256 * 256;
  const auto scratch = call.scratch(12 * padded);
  const auto part = [&](std::size_t start) { return static_cast<std::uint8_t*>(scratch.data()) + start * padded; };
  const Address<void> dx{part(4)};
  const Address<void> dy{part(6)};
  const Address<void> lengths{part(8)};
  const Plane ridges{operation, "ridges", ImageIn{PitchedSpan{part(10), in_image.extent, in.row_bytes()}}};
  std::uint8_t* const strong = part(11);

  const int step = 2 * in.size().width;
  call(gradient, in.pixels(), in.data(), in.step(), in.size(), NppiPoint{}, dx, step, dy, step, lengths, step, nullptr,
       0, in.size(), NPP_MASK_SIZE_3_X_3, nppiNormL2, NPP_BORDER_REPLICATE);
  Forest forest{call, part(0), in.size()};
  forest.launch(&AreaKernels::find_ridges, dx, dy, lengths, options.low, options.high, ridges.data(), strong);
  forest.join(ridges, Connectivity::eight, 1);
  forest.launch(&AreaKernels::mark_roots, strong);
  forest.launch(&AreaKernels::spread_marks, strong, edges.data(), edges.step());
}

void label(StreamRef stream, In<Pixels::integer_gray> in_image, PitchedSpan<std::uint32_t> label_image,
           const SegmentOptions& options) {
  static constinit Table table{Part::filtering, KILN_NPP_ROW(nppiLabelMarkersUF_8u32u_C1R_Ctx, 8u, 1),
                               KILN_NPP_ROW(nppiLabelMarkersUF_16u32u_C1R_Ctx, 16u, 1)};
  constexpr std::string_view operation = "npp::label";
  const Plane in{operation, "in", in_image};
  const Plane labels{operation, label_image};
  require_same_size(in, labels);
  require_apart(in, labels);
  if (in.empty()) return;
  const Call call{stream, operation};
  int bytes = 0;
  call.check(KILN_NPP_FUNCTION(Part::filtering, nppiLabelMarkersUFGetBufferSize_32u_C1R)(in.size(), &bytes));
  const auto scratch = call.scratch(static_cast<std::size_t>(bytes));
  const DenseImage dense{stream, labels};
  call(table, in.pixels(), in.data(), in.step(), dense.plane.data(), dense.plane.step(), in.size(),
       npp_connectivity(options), Address{scratch.data()});
  // NPP leaves some areas in several pieces.
  Forest forest{call, dense.plane.data(), in.size()};
  forest.join(in, options.connectivity, 0);
  forest.launch(&AreaKernels::settle_labels);
  copy_pixels(stream, dense.plane, labels);
}

std::size_t compress_labels(StreamRef stream, PitchedSpan<std::uint32_t> label_image) {
  constexpr std::string_view operation = "npp::compress_labels";
  const Plane labels{operation, label_image};
  if (labels.empty()) return 0;
  refuse_capture(stream, operation);
  const Call call{stream, operation};
  const int pixels = labels.size().width * labels.size().height;
  int bytes = 0;
  call.check(KILN_NPP_FUNCTION(Part::filtering, nppiCompressMarkerLabelsGetBufferSize_32u_C1R)(pixels, &bytes));
  const auto scratch = call.scratch(static_cast<std::size_t>(bytes));
  const DenseImage dense{stream, labels};
  copy_pixels(stream, labels, dense.plane);
  int count = 0;
  call.check(KILN_NPP_FUNCTION(Part::filtering, nppiCompressMarkerLabelsUF_32u_C1IR_Ctx)(
      dense.plane.data(), dense.plane.step(), labels.size(), pixels, &count, Address{scratch.data()}, call.context()));
  copy_pixels(stream, dense.plane, labels);
  stream.synchronize();
  return static_cast<std::size_t>(count);
}

void watershed(StreamRef stream, In<Pixels::integer_gray> in_image, Out<Pixels::integer_gray> out_image,
               PitchedSpan<std::uint32_t> label_image, const SegmentOptions& options) {
  static constinit Table table{Part::filtering, KILN_NPP_ONE(SegmentWatershed, 8u, 1, IR),
                               KILN_NPP_ONE(SegmentWatershed, 16u, 1, IR)};
  constexpr std::string_view operation = "npp::watershed";
  const Plane in{operation, "in", in_image};
  const Plane out{operation, "out", out_image};
  const Plane labels{operation, label_image};
  require_pointwise(in, out);
  if (!labels.empty()) require_same_size(in, labels);
  require_apart(in, labels);
  require_apart(out, labels);
  if (in.empty()) return;
  refuse_capture(stream, operation);
  const Call call{stream, operation};
  std::size_t bytes = 0;
  call.check((in.pixels().type == type_8u
                  ? KILN_NPP_FUNCTION(Part::filtering, nppiSegmentWatershedGetBufferSize_8u_C1R)
                  : KILN_NPP_FUNCTION(Part::filtering, nppiSegmentWatershedGetBufferSize_16u_C1R))(in.size(), &bytes));
  const auto scratch = call.scratch(bytes);
  const DenseImage dense{stream, labels};
  copy_pixels(stream, in, out);
  call(table, in.pixels(), out.data(), out.step(), labels.empty() ? Address<void>{} : dense.plane.data(),
       dense.plane.step(), npp_connectivity(options), NPP_WATERSHED_SEGMENT_BOUNDARIES_NONE, in.size(),
       Address{scratch.data()});
  copy_pixels(stream, dense.plane, labels);
}

}  // namespace kiln::npp
