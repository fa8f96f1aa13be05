// What compilers read and write.
#include <elf.h>

#include <algorithm>

#include "fuzz/target.hpp"
#include "kiln/error.hpp"
#include "lib/base/cpp_text.hpp"
#include "lib/base/format.hpp"
#include "lib/base/text.hpp"
#include "lib/compile/artifact_codec.hpp"
#include "lib/compile/request/flags.hpp"
#include "lib/compile/toolkit/build_id.hpp"
#include "lib/image/diagnostics.hpp"
#include "lib/image/fixed_shape.hpp"
#include "lib/image/image.hpp"
#include "lib/image/link_inputs.hpp"
#include "lib/image/names.hpp"
#include "lib/image/parameter_bytes.hpp"
#include "lib/image/source_paths.hpp"
#include "lib/launch/kernel/signature.hpp"
#include "lib/worker/dialect/text/misreadings.hpp"
#include "lib/worker/link/unused_variables.hpp"
#include "lib/worker/link/variant_code.hpp"
#include "lib/worker/nvcc/steps.hpp"
#include "lib/worker/prefix/outline.hpp"
#include "lib/worker/prefix/preprocessed.hpp"

namespace kiln::fuzz {
namespace {

using namespace detail;

constexpr const char* ptx_seed = R"(// .entry commented()
/* a */ .version 8.0
.target sm_90a, debug
.file 1 "a{.cu"
.extern .func (.param .b32 r) vprintf(.param .b64 a, .param .b64 b);
.visible .global .attribute(.managed) .align 4 .u32 first, second[2] = {1, 2};
.const .align 4 .b8 _ZN6filter4tapsE[16];
.entry _Z1kPi(.param .u64 .ptr .global .align 4 p) .maxntid 64, 1, 1 { ld.global.u32 %r1, [p]; ret; }
.section .debug_info {
.b32 .debug_line
.b8 47,116,109
.b8 112,0
}
)";

constexpr const char* front_end_log_seed = R"log(a.cu(7): error: no instance of overloaded function "o" matches
            argument types are: (const char [2])
          o("x");
          ^
          detected during instantiation of "void t(T) [with T=int]" at line 8
a.cu(3): note #3326-D: function "o(int)" does not match

a.cu(16): catastrophic error: cannot open source file "no such.h"
1 error and 1 catastrophic error detected in the compilation of "a.cu".
)log";

constexpr const char* other_logs_seed = R"(In file included from a.cu:3:
b.h:2:10: fatal error: c.h: No such file or directory
    2 | #include "c.h"
      |          ^~~~~
ptxas a.ptx, line 5; error   : Unknown symbol '_Z1fi'
ptxas warning : Stack size for entry function '_Z1kv' cannot be statically determined
nvrtc: error: invalid value for --gpu-architecture (-arch)
error   : Undefined reference to '_Z1fi' in 'a.cubin'
)";

constexpr const char* source_seed =
    "\xEF\xBB\xBF// a\r\n#pragma once\n#define A(x) \\\n 'x' /* b */\n#include <cub/cub.cuh>\n"
    "#if __has_include(\"a.h\")\n# include \"a.h\"\n#endif\n#line 3\nint i;";

void require_patches_fit(const ArtifactData& data) {
  for (const Patch& patch : data.load_patches) {
    require(patch.offset <= data.image.size() && patch.bytes.size() <= data.image.size() - patch.offset);
  }
}

bool parse_image(std::string_view input) try {
  const std::optional<Format> kind = image_format(input);
  if (!kind) return false;
  ArtifactData data = describe_image(std::string{input}, *kind);
  for (const Symbol& kernel : data.kernels) {
    (kind == Format::ptx ? fixed_shape_in_ptx : fixed_shape_in_cubin)(data.image, kernel.lowered);
  }
  if (kind == Format::cubin) parameter_bytes_in_cubin(data.image);
  if (kind == Format::cubin || kind == Format::ptx) {
    const auto renamed = with_source_paths(input, *kind, [](std::string_view path) {
      return NewPath{std::string{path.substr(path.size() / 2)} + "x", false};
    });
    require(!renamed || kind == Format::ptx || renamed->size() == input.size());
  }
  if (kind == Format::cubin) {
    require(read_resources(data).size() == data.kernels.size());
    std::string declarations;
    for (const Symbol& variable : data.variables) declarations += variable.lowered + ';';
    hide_unused_variables(data, declarations);
    require_patches_fit(data);
  }
  return true;
} catch (const ArgumentError&) {
  return false;
}

