sources = files('file.cpp')
