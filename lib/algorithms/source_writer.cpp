#include "lib/algorithms/source_writer.hpp"

#include <algorithm>
#include <array>

#include "lib/base/format.hpp"
#include "lib/base/text.hpp"

namespace kiln::detail {
namespace {

constexpr std::string_view preamble_file = "preamble";

// Each of kiln's own lines keeps its number in the whole source, so that line information tells them apart.
void resume_own_lines(std::string& text) {
  text += format("#line {} \"<generated>\"\n", std::ranges::count(text, '\n') + 2);
}

struct NarrowType {
  std::string (*host_name)();
  std::string_view device_name;
};

constexpr std::array narrow_types{
    NarrowType{type_name<Half>, "__half"},
    NarrowType{type_name<BFloat16>, "__nv_bfloat16"},
    NarrowType{type_name<Float8E4M3>, "__nv_fp8_e4m3"},
    NarrowType{type_name<Float8E5M2>, "__nv_fp8_e5m2"},
};

/// The header for each word that may appear in a type's name. Their fixed order lets sources share a precompiled
/// header.
constexpr std::array<std::pair<std::string_view, std::string_view>, 12> type_headers{{
    {"__half", "cuda_fp16.h"},
    {"__nv_bfloat16", "cuda_bf16.h"},
    {"__nv_fp8", "cuda_fp8.h"},
    {"std::array", "array"},
    {"std::byte", "cstddef"},
    {"std::complex", "complex"},
    {"std::pair", "utility"},
    {"kiln::Condition", "kiln/device/condition.cuh"},
    {"kiln::ErrorFlagRef", "kiln/device/error_flag.cuh"},
    {"kiln::KernelSpan", "kiln/device/span.cuh"},
    {"kiln::SmallMatrix", "kiln/device/small_matrix.cuh"},
    {"CUtensorMap", "cuda.h"},
}};

SourceWriter::Type device_type(const Operand& operand) {
  std::string name = tagged_type_name(*operand.tag);
  for (const NarrowType& narrow : narrow_types) {
    name = replace_all(name, narrow.host_name(), narrow.device_name);
    if (name == narrow.device_name) return {name, "float", sizeof(float)};
  }
  return {name, name, operand.element_size};
}

}  // namespace

SourceWriter::SourceWriter(const Definition& definition, std::span<const Operand> operands)
    : definition_{definition}, operands_{operands} {
  for (const Operand& operand : operands) types_.push_back(device_type(operand));
  for (const auto& [word, header] : type_headers) {
    const auto needs_it = [name = word](const Type& type) { return type.name.find(name) != std::string::npos; };
    if (std::ranges::any_of(types_, needs_it)) text_ += format("#include <{}>\n", header);
  }
  text_ += format("#include <kiln/detail/{}.cuh>\n", definition.algorithm);
  if (!definition.options.preamble.empty()) text_ += format("#include \"{}\"\n", preamble_file);

  resume_own_lines(text_);
  // An expression that is only a comment would otherwise return nothing, with a mere warning.
  text_ += "#pragma nv_diag_error 117\n";
  for (std::size_t i = 0; i < operands.size(); ++i) {
    text_ += format("#line 1 \"<type of {}>\"\n", replace_all(operand_label(definition, i), "\"", ""));
    text_ += format("static_assert(sizeof({0}) == {1}, \"the host's type has {1} bytes\");\n", types_[i].name,
                    operands[i].element_size);
  }
  resume_own_lines(text_);
}

void SourceWriter::add_function(std::string_view head, std::string_view place, std::string_view text) {
  text = text.substr(0, text.find_last_not_of(" \t\r\n") + 1);
  // An unfinished text is noticed at what follows it, which therefore stays on its last line where it can.
  const std::string_view last_line = text.substr(text.rfind('\n') + 1);
  const bool ends_line =
      last_line.find("//") != std::string_view::npos || last_line.find('#') != std::string_view::npos;
  text_ +=
      format("__device__ __forceinline__ {}\n#line 1 \"<{}>\"\n{}{};}}\n", head, place, text, ends_line ? "\n" : "");
  resume_own_lines(text_);
}

void SourceWriter::add_code(std::string_view result, std::string_view filter) {
  std::vector<std::string> parameters;
  for (const std::string& position : definition_.positions) parameters.push_back("const size_t " + position);
  for (std::size_t i = 0; i < definition_.inputs.size(); ++i) {
    parameters.push_back(format("{} const {}", types_[i].value, definition_.inputs[i]));
  }
  for (std::size_t i = 0; i < definition_.outputs.size(); ++i) {
    parameters.push_back(format("{}& {}", types_[definition_.inputs.size() + i].value, definition_.outputs[i]));
  }
  add_function(format("{} kiln_expression({}) {{{}", result, join(parameters, ", "), result == "void" ? "" : " return"),
               "expression", definition_.expression);
  std::string members = format(
      "template <class... kiln_Values> __device__ __forceinline__ static auto expression(kiln_Values&&... kiln_values) "
      "{{ return {}(kiln_expression(kiln_values...)); }}\n",
      filter);

  if (const auto& reduction = definition_.reduction) {
    const std::string begin = format("{{ using T [[maybe_unused]] = {}; return", result);
    add_function(format("{0} kiln_combine({0} const& a, {0} const& b) {1}", result, begin), "combine",
                 reduction->combine);
    const bool has_identity = reduction->identity.find_first_not_of(" \t\r\n") != std::string::npos;
    add_function(format("{} kiln_identity() {}", result, begin), "identity",
                 has_identity ? reduction->identity : "T{}");
    members += format(
        "__device__ __forceinline__ static {0} combine({0} const& a, {0} const& b) {{ return kiln_combine(a, b); }}\n"
        "__device__ __forceinline__ static {0} identity() {{ return kiln_identity(); }}\n",
        result);
  }
  text_ += format("struct kiln_Code {{\n{}}};\n", members);
}

void SourceWriter::add_kernel(std::string_view name, unsigned threads, std::string_view function,
                              const std::vector<std::string>& leading) {
  std::vector<std::string> parameters = leading;
  const std::size_t inputs = definition_.inputs.size();
  for (std::size_t i = 0; i < inputs + definition_.outputs.size(); ++i) {
    const Type& type = types_[i];
    parameters.push_back(
        operands_[i].kind == Operand::Kind::scalar
            ? format("kiln::detail::ScalarOperand<{}, {}> kiln_{}", type.name, type.value, i)
            : format("kiln::detail::ArrayOperand<{}, {}, {}> kiln_{}", type.name, type.value, i >= inputs, i));
  }
  std::vector<std::string> arguments;
  for (const std::string& parameter : parameters) arguments.push_back(parameter.substr(parameter.rfind(' ') + 1));
  text_ += format("extern \"C\" __global__ void __launch_bounds__({}) {}({}) {{\n  kiln::detail::{}({});\n}}\n",
                  threads, name, join(parameters, ", "), function, join(arguments, ", "));
}

Source SourceWriter::finish() const {
  const AlgorithmOptions& given = definition_.options;
  SourceOptions options{format("kiln_{}.cu", definition_.algorithm), given.headers, given.include_dirs};
  if (!given.preamble.empty()) options.headers.push_back({std::string{preamble_file}, given.preamble + "\n"});
  return Source::text(text_, std::move(options));
}

}  // namespace kiln::detail
