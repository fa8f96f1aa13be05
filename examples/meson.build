examples = {}
foreach name : ['axpy', 'profile', 'demo', 'devices', 'memory', 'textures', 'graphs', 'launches', 'streams',
    'hot_reload', 'tune', 'algorithms', 'query_engine']
  # The build folder must not be searched for headers: the program "memory" would hide <memory>.
  examples += {name: executable(name, name + '.cpp', dependencies: kiln_dep, implicit_include_directories: false,
    override_options: 'optimization=0')}
endforeach

foreach name, needs : {'blas': ['blas'], 'solver': ['solver'], 'sparse': ['sparse'], 'conjugate_gradient': ['sparse', 'blas'],
    'fft': ['fft'], 'fft_filter': ['fft'], 'random': ['random'], 'dnn': ['dnn'],
    'thumbnails': ['jpeg', 'npp']}
  if needs[0] in math_built and needs[-1] in math_built
    examples += {name: executable(name, name + '.cpp', dependencies: kiln_dep, implicit_include_directories: false)}
  endif
endforeach
add_languages('c', native: false)
executable('axpy-c', 'axpy.c', dependencies: kiln_dep, override_options: ['c_std=c99', 'unity=off'])

subdir('gallery')
