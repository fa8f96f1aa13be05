"""What a kernel would receive for Python's values. Nothing is launched, so no GPU is needed."""

import ctypes
import enum
import gc
import struct
import weakref

import numpy as np
import pytest

import kiln
from sources import ARCH, AXPY
from support import Described

ADDRESS = struct.pack("P", 0x1000)
NUMBERS = ["bool", "signed char", "unsigned short", "int", "unsigned", "long long", "size_t", "float", "double",
           "__half", "__nv_bfloat16", "cuda::std::complex<float>"]
OTHERS = ["Pair", "Colour", "float4", "void*", "float*", "const float* __restrict__", "long long*", "char*", "__half*",
          "float2*", "float4*", "Pair*", "float**", "const float&", "Rows", "cuda::std::complex<double>*",
          "kiln::KernelSpan<const float>", "kiln::KernelSpan<float2>", "kiln::KernelSpan<Pair>"]
PAIR = np.dtype([("a", "i4"), ("b", "f4")])


@pytest.fixture(scope="module")
def pack(tmp_path_factory):
    """Packs one value for a parameter of a type."""
    code = """
        #include <cuda/std/complex>
        #include <cuda_bf16.h>
        #include <cuda_fp16.h>
        #include <kiln/device/span.cuh>
        struct Pair { int a; float b; };
        enum class Colour { red };
        using Rows = const float (*)[4];
        """ + "".join(f"__global__ void k{i}({kind}) {{}}\n" for i, kind in enumerate(NUMBERS + OTHERS))
    program = kiln.Engine(cache_dir=tmp_path_factory.mktemp("cache"), service="off").program(code, arch=ARCH)
    return lambda kind, value: program.kernel(f"k{(NUMBERS + OTHERS).index(kind)}").pack(value)[0]


@pytest.mark.parametrize("kind, dtype", [("signed char", "i1"), ("unsigned short", "u2"), ("int", "i4"),
                                         ("unsigned", "u4"), ("long long", "i8"), ("size_t", "u8")])
def test_an_integer_must_fit(pack, kind, dtype):
    limits = np.iinfo(dtype)
    for value in (limits.min, limits.max, True, np.uint8(7), np.array(7), ctypes.c_short(7)):
        assert pack(kind, value) == np.array(getattr(value, "value", value), dtype).tobytes()
    for value in (limits.min - 1, limits.max + 1, 10**5000):
        with pytest.raises(kiln.ArgumentError, match=f"argument 1 .* which {limits.dtype} cannot hold"):
            pack(kind, value)


@pytest.mark.parametrize("kind, dtype", [("__half", "f2"), ("float", "f4"), ("double", "f8")])
def test_a_fraction_is_rounded_as_numpy_rounds_it(pack, kind, dtype):
    values = [*np.random.default_rng(1).normal(size=50).astype("f4"), 3, -1, -0.0, np.inf, np.finfo(dtype).max]
    for value in values:
        assert pack(kind, value) == np.array(value, dtype).tobytes()


def test_other_numbers(pack):
    assert pack("bool", np.True_) == b"\1"
    assert pack("__nv_bfloat16", 1.5) == struct.pack("f", 1.5)[2:]
    assert pack("cuda::std::complex<float>", 1 + 2j) == struct.pack("ff", 1, 2)


def test_a_structure_comes_from_numpy_or_ctypes(pack):
    class Pair(ctypes.Structure):
        _fields_ = [("a", ctypes.c_int), ("b", ctypes.c_float)]

    for value in (Pair(1, 2.5), np.array((1, 2.5), PAIR), np.array([(1, 2.5)], PAIR)[0]):
        assert pack("Pair", value) == struct.pack("if", 1, 2.5)
    assert pack("float4", np.arange(4, dtype="f4")) == struct.pack("4f", 0, 1, 2, 3)
    assert pack("float4", np.array((0, 1, 2, 3), "f4,f4,f4,f4")) == struct.pack("4f", 0, 1, 2, 3)
    assert pack("Colour", np.int32(1)) == struct.pack("i", 1)


