#include "kiln/tune.hpp"

#include <map>

#include "lib/python/binding/kernel.hpp"
#include "lib/python/binding/keywords.hpp"
#include "lib/python/binding/mailbox.hpp"
#include "lib/python/binding/parts.hpp"
#include "lib/python/binding/records.hpp"

namespace kiln::python {
namespace {

/// A tuning's parameters. The library sees their values as text, and the callbacks get them back as they were given.
class Space {
 public:
  std::vector<TuningParameter> take(Keywords& keywords, const char* group) {
    std::vector<TuningParameter> parameters;
    nb::dict given;
    keywords.take(group, given);
    for (const auto [key, choices] : given) {
      std::string name;
      if (!nb::try_cast(key, name) || nb::isinstance<nb::str>(choices) || !nb::isinstance<nb::iterable>(choices)) {
        Keywords::refuse(group, "a dict of names and lists of values", given);
      }
      std::vector<std::string> texts;
      for (const nb::handle choice : choices) {
        values_[{name, texts.emplace_back(source_text(choice))}] = nb::borrow(choice);
      }
      parameters.emplace_back(name, texts);
    }
    return parameters;
  }

  nb::dict variant_object(const Variant& variant) const {
    nb::dict values;
    for (const auto& choice : variant.values) values[choice.first.c_str()] = values_.at(choice);
    return values;
  }

  nb::object trial_object(const Trial& trial) const {
    return make_record("Trial", {{"variant", variant_object(trial.variant)},
                                 {"outcome", nb::cast(trial.outcome)},
                                 {"time", nb::cast(trial.time)},
                                 {"message", nb::cast(trial.message)}});
  }

 private:
  std::map<std::pair<std::string, std::string>, nb::object> values_;
};

nb::handle take_function(Keywords& keywords, const char* name) {
  const nb::handle function = keywords.take(name);
  if (function && PyCallable_Check(function.ptr()) == 0) Keywords::refuse(name, "a function", function);
  return function;
}

bool is_true(nb::handle answer) {
  const int truth = enter(PyObject_IsTrue, answer.ptr());
  if (truth < 0) throw nb::python_error{};
  return truth != 0;
}

// The callbacks run on the caller's thread, and borrow their functions from its keywords.
Tuning tuning_of(const std::string& kernel, Keywords& keywords, Space& space) {
  Tuning tuning{.kernel = kernel,
                .template_arguments = space.take(keywords, "template_arguments"),
                .defines = space.take(keywords, "defines"),
                .launch_parameters = space.take(keywords, "launch_parameters")};
  keywords.take("problem", tuning.problem);
  keywords.take("budget", tuning.budget);
  keywords.take("show_progress", tuning.show_progress);
  const nb::handle shape = take_function(keywords, "shape");
  if (!shape) throw type_error("tune needs `shape`, a function from a variant to its LaunchConfig");
  tuning.shape = [shape, &space](const Variant& variant) {
    const Locked locked;
    const nb::object config = call(shape, space.variant_object(variant));
    if (nb::isinstance<LaunchConfig>(config)) return nb::cast<LaunchConfig>(config);
    throw type_error("`shape` must return a LaunchConfig, not " + class_name(config));
  };
  if (const nb::handle constraint = take_function(keywords, "constraint")) {
    tuning.constraint = [constraint, &space](const Variant& variant) {
      const Locked locked;
      return is_true(call(constraint, space.variant_object(variant)));
    };
  }
  if (const nb::handle prepare = take_function(keywords, "prepare")) {
    tuning.prepare = [prepare](const Module& module) {
      const Locked locked;
      call(prepare, Module{module});
    };
  }
  if (const nb::handle check = take_function(keywords, "check")) {
    tuning.check = [check](StreamRef stream) {
      stream.synchronize();
      const Locked locked;
      return is_true(call(check));
    };
  }
  if (const nb::handle on_trial = take_function(keywords, "on_trial")) {
    tuning.on_trial = [on_trial, &space](const Trial& trial, std::size_t done, std::size_t total) {
      const Locked locked;
      call(on_trial, space.trial_object(trial), done, total);
    };
  }
  return tuning;
}

using ParameterTypes = std::optional<std::vector<std::string>>;

// A store that holds only the winner has no code from which to learn the types.
ParameterTypes types_of(const Program& program, const Tuning& tuning, const Variant& variant) {
  try {
    return detail::describe_variant(program, tuning, variant).parameter_types;
  } catch (const CacheMissError&) {
    return std::nullopt;
  } catch (const UnavailableError&) {
    return std::nullopt;
  }
}

// Those of a variant's values that may name a type.
std::vector<std::string> words_of(const Tuning& tuning, const Variant& variant) {
  std::vector<std::string> words;
  for (const auto& [name, text] :
       std::span{variant.values}.first(tuning.template_arguments.size() + tuning.defines.size())) {
    if (text.find_first_of("-0123456789") != 0 && text != "true" && text != "false") words.push_back(text);
  }
  return words;
}

/// The kernel's arguments and then `also_changes`, taken together so that the search is in order with all their work.
class TunedValues final : public Callee {
 public:
  TunedValues(const std::string& kernel, const nb::args& values, const std::vector<nb::object>& also, nb::handle stream)
      : kernel_{kernel},
        signature_{kernel, std::nullopt},
        count_{values.size()},
        values_{values + nb::tuple{nb::cast(also)}},
        arguments_{*this, values_in(values_), stream} {
    for (std::size_t i = count_; i < arguments_.size(); ++i) {
      try {
        require_gpu_array(arguments_.value(i), arguments_.array(i));
      } catch (const Fault& fault) {
        refuse(i, fault.text);
      }
    }
  }

