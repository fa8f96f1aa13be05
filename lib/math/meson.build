# These lie in no folder of kernels_cu/, so that they stay out of the compile layer and its digest.
device_code = configuration_data()
foreach name, file : {'KILN_STRIDED_COPY': 'strided_copy.ptx', 'KILN_FFT_CALLBACK': 'fft_callback.cu.in',
  'KILN_CONNECTED_AREAS': 'connected_areas.ptx'}
  device_code.set_quoted(name, fs.read('../../kernels_cu' / file).replace('\n', '\\n'))
endforeach
configure_file(output: 'device_code.hpp', configuration: device_code)

math_libs = [static_library('kiln-math', 'data_type.cpp', 'graph_hold.cpp', 'image.cpp', 'matrix.cpp', 'missing.cpp',
  'operands.cpp', 'own_kernel.cpp', 'upload.cpp',
  dependencies: [header_only['fmt'], cuda_headers],
  kwargs: internal)]

# Each folder is one of kiln's namespaces. Its meson.build sets `sources`.
math_built = []
math_stand_ins = []
foreach folder, needs : {
  'blas': {'mangled': '4kiln4blas', 'option': 'cublas', 'headers': ['cublas_v2.h', 'cublasLt.h']},
  'solver': {'mangled': '4kiln6solver', 'option': 'cusolver', 'headers': ['cusolverDn.h', 'cublas_v2.h']},
  'sparse': {'mangled': '4kiln6sparse', 'option': 'cusparse', 'headers': ['cusparse.h']},
  'fft': {'mangled': '4kiln3fft', 'option': 'cufft', 'headers': ['cufftXt.h']},
  'random': {'mangled': '4kiln6random', 'option': 'curand', 'headers': ['curand.h']},
  'dnn': {'mangled': '4kiln3dnn', 'option': 'cudnn', 'headers': ['cudnn.h']},
  'npp': {'mangled': '4kiln3npp', 'option': 'npp', 'headers': ['npp.h']},
  'jpeg': {'mangled': '4kiln4jpeg', 'option': 'nvjpeg', 'headers': ['nvjpeg.h']},
  'storage': {'mangled': '4kiln7storage', 'option': 'cufile', 'headers': ['cufile.h']},
}
  found = true
  foreach header : needs['headers']
    found = found and cxx.has_header(header, dependencies: library_headers, required: get_option(needs['option']))
  endforeach
  summary(needs['option'], found, bool_yn: true, section: 'Math libraries')
  if found
    subdir(folder)
    math_built += folder
    math_libs += static_library('kiln-' + folder, sources,
      cpp_args: '-DCUDNN_WARN_DEPRECATED',
      dependencies: [header_only['fmt'], library_headers],
      kwargs: internal)
  else
    # Every build exports the same symbols, so a program links against any, and is told at its call what is missing.
    foreach symbol : fs.read('../symbols.txt').split()
      if symbol.startswith('_ZN' + needs['mangled']) or symbol.startswith('_ZNK' + needs['mangled'])
        math_stand_ins += '-Wl,--defsym=@0@=missing_@1@'.format(symbol, needs['option'])
      endif
    endforeach
  endif
endforeach
