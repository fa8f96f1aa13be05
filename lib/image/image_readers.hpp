#pragma once

#include <elf.h>

#include <cstdint>
#include <cstring>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "kiln/artifact.hpp"

// The readers behind `describe_image`. Each throws ArgumentError for a damaged image.

namespace kiln::detail {

/// The names are lowered, and point into the image.
struct ImageContents {
  std::string arch{};
  std::vector<std::string_view> kernels{};
  std::vector<std::string_view> variables{};
};

struct ElfSection {
  Elf64_Shdr header{};
  std::string_view name{};
  std::string_view content{};
};

std::vector<ElfSection> read_cubin_sections(std::string_view image);
ImageContents read_cubin(std::string_view image);
ImageContents read_ptx(std::string_view text);
bool starts_like_ptx(std::string_view text);

[[noreturn]] void refuse_image(Format kind, std::string_view fault);

/// Bounds-checked access to a binary image.
struct ImageBytes {
  std::string_view slice(std::uint64_t offset, std::uint64_t size) const {
    if (offset > bytes.size() || size > bytes.size() - offset) refuse_image(kind, "it is cut short");
    return bytes.substr(offset, size);
  }

  template <class T>
  T read(std::uint64_t offset) const {
    T value;
    std::memcpy(&value, slice(offset, sizeof(T)).data(), sizeof(T));
    return value;
  }

  Format kind;
  std::string_view bytes;
};

std::vector<ElfSection> read_elf_sections(const ImageBytes& image);

/// A function that a cubin defines.
struct CubinFunction {
  std::string_view name{};
  std::uint32_t symbol = 0;  ///< Its place in the symbol table.
  std::size_t section = 0;   ///< Its code's. A kernel's section may also hold its own copies of the functions it calls.
  bool is_kernel = false;
};

std::vector<CubinFunction> read_cubin_functions(const std::vector<ElfSection>& sections);

/// What the assembler notes in the sections ".nv.info" and ".nv.info.FUNCTION". nvdisasm shows them by name.
struct CubinAttribute {
  enum class Id : std::uint8_t {
    max_threads = 0x05,
    required_threads = 0x10,
    frame_size = 0x11,
    stack_size = 0x12,
    parameter_bytes = 0x19,
    registers = 0x2f,
    cuda_release = 0x37,
    barriers = 0x4c,
    annotations = 0x55,
    blocks_are_clusters = 0x5b,
  };

  Id id{};
  std::uint16_t number = 0;  ///< The value of an attribute that has no `data`.
  ImageBytes data{Format::cubin, {}};
};

std::vector<CubinAttribute> read_cubin_attributes(std::string_view image, const ElfSection& section);

struct FatbinEntry {
  std::optional<Format> format{};  ///< Nothing for a kind that kiln does not know.
  std::uint32_t arch = 0;          ///< 90 for sm_90.
};

using Fatbin = std::vector<FatbinEntry>;

/// The fatbins that lie end to end in `bytes`.
std::vector<Fatbin> read_fatbins(std::string_view bytes);

}  // namespace kiln::detail