  std::string argument_name(std::size_t index) const override {
    return index < count_ ? signature_.argument_name(index)
                          : "array " + std::to_string(index - count_ + 1) + " of also_changes";
  }

  Arguments& arguments() { return arguments_; }
  const ArgumentList& packed() const { return list_; }

  /// Call it without the GIL.
  void pack_as(const ParameterTypes& types) {
    const Locked locked;
    signature_ = Signature{kernel_, types};
    list_.clear();
    signature_.pack(arguments_, list_, arguments_.size() - count_);
  }

  detail::ChangedMemory writable() const {
    detail::ChangedMemory changed;
    for (std::size_t i = 0; i < arguments_.size(); ++i) {
      // One that is not contiguous is refused before any launch.
      if (const Array& array = arguments_.array(i);
          array.place == Array::Place::gpu && array.contiguous && !array.read_only && array.count != 0) {
        changed.spans.emplace_back(static_cast<std::byte*>(array.address), array.count * array.item_size);
      }
    }
    return changed;
  }

 private:
  std::string kernel_;
  Signature signature_;
  std::size_t count_;
  nb::object values_;
  Arguments arguments_;
  ArgumentList list_;
};

nb::object run_tuning(const Program& program, const std::string& kernel, const nb::args& values,
                      const nb::kwargs& options) {
  Keywords keywords{options};
  Space space;
  Tuning tuning = tuning_of(kernel, keywords, space);
  const nb::handle stream = keywords.take("stream");
  std::vector<nb::object> also;
  // An array is a sequence too, of its elements.
  if (const nb::handle given = keywords.take("also_changes");
      given && !((PyList_Check(given.ptr()) || PyTuple_Check(given.ptr())) && nb::try_cast(given, also))) {
    Keywords::refuse("also_changes", "a list of arrays", given.type());
  }
  keywords.finish();
  TunedValues passed{kernel, values, also, stream ? stream : nb::handle{Py_None}};

  // The types may cost a compile, so variants that differ only in numbers share them.
  std::map<std::vector<std::string>, ParameterTypes> known;
  ParameterTypes types;
  tuning.shape = [&, shape = std::move(tuning.shape)](const Variant& variant) {
    const auto [found, is_new] = known.try_emplace(words_of(tuning, variant));
    if (is_new) found->second = types_of(program, tuning, variant);
    passed.pack_as(types = found->second);
    return shape(variant);
  };

  passed.arguments().choose_stream();
  std::optional<Tuned> tuned;
  waiting([&] {
    passed.arguments().queue(
        [&](StreamRef chosen) { tuned = detail::tune(program, chosen, tuning, passed.packed(), passed.writable()); });
    // The winner's own types are those that its launches need, and that a later hit or a bundle must have.
    if (!tuned->trials.empty()) passed.pack_as(types = types_of(program, tuning, tuned->variant));
  });

  const Kernel& winner = tuned->kernel;
  const KernelDescription description{{winner.name(), winner.lowered_name()}, tuned->module.artifact(), types};
  nb::list trials;
  for (const Trial& trial : tuned->trials) trials.append(space.trial_object(trial));
  const auto code = std::make_shared<KernelCode>(kernel, description, [winner] { return winner; });
  return make_record("Tuned", {{"kernel", nb::cast(CheckedKernel::of(code))},
                               {"module", nb::cast(tuned->module)},
                               {"config", nb::cast(tuned->config)},
                               {"variant", space.variant_object(tuned->variant)},
                               {"time", nb::cast(tuned->time)},
                               {"trials", trials}});
}

}  // namespace

void bind_tune(nb::module_& module) {
  using namespace nb::literals;
  module.def("tune", run_tuning, "program"_a, "kernel"_a, "args"_a, "options"_a,
             nb::sig("def tune(program: Program, kernel: str, *args: object, "
                     "**options: typing.Unpack[kiln._options.TuningOptions]) -> kiln._records.Tuned"),
             "Finds the fastest variant of a kernel on these arguments, or takes it from the cache.\n\n"
             "The arrays are as they were on return, which needs room for a copy of them.");
}

}  // namespace kiln::python
