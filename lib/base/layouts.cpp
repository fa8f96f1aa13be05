// Defines the symbols that kiln/detail/layout_check.hpp refers to, for the layouts and settings of this build.
#undef KILN_NO_LAYOUT_CHECK

#include "kiln/algorithms.hpp"
#include "kiln/blas.hpp"
#include "kiln/blas_matmul.hpp"
#include "kiln/dnn.hpp"
#include "kiln/embedded.hpp"
#include "kiln/external.hpp"
#include "kiln/fft.hpp"
#include "kiln/fft_callback.hpp"
#include "kiln/jpeg.hpp"
#include "kiln/kiln.hpp"
#include "kiln/npp.hpp"
#include "kiln/opengl.hpp"
#include "kiln/parcel.hpp"
#include "kiln/random.hpp"
#include "kiln/solver.hpp"
#include "kiln/sparse.hpp"
#include "kiln/storage.hpp"

template <class What, std::size_t... numbers>
void kiln::detail::ProgramAndLibraryMustAgreeOn<What, numbers...>::rebuild_one_of_them() {}
