fuzz_sources = ['cache_targets.cpp', 'code_targets.cpp', 'entry.cpp', 'input_targets.cpp', 'lexer_targets.cpp',
  'parcel_targets.cpp', 'service_targets.cpp', 'target.cpp']
fuzz_args = ['-DKILN_SEEDS="@0@"'.format(meson.current_source_dir() / 'seeds')]

test('fuzz_seeds',
  executable('fuzz-seeds-tests', fuzz_sources, 'seeds_test.cpp',
    cpp_args: fuzz_args,
    include_directories: private_include,
    link_with: [
      static_library('fuzz-extras',
        '../../cache/remote/s3/s3_location.cpp', '../../cache/remote/s3/s3_refusal.cpp',
        '../../cache/remote/redis/redis_url.cpp', '../../tools/prewarm/manifest.cpp', '../../tools/prewarm/matrix.cpp', '../../tools/output/text.cpp',
        '../../lib/math/jpeg/markers.cpp',
        include_directories: private_include,
        dependencies: [header_only['fmt'], header_only['tomlplusplus']],
        override_options: test_options),
      engine_lib, worker_text_lib, compile_lib, launch_lib, image_lib, base_lib, cache_lib],
    dependencies: test_support,
    override_options: test_options),
  suite: 'core')

if cxx.get_id() != 'clang'
  subdir_done()
endif

fuzz_sanitizers = ['-fsanitize=fuzzer,address,undefined', '-fno-sanitize-recover=all']
fuzz_build = {
  'cpp_args': fuzz_args + fuzz_sanitizers + ['-gline-tables-only', '-D_GLIBCXX_ASSERTIONS', '-DKILN_VERSION=""'],
  'include_directories': [private_include, include_directories('..')],
  'dependencies': [header_only['fmt'], header_only['libxxhash'], header_only['tomlplusplus'], zstd],
  'override_options': ['optimization=0'],
  'build_by_default': false,
}

# ./dev fuzz builds only this. The parsers are listed, because the whole library takes minutes under the sanitizers.
fuzz_parsers = []
foreach folder, names : {
  'cache': ['format/blob', 'format/bundle', 'format/compressed_blob', 'format/compression', 'format/journal',
            'format/packed_entry', 'io/digest', 'io/file', 'io/file_lock', 'remote/s3/s3_location', 'remote/s3/s3_refusal',
            'remote/redis/redis_url', 'validate/dependencies', 'validate/twins'],
  'lib/base': ['cpp_text', 'error', 'format', 'lexer', 'size', 'text'],
  'lib/image': ['artifact', 'cubin', 'diagnostics', 'image', 'link_inputs', 'mangling', 'names', 'ptx',
    'resources', 'source_paths', 'spills'],
  'lib': ['compile/request/flags', 'compile/request/source', 'compile/service/messages', 'compile/system/stream_socket',
          'compile/toolkit/build_id',
          'engine/parcel/file_tree', 'engine/parcel/header_scan', 'engine/parcel/messages',
          'engine/recording/request_codec', 'launch/kernel/signature', 'math/jpeg/markers'],
  'lib/worker': ['dialect/common/gcc_answers', 'dialect/log/ignored_attributes', 'dialect/log/ignored_pragmas',
                 'dialect/text/misreadings', 'dialect/text/warning_clues', 'link/ptx_module', 'link/unused_variables',
                 'link/variant_code', 'nvcc/steps', 'prefix/outline', 'prefix/preprocessed',
                 'scan/conditionals', 'scan/runs', 'scan/splices'],
  'tools': ['output/text', 'prewarm/manifest', 'prewarm/matrix'],
}
  sources = []
  foreach name : names
    sources += '../..' / folder / name + '.cpp'
  endforeach
  fuzz_parsers += static_library('fuzz-' + folder.underscorify(), sources, kwargs: fuzz_build)
endforeach
executable('kiln-fuzz', fuzz_sources, link_with: [fuzz_parsers, build_mark_lib], link_args: fuzz_sanitizers, kwargs: fuzz_build)