@pytest.mark.parametrize("kind, value", [
    ("float*", Described("<f4")),
    ("float*", Described("<f4", (2, 1, 4), strides=(16, 999, 4))),
    ("float*", Described("<f4", (0, 4), strides=(4, 32))),
    ("float*", ctypes.c_void_p(0x1000)),
    ("const float* __restrict__", Described("<f4", read_only=True)),
    ("Rows", Described("<f4", read_only=True)),
    ("const float&", Described("<f4", read_only=True)),
    ("void*", Described("<i2")),
    ("long long*", Described("<i8")),
    ("char*", Described("|u1")),
    ("__half*", Described("<f2")),
    ("float2*", Described("<c8")),
    ("float4*", Described("<f4")),
    ("Pair*", Described("|V8")),
    ("float**", Described("<u8")),
    ("cuda::std::complex<double>*", Described("<c16")),
])
def test_an_array_is_passed_as_its_address(pack, kind, value):
    assert pack(kind, value) == ADDRESS


def test_none_is_a_null_pointer_and_a_span_has_its_size(pack):
    assert pack("float*", None) == bytes(8)
    assert pack("kiln::KernelSpan<const float>", Described("<f4", (2, 3))) == ADDRESS + struct.pack("N", 6)
    assert pack("kiln::KernelSpan<float2>", Described("<f4", (2, 3))) == ADDRESS + struct.pack("N", 3)
    assert pack("kiln::KernelSpan<Pair>", Described("|V8", (5,))) == ADDRESS + struct.pack("N", 5)


@pytest.mark.parametrize("kind, value, fault", [
    ("int", 1.0, "is float, which does not convert to int32"),
    ("int", "1", "is str, not a number"),
    ("int", None, "is NoneType, not a number"),
    ("int", Described("<i4", ()), "is an array on the GPU, not a number"),
    ("bool", 2, "is 2, which bool cannot hold"),
    ("float", 1e39, "is 1e.39, which float32 cannot hold"),
    ("float", 1j, "does not convert"),
    ("__half", 65520, "cannot hold"),
    ("double", 10**400, "cannot hold"),
    ("Colour", 1, "has no layout of its own"),
    ("Pair", Described("|V8", ()), "no pointer"),
    ("float4", np.zeros(2), "is made of float64, not of float32"),
    ("float4", np.arange(4, dtype="i4"), "is made of int32, not of float32"),
    ("const float&", np.float64(2), "not an array|host's memory"),
    ("float*", Described("<f4", address=0), "no memory that holds them"),
    ("float*", Described("<f4", (-1,)), "negative extent"),
    ("float*", 0x1000, "is int, not an array"),
    ("float*", np.zeros(4, "f4"), "host's memory"),
    ("float*", Described("<f8"), "is an array of float64, not of float32"),
    ("float*", Described(">f4"), "is an array of another type"),
    ("float*", Described("<f4", (2, 4), strides=(4, 8)), "not contiguous"),
    ("float*", Described("<f4", strides=(-4,)), "not contiguous"),
    ("float*", Described("<f4", read_only=True), "read-only"),
    ("float*", Described("<f4", mask=Described("|b1")), "mask"),
    ("float*", Described("<f4", shape="8"), 'no usable "shape"'),
    ("float*", Described("<f4", strides=(4, 4)), "strides that do not suit"),
    ("float**", Described("<f4"), "not of uint64"),
    ("float4*", Described("<f4", (6,)), "no whole number of vectors"),
    ("float4*", Described("<f4", address=0x1004), "no multiple of 16"),
    ("kiln::KernelSpan<Pair>", Described("<f4"), "number of its structures"),
])
def test_a_value_that_does_not_suit_is_refused(pack, kind, value, fault):
    with pytest.raises(kiln.ArgumentError, match=f'^kernel "k.*": argument 1 .*({fault})'):
        pack(kind, value)


def test_the_message_names_the_kernel_the_argument_and_its_type():
    axpy = kiln.Engine().program(AXPY, arch=ARCH).kernel("axpy", np.float32)
    with pytest.raises(kiln.ArgumentError) as caught:
        axpy(kiln.over(8), 2, Described("<f4"), Described("<f8"), 8)
    assert str(caught.value) == 'kernel "axpy<float>": argument 3 (float*) is an array of float64, not of float32'
    with pytest.raises(kiln.ArgumentError, match=r"takes 4 arguments \(float, float const\*, float\*, int\), not 1"):
        axpy(kiln.over(8), 2)
    with pytest.raises(TypeError, match="__cuda_stream__"):
        axpy(kiln.over(8), 2, None, None, 8, stream="default")
    with pytest.raises(kiln.ArgumentError, match="35 is not the handle of a stream"):
        axpy(kiln.over(8), 2, None, None, 8, stream=35)


