#include <elf.h>

#include "lib/image/fixed_shape.hpp"
#include "lib/image/image_readers.hpp"
#include "lib/image/parameter_bytes.hpp"

namespace kiln::detail {
namespace {

// NVIDIA's additions to ELF, as seen in the output of CUDA 12.9 and 13.0.
constexpr unsigned relocatable_object = 13;  // A symbol type: STT_OBJECT until it is linked.
constexpr unsigned kernel_entry = 0x10;      // In st_other.
constexpr unsigned first_noted_abi = 8;      // CUDA 13, and 12.8 for sm_100 and later.
constexpr unsigned old_abi_arch_specific = 0x800;

// A section of attributes is a run of these. One of the sized kind is followed by `value` bytes.
struct InfoRecord {
  std::uint8_t kind;
  CubinAttribute::Id attribute;
  std::uint16_t value;
};
constexpr std::string_view info_prefix = ".nv.info.";
constexpr unsigned sized_record = 4;

using Section = ElfSection;

[[noreturn]] void refuse(std::string_view fault) { refuse_image(Format::cubin, fault); }

std::string_view string_at(std::string_view table, std::size_t offset) {
  const std::size_t end = table.find('\0', offset);
  if (end == std::string_view::npos) refuse("a name lies outside its table");
  return table.substr(offset, end - offset);
}

const Section& section_at(const std::vector<Section>& sections, std::size_t index) {
  if (index >= sections.size()) refuse("it refers to a section that it lacks");
  return sections[index];
}

/// Before linking, uninitialised memory has section types of NVIDIA's own, whose size is not in the file either.
bool occupies_file(const Section& section) {
  return section.header.sh_type != SHT_NOBITS && section.header.sh_type != SHT_NULL &&
         section.header.sh_type < SHT_LOPROC;
}

std::vector<Section> read_sections(const ImageBytes& image, const Elf64_Ehdr& elf) {
  if (elf.e_shoff == 0 || elf.e_shentsize != sizeof(Elf64_Shdr)) refuse_image(image.kind, "it has no section table");
  // Numbers too large for the ELF header are kept in the first section's.
  const auto first = image.read<Elf64_Shdr>(elf.e_shoff);
  const std::uint64_t count = elf.e_shnum != 0 ? elf.e_shnum : first.sh_size;
  const std::size_t names_index = elf.e_shstrndx != SHN_XINDEX ? elf.e_shstrndx : first.sh_link;

  std::vector<Section> sections;
  for (std::uint64_t i = 0; i < count; ++i) {
    Section section{.header = image.read<Elf64_Shdr>(elf.e_shoff + i * sizeof(Elf64_Shdr))};
    if (occupies_file(section)) section.content = image.slice(section.header.sh_offset, section.header.sh_size);
    sections.push_back(section);
  }
  const std::string_view names = section_at(sections, names_index).content;
  for (Section& section : sections) section.name = string_at(names, section.header.sh_name);
  return sections;
}

std::string read_arch(const Elf64_Ehdr& elf, const std::vector<Section>& sections) {
  if (elf.e_ident[EI_ABIVERSION] < first_noted_abi) {
    return "sm_" + std::to_string(elf.e_flags & 0xff) + ((elf.e_flags & old_abi_arch_specific) != 0 ? "a" : "");
  }
  // Only the note that quotes the assembler's command line tells sm_100f from sm_100.
  std::string arch = "sm_" + std::to_string((elf.e_flags >> 8) & 0xff);
  for (const Section& section : sections) {
    if (section.name != ".note.nv.tkinfo") continue;
    for (const char* suffix : {"a", "f"}) {
      if (section.content.find("-arch " + arch + suffix) != std::string_view::npos) return arch + suffix;
    }
  }
  return arch;
}

bool holds_variables(std::string_view section) {
  // Constant bank 0 holds a kernel's parameters.
  return section.starts_with(".nv.global") ||
         (section.starts_with(".nv.constant") && !section.starts_with(".nv.constant0"));
}

/// A symbol's section, which is in a table of its own when there are more than 16 bits can number.
std::size_t section_index(const Elf64_Sym& symbol, std::size_t number, const std::vector<Section>& sections) {
  if (symbol.st_shndx != SHN_XINDEX) return symbol.st_shndx < SHN_LORESERVE ? symbol.st_shndx : SHN_UNDEF;
  for (const Section& section : sections) {
    if (section.header.sh_type != SHT_SYMTAB_SHNDX) continue;
    return ImageBytes{Format::cubin, section.content}.read<Elf64_Word>(number * sizeof(Elf64_Word));
  }
  refuse("it lacks its table of large section numbers");
}

void read_symbols(const Section& table, const std::vector<Section>& sections, ImageContents& contents) {
  const std::string_view names = section_at(sections, table.header.sh_link).content;
  const ImageBytes entries{Format::cubin, table.content};
  for (std::size_t i = 0; i < table.content.size() / sizeof(Elf64_Sym); ++i) {
    const auto symbol = entries.read<Elf64_Sym>(i * sizeof(Elf64_Sym));
    const unsigned type = ELF64_ST_TYPE(symbol.st_info);
    const bool is_kernel = type == STT_FUNC && (symbol.st_other & kernel_entry) != 0;
    if (!is_kernel && type != STT_OBJECT && type != relocatable_object) continue;
    const std::size_t section = section_index(symbol, i, sections);
    if (section == SHN_UNDEF) continue;
    if (is_kernel) {
      contents.kernels.push_back(string_at(names, symbol.st_name));
    } else if (holds_variables(section_at(sections, section).name)) {
      contents.variables.push_back(string_at(names, symbol.st_name));
    }
  }
}

}  // namespace

std::vector<ElfSection> read_elf_sections(const ImageBytes& image) {
  return read_sections(image, image.read<Elf64_Ehdr>(0));
}

std::vector<ElfSection> read_cubin_sections(std::string_view bytes) {
  const ImageBytes image{Format::cubin, bytes};
  const auto elf = image.read<Elf64_Ehdr>(0);
  if (!bytes.starts_with(ELFMAG) || elf.e_ident[EI_CLASS] != ELFCLASS64 || elf.e_ident[EI_DATA] != ELFDATA2LSB) {
    refuse("it is not a 64-bit little-endian ELF file");
  }
  // The driver is given no size, so it would read past the end of an image whose last table is missing.
  image.slice(elf.e_phoff, std::uint64_t{elf.e_phnum} * elf.e_phentsize);
  return read_sections(image, elf);
}

ImageContents read_cubin(std::string_view bytes) {
  const std::vector<Section> sections = read_cubin_sections(bytes);
  ImageContents contents{.arch = read_arch(ImageBytes{Format::cubin, bytes}.read<Elf64_Ehdr>(0), sections)};
  for (const Section& section : sections) {
    if (section.header.sh_type == SHT_SYMTAB) read_symbols(section, sections, contents);
  }
  return contents;
}

std::vector<CubinFunction> read_cubin_functions(const std::vector<ElfSection>& sections) {
  std::vector<CubinFunction> functions;
  for (const Section& table : sections) {
    if (table.header.sh_type != SHT_SYMTAB) continue;
    const std::string_view names = section_at(sections, table.header.sh_link).content;
    for (std::uint32_t i = 0; i < table.content.size() / sizeof(Elf64_Sym); ++i) {
      const auto symbol = ImageBytes{Format::cubin, table.content}.read<Elf64_Sym>(i * sizeof(Elf64_Sym));
      const std::size_t section =
          ELF64_ST_TYPE(symbol.st_info) == STT_FUNC ? section_index(symbol, i, sections) : SHN_UNDEF;
      if (section == SHN_UNDEF) continue;
      section_at(sections, section);
      functions.push_back({string_at(names, symbol.st_name), i, section, (symbol.st_other & kernel_entry) != 0});
    }
  }
  return functions;
}

std::vector<CubinAttribute> read_cubin_attributes(std::string_view image, const ElfSection& section) {
  const ImageBytes records{Format::cubin,
                           ImageBytes{Format::cubin, image}.slice(section.header.sh_offset, section.header.sh_size)};
  std::vector<CubinAttribute> attributes;
  for (std::size_t offset = 0; offset < records.bytes.size();) {
    const auto record = records.read<InfoRecord>(offset);
    const std::string_view data = records.slice(offset + sizeof record, record.kind == sized_record ? record.value : 0);
    attributes.push_back({record.attribute, record.value, {Format::cubin, data}});
    offset += sizeof record + data.size();
  }
  return attributes;
}

FixedShape fixed_shape_in_cubin(std::string_view image, std::string_view lowered) {
  using enum CubinAttribute::Id;
  FixedShape shape;
  for (const Section& section : read_cubin_sections(image)) {
    if (!section.name.starts_with(info_prefix) || section.name.substr(info_prefix.size()) != lowered) continue;
    for (const CubinAttribute& attribute : read_cubin_attributes(image, section)) {
      if (attribute.id == blocks_are_clusters) shape.grid_counts_clusters = true;
      if (attribute.id == required_threads) shape.block = attribute.data.read<std::array<unsigned, 3>>(0);
    }
  }
  return shape;
}

ParameterBytes parameter_bytes_in_cubin(std::string_view image) {
  using enum CubinAttribute::Id;
  ParameterBytes bytes;
  for (const Section& section : read_cubin_sections(image)) {
    if (!section.name.starts_with(info_prefix)) continue;
    const std::string_view kernel = section.name.substr(info_prefix.size());
    for (const CubinAttribute& attribute : read_cubin_attributes(image, section)) {
      // Every kernel has the release, but one without parameters has no size.
      if (attribute.id == cuda_release) bytes.try_emplace(kernel, 0);
      if (attribute.id == parameter_bytes)
        bytes[kernel] = attribute.data.bytes.empty() ? attribute.number : attribute.data.read<std::uint32_t>(0);
    }
  }
  return bytes;
}

}  // namespace kiln::detail
