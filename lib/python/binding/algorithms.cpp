#include "kiln/algorithms.hpp"

#include <fmt/format.h>

#include "lib/python/binding/keywords.hpp"
#include "lib/python/binding/mailbox.hpp"
#include "lib/python/binding/operands.hpp"
#include "lib/python/binding/parts.hpp"

struct kiln::detail::AlgorithmAccess {
  using List = std::span<const Operand>;

  template <class Any>
  static void run(const Any& algorithm, StreamRef stream, List operands) {
    algorithm.run(stream, operands);
  }
  static void inclusive(const Scan& scan, StreamRef stream, List operands) {
    scan.run(stream, Scan::Kind::inclusive, operands);
  }
  static void exclusive(const Scan& scan, StreamRef stream, List operands) {
    scan.run(stream, Scan::Kind::exclusive, operands);
  }
  static Program program(const Algorithm& algorithm, List operands) { return algorithm.program_for(operands); }
};

namespace kiln::python {
namespace {

using namespace nb::literals;
using Access = detail::AlgorithmAccess;
using Names = std::vector<std::string>;

struct AlgorithmName final : Callee {
  explicit AlgorithmName(nb::handle of) : self{of} {}
  std::string argument_name(std::size_t index) const override {
    const Locked locked;
    return fmt::format("{}: operand {}", nb::str{self.type().attr("__name__")}.c_str(), index + 1);
  }
  nb::handle self;
};

template <class Any>
constexpr bool takes_matrices = detail::one_of<Any, Transpose, Softmax>;
template <class Any>
constexpr auto memory_of = takes_matrices<Any> ? detail::Operand::Kind::matrix : detail::Operand::Kind::array;
template <class Any>
constexpr auto detail_of = takes_matrices<Any> ? Detail::layout : Detail::extent;

AlgorithmOptions algorithm_options(nb::dict given) {
  Keywords keywords{std::move(given)};
  AlgorithmOptions options;
  keywords.take("preamble", options.preamble);
  SourceOptions places = take_headers(keywords);
  options.headers = std::move(places.headers);
  options.include_dirs = std::move(places.include_dirs);
  options.compile = take_options(keywords);
  keywords.finish();
  return options;
}

template <class Any>
void add_call(nb::class_<Any>& type, const char* name, void (*run)(const Any&, StreamRef, Access::List),
              const char* doc) {
  const std::string signature =
      fmt::format("def {}(self, *operands: object, stream: kiln._options.StreamLike | None = None) -> None", name);
  type.def(
      name,
      [run](nb::pointer_and_handle<Any> self, const nb::args& values, nb::handle stream) {
        const AlgorithmName callee{self.h};
        Arguments arguments{callee, values_in(values), stream, detail_of<Any>};
        const Operands operands{callee, arguments, memory_of<Any>, Operands::Use::run};
        arguments.choose_stream();
        waiting([&] { arguments.queue([&](StreamRef chosen) { run(*self.p, chosen, operands.get()); }); });
      },
      "operands"_a, "stream"_a = nb::none(), nb::sig(signature.c_str()), doc);
}

template <class Any>
nb::class_<Any> add_algorithm(nb::module_& module, const char* name, const char* doc) {
  nb::class_<Any> type{module, name, doc};
  type.def(
      "program",
      [](nb::pointer_and_handle<Any> self, const nb::args& values) {
        const AlgorithmName callee{self.h};
        const Arguments arguments{callee, values_in(values), nb::none(), detail_of<Any>};
        return Access::program(*self.p, Operands{callee, arguments, memory_of<Any>, Operands::Use::describe}.get());
      },
      nb::sig("def program(self, *operands: object) -> Program"),
      "The kernels for calls with such operands, where a dtype stands for an array.\n\n"
      "Its `artifact()` compiles them ahead of the first call, and needs no GPU.");
  return type;
}

Names one_input() { return InputNames{}.inputs; }
std::string default_combine() { return Reduction{}.combine; }

std::string constructor(std::string_view parameters) {
  return fmt::format(
      "def __init__(self, engine: Engine, {}, **options: typing.Unpack[kiln._options.AlgorithmOptions]) -> None",
      parameters);
}

constexpr std::string_view expression_and_inputs =
    "expression: str = 'x', *, inputs: collections.abc.Sequence[str] = ['x']";

template <class Any>
nb::class_<Any> add_fold(nb::module_& module, const char* name, const char* doc) {
  const std::string signature = constructor(
      fmt::format("{}, index: str = '', combine: str = 'a + b', identity: str = ''", expression_and_inputs));
  return add_algorithm<Any>(module, name, doc)
      .def(
          "__init__",
          [](Any* self, const JitEngine& engine, const std::string& expression, const Names& inputs,
             const std::string& index, const std::string& combine, const std::string& identity,
             const nb::kwargs& options) {
            new (self) Any(engine, expression, InputNames{inputs, index}, Reduction{combine, identity},
                           algorithm_options(options));
          },
          "engine"_a, "expression"_a = std::string{"x"}, nb::kw_only(), "inputs"_a = one_input(),
          "index"_a = std::string{}, "combine"_a = default_combine(), "identity"_a = std::string{}, "options"_a,
          nb::sig(signature.c_str()),
          "`combine` is an associative expression in `a` and `b`, and `identity` the value that it ignores.");
}

template <class Any>
void add_matrix_algorithm(nb::module_& module, const char* name, const char* doc) {
  const std::string signature = constructor(fmt::format("{}, row: str = '', column: str = ''", expression_and_inputs));
  auto type = add_algorithm<Any>(module, name, doc);
  type.def(
      "__init__",
      [](Any* self, const JitEngine& engine, const std::string& expression, const Names& inputs, const std::string& row,
         const std::string& column, const nb::kwargs& options) {
        new (self) Any(engine, expression, MatrixNames{inputs, row, column}, algorithm_options(options));
      },
      "engine"_a, "expression"_a = std::string{"x"}, nb::kw_only(), "inputs"_a = one_input(), "row"_a = std::string{},
      "column"_a = std::string{}, "options"_a, nb::sig(signature.c_str()),
      "`inputs` names the matrix and then any numbers. `row` and `column` name the element's position.");
  add_call(type, "__call__", Access::run<Any>, "Queues the work. The operands are the inputs and then the output.");
}

}  // namespace

void bind_algorithms(nb::module_& module) {
  auto elementwise = add_algorithm<Elementwise>(module, "Elementwise", "Runs statements for each element of arrays.");
  elementwise.def(
      "__init__",
      [](Elementwise* self, const JitEngine& engine, const std::string& statements, const Names& inputs,
         const Names& outputs, const std::string& index, const nb::kwargs& options) {
        new (self) Elementwise{engine, statements, {inputs, outputs, index}, algorithm_options(options)};
      },
      "engine"_a, "statements"_a, nb::kw_only(), "inputs"_a = Names{}, "outputs"_a, "index"_a = std::string{},
      "options"_a,
      nb::sig(constructor("statements: str, *, inputs: collections.abc.Sequence[str] = [], "
                          "outputs: collections.abc.Sequence[str], index: str = ''")
                  .c_str()),
      "`inputs` and `outputs` name the operands, and `index` names the element's position.");
  add_call(elementwise, "__call__", Access::run<Elementwise>,
           "Queues the statements. The operands are the inputs and then the outputs.");

  auto reduce = add_fold<TransformReduce>(module, "TransformReduce", "Folds an expression's values into one.");
  add_call(reduce, "__call__", Access::run<TransformReduce>,
           "Queues the fold. The operands are the inputs, and then an array of one element for the result.");

  auto scan = add_fold<Scan>(module, "Scan", "Writes the running fold of an expression's values.");
  add_call(scan, "inclusive", Access::inclusive, "Queues a scan in which each output takes in its own input.");
  add_call(scan, "exclusive", Access::exclusive, "Queues a scan in which each output takes in only earlier inputs.");

  auto histogram = add_algorithm<Histogram>(module, "Histogram", "Counts how often an expression gives each number.");
  histogram.def(
      "__init__",
      [](Histogram* self, const JitEngine& engine, const std::string& expression, const Names& inputs,
         const std::string& index, const nb::kwargs& options) {
        new (self) Histogram{engine, expression, {inputs, index}, algorithm_options(options)};
      },
      "engine"_a, "expression"_a = std::string{"x"}, nb::kw_only(), "inputs"_a = one_input(), "index"_a = std::string{},
      "options"_a, nb::sig(constructor(fmt::format("{}, index: str = ''", expression_and_inputs)).c_str()));
  add_call(histogram, "__call__", Access::run<Histogram>,
           "Queues the count. The last operand gets the counts, as integers of 32 or 64 bits.");

  add_matrix_algorithm<Transpose>(module, "Transpose", "Transposes a matrix or a batch, and applies an expression.");
  add_matrix_algorithm<Softmax>(module, "Softmax", "Writes the softmax of an expression along each row.");
}

}  // namespace kiln::python