bool parse_artifact(std::string_view input) {
  const std::optional<ArtifactData> data = decode_artifact(input);
  if (!data) return false;
  require_patches_fit(*data);
  require(cache::encode(*data) == input);
  return true;
}

std::string artifact_seed() {
  ArtifactData data = describe_image(ptx_seed, Format::ptx);
  data.image = "image";
  data.load_patches = {{1, "ma"}};
  return cache::encode(data);
}

bool parse_build_id(std::string_view input) {
  const MemoryFile file{input};
  return build_id(file.path()) != cache::digest_of(input);
}

std::string library_seed() {
  const std::string note =
      cache::encode(Elf64_Word{4}, Elf64_Word{4}, Elf64_Word{NT_GNU_BUILD_ID}) + "GNU" + '\0' + "abcd";
  struct {
    Elf64_Ehdr file;
    Elf64_Phdr segment;
  } headers{};
  std::copy_n(ELFMAG, SELFMAG, headers.file.e_ident);
  headers.file.e_phoff = sizeof headers.file;
  headers.file.e_phnum = 1;
  headers.segment.p_type = PT_NOTE;
  headers.segment.p_offset = sizeof headers;
  headers.segment.p_filesz = note.size();
  return std::string{reinterpret_cast<const char*>(&headers), sizeof headers} + note;
}

bool parse_log(std::string_view input) {
  const std::vector<Diagnostic> diagnostics = parse_diagnostics(input);
  for (const Diagnostic& diagnostic : diagnostics) require(diagnostic.line >= 0 && diagnostic.column >= 0);
  return !diagnostics.empty();
}

/// The input is a symbol's name, and on a second line what a user asks for.
bool parse_name(std::string_view input) {
  const std::string_view name = trim(take_line(input));
  const std::vector<Symbol> symbols{{std::string{name}, "_Z1k"}, {"a::k<int>(int*)", "_ZN1a1kIiEEvPT_"}};
  normalise_name(input);
  mangle_variable(input);
  find_instantiation(symbols, input);
  if (const auto types = parameter_types(name)) signature_mismatch(name, typeid(void(const int*, long)), *types);
  try {
    find_symbol(symbols, input, "kernel");
    return true;
  } catch (const NameError&) {
    return false;
  }
}

bool parse_mangled_name(std::string_view input) {
  demangle_text(input);
  const Symbol symbol{demangle(input), std::string{input}};
  signature_is_canonical(symbol);
  return symbol.name != input;
}

bool parse_source(std::string_view input) {
  if (!text_problem(input).empty()) return false;
  const std::string text = clean_text(std::string{input}) + '\n';
  std::vector<Clue> clues;
  find_clues("a.cu", input, clues);
  for (const Diagnostic& fault : find_misreadings(clues)) require(fault.line > 0);
  std::size_t before = 0;
  const Outline outline = outline_of(text);
  for (const Cut& cut : outline.cuts) {
    require(cut.at.offset > before && cut.at.offset <= outline.end && text.at(cut.at.offset - 1) == '\n');
    before = cut.at.offset;
  }
  guard_of(text);
  leading_includes(text, [](std::string_view) { return false; });
  return before > 0;
}

bool parse_preprocessed(std::string_view input) {
  const Preprocessed made = normalise_preprocessed(input, "\"a.cu\"");
  require(std::ranges::is_sorted(made.points, {}, &Preprocessed::Point::offset));
  require(made.points.empty() || made.points.back().offset <= made.text.size());
  return stands_only_at(made.text, "x", "a.cu", 2);
}

