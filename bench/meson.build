math_sources = ['direct_call.cpp']
math_flags = []
foreach name : math_built
  math_sources += name + '.cpp'
  math_flags += '-DKILN_BENCH_' + name.to_upper()
endforeach
if 'blas' in math_built
  math_sources += 'gemm.cpp'
endif

executable('kiln-bench', math_sources,
  'allocations.cpp', 'bare.cpp', 'machine_code.cpp', 'main.cpp', 'probe.cpp', 'report.cpp', 'timing.cpp',
  'disk_hit.cpp', 'fresh_compile.cpp', 'launch.cpp', 'lookup.cpp', 'memory.cpp', 'remote_hit.cpp', 'scale.cpp',
  'algorithms.cpp', 'include_cost.cpp', 'throughput.cpp', 'transfer.cpp', 'tuning.cpp',
  'compile/batch.cpp', 'compile/compilers.cpp', 'compile/descendants.cpp', 'compile/first_compile.cpp',
  'compile/generated.cpp', 'compile/new_variant.cpp', 'compile/query_shapes.cpp', 'compile/typo.cpp',
  'compile/worker_memory.cpp', 'compile/workload.cpp',
  # Built again here, since the tests may be switched off.
  '../tests/support/environment.cpp', '../tests/support/files.cpp', '../tests/support/process.cpp',
  '../tests/remote/redis_server.cpp', '../tests/remote/server_process.cpp',
  include_directories: [private_include, include_directories('../tests')],
  cpp_args: math_flags + cutlass_flag,
  link_with: cache_lib,
  dependencies: [kiln_dep, cuda_headers, system_deps])
