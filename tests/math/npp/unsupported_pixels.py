"""Checks that an unsupported pixel type does not compile, and that the compiler's one error for it says why.

Usage: unsupported_pixels.py COMPILER [FLAG...]
"""

import subprocess
import sys

START = """#include <kiln/npp.hpp>
using namespace kiln;
using std::uint8_t, std::uint16_t;
template <class T> extern PitchedBuffer<T> of;
extern StreamRef s;
void calls() {
  npp::resize(s, of<uchar3>, of<uchar3>.subspan({1, 2}, {3, 4}));
  npp::add(s, std::as_const(of<float3>), {1, 2, 3}, of<float3>.span());
  npp::multiply(s, of<uint16_t>, 2, of<uint16_t>, {.shift = 1});
  npp::canny(s, ImageIn{of<float>}, of<uint8_t>);
"""

WRONG = {
    "resize(s, of<double>, of<float>)": "a pixel must be uint8_t, uint16_t or float, or a vector of 3 or 4 of those",
    "box_filter(s, of<float>, std::as_const(of<float>))": "an output cannot be const",
    "bitwise_and(s, of<float>, of<uint8_t>, of<uint8_t>)": "this image must have 8-bit or 16-bit channels",
    "sobel(s, of<ushort3>, of<float3>, npp::Axis::x)": "this image must have 8-bit or float channels",
    "to_gray(s, of<uchar3>, of<uchar3>)": "this image must have 1 channel",
    "to_gray(s, of<float>, of<float>)": "this image must have 3 or 4 channels",
    "mean_stddev(s, of<float4>)": "this image must have 1 or 3 channels",
    "label(s, of<float>, of<std::uint32_t>)": "this image must have uint8_t or uint16_t pixels",
    "canny(s, of<uint16_t>, of<uint8_t>)": "this image must have uint8_t pixels",
    "convert_color(s, of<uchar4>, of<uchar3>, {})": "this image must have uchar3 pixels",
}


def main(compiler: list[str]) -> int:
    source = START + "".join(f"  npp::{call};\n" for call in WRONG) + "}\n"
    command = [*compiler, "-std=c++20", "-fsyntax-only", "-x", "c++", "-"]
    log = subprocess.run(command, input=source, capture_output=True, text=True, check=False).stderr
    errors = [line for line in log.splitlines() if "error:" in line]
    faults = [f"{call} did not say: {why}" for call, why in WRONG.items() if not any(why in e for e in errors)]
    if len(errors) != len(WRONG):
        faults.append(f"{len(WRONG)} wrong calls gave {len(errors)} errors")
    if faults:
        print(log, *faults, sep="\n")
    return int(bool(faults))


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
