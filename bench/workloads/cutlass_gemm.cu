// flags: --arch sm_80
// name: gemm<64 * SALT>
#include <cutlass/cutlass.h>
#include <cutlass/epilogue/thread/linear_combination.h>
#include <cutlass/gemm/kernel/default_gemm.h>
#include <cutlass/numeric_types.h>

using Half = cutlass::half_t;
using Tile = cutlass::gemm::GemmShape<128, 128, 32>;

// A template, so that CUTLASS's own are instantiated by each variant, as they are when the tile or a type varies.
template <int Stages>
using Gemm = typename cutlass::gemm::kernel::DefaultGemm<
    Half, cutlass::layout::RowMajor, 8, Half, cutlass::layout::ColumnMajor, 8, float, cutlass::layout::RowMajor, float,
    cutlass::arch::OpClassTensorOp, cutlass::arch::Sm80, Tile, cutlass::gemm::GemmShape<64, 64, 32>,
    cutlass::gemm::GemmShape<16, 8, 16>, cutlass::epilogue::thread::LinearCombination<float, 4, float, float>,
    cutlass::gemm::threadblock::GemmIdentityThreadblockSwizzle<>, Stages, false,
    cutlass::arch::OpMultiplyAdd>::GemmKernel;

// d = alpha * a * transpose(b) + beta * c. All are row-major: a is m by K, b is n by K, and 4 divides n.
// A block of 128 threads makes a tile of 128 by 128; x counts tiles down m. It needs 16 KiB of shared memory a stage.
template <int K, int Stages = 3>
__global__ void __launch_bounds__(128)
    gemm(int m, int n, float alpha, Half* a, Half* b, float beta, float* c, float* d) {
  using Kernel = Gemm<Stages>;
  static_assert(K % 8 == 0 && Kernel::kThreadCount == 128 && sizeof(typename Kernel::SharedStorage) == Stages * 16384);
  extern __shared__ int4 storage[];
  const cutlass::gemm::GemmCoord tiles{(m + Tile::kM - 1) / Tile::kM, (n + Tile::kN - 1) / Tile::kN, 1};
  const typename Kernel::Params params{{m, n, K}, tiles, {a, K}, {b, K}, {c, n}, {d, n}, {alpha, beta}};
  Kernel{}(params, *reinterpret_cast<typename Kernel::SharedStorage*>(storage));
}
