#pragma once

#include <functional>

namespace kiln::bench {

/// From now on a descendant whose parent ends stays one. Throws std::system_error.
void adopt_orphans();

/// The summed proportional set size of this process's descendants, in which a page that they share counts once.
double descendants_megabytes();

/// The most that `descendants_megabytes` is seen to reach while `work` runs.
double peak_megabytes(const std::function<void()>& work);

}  // namespace kiln::bench
