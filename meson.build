project('kiln', 'cpp',
  version: '0.1.0',
  license: 'MIT',
  meson_version: '>=1.0.1',
  default_options: [
    'cpp_std=c++20', 'buildtype=custom', 'optimization=2', 'debug=false', 'warning_level=3',
    'pkgconfig.relocatable=true',
    # Most of a file's compile time goes to its headers, so files are compiled in groups.
    'unity=on', 'unity_size=12'])

fs = import('fs')
cxx = meson.get_compiler('cpp')
if host_machine.system() != 'linux'
  error('kiln runs on Linux only')
endif

add_project_arguments('-Wshadow', language: 'cpp')
# All that is built here has the library's own headers, and some of it is not linked to the library.
add_project_arguments('-DKILN_NO_LAYOUT_CHECK', language: 'cpp')

# Only the toolkit's headers are used here: every CUDA library is loaded at run time.
cuda_candidates = [get_option('toolkit')]
if get_option('toolkit') == ''
  cuda_candidates = [run_command('printenv', 'CUDA_HOME', check: false).stdout().strip()]
  nvcc = find_program('nvcc', required: false)
  if nvcc.found()
    cuda_candidates += fs.parent(fs.parent(run_command('realpath', nvcc.full_path(), check: true).stdout().strip()))
  endif
  cuda_candidates += ['/usr/local/cuda', '/usr']
  if get_option('wheel')
    cuda_candidates += run_command(import('python').find_installation(get_option('python')),
      files('lib/python/package/toolkit_folders.py'), check: true).stdout().strip().split('\n')
  endif
elif not fs.is_absolute(get_option('toolkit'))
  error('-Dtoolkit needs an absolute path, not "@0@"'.format(get_option('toolkit')))
endif

# conda keeps the headers only under targets/, where Arm servers are called "sbsa".
cuda_layouts = ['targets' / host_machine.cpu_family() + '-linux' / 'include', 'targets/sbsa-linux/include', 'include']
cuda_home = ''
cuda_rejected = ''
foreach home : cuda_candidates
  if home == '' or cuda_rejected.contains(f'\n  @home@: ')
    continue
  endif
  fault = 'no cuda.h'
  foreach layout : cuda_layouts
    cuda_include = home / layout
    if fs.is_file(cuda_include / 'cuda.h')
      release = cxx.get_define('CUDA_VERSION', prefix: f'#include "@cuda_include@/cuda.h"').to_int()
      cuda_version = '@0@.@1@'.format(release / 1000, release % 1000 / 10)
      fault = ''
      foreach header : ['nvrtc.h', 'nvJitLink.h']
        fault = fs.is_file(cuda_include / header) ? fault : f'no @header@'
      endforeach
      fault = release < 12080 ? f'CUDA @cuda_version@ is too old' : fault
      break
    endif
  endforeach
  if fault == ''
    cuda_home = home
    break
  endif
  cuda_rejected += f'\n  @home@: @fault@'
endforeach
if cuda_home == ''
  # ./dev looks for the first words of this message.
  error('No usable CUDA toolkit: kiln needs cuda.h, nvrtc.h and nvJitLink.h from CUDA 12.8 or later.' + cuda_rejected
    + '\nPass -Dtoolkit=DIR, or run ./dev demo, which fetches the needed parts.')
endif

# Naming the compiler's own folder with -isystem would break libstdc++'s #include_next.
cuda_include_flags = cuda_include == '/usr/include' ? [] : ['-isystem' + cuda_include]
cuda_headers = declare_dependency(compile_args: cuda_include_flags)

# The toolkit's own copy of a library's header comes first.
library_headers = declare_dependency(dependencies: cuda_headers,
  compile_args: get_option('library_headers') == '' ? [] : ['-idirafter' + get_option('library_headers')])

# CUPTI's headers have a folder of their own in some installs.
cupti_headers = declare_dependency(compile_args: '-isystem' + cuda_home / 'extras/CUPTI/include', dependencies: cuda_headers)
profiler_flags = []
foreach name, header : {'nvtx': 'nvtx3/nvToolsExt.h', 'cupti': 'cupti_activity.h'}
  found = cxx.has_header(header, dependencies: cupti_headers, required: get_option(name))
  profiler_flags += '-DKILN_@0@=@1@'.format(name.to_upper(), found.to_int())
  summary(name, found, bool_yn: true, section: 'Profiling')
endforeach

# Only the kernels of tests and the benchmark include CUTLASS, and those are compiled at run time.
cutlass_candidates = [get_option('cutlass')]
if get_option('cutlass') == ''
  cutlass_candidates = [meson.current_source_dir() / '.cutlass']
  foreach variable : ['CUTLASS_PATH', 'CONDA_PREFIX']
    cutlass_candidates += run_command('printenv', variable, check: false).stdout().strip()
  endforeach
  cutlass_candidates += [cuda_home, '/usr/local', '/usr']
