#pragma once

#include <npp.h>

#include <array>
#include <atomic>
#include <new>
#include <tuple>
#include <type_traits>
#include <utility>

#include "kiln/image.hpp"

// The rows of a Table. NPP's names have the form nppi<stem>_<type>_C<channels><end>_Ctx.
#define KILN_NPP_ROW(name, type, channels) \
  ::kiln::npp::detail::Row<decltype(::name)> { {::kiln::npp::detail::type_##type, channels}, #name }
#define KILN_NPP_ONE(stem, type, channels, end) \
  KILN_NPP_ROW(nppi##stem##_##type##_C##channels##end##_Ctx, type, channels)
#define KILN_NPP_CHANNELS(stem, type, end) \
  KILN_NPP_ONE(stem, type, 1, end), KILN_NPP_ONE(stem, type, 3, end), KILN_NPP_ONE(stem, type, 4, end)
#define KILN_NPP_TYPES(stem, channels, end) \
  KILN_NPP_ONE(stem, 8u, channels, end), KILN_NPP_ONE(stem, 16u, channels, end), KILN_NPP_ONE(stem, 32f, channels, end)
#define KILN_NPP_INTEGERS(stem, end) KILN_NPP_CHANNELS(stem, 8u, end), KILN_NPP_CHANNELS(stem, 16u, end)
#define KILN_NPP_ALL(stem) KILN_NPP_INTEGERS(stem, R), KILN_NPP_CHANNELS(stem, 32f, R)

namespace kiln::npp::detail {

inline constexpr ChannelType type_8u = ChannelType::uint8;
inline constexpr ChannelType type_16u = ChannelType::uint16;
inline constexpr ChannelType type_32f = ChannelType::float32;

/// The libraries that NPP is divided into.
enum class Part { arithmetic, color, exchange, filtering, geometry, morphology, statistics, comparison };

/// Loads the part at its first use. Throws UnavailableError.
void* find_function(Part part, const char* name);

/// An argument that becomes a pointer to whatever type of channel the function has.
template <class Void>
struct Address {
  template <class T>
  operator T*() const noexcept {
    return static_cast<T*>(pointer);
  }
  Void* pointer;
};

/// An argument that functions of one channel take by value, and the others as an array on the host.
template <class Element>
struct PerChannel {
  template <class Parameter>
  Parameter as() {
    using Pointee = std::remove_const_t<std::remove_pointer_t<Parameter>>;
    if constexpr (std::is_pointer_v<Parameter> && std::is_pointer_v<Pointee> == std::is_pointer_v<Element>) {
      static_assert(sizeof(Pointee) <= sizeof(Element));
      for (std::size_t i = 0; i < values.size(); ++i)
        new (bytes + i * sizeof(Pointee)) Pointee{static_cast<Pointee>(values[i])};
      return std::launder(reinterpret_cast<Pointee*>(bytes));
    } else {
      return static_cast<Parameter>(values[0]);
    }
  }
  std::array<Element, 4> values{};
  alignas(Element) std::byte bytes[sizeof values]{};
};

/// A last argument that only some of a table's functions take, such as the scale factor of those for integers.
template <class T>
struct IfTaken {
  T value;
};

template <class Parameter, class Argument>
Parameter pass(Argument& argument) {
  return argument;
}
template <class Parameter, class Element>
Parameter pass(PerChannel<Element>& argument) {
  return argument.template as<Parameter>();
}
template <class Parameter, class T>
Parameter pass(IfTaken<T>& argument) {
  return pass<Parameter>(argument.value);
}

template <class... Arguments>
inline constexpr bool may_drop_last = false;
template <class T>
inline constexpr bool may_drop_last<IfTaken<T>> = true;
template <class First, class Second, class... Rest>
inline constexpr bool may_drop_last<First, Second, Rest...> = may_drop_last<Second, Rest...>;

template <class Function>
struct Signature;
template <class... Parameters>
struct Signature<NppStatus(Parameters...)> {
  template <class... Arguments>
  static NppStatus call(void* function, const NppStreamContext& context, Arguments&... arguments) {
    constexpr std::size_t taken = sizeof...(Parameters) - 1;
    static_assert(sizeof...(Arguments) == taken || (sizeof...(Arguments) == taken + 1 && may_drop_last<Arguments...>));
    return [&, all = std::tie(arguments...)]<std::size_t... i>(std::index_sequence<i...>) {
      return reinterpret_cast<NppStatus (*)(Parameters...)>(function)(
          pass<std::tuple_element_t<i, std::tuple<Parameters...>>>(std::get<i>(all))..., context);
    }(std::make_index_sequence<taken>{});
  }
};

struct Entry {
  PixelFormat format;
  const char* name;
};
template <class Function>
struct Row : Entry {
  constexpr Row(PixelFormat pixels, const char* symbol) : Entry{pixels, symbol} {}
};

/// The forms of one operation for each pixel type. A call is compiled against each form's declaration in NPP's headers.
template <class... Functions>
class Table {
 public:
  constexpr Table(Part part, Row<Functions>... rows) : part_{part}, entries_{rows...} {}

  const auto& entries() const noexcept { return entries_; }

  template <class... Arguments>
  NppStatus call(std::size_t row, const NppStreamContext& context, Arguments&... arguments) const {
    static constexpr std::array calls{&Signature<Functions>::template call<Arguments...>...};
    void* function = found_[row].load(std::memory_order_acquire);
    if (function == nullptr) [[unlikely]] {
      function = find_function(part_, entries_[row].name);
      found_[row].store(function, std::memory_order_release);
    }
    try {
      return calls[row](function, context, arguments...);
    } catch (const NppStatus& status) {
      // Some of NPP's functions throw their status, although they are C functions.
      return status;
    }
  }

 private:
  Part part_;
  std::array<Entry, sizeof...(Functions)> entries_;
  mutable std::array<std::atomic<void*>, sizeof...(Functions)> found_{};
};

}  // namespace kiln::npp::detail
