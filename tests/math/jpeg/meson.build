sources = files('checks_test.cpp', 'codec_test.cpp', 'example_test.cpp', 'libjpeg.cpp', 'streams_test.cpp')
math_references += {'jpeg': dependency('libjpeg', required: false, disabler: true)}
