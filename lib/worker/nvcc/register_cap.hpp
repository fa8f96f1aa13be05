#pragma once

// nvcc's front end is told the register cap when it starts, but reads the number only when it has parsed the source.
// So one that will be paused is given a mark for each digit, and each fork writes its own cap over the marks. Marks are
// no number: a compiler that reads them, early or late, fails, and the plain compile runs.

namespace kiln::worker {

inline constexpr char register_cap_mark = '%';
/// In the folder of a fork, with the digits.
inline constexpr const char* register_cap_name = "register-cap";

/// In libkiln-preload.so: notes where the marks are in this process's memory, if it was started with any.
void find_register_marks();
/// In a fork: writes the cap there.
void set_register_cap();

}  // namespace kiln::worker
