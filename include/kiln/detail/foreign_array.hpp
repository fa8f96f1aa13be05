#pragma once

#include "kiln/api.hpp"
#include "kiln/array.hpp"

namespace kiln::detail {

/// An array of another API's, whose format has been checked.
struct ForeignArray {
  CUarray_st* array;
  Extent extent;
};

template <class T>
ArrayRef<T> view_of(const ForeignArray& foreign) noexcept {
  struct View : ArrayRef<T> {
    explicit View(const ForeignArray& checked) noexcept : ArrayRef<T>{checked.array, checked.extent} {}
  };
  return View{foreign};
}

KILN_CHECK_LAYOUTS(ForeignArray);

}  // namespace kiln::detail
