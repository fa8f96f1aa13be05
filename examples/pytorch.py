"""Launches a kernel string on PyTorch's tensors and stream, through kiln's C API.

Usage: pytorch.py [PATH_OF_LIBKILN]
"""

import ctypes
import sys
from ctypes import byref, c_float, c_int, c_size_t, c_uint32, c_void_p

import torch

SOURCE = b"""
__global__ void axpy(float a, const float* x, float* y, int n) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) y[i] += a * x[i];
}"""


class LaunchConfig(ctypes.Structure):
    """The start of kiln_launch_config. `size` tells kiln that the rest is left out."""

    _fields_ = [("size", c_size_t), ("grid", c_uint32 * 3), ("block", c_uint32 * 3)]


kiln = ctypes.CDLL(sys.argv[1] if len(sys.argv) > 1 else "libkiln.so.1")
kiln.kiln_last_error.restype = ctypes.c_char_p


def check(status: int) -> None:
    if status != 0:
        raise RuntimeError(kiln.kiln_last_error().decode(errors="replace"))


def load_kernel(code: bytes, name: bytes) -> c_void_p:
    engine, source, artifact, module, kernel = (c_void_p() for _ in range(5))
    try:
        check(kiln.kiln_engine_create(None, byref(engine)))
        check(kiln.kiln_source_from_text(code, None, byref(source)))
        check(kiln.kiln_compile(engine, source, None, byref(artifact)))
        check(kiln.kiln_module_load(artifact, byref(module)))
        check(kiln.kiln_module_kernel(module, name, byref(kernel)))
    finally:
        kiln.kiln_module_destroy(module)
        kiln.kiln_artifact_destroy(artifact)
        kiln.kiln_source_destroy(source)
        kiln.kiln_engine_destroy(engine)
    return kernel


def axpy(kernel: c_void_p, a: float, x: torch.Tensor, y: torch.Tensor) -> None:
    values = (c_float(a), c_void_p(x.data_ptr()), c_void_p(y.data_ptr()), c_int(y.numel()))
    addresses = (c_void_p * 4)(*(ctypes.addressof(value) for value in values))
    sizes = (c_size_t * 4)(*(ctypes.sizeof(value) for value in values))
    config = LaunchConfig(ctypes.sizeof(LaunchConfig), ((y.numel() + 255) // 256,), (256,))
    stream = c_void_p(torch.cuda.current_stream().cuda_stream)
    check(kiln.kiln_launch(stream, kernel, byref(config), addresses, sizes, c_size_t(4)))


def main() -> None:
    with torch.cuda.stream(torch.cuda.Stream()):
        x, y = torch.rand(2, 1_000_003, device="cuda")
        expected = y + 2 * x
        kernel = load_kernel(SOURCE, b"axpy")
        axpy(kernel, 2, x, y)
        torch.testing.assert_close(y, expected)
    kiln.kiln_kernel_destroy(kernel)
    print("kiln and PyTorch agree")


if __name__ == "__main__":
    main()
