sources = files('cufile.cpp', 'file.cpp')
