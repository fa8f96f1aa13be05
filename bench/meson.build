math_sources = ['math/direct_call.cpp']
math_flags = []
foreach name : math_built
  math_sources += 'math' / name + '.cpp'
  math_flags += '-DKILN_BENCH_' + name.to_upper()
endforeach
if has_opengl_headers
  math_sources += 'launch/opengl.cpp'
  math_flags += '-DKILN_BENCH_OPENGL'
endif
if 'blas' in math_built
  math_sources += 'math/gemm.cpp'
endif

executable('kiln-bench', math_sources,
  'main.cpp',
  'compile/batch.cpp', 'compile/compilers.cpp', 'compile/descendants.cpp', 'compile/disk_hit.cpp',
  'compile/first_compile.cpp', 'compile/fresh_compile.cpp', 'compile/generated.cpp', 'compile/include_cost.cpp',
  'compile/memory.cpp', 'compile/new_variant.cpp', 'compile/query_shapes.cpp', 'compile/remote_hit.cpp',
  'compile/scale.cpp', 'compile/service.cpp', 'compile/throughput.cpp', 'compile/typo.cpp', 'compile/worker_memory.cpp',
  'compile/workload.cpp', 'compile/bundle_hit.cpp', 'compile/drop_in.cpp', 'compile/kiln_nvcc.cpp',
  'harness/allocations.cpp', 'harness/bare.cpp', 'harness/machine_code.cpp', 'harness/probe.cpp', 'harness/report.cpp',
  'harness/timing.cpp',
  'launch/algorithms.cpp', 'launch/launch.cpp', 'launch/lookup.cpp', 'launch/transfer.cpp', 'launch/tuning.cpp',
  'launch/graphs.cpp', 'launch/python.cpp',
  # Built again here, since the tests may be switched off.
  '../tests/support/environment.cpp', '../tests/support/files.cpp', '../tests/support/process.cpp',
  '../tests/remote/redis_server.cpp', '../tests/remote/server_process.cpp',
  include_directories: [private_include, include_directories('../tests')],
  cpp_args: math_flags + cutlass_flag,
  link_with: cache_lib,
  link_depends: kiln_nvcc,
  dependencies: [kiln_dep, library_headers, graphics_headers, system_deps])
