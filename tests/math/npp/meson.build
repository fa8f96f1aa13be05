sources = files('pictures.cpp', 'filters_test.cpp', 'geometry_test.cpp', 'measures_test.cpp', 'pointwise_test.cpp',
  'refusals_test.cpp', 'segments_test.cpp', 'streams_test.cpp')

test('npp-compile', find_program('python3'),
  args: [files('unsupported_pixels.py'), cxx.cmd_array(), '-I' + meson.project_source_root() / 'include'],
  suite: 'math')
