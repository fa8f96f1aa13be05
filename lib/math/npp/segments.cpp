// The operations that divide an image into labelled areas.
#include <optional>

#include "kiln/error.hpp"
#include "lib/math/npp/call.hpp"
#include "lib/math/npp/operands.hpp"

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

}  // namespace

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
  copy_pixels(stream, dense.plane, labels);
}

std::size_t compress_labels(StreamRef stream, PitchedSpan<std::uint32_t> label_image) {
  constexpr std::string_view operation = "npp::compress_labels";
  const Plane labels{operation, label_image};
  if (labels.empty()) return 0;
  if (stream.is_capturing()) {
    throw ArgumentError{format("{} cannot be captured in a graph, as it returns its result to the host", operation)};
  }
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