def test_types_that_a_symbol_hides_are_learnt_from_the_source_or_else_left_to_the_caller():
    engine = kiln.Engine()
    program = engine.program("""
        extern "C" __global__ void plain(double* out, float scale) {}
        struct Narrow { using type = short; };
        template <class T> __global__ void dependent(typename T::type value) {}""", arch=ARCH)
    assert program.kernel("plain").pack(None, 3) == [bytes(8), struct.pack("f", 3)]
    assert program.kernel("dependent", "Narrow").pack(3) == [struct.pack("h", 3)]
    ready = engine.program(program.artifact().image).kernel("plain")
    assert ready.parameter_types is None
    assert ready.pack(Described("<f8"), np.float32(3)) == [ADDRESS, struct.pack("f", 3)]
    with pytest.raises(kiln.ArgumentError, match="argument 2 is int, .* NumPy or ctypes"):
        ready.pack(None, 3)
    with pytest.raises(kiln.ArgumentError, match="argument 1 is in the host's memory"):
        ready.pack(np.zeros(1), np.float32(3))


def test_the_types_of_c_kernels_in_namespaces_take_one_more_compile():
    engine = kiln.Engine()
    program = engine.program("""
        namespace outer::middle { inline namespace v1 { extern "C" __global__ void nested(float) {} } }
        namespace alias = outer;
        using namespace alias;
        namespace { struct Hidden {}; }
        extern "C" { namespace block { __global__ void inside(short, Hidden*) {} } }
        #define KERNEL(T) extern "C" __global__ void of_##T(T) {}
        KERNEL(double)""", arch=ARCH, backend="nvrtc")
    program.artifact()
    assert [program.kernel(name).parameter_types for name in ("nested", "inside", "of_double")] == [
        ["float"], ["short", "Hidden*"], ["double"]]
    assert engine.stats().compiles == 2


def test_a_namespace_that_a_macro_hides_costs_only_that_kernel_its_types():
    engine = kiln.Engine()
    program = engine.program("""
        #define SPACE namespace
        SPACE hidden { extern "C" __global__ void inside(int) {} }
        #if 0
        namespace feigned {
        #endif
        extern "C" __global__ void outside(float) {}""", arch=ARCH, backend="nvrtc")
    assert [program.kernel(name).parameter_types for name in ("inside", "outside")] == [None, ["float"]]
    compiles = engine.stats().compiles
    assert program.kernel("inside").parameter_types is None and engine.stats().compiles == compiles


def test_the_types_stay_those_of_the_code_when_a_header_is_edited(tmp_path):
    (tmp_path / "real.h").write_text("using Real = float;")
    program = kiln.Engine().program("""#include "real.h"
        extern "C" __global__ void first(Real) {}
        extern "C" __global__ void second(Real) {}""", arch=ARCH, include_dirs=[tmp_path])
    assert program.kernel("first").parameter_types == ["float"]
    (tmp_path / "real.h").write_text("using Real = int;")
    assert program.kernel("first").parameter_types == program.kernel("second").parameter_types == ["float"]


def test_cupys_arrays_are_read_as_their_interface_describes_them(pack):
    cupy = pytest.importorskip("cupy")
    memory = cupy.cuda.MemoryPointer(cupy.cuda.UnownedMemory(0x1000, 4096, None, 0), 0)
    matrix = cupy.ndarray((4, 6), "f4", memory)
    assert pack("kiln::KernelSpan<const float>", matrix[1:3]) == struct.pack("PN", 0x1000 + 24, 12)
    assert pack("kiln::KernelSpan<Pair>", cupy.ndarray(5, PAIR, memory)) == ADDRESS + struct.pack("N", 5)
    for value, fault in [(matrix.T, "not contiguous"), (matrix.view("i4"), "array of int32")]:
        with pytest.raises(kiln.ArgumentError, match=fault):
            pack("float*", value)

    class Shorter(cupy.ndarray):
        size = property(lambda self: 3)

    for kind, size in [(Shorter, 3), (cupy.ndarray, 5)] * 2:
        assert pack("kiln::KernelSpan<const float>", kind(5, "f4", memory)) == ADDRESS + struct.pack("N", size)


