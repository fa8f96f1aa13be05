// flags: --arch sm_90a -D NDEBUG
// name: cutlass::device_kernel<Variant<SALT>::Kernel>
// nvrtc: --pre-include=nvrtc_std.h
#include <cutlass/cutlass.h>
#include <cute/tensor.hpp>
#include <cutlass/gemm/collective/collective_builder.hpp>
#include <cutlass/epilogue/collective/collective_builder.hpp>
#include <cutlass/gemm/kernel/gemm_universal.hpp>
#include <cutlass/device_kernel.h>

template <int Stages, int ClusterM, int ClusterN>
struct CollectiveGemm {
  using Half = cutlass::half_t;
  using Rows = cutlass::layout::RowMajor;
  using Tile = cute::Shape<cute::_128, cute::_128, cute::_64>;
  using Cluster = cute::Shape<cute::Int<ClusterM>, cute::Int<ClusterN>, cute::_1>;
  using Epilogue = typename cutlass::epilogue::collective::CollectiveBuilder<
      cutlass::arch::Sm90, cutlass::arch::OpClassTensorOp, Tile, Cluster,
      cutlass::epilogue::collective::EpilogueTileAuto, float, float, Half, Rows, 8, Half, Rows, 8,
      cutlass::epilogue::TmaWarpSpecializedCooperative>::CollectiveOp;
  using Mainloop = typename cutlass::gemm::collective::CollectiveBuilder<
      cutlass::arch::Sm90, cutlass::arch::OpClassTensorOp, Half, Rows, 8, Half, cutlass::layout::ColumnMajor, 8, float,
      Tile, Cluster, cutlass::gemm::collective::StageCount<Stages>,
      cutlass::gemm::KernelTmaWarpSpecializedCooperative>::CollectiveOp;
  using Kernel = cutlass::gemm::kernel::GemmUniversal<cute::Shape<int, int, int, int>, Mainloop, Epilogue>;
};

// A tuner's space: any 16 numbers in a row give 2 to 5 stages, in each cluster of up to 2 by 2 blocks.
template <int N>
using Variant = CollectiveGemm<2 + N % 4, 1 + N / 4 % 2, 1 + N / 8 % 2>;
