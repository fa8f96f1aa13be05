math_tests = {'operands': files('operands_test.cpp', 'image_test.cpp')}
# Each folder's meson.build sets `sources`, and may name a library to compare with in `math_references`.
math_references = {}
foreach folder : math_built
  subdir(folder)
  math_tests += {folder: sources}
endforeach
if 'blas' in math_built and 'fft' in math_built and 'random' in math_built
  math_tests += {'loop': files('loop_test.cpp')}
endif

foreach name, sources : math_tests
  program = executable(name + '-tests', sources,
    dependencies: [kiln_dep, test_support, library_headers, math_references.get(name, [])],
    override_options: test_options)
  test(name, program, suite: 'math', timeout: 600)
  if name == 'storage'
    # With this, cuFile also takes files on drives that udev does not know, as in a container.
    test('storage-cufile', program, env: {'CUFILE_EXPERIMENTAL_FS': '1'}, suite: 'math', timeout: 600)
  endif
endforeach

if 'dnn' in math_built
  old_cudnn = shared_module('old-cudnn', 'old_cudnn.cpp', link_args: '-Wl,-soname,libcudnn.so.9')
  test('dnn-guards',
    executable('dnn-guards-tests', 'dnn_guards_test.cpp',
      cpp_args: '-DOLD_CUDNN="@0@"'.format(old_cudnn.full_path()),
      dependencies: [kiln_dep, test_support, cuda_headers],
      override_options: test_options),
    depends: old_cudnn,
    suite: 'math')
endif
