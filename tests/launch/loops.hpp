#pragma once

#include <cstdlib>

#include "support/test.hpp"

// Under that tool a while node faults at random, even in a program that uses only CUDA's own calls.
#define NEEDS_LOOPS() \
  NEEDS_GPU();        \
  SKIP_UNLESS(std::getenv("NV_SANITIZER_INJECTION_PORT_BASE") == nullptr, "while nodes fault under compute-sanitizer")
