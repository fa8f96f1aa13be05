sources = files('decode.cpp', 'encode.cpp', 'markers.cpp', 'session.cpp')
