#include "lib/launch/driver/body_memory.hpp"

#include <algorithm>
#include <atomic>
#include <list>
#include <map>
#include <mutex>

#include "lib/launch/driver/context.hpp"
#include "lib/launch/driver/graph_holdings.hpp"

namespace kiln::detail {
namespace {

struct BodyBlock {
  std::shared_ptr<void> memory;
  std::size_t bytes;
  const BodyMemory* owner;  // Null once it is not to be reused.
  CUgraph borrowed_for = nullptr;
  CUstream idle_on = nullptr;  // Null while it is borrowed.
};

struct ServedCapture {
  cuuint64_t id;
  CUgraph body;
};

struct BodyBlocks {
  std::mutex mutex;
  std::map<const BodyMemory*, ServedCapture> captures;
  std::list<BodyBlock> blocks;
};

constinit std::atomic<bool> any_body_memory = false;

// Never destroyed, since a buffer may be in a static object.
BodyBlocks& body_blocks() {
  static auto* const all = new BodyBlocks;
  return *all;
}

const BodyMemory* memory_serving(const ActiveCapture& capture) {
  if (capture.graph == nullptr) return nullptr;
  for (const auto& [memory, served] : body_blocks().captures) {
    if (served.id == capture.id) return memory;
  }
  return nullptr;
}

/// Takes out the blocks that only graphs still need. The caller drops them after the lock, since freeing may wait.
std::list<BodyBlock> take_finished_blocks() {
  BodyBlocks& all = body_blocks();
  std::list<BodyBlock> finished;
  for (auto next = all.blocks.begin(); next != all.blocks.end();) {
    const auto block = next++;
    if (block->owner == nullptr && block->idle_on != nullptr) finished.splice(finished.end(), all.blocks, block);
  }
  any_body_memory = !all.captures.empty() || !all.blocks.empty();
  return finished;
}

std::shared_ptr<void> allocate_block(StreamRef stream, std::size_t bytes) {
  const ContextScope scope{stream};
  const OutsideCapture outside;
  CUdeviceptr address = 0;
  check(driver().memory_allocate(&address, bytes), "allocate {} bytes for the body of a conditional node", bytes);
  return {reinterpret_cast<void*>(address),
          [address, context = scope.context()](void*) { release(context, [&] { driver().memory_free(address); }); }};
}

}  // namespace

BodyMemory::~BodyMemory() {
  std::list<BodyBlock> finished;
  const std::lock_guard lock{body_blocks().mutex};
  body_blocks().captures.erase(this);
  for (BodyBlock& block : body_blocks().blocks) {
    if (block.owner == this) block.owner = nullptr;
  }
  finished = take_finished_blocks();
}

void BodyMemory::serve(cuuint64_t capture, CUgraph body) {
  const std::lock_guard lock{body_blocks().mutex};
  body_blocks().captures[this] = {capture, body};
  any_body_memory = true;
}

bool captures_body(CUstream stream) {
  if (!any_body_memory.load(std::memory_order_relaxed)) return false;
  const ActiveCapture capture = active_capture(stream);
  const std::lock_guard lock{body_blocks().mutex};
  return memory_serving(capture) != nullptr;
}

void* borrow_body_memory(StreamRef stream, std::size_t bytes) {
  if (!any_body_memory.load(std::memory_order_relaxed)) return nullptr;
  const ActiveCapture capture = active_capture(stream.native());
  const std::lock_guard lock{body_blocks().mutex};
  const BodyMemory* const owner = memory_serving(capture);
  if (owner == nullptr) return nullptr;
  std::list<BodyBlock>& blocks = body_blocks().blocks;
  auto block = std::ranges::find_if(blocks, [&](const BodyBlock& known) {
    return known.owner == owner && known.idle_on == stream.native() && known.bytes >= bytes && known.bytes / 2 <= bytes;
  });
  if (block == blocks.end()) {
    block = blocks.insert(block, {allocate_block(stream, bytes), bytes, owner, nullptr, stream.native()});
  }
  keep_alive(capture.graph, block->memory);
  block->idle_on = nullptr;
  block->borrowed_for = body_blocks().captures.at(owner).body;
  return block->memory.get();
}

bool give_back_body_memory(CUstream stream, void* address) {
  if (!any_body_memory.load(std::memory_order_relaxed)) return false;
  std::list<BodyBlock> finished;
  const std::lock_guard lock{body_blocks().mutex};
  const auto block =
      std::ranges::find(body_blocks().blocks, address, [](const BodyBlock& known) { return known.memory.get(); });
  if (block == body_blocks().blocks.end()) return false;
  // If a loop gives back what was borrowed outside it, its next turn still reads that.
  if (block->owner != nullptr && body_blocks().captures.at(block->owner).body != block->borrowed_for) {
    block->owner = nullptr;
  }
  block->idle_on = stream != nullptr ? stream : CU_STREAM_LEGACY;
  finished = take_finished_blocks();
  return true;
}

}  // namespace kiln::detail
