internal = {
  'include_directories': private_include,
  'gnu_symbol_visibility': 'inlineshidden',
  'override_options': own_options,
}

subdir('base')
subdir('compile')
subdir('launch')
subdir('math')
subdir('engine')
subdir('engine/algorithms')
subdir('c_api')
subdir('worker')

# The library looks for it beside itself, and in kiln/ beside itself.
kiln_worker = executable('kiln-worker',
  link_whole: worker_lib,
  link_with: [worker_text_lib, compile_lib, base_lib, cache_lib],
  link_args: ['-Wl,--dynamic-list=' + meson.current_source_dir() / 'worker' / 'exports.list'],
  link_depends: 'worker/exports.list',
  dependencies: system_deps,
  install: true,
  install_dir: get_option('libdir') / 'kiln')

# The worker loads it, from beside itself, into programs that were not built with this build's sanitizers.
kiln_preload = shared_module('kiln-preload', 'worker/nvcc/preload.cpp', 'worker/nvcc/pause.cpp',
  'worker/nvcc/register_cap.cpp',
  dependencies: system_deps,
  install: true,
  install_dir: get_option('libdir') / 'kiln',
  kwargs: internal + {'override_options': own_options + ['b_sanitize=none']})
companions = [kiln_worker, kiln_preload]

# The library loads them from beside the worker. They are never unloaded, since a name look-up may outlive its store.
remote_plugins = {}
foreach name, parts : remote_plugin_parts
  if parts['client'].found()
    remote_plugins += {name: shared_module('kiln-' + name, parts['sources'],
      link_with: cache_lib,
      link_args: ['-Wl,--version-script=' + remote_plugin_exports, '-Wl,-z,nodelete'],
      link_depends: remote_plugin_exports,
      dependencies: [parts['client'], system_deps],
      install: true,
      install_dir: get_option('libdir') / 'kiln',
      kwargs: internal)}
    companions += remote_plugins[name]
  endif
  summary(name, parts['client'].found(), bool_yn: true, section: 'Remote stores')
endforeach

libkiln = shared_library('kiln',
  link_whole: [cache_lib, base_lib, compile_lib, launch_lib, engine_lib, algorithms_lib, c_api_lib] + math_libs,
  link_args: ['-Wl,--version-script=' + meson.current_source_dir() / 'exports.map', math_stand_ins,
    # Binding each function at its first call would take a sixth of a warm start.
    '-Wl,-Bsymbolic-functions,-z,now'],
  # So that a build of one program, or of a header by `kiln embed`, builds what the library needs at run time.
  link_depends: ['exports.map', companions],
  dependencies: system_deps,
  version: library_version,
  install: true)
