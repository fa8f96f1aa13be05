// flags: --arch sm_80
// name: tiled_copy<64 * SALT>
#include <cute/tensor.hpp>

// Copies a row-major matrix of `Columns` columns into one whose rows are `pitch` apart, through shared memory.
// A block of 256 threads moves a tile of 32 by 64; x counts tiles down the rows.
// Tiles are whole, and 4 divides `pitch`.
template <int Columns>
__global__ void __launch_bounds__(256) tiled_copy(int rows, const float* from, float* to, int pitch) {
  using namespace cute;
  static_assert(Columns % 64 == 0);
  using Tile = Shape<_32, _64>;
  const auto shape = make_shape(rows, Int<Columns>{});
  const auto place = make_coord(blockIdx.x, blockIdx.y);
  const Tensor source = local_tile(make_tensor(make_gmem_ptr(from), shape, Stride<Int<Columns>, _1>{}), Tile{}, place);
  Tensor target = local_tile(make_tensor(make_gmem_ptr(to), shape, make_stride(pitch, _1{})), Tile{}, place);

  alignas(16) __shared__ float storage[32 * 64];
  Tensor staged = make_tensor(make_smem_ptr(storage), Tile{}, Stride<_64, _1>{});

  const auto load = make_tiled_copy(Copy_Atom<SM80_CP_ASYNC_CACHEALWAYS<uint128_t>, float>{},
                                    Layout<Shape<_16, _16>, Stride<_16, _1>>{}, Layout<Shape<_1, _4>>{});
  const auto loader = load.get_slice(threadIdx.x);
  copy(load, loader.partition_S(source), loader.partition_D(staged));
  cp_async_fence();
  cp_async_wait<0>();
  __syncthreads();

  const auto store = make_tiled_copy(Copy_Atom<UniversalCopy<uint128_t>, float>{},
                                     Layout<Shape<_32, _8>, Stride<_8, _1>>{}, Layout<Shape<_1, _4>>{});
  const auto storer = store.get_slice(threadIdx.x);
  copy(store, storer.partition_S(staged), storer.partition_D(target));
}
