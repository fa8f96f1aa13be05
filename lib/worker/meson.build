# What only reads and rewrites text, which the unit tests link too.
worker_text_lib = static_library('kiln-worker-text',
  'dialect/fallback.cpp', 'dialect/host_functions.cpp', 'dialect/host_macros.cpp', 'dialect/ignored_attributes.cpp', 'dialect/lexer.cpp',
  'dialect/misreadings.cpp', 'dialect/prelude_clash.cpp',
  'prefix/pch_policy.cpp', 'prefix/prefix.cpp',
  dependencies: [header_only['fmt']],
  kwargs: internal)

worker_lib = static_library('kiln-worker',
  'channel.cpp', 'compile_task.cpp', 'lifetime.cpp', 'main.cpp',
  'link/device_runtime.cpp', 'link/link_task.cpp',
  'observe/counter.cpp', 'observe/interpose.cpp', 'observe/toolkit_file.cpp', 'observe/watch.cpp',
  'nvcc/nvcc.cpp', 'nvcc/watched_process.cpp',
  'nvrtc/nvrtc.cpp', 'nvrtc/nvrtc_pass.cpp', 'nvrtc/pch_heap.cpp', 'nvrtc/pch_session.cpp', 'nvrtc/pch_store.cpp',
  dependencies: [header_only['fmt'], cuda_headers],
  kwargs: internal)
