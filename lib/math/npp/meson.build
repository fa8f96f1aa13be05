sources = files('arithmetic.cpp', 'call.cpp', 'color.cpp', 'constants.cpp', 'filters.cpp', 'geometry.cpp', 'levels.cpp',
  'operands.cpp', 'segments.cpp', 'statistics.cpp')