def test_a_call_of_the_wrong_form_is_refused_before_anything_is_loaded():
    kernel = kiln.Engine().program("__global__ void k(int) {}", arch=ARCH).kernel("k")
    config = kiln.LaunchConfig()
    for values, keywords in [((), {}), ((1, 2), {}), ((config, 2), {"steam": 0}), ((config, 2), {"stream": "main"}),
                             ((config, 2), {"stream": 0, "also": 0})]:
        with pytest.raises(TypeError):
            kernel(*values, **keywords)
    for keywords in [{}, {"stream": None}, {"stream": 0}]:
        with pytest.raises(kiln.ArgumentError, match="argument 1"):
            kernel(config, "two", **keywords)


def test_classes_that_are_made_for_one_call_are_not_all_kept(pack):
    for _ in range(300):
        kind = type("Once", (Described,), {})
        assert pack("float*", kind("<f4")) == ADDRESS
    kind = weakref.ref(kind)
    gc.collect()
    assert kind() is None


def test_an_array_that_raises_is_named(pack):
    class Broken:
        @property
        def __cuda_array_interface__(self):
            raise OSError("no file \udc80")

    with pytest.raises(kiln.ArgumentError, match=r"argument 1 .* cannot be read as an array: no file .udc80"):
        pack("float*", Broken())


class Exported:
    """NumPy's own DLPack capsules, labelled as memory that a GPU can reach."""

    def __init__(self, array, versioned=True):
        self.array, self.versioned, self.streams = array, versioned, []

    def __dlpack_device__(self):
        return enum.IntEnum("DeviceType", {"cuda_host": 3}).cuda_host, 0

    def __dlpack__(self, stream=None, **more):
        if more and not self.versioned:
            raise TypeError("unexpected keyword")
        self.streams.append(stream)
        capsule = self.array.__dlpack__(**more)
        pointer_in = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.py_object, ctypes.c_char_p)(
            ("PyCapsule_GetPointer", ctypes.pythonapi))
        tensor = pointer_in(capsule, b"dltensor_versioned") + 32 if more else pointer_in(capsule, b"dltensor")
        ctypes.c_int32.from_address(tensor + 8).value = 3
        return capsule


@pytest.mark.parametrize("versioned", [True, False])
def test_an_array_comes_through_dlpack(pack, versioned):
    matrix = np.zeros((4, 6), "f4")
    rows = Exported(matrix[1:3], versioned)
    assert pack("kiln::KernelSpan<const float>", rows) == struct.pack("PN", matrix.ctypes.data + 24, 12)
    assert rows.streams == [1]
    for array, fault in [(matrix.T, "not contiguous"), (matrix.view("u4"), "array of uint32"),
                         (np.zeros(2, PAIR), "cannot be read as an array"),
                         (np.broadcast_to(matrix, (4, 6)), "read-?only")]:
        with pytest.raises(kiln.ArgumentError, match=f"argument 1 .*{fault}"):
            pack("float*", Exported(array, versioned))


@pytest.mark.parametrize("also, error, fault", [
    (np.zeros(4), TypeError, "a list of arrays"),
    ([Described("<f4"), np.zeros(4)], kiln.ArgumentError, "array 2 of also_changes is in the host's memory"),
])
def test_what_a_tuned_kernel_also_changes_is_a_list_of_arrays_on_the_gpu(also, error, fault):
    with pytest.raises(error, match=fault):
        kiln.tune(kiln.Engine().program(AXPY), "axpy<float>", 2, None, None, 0, shape=kiln.over, also_changes=also)


def test_a_launchs_shape():
    config = kiln.LaunchConfig((2, np.int64(3)), 64, shared_memory=16, cooperative=True)
    assert repr(config) == "kiln.LaunchConfig((2, 3, 1), (64, 1, 1), shared_memory=16, cooperative=True)"
    assert (kiln.over(1000).grid, kiln.over(1000).block) == ((4, 1, 1), (256, 1, 1))
    for grid in (1.5, (), (1, 2, 3, 4), "1"):
        with pytest.raises(TypeError, match="grid"):
            kiln.LaunchConfig(grid)
    with pytest.raises(kiln.ArgumentError):
        kiln.LaunchConfig(-1)
