// Stands in for <sstream> in thrust/complex.h, whose stream operators can then be declared, though not used.
#pragma once

#include <cfloat>
#include <cstdint>
#include <limits>

namespace std {
template <class _Char, class _Traits>
class basic_istream;
template <class _Char, class _Traits>
class basic_ostream;
}  // namespace std
