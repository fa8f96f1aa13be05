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

/// The kernels of connected_areas.ptx, which says what each takes.
struct AreaKernels {
  static CUfunction find(const char* name) {
    static const CUlibrary library = kiln::detail::load_own_code(KILN_CONNECTED_AREAS);
    return kiln::detail::own_function(library, name);
  }

  CUfunction join_areas = find("kiln_join_areas");
  CUfunction settle_labels = find("kiln_settle_labels");
  CUfunction check_labels = find("kiln_check_labels");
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
           static_cast<int>(connectivity == Connectivity::eight), least);
  }

  const Call& call;
  void* labels;
  NppiSize size;
};

void label_areas(const Call& call, const Plane& in, const Plane& labels, Connectivity connectivity) {
  // The last row is for an input of labels, which pass for `float`.
  static constinit Table table{Part::filtering, KILN_NPP_ROW(nppiLabelMarkersUF_8u32u_C1R_Ctx, 8u, 1),
                               KILN_NPP_ROW(nppiLabelMarkersUF_16u32u_C1R_Ctx, 16u, 1),
                               KILN_NPP_ROW(nppiLabelMarkersUF_32u_C1R_Ctx, 32f, 1)};
  int bytes = 0;
  call.check(KILN_NPP_FUNCTION(Part::filtering, nppiLabelMarkersUFGetBufferSize_32u_C1R)(in.size(), &bytes));
  const auto scratch = call.scratch(static_cast<std::size_t>(bytes));
  const DenseImage dense{call.stream(), labels};
  call(table, in.pixels(), in.data(), in.step(), dense.plane.data(), dense.plane.step(), in.size(),
       connectivity == Connectivity::four ? nppiNormL1 : nppiNormInf, Address{scratch.data()});
  // NPP leaves some areas in several pieces. Its label for each is the index of one of the piece's pixels, so its
  // result is a forest to go on from. Its headers do not promise that, but the tests would show a change.
  Forest forest{call, dense.plane.data(), in.size()};
  forest.join(in, connectivity, 0);
  forest.launch(&AreaKernels::settle_labels);
  copy_pixels(call.stream(), dense.plane, labels);
}

/// `basins` may be empty. NPP's form for four neighbours goes wrong near the image's edges, so there is only this one.
void flood_in_place(const Call& call, const Plane& image, const Plane& basins) {
  static constinit Table table{Part::filtering, KILN_NPP_ONE(SegmentWatershed, 8u, 1, IR),
                               KILN_NPP_ONE(SegmentWatershed, 16u, 1, IR)};
  std::size_t bytes = 0;
  call.check(
      (image.pixels().type == type_8u
           ? KILN_NPP_FUNCTION(Part::filtering, nppiSegmentWatershedGetBufferSize_8u_C1R)
           : KILN_NPP_FUNCTION(Part::filtering, nppiSegmentWatershedGetBufferSize_16u_C1R))(image.size(), &bytes));
  const auto scratch = call.scratch(bytes);
  call(table, image.pixels(), image.data(), image.step(), basins.empty() ? Address<void>{} : basins.data(),
       basins.step(), nppiNormInf, NPP_WATERSHED_SEGMENT_BOUNDARIES_NONE, image.size(), Address{scratch.data()});
}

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
           const LabelOptions& options) {
  constexpr std::string_view operation = "npp::label";
  const Plane in{operation, "in", in_image};
  const Plane labels{operation, label_image};
  require_same_size(in, labels);
  require_apart(in, labels);
  if (!in.empty()) label_areas({stream, operation}, in, labels, options.connectivity);
}

std::size_t compress_labels(StreamRef stream, PitchedSpan<std::uint32_t> label_image) {
  constexpr std::string_view operation = "npp::compress_labels";
  const Plane labels{operation, label_image};
  // NPP needs 8 bytes of scratch memory for each, and counts them in an `int`.
  if (label_image.extent().size() > 268'000'000) refuse(labels, "it must have at most 268,000,000 pixels");
  if (labels.empty()) return 0;
  refuse_capture(stream, operation);
  const Call call{stream, operation};
  const int pixels = labels.size().width * labels.size().height;
  int bytes = 0;
  call.check(KILN_NPP_FUNCTION(Part::filtering, nppiCompressMarkerLabelsGetBufferSize_32u_C1R)(pixels, &bytes));
  const auto scratch = call.scratch(static_cast<std::size_t>(bytes));
  const DenseImage dense{stream, labels};
  copy_pixels(stream, labels, dense.plane);
  // NPP would take such a label as an index past its scratch memory.
  const DeviceSpan<int> too_large{static_cast<int*>(scratch.data()), 1};
  too_large.zero(stream);
  Forest{call, dense.plane.data(), labels.size()}.launch(&AreaKernels::check_labels, too_large.data());
  if (too_large.read(stream, 0) != 0) {
    refuse(labels,
           format("it has a label of {} or more; pass the whole result of npp::label or npp::watershed", pixels));
  }
  int count = 0;
  call.check(KILN_NPP_FUNCTION(Part::filtering, nppiCompressMarkerLabelsUF_32u_C1IR_Ctx)(
      dense.plane.data(), dense.plane.step(), labels.size(), pixels, &count, Address{scratch.data()}, call.context()));
  copy_pixels(stream, dense.plane, labels);
  stream.synchronize();
  return static_cast<std::size_t>(count);
}

void watershed(StreamRef stream, In<Pixels::integer_gray> in_image, Out<Pixels::integer_gray> out_image,
               PitchedSpan<std::uint32_t> label_image) {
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
  copy_pixels(stream, in, out);
  if (labels.empty()) return flood_in_place(call, out, labels);
  // NPP's own numbers for the basins need not include 0, and its renumbering then leaves a gap.
  const ScratchImage scratch{stream, in_image.extent, labels.pixels()};
  const Plane basins{operation, "labels", scratch.view};
  flood_in_place(call, out, basins);
  label_areas(call, basins, labels, Connectivity::eight);
}

}  // namespace kiln::npp
