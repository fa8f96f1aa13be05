// nvJPEG reuses its buffers, so these cases keep the GPU well behind the host.
#include <algorithm>
#include <chrono>
#include <thread>

#include "libjpeg.hpp"

namespace kiln::test {
namespace {

void hold_up(StreamRef stream) {
  stream.call_host([] { std::this_thread::sleep_for(std::chrono::milliseconds{30}); });
}

/// Decodes different files with no wait between them, on each stream in turn, and wipes each as soon as it may.
class QueuedDecodes {
 public:
  QueuedDecodes(StreamRef stream, Extent extent, std::size_t calls, std::size_t batch, unsigned seed = 0)
      : batch_{batch} {
    for (unsigned i = 0; i < calls; ++i) {
      files_.push_back(libjpeg_file(waves(extent, 3, seed + i), {.progressive = i >= calls / 2}));
      images_.emplace_back(stream, extent);
    }
    pinned_ = PinnedBuffer<char>{stream, std::ranges::max(files_, {}, &std::string::size).size()};
    stream.synchronize();
  }

  enum class Memory { ordinary, pinned };

  void queue(const std::vector<StreamRef>& streams, Memory memory = Memory::ordinary) {
    std::vector<char> ordinary(pinned_.size());
    hold_up(streams[0]);
    for (std::size_t i = 0; i < files_.size(); ++i) {
      const StreamRef stream = streams[i % streams.size()];
      const std::span file{memory == Memory::pinned ? pinned_.data() : ordinary.data(), files_[i].size()};
      std::ranges::copy(files_[i], file.begin());
      images_[i].zero(stream);  // A decode that ran ahead of its stream would be lost.
      if (batch_ == 0) {
        jpeg::decode(stream, file, images_[i]);
      } else {
        jpeg::decode_batch(stream, std::vector<jpeg::Bytes>(batch_, file), std::vector<ImageOut>(batch_, images_[i]));
      }
      std::ranges::fill(file, '\0');
    }
  }

  void check(const std::vector<StreamRef>& streams) {
    for (std::size_t i = 0; i < files_.size(); ++i) {
      INFO("call ", i, " with batches of ", batch_);
      check_decoded(streams[i % streams.size()], images_[i].span(), files_[i]);
    }
  }

 private:
  std::size_t batch_;
  std::vector<std::string> files_;
  PinnedBuffer<char> pinned_;
  std::vector<PitchedBuffer<uchar3>> images_;
};

TEST_CASE("streams: calls need no wait between them, and their files may go at once") {
  NEEDS_GPU();
  const Stream first, second;
  for (const auto& [extent, batch] : {std::pair{Extent{64, 48}, 0}, {{64, 48}, 4}, {{64, 48}, 128}, {{1200, 900}, 0}}) {
    QueuedDecodes decodes{first, extent, 6, static_cast<std::size_t>(batch)};
    // The first round makes nvJPEG allocate, which waits for the GPU.
    for (const auto& streams : {std::vector<StreamRef>{first}, {first}, {first, second, second}}) {
      decodes.queue(streams);
      decodes.check(streams);
    }
    decodes.queue({first}, QueuedDecodes::Memory::pinned);
    decodes.check({first});
  }
}

TEST_CASE("streams: a thread and its stream may end while their decodes are queued") {
  NEEDS_GPU();
  const Stream stream;
  std::vector<QueuedDecodes> rounds;
  rounds.reserve(4);
  for (unsigned seed = 0; seed < 4; ++seed) rounds.emplace_back(stream, Extent{64, 48}, 4, seed / 3 * 4, 4 * seed);
  for (QueuedDecodes& decodes : rounds) {
    std::jthread{[&] {
      const Stream own;
      CHECK_NOTHROW(decodes.queue({own}));
      stream.wait(own);
    }}.join();
  }
  for (QueuedDecodes& decodes : rounds) decodes.check({stream});
}

TEST_CASE("threads: each decodes and encodes in its stream's order") {
  NEEDS_GPU();
  const auto work = [](unsigned seed) {
    const Stream stream;
    PitchedBuffer<uchar3> image{stream, {90 + seed, 70}};
    for (unsigned i = 0; i < 4; ++i) {
      const Picture picture = waves(image.extent(), 3, 4 * seed + i);
      const std::string file = libjpeg_file(picture);
      hold_up(stream);
      if (i % 2 == 0) {
        jpeg::decode(stream, file, image);
      } else {
        jpeg::decode_batch(stream, std::array{file}, std::array{image.span()});
      }
      CHECK(Difference{libjpeg_picture(jpeg::encode(stream, image, {.optimize = i > 1})), picture}.mean < 5);
    }
  };
  std::vector<std::jthread> threads;
  for (unsigned seed = 0; seed < 4; ++seed) threads.emplace_back([&, seed] { CHECK_NOTHROW(work(seed)); });
}

TEST_CASE("capture: each call is refused, and calls on another stream leave the capture whole") {
  NEEDS_GPU();
  const Stream stream, other;
  const std::string file = libjpeg_file(waves({300, 200}));
  PitchedBuffer<uchar3> image{other, {300, 200}};
  Capture recording{stream};
  CHECK_CONTAINS(thrown<ArgumentError>([&] { jpeg::decode(stream, file, image); }), "jpeg::decode cannot be captured");
  CHECK_THROWS_AS(jpeg::decode_batch(stream, std::array{file}, std::array{image.span()}), ArgumentError);
  CHECK_THROWS_AS(jpeg::encode(stream, image), ArgumentError);
  CHECK_NOTHROW(jpeg::decode(other, file, image));
  CHECK_NOTHROW(jpeg::decode_batch(other, std::array{file}, std::array{image.span()}));
  CHECK_NOTHROW(jpeg::encode(other, image));
  CHECK_NOTHROW(recording.finish());
  check_decoded(other, image.span(), file);
}

}  // namespace
}  // namespace kiln::test
