sources = files('storage_test.cpp')
