#pragma once

#include <kiln/shared/condition.hpp>
