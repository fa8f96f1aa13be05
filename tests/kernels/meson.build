kernel_tests = {
  'algorithms': files('algorithms_test.cpp', 'expressions_test.cpp'),
  'helpers': files('helpers_test.cpp'),
  'tuning': files('reload_test.cpp', 'tune_test.cpp'),
}
foreach name, sources : kernel_tests
  test(name,
    executable(name + '-tests', sources, dependencies: [kiln_dep, test_support], override_options: test_options),
    suite: 'kernels',
    timeout: 600)
endforeach

test('cutlass',
  executable('cutlass-tests', 'cutlass_test.cpp', cpp_args: cutlass_flag, dependencies: [kiln_dep, test_support],
    override_options: test_options),
  env: {'KILN_TEST_WORKLOADS': meson.project_source_root() / 'bench/workloads'},
  suite: 'kernels',
  timeout: 600)

test('gallery',
  executable('gallery-tests', 'gallery_test.cpp', dependencies: test_support, override_options: test_options),
  env: {'KILN_TEST_GALLERY': meson.project_source_root() / 'examples/gallery'},
  depends: [kiln_command, kiln_worker, libkiln],
  suite: 'kernels',
  timeout: 600)
