#include "lib/worker/observe/counter.hpp"

#include <charconv>

namespace kiln::worker {

bool Counter::ask(std::string_view path) {
  std::size_t bit = uses_.size();
  std::from_chars(path.data() + dir.size(), path.data() + path.size(), bit);
  if (bit >= uses_.size()) return false;
  std::uint32_t value = uses_.at(bit)++;
  for (std::size_t place = 0; place < bit / 4; ++place) value /= 10;
  const bool leading_zero = value == 0 && bit >= 4;
  return leading_zero || ((value % 10 >> bit % 4) & 1) != 0;
}

}  // namespace kiln::worker
