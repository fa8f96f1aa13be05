#pragma once

#include <span>
#include <string_view>

#include "lib/launch/driver/context.hpp"
#include "lib/math/call_scratch.hpp"
#include "lib/math/npp/table.hpp"

// A function that is in no table, because it has one form or takes no stream.
#define KILN_NPP_FUNCTION(part, name)                                                                               \
  [] {                                                                                                              \
    static const auto found = reinterpret_cast<decltype(&::name)>(::kiln::npp::detail::find_function(part, #name)); \
    return found;                                                                                                   \
  }()

namespace kiln::npp::detail {

/// What an operation needs to call NPP on a stream. The stream's context is current while it lives.
class Call {
 public:
  Call(StreamRef stream, std::string_view operation);

  /// Calls the table's function for `pixels`, with the stream's description added. Throws LibraryError.
  template <class... Functions, class... Arguments>
  void operator()(const Table<Functions...>& table, PixelFormat pixels, Arguments... arguments) const {
    check(table.call(row_of(table.entries(), pixels), context_, arguments...));
  }

  /// Throws LibraryError for a failure, and for a warning which means that the work was not done.
  void check(NppStatus status) const {
    if (status != NPP_SUCCESS) [[unlikely]] {
      judge(status);
    }
  }

  /// Only one may live at a time.
  kiln::detail::CallScratch scratch(std::size_t bytes) const { return {stream_, scope_, bytes}; }

  StreamRef stream() const noexcept { return stream_; }
  const kiln::detail::ContextScope& scope() const noexcept { return scope_; }
  const NppStreamContext& context() const noexcept { return context_; }

 private:
  std::size_t row_of(std::span<const Entry> entries, PixelFormat pixels) const;
  void judge(NppStatus status) const;

  StreamRef stream_;
  std::string_view operation_;
  kiln::detail::ContextScope scope_;
  NppStreamContext context_;
};

}  // namespace kiln::npp::detail