elif not fs.is_absolute(get_option('cutlass'))
  error('-Dcutlass needs an absolute path, not "@0@"'.format(get_option('cutlass')))
endif
cutlass_dir = ''
foreach home : cutlass_candidates
  foreach folder : fs.is_absolute(home) ? [home, home / 'include'] : []
    if cutlass_dir == '' and fs.is_file(folder / 'cutlass/cutlass.h') and fs.is_file(folder / 'cute/tensor.hpp')
      cutlass_dir = folder
    endif
  endforeach
endforeach
if cutlass_dir == '' and get_option('cutlass') != ''
  error('-Dcutlass: neither "@0@" nor its include/ holds cutlass/ and cute/'.format(get_option('cutlass')))
endif
cutlass_flag = f'-DKILN_CUTLASS_DIR="@cutlass_dir@"'

# For the tests and the benchmark, which load EGL and Vulkan at run time and so take only their headers.
graphics_headers = []
graphics_found = []
foreach name : ['egl', 'gl', 'vulkan']
  package = dependency(name, method: 'pkg-config', required: false, include_type: 'system')
  if package.found()
    graphics_headers += package.partial_dependency(compile_args: true)
    graphics_found += name
  endif
endforeach
has_opengl_headers = 'egl' in graphics_found and 'gl' in graphics_found

# Third-party code is used header-only and stays hidden, so that libkiln.so cannot clash with an application's copy.
# Where the system lacks a package, its wrap in subprojects/ provides it.
header_only = {}
foreach name, wanted : {
  'fmt': {'version': '>=9.1', 'flags': ['-DFMT_HEADER_ONLY=1']},
  'spdlog': {'version': '>=1.10', 'flags': ['-DSPDLOG_FMT_EXTERNAL']},
  'libxxhash': {'version': '>=0.8', 'flags': ['-DXXH_INLINE_ALL']},
  'CLI11': {'version': '>=2.1', 'flags': []},
  'tomlplusplus': {'version': '>=3.3', 'flags': ['-DTOML_HEADER_ONLY=1']},
  'nlohmann_json': {'version': '>=3.11', 'flags': []},
}
  # A package's own flags would select its compiled library, so only its folder is taken.
  found = dependency(name, version: wanted['version'])
  folder = found.get_variable(pkgconfig: 'includedir', default_value: '/usr/include')
  header_only += {name: declare_dependency(
    compile_args: wanted['flags'] + (folder == '/usr/include' ? [] : ['-isystem' + folder]),
    dependencies: found.partial_dependency(includes: true).as_system())}
endforeach
# zstd has no such form. It is linked in and hidden, which also spares every program the loading of another library.
zstd = dependency('libzstd', version: '>=1.4', static: true, include_type: 'system')
system_deps = [dependency('threads'), cxx.find_library('dl', required: false)]

public_include = include_directories('include')
private_include = include_directories('.', 'include')

# In a subproject, `default_options` give way to the parent's.
own_options = meson.is_subproject() ? ['cpp_std=c++20', 'unity=on', 'unity_size=12', 'werror=false'] : []

# Installed files find each other by relative paths, so that an install can be moved.
cmake_dir = get_option('libdir') / 'cmake' / 'kiln'
relative_dirs = {}
foreach name, ends : {
  'lib_from_bin': [get_option('libdir'), get_option('bindir')],
  'bin_from_cmake': [get_option('bindir'), cmake_dir],
  'include_from_cmake': [get_option('includedir'), cmake_dir],
}
  relative_dirs += {name: run_command('realpath', '--canonicalize-missing', '--no-symlinks',
    '--relative-to', get_option('prefix') / ends[1], get_option('prefix') / ends[0], check: true).stdout().strip()}
endforeach

# The first number is the soname. It goes up whenever the layout of a public type changes; see docs/releases.md.
library_version = '1.0.0'
soname = library_version.split('.')[0]

subdir('cache')
subdir('lib')
install_subdir('include/kiln', install_dir: get_option('includedir'))

kiln_dep = declare_dependency(include_directories: public_include, link_with: libkiln)
meson.override_dependency('kiln', kiln_dep)
import('pkgconfig').generate(libraries: libkiln, name: 'kiln', filebase: 'kiln', version: meson.project_version(),
  description: 'Run-time compilation, caching and launching of CUDA C++')

subdir('tools')
subdir('tools/cmake')
if get_option('python') != ''
  subdir('lib/python')
endif
foreach part : ['examples', 'tests', 'bench']
  if get_option(part).disable_auto_if(meson.is_subproject()).allowed()
    subdir(part)
  endif
endforeach

summary('CUDA headers', f'@cuda_version@ in @cuda_include@')
summary('CUTLASS', cutlass_dir == '' ? 'not found; its tests and benchmarks are skipped' : cutlass_dir)