bool parse_module(std::string_view input) {
  const auto tidied = tidy_ptx(input, {});
  split_ptx(input, input, {{}, {}}, Backend::nvcc);
  return tidied.has_value();
}

bool parse_link_input(std::string_view input) try {
  const std::vector<LinkPart> parts = parts_of({"input", image_format(input).value_or(Format::object), input});
  for (const LinkPart& part : parts) {
    require(part.content.size() <= input.size());
    code_forms(part, "sm_90");
    has_finished_code(part);
  }
  return !parts.empty();
} catch (const ArgumentError&) {
  return false;
}

// The cubin is marked as another machine's, which makes it an object file.
std::string archive_seed() {
  std::string object = seed_file("kernel.cubin");
  object.at(offsetof(Elf64_Ehdr, e_type)) = ET_REL;
  object.at(offsetof(Elf64_Ehdr, e_machine)) = EM_X86_64;
  const auto member = [](std::string_view name, const std::string& content) {
    return format("{:48}{:<10}`\n{}{}", name, content.size(), content, content.size() % 2 == 0 ? "" : "\n");
  };
  return "!<arch>\n" + member("//", "long.o/\n") + member("/0", object) + member("b/", seed_file("kernel.fatbin"));
}

/// The input has one argument on each line.
bool parse_arguments(std::string_view input) try {
  std::vector<std::string> arguments;
  while (!input.empty()) arguments.emplace_back(trim(take_line(input)));
  parse_flags(arguments, FlagDialect::linker);
  const Flags flags = parse_flags(arguments);
  require(spell_flags(flags).size() == flags.size());
  return true;
} catch (const ArgumentError&) {
  return false;
}

}  // namespace

std::vector<Target> code_targets() {
  return {
      {"cubin", parse_image, {seed_file("kernel.cubin"), seed_file("calls.cubin")}},
      {"ptx", parse_image, {ptx_seed}},
      {"fatbin", parse_image, {seed_file("kernel.fatbin"), "!<arch>\n", "\xED\x43\x4E\x7F"}},
      {"link-input", parse_link_input, {archive_seed(), seed_file("kernel.fatbin")}},
      {"flags",
       parse_arguments,
       {"-O3\n--ftz\ntrue\n-UA,B\n-Xptxas=-e=a,b,-v\n-Xcompiler\n-isystem a\\,b --sysroot=/"}},
      {"artifact", parse_artifact, {artifact_seed()}},
      {"build-id", parse_build_id, {library_seed()}},
      {"log", parse_log, {front_end_log_seed, other_logs_seed}},
      {"name",
       parse_name,
       {"(anonymous namespace)::f<unsigned int, (char)97, (1>2)>(int const*, long)\nf", "a::taps\n&::a::taps",
        "f(void (*)(int), float (&) [3])\nk<int>( int * __restrict__ )"}},
      {"mangled-name",
       parse_mangled_name,
       {"_Z1kIiLi4EEvPT_NS0_4typeE", "_ZN34_INTERNAL_00000000_4_a_cu_757fe3c31q2svE", "__nv_static_4__abc__Z1fv"}},
      {"source", parse_source, {source_seed}},
      {"preprocessed", parse_preprocessed, {"# 0 \"s\"\n# 1 \"a.h\" 1 3 4\nR\"(\n\n)\";\n# 1 \"a.cu\" 2\n\nint x;\n"}},
      {"ptx-module",
       parse_module,
       {".address_size 64\n.global .b8 $str[1];\n.global .b8 $str$4[2];\n.func f();\n"
        ".entry k(.param .u64 p) { mov.u64 %r, $str$4; call f; }\n.func f() { mov.u64 %r, $str; }\n"}},
      {"nvcc-steps",
       [](std::string_view input) { return worker::parse_steps(input).has_value(); },
       {"#$ P=/a\n#$ g++ -E -o kiln_stub.cpp1.ii\n#$ \"$P/cicc\" \"kiln_stub.cpp1.ii\"\n"}},
  };
}

}  // namespace kiln::fuzz
