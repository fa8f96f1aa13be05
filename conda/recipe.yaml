# Build it with: rattler-build build --recipe conda --channel conda-forge
context:
  version: "0.1.0"
  cuda_major: ${{ (cuda_version | split("."))[0] }}

package:
  name: kiln-cuda
  version: ${{ version }}

source:
  path: ..

build:
  number: 0
  skip: not linux
  script:
    # With auto_features, a part whose headers are missing fails the build instead of being left out.
    - >-
      meson setup build-conda --prefix="$PREFIX" --libdir=lib --wrap-mode=nofallback
      -Dbuildtype=custom -Doptimization=2 -Ddebug=false -Db_ndebug=true
      -Dpython="$PYTHON" -Dtoolkit="$PREFIX"
      -Dtests=disabled -Dexamples=disabled -Dbench=disabled
      -Dauto_features=enabled
    - ninja -C build-conda -j "$CPU_COUNT"
    - meson install -C build-conda --no-rebuild

requirements:
  build:
    - ${{ compiler('cxx') }}
    - ${{ stdlib('c') }}
    - meson
    - ninja
    - pkg-config
    - cmake
  host:
    - python
    - nanobind >=2.12,<3
    - libhiredis
    - libcurl
    - openssl
    - zlib  # pkg-config wants it for libcurl.
    # These are compiled in.
    - cli11
    - fmt
    - nlohmann_json
    - spdlog >=1.15  # Older builds do not say which fmt they need.
    - tomlplusplus
    - xxhash
    - zstd-static
    # Only their headers are used. kiln loads each library when it is first needed.
    - cuda-version ${{ cuda_version }}.*
    - cuda-cudart-dev
    - cuda-crt-dev_${{ target_platform }}
    - cuda-nvrtc-dev
    - libnvjitlink-dev
    - cuda-nvtx-dev
    - cuda-cupti-dev
    - libcufile-dev
    - libcublas-dev
    - libcusolver-dev
    - libcusparse-dev
    - libcufft-dev
    - libcurand-dev
    - libcudnn-dev
    - libnpp-dev
    - libnvjpeg-dev
  ignore_run_exports:
    from_package: [
      zlib, fmt, spdlog, xxhash, zstd-static, cuda-version, cuda-cudart-dev, cuda-nvrtc-dev, libnvjitlink-dev,
      cuda-nvtx-dev, cuda-cupti-dev, libcublas-dev, libcusolver-dev, libcusparse-dev, libcufft-dev, libcurand-dev,
      libcudnn-dev, libnpp-dev, libnvjpeg-dev, libcufile-dev]
  run:
    - python
    # The math libraries and CUPTI must be of the major release whose headers were used.
    - cuda-version >=12.8,${{ cuda_major }}.*
    # The parts of a whole toolkit.
    - cuda-nvrtc
    - libnvjitlink
    - cuda-cudart-dev
    - cuda-cccl
    - cuda-crt-dev_${{ target_platform }}
    # For NVVM IR and fatbins.
    - cuda-nvvm-impl
    - cuda-nvvm-tools
    - libnvfatbin

tests:
  - script:
      - test "$(kiln --version)" = "kiln ${{ version }}"
      - python tests/packages/check_install.py --toolkit "$PREFIX"
    files:
      source: [tests/packages/check_install.py]
    requirements:
      run:
        - cuda-nvcc-impl
        - gxx ${{ cxx_compiler_version }}.*
  - package_contents:
      bin: [kiln, kiln-nvcc]
      include: [kiln/kiln.hpp, kiln/kiln.h]

about:
  summary: Run-time compilation, caching and launching of CUDA C++
  license: MIT
  license_file: LICENSE
