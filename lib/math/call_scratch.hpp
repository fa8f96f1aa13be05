#pragma once

#include <utility>
#include <vector>

#include "lib/launch/driver/per_thread.hpp"
#include "lib/launch/memory/workspace.hpp"

namespace kiln::detail {

/// A `workspace` for one vendor call, which is too short to pay for an allocation: small ones reuse a block that the
/// thread keeps for the stream. So a thread may use only one at a time.
class CallScratch {
 public:
  CallScratch(StreamRef stream, const ContextScope& scope, std::size_t bytes) {
    if (bytes == 0) return;
    if (bytes <= large_block && !stream.is_capturing()) {
      data_ = per_thread<Blocks>(scope).find(stream, bytes <= small_block ? small_block : large_block);
    }
    if (data_ != nullptr) return;
    own_ = workspace(stream, bytes);
    data_ = own_.data();
  }

  void* data() const noexcept { return data_; }

 private:
  static constexpr std::size_t small_block = std::size_t{256} << 10;
  static constexpr std::size_t large_block = std::size_t{2} << 20;
  static constexpr std::size_t most_blocks = 16;

  struct Blocks {
    // By id, since a new stream may get the address of one whose work is still running.
    void* find(StreamRef stream, std::size_t size) {
      unsigned long long id = 0;
      check(KILN_CU(cuStreamGetId, 12000)(stream.native(), &id), "identify a stream");
      for (auto& [owner, block] : blocks) {
        if (owner == id && block.size() == size) return block.data();
      }
      if (blocks.size() == most_blocks) return nullptr;
      return blocks.emplace_back(id, DeviceBuffer<std::byte>{stream, size}).second.data();
    }

    std::vector<std::pair<unsigned long long, DeviceBuffer<std::byte>>> blocks;
  };

  DeviceBuffer<std::byte> own_;
  void* data_ = nullptr;
};

}  // namespace kiln::detail
