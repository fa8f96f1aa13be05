lifetime_client = executable('lifetime-client', 'program/lifetime_client.cpp',
  dependencies: kiln_dep,
  override_options: test_options)

nvtx_listener = shared_module('nvtx-listener', 'profile/nvtx_listener.cpp',
  cpp_args: profiler_flags,
  dependencies: cuda_headers,
  override_options: test_options + 'b_sanitize=none')

test('launch',
  executable('launch-tests',
    'driver/context_test.cpp', 'driver/device_test.cpp', 'driver/green_context_test.cpp',
    'driver/resources_test.cpp', 'driver/streams_test.cpp', 'driver/target_test.cpp',
    'graph/conditional_test.cpp', 'graph/graphs_test.cpp', 'graph/memory_nodes_test.cpp',
    'kernel/block_size_test.cpp', 'kernel/launch_modes_test.cpp', 'kernel/launch_test.cpp',
    'kernel/nested_launch_test.cpp',
    'memory/cache_hints_test.cpp', 'memory/memory_test.cpp',
    'profile/profile_test.cpp',
    'program/cases_test.cpp', 'program/deployment_test.cpp', 'program/lifetime_test.cpp',
    'program/nvcc_test.cpp', 'program/program_test.cpp',
    'texture/texture_test.cpp',
    dependencies: [kiln_dep, test_support, cuda_headers, header_only['nlohmann_json']],
    cpp_args: profiler_flags,
    override_options: test_options),
  env: device_code_env,
  depends: [lifetime_client, nvtx_listener],
  suite: 'launch',
  timeout: 300)

interop_topics = (has_opengl_headers ? ['opengl'] : []) + ('vulkan' in graphics_found ? ['external'] : [])
interop_sources = []
foreach topic : interop_topics
  interop_sources += 'interop' / topic + '_test.cpp'
endforeach
if interop_sources.length() > 0
  interop_tests = executable('interop-tests', interop_sources,
    cpp_args: '-Wno-missing-field-initializers',
    dependencies: [kiln_dep, test_support, graphics_headers],
    override_options: test_options)
endif
foreach topic : interop_topics
  test(topic, interop_tests, args: ['--source-file=*/@0@_test.cpp'.format(topic)], suite: 'launch', timeout: 300)
endforeach
