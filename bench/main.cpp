// kiln-bench: measures each speed target beside its baseline, and prints a Markdown table.
#include <algorithm>
#include <array>
#include <iostream>
#include <map>

#include "bench/harness/probe.hpp"
#include "bench/harness/report.hpp"
#include "bench/harness/row.hpp"
#include "bench/harness/timing.hpp"
#include "kiln/device.hpp"
#include "support/environment.hpp"
#include "support/files.hpp"

namespace kiln::bench {
namespace {

enum class Needs { nothing, gpu, nvcc };

struct Group {
  std::string_view name;
  std::string_view summary;
  void (*measure)(const Setup&);
  Needs needs = Needs::nothing;
};

constexpr std::array groups{
    Group{"variant", "a new variant of each real kernel", measure_new_variants, Needs::nvcc},
    Group{"first", "the very first compile of each real kernel", measure_first_compiles, Needs::nvcc},
    Group{"batch-cute", "many variants of a CuTe kernel, on every CPU", measure_cute_batch, Needs::nvcc},
    Group{"batch-host", "many variants of a file with host code, on every CPU", measure_host_code_batch, Needs::nvcc},
    Group{"collective", "variants of a collective GEMM, on two workers", measure_collective_batch, Needs::nvcc},
    Group{"shapes", "a new generated source of each shape", measure_shapes},
    Group{"shapes-nvcc", "a new generated source of each shape, by nvcc", measure_shapes_by_nvcc, Needs::nvcc},
    Group{"kiln-nvcc", "kiln-nvcc, against nvcc, ccache and sccache", measure_kiln_nvcc, Needs::nvcc},
    Group{"typo", "a typo after a warm prefix", measure_typos, Needs::nvcc},
    Group{"workers", "the workers' memory", measure_worker_memory, Needs::nvcc},
    Group{"throughput", "many new variants from an empty cache", measure_throughput},
    Group{"compile", "the first compile, and a new kernel in a fresh process", measure_fresh_compiles},
    Group{"ranks", "eight processes that start cold together", measure_ranks},
    Group{"service", "short-lived processes with the service", measure_service, Needs::nvcc},
    Group{"drop-in", "unchanged programs that use NVRTC, under `kiln run`", measure_drop_in},
    Group{"hit", "a disk hit in a fresh process", measure_disk_hits, Needs::gpu},
    Group{"lookup", "a kernel look-up", measure_lookups, Needs::gpu},
    Group{"launch", "a checked launch, and a graph's replay", measure_launches, Needs::gpu},
    Group{"graphs", "a loop in a graph, memory nodes, L2 windows and compression", measure_graphs, Needs::gpu},
    Group{"python", "importing the Python package, and a launch from Python", measure_python},
    Group{"transfer", "an allocation, a copy and a fill", measure_transfers, Needs::gpu},
    Group{"algorithms", "the algorithms, against a copy, CuPy and CUB", measure_algorithms, Needs::gpu},
    Group{"memory", "the application's memory", measure_memory},
    Group{"tuning", "a tuning from an empty cache, and a hot reload", measure_tuning, Needs::gpu},
    Group{"scale", "a hit and a store in a large cache", measure_scale},
    Group{"remote", "a Redis hit on loopback", measure_remote_hits},
    Group{"bundle", "a hit from a compressed bundle, and its size", measure_bundle_hits},
    Group{"include", "including a header in a kernel, and kiln's in an application", measure_include_cost},
#ifdef KILN_BENCH_OPENGL
    Group{"opengl", "mapping an OpenGL buffer", measure_opengl, Needs::gpu},
#endif
#ifdef KILN_BENCH_STORAGE
    Group{"storage", "reading and writing files", measure_storage, Needs::gpu},
#endif
#ifdef KILN_BENCH_BLAS
    Group{"blas", "dense products and vector updates", measure_blas, Needs::gpu},
    Group{"gemm", "the gallery's tuned GEMM", measure_gemm, Needs::gpu},
#endif
#ifdef KILN_BENCH_DNN
    Group{"dnn", "convolution and softmax", measure_dnn, Needs::gpu},
#endif
#ifdef KILN_BENCH_SOLVER
    Group{"solver", "dense factorisations", measure_solver, Needs::gpu},
#endif
#ifdef KILN_BENCH_SPARSE
    Group{"sparse", "sparse products", measure_sparse, Needs::gpu},
#endif
#ifdef KILN_BENCH_FFT
    Group{"fft", "transforms, and a fused filter", measure_fft, Needs::gpu},
#endif
#ifdef KILN_BENCH_RANDOM
    Group{"random", "random numbers", measure_random, Needs::gpu},
#endif
#ifdef KILN_BENCH_NPP
    Group{"npp", "image processing", measure_npp, Needs::gpu},
#endif
#ifdef KILN_BENCH_JPEG
    Group{"jpeg", "decoding and encoding JPEG files", measure_jpeg, Needs::gpu},
#endif
};

struct CommandLine {
  Setup setup{.cutlass = KILN_CUTLASS_DIR, .python = "python3"};
  std::vector<Group> selected{};
  Arguments options{};  ///< As given, for the groups' processes.
  bool help = false;
  bool bare_rows = false;
};

void print_usage(std::ostream& out) {
  out << "usage: kiln-bench [--quick] [--arch A] [--data DIR] [--cutlass DIR] [--kernel FILE]... [--python PROGRAM]\n"
         "                  [GROUP...]\n\n"
         "  --quick    tiny counts, to see that everything runs\n"
         "  --arch     the target, unless a kernel names its own; the default is the GPU's, or else sm_90\n"
         "  --data     the folder with workloads/ and the baselines; the default is ./bench, or the checkout's\n"
         "  --cutlass  the folder with cutlass/ and cute/; the default is the build's\n"
         "  --kernel   a further real kernel for `variant` and `first`, written like workloads/host_code.cu\n"
         "  --python   the interpreter that has kiln, CuPy, cuda.core and PyTorch; the default is python3\n\n"
         "Exits with 1 if a group could not be measured, but not for a missed target. The groups:\n";
  for (const Group& group : groups) {
    out << "  " << group.name << std::string(12 - group.name.size(), ' ') << group.summary << '\n';
  }
}

/// Throws std::invalid_argument.
CommandLine parse(const Arguments& arguments) {
  CommandLine line;
  for (std::size_t i = 0; i < arguments.size(); ++i) {
    const std::string& word = arguments[i];
    const auto value = [&] {
      if (++i == arguments.size()) throw std::invalid_argument{word + " needs a value"};
      line.options.insert(line.options.end(), {word, arguments[i]});
      return arguments[i];
    };
    if (word == "--quick") {
      line.setup.quick = true;
      line.options.push_back(word);
    } else if (word == "--arch") {
      line.setup.arch = value();
    } else if (word == "--data") {
      line.setup.data = value();
    } else if (word == "--cutlass") {
      line.setup.cutlass = value();
      if (!fs::exists(line.setup.cutlass / "cutlass/cutlass.h")) {
        throw std::invalid_argument{arguments[i] + " has no cutlass/cutlass.h"};
      }
    } else if (word == "--kernel") {
      line.setup.kernels.emplace_back(value());
      if (!fs::is_regular_file(arguments[i])) throw std::invalid_argument{"there is no file " + arguments[i]};
    } else if (word == "--python") {
      line.setup.python = value();
    } else if (word == "--help" || word == "-h") {
      line.help = true;
    } else if (word == "--bare-rows") {
      line.bare_rows = true;
    } else if (const auto* group = std::ranges::find(groups, word, &Group::name); group != groups.end()) {
      line.selected.push_back(*group);
    } else {
      throw std::invalid_argument{"unknown argument " + word};
    }
  }
  if (line.selected.empty()) line.selected.assign(groups.begin(), groups.end());
  return line;
}

fs::path find_data() {
  const fs::path beside = own_executable().parent_path();
  for (const fs::path& folder : {fs::path{"bench"}, beside, beside / "../../bench"}) {
    if (fs::is_directory(folder / "workloads")) return folder;
  }
  throw std::runtime_error{"found no bench/workloads; run from the checkout, or pass --data"};
}

/// A process for each group keeps one's crash, and its loaded libraries, from the others. Returns whether it worked.
bool run_apart(const Group& group, Arguments arguments) {
  arguments.insert(arguments.begin(), {own_executable(), "--bare-rows", std::string{group.name}});
  try {
    const test::RunResult result = test::run(arguments, {.timeout = std::chrono::minutes{30}});
    std::cout << result.out << std::flush;
    std::cerr << result.err;
    if (result.exit_code > 1) throw std::runtime_error{"it ended with status " + std::to_string(result.exit_code)};
    return result.exit_code == 0;
  } catch (const std::exception& error) {
    report_failure(std::string{group.summary}, error.what());
    return false;
  }
}

/// What the group needs and this machine does not have; or nothing.
std::string lacking(const Group& group, const Setup& setup) {
  if (group.needs == Needs::gpu && !setup.gpu) return "a GPU";
  if (group.needs == Needs::nvcc && setup.toolkit.nvcc.empty()) return "nvcc";
  return {};
}

int run_groups(CommandLine line) {
  Setup& setup = line.setup;
  if (setup.data.empty()) setup.data = find_data();
  setup.gpu = Device::count() > 0;
  if (setup.arch.empty()) setup.arch = setup.gpu ? Device{0}.arch() : "sm_90";
  setup.toolkit = inspect_toolkit();

  if (line.bare_rows) {
    const Group& group = line.selected.front();
    try {
      group.measure(setup);
    } catch (const std::exception& error) {
      report_failure(std::string{group.summary}, error.what());
    }
    return any_failure_reported() ? 1 : 0;
  }

  // A service that the user has running would answer what is meant to start cold.
  const test::TempDir runtime;
  const test::ScopedEnv apart{"KILN_RUNTIME_DIR", runtime.path().string()};
  report_machine(setup);
  report_heading();
  bool all_worked = true;
  std::string durations;
  for (const Group& group : line.selected) {
    if (const std::string lack = lacking(group, setup); !lack.empty()) {
      report_cells({.what = std::string{group.summary}, .verdict = "skipped: needs " + lack});
      continue;
    }
    const Stopwatch watch;
    if (!run_apart(group, line.options)) all_worked = false;
    durations += (durations.empty() ? "" : ", ") + std::string{group.name} + " " + quantity(watch.seconds(), "s");
  }
  if (!durations.empty()) std::cerr << "\nTime taken: " << durations << ".\n";
  return all_worked ? 0 : 1;
}

int run(const Arguments& arguments) {
  if (arguments.size() >= 2 && arguments[0] == "--probe") {
    const std::map<std::string, void (*)(const Arguments&)> probes{
        {"nvrtc-threads", probe_nvrtc_threads},
        {"nvrtc-compile", probe_nvrtc_compile},
        {"kiln-compile", probe_kiln_compile},
        {"kiln-hit", probe_kiln_hit},
        {"kiln-memory", probe_kiln_memory},
        {"driver-memory", probe_driver_memory},
        {"first-hit", probe_first_hit},
        {"nvrtc-hit", probe_nvrtc_hit},
        {"bare-load", probe_bare_load},
        {"nvrtc-variants", probe_nvrtc_variants},
        {"rank", probe_rank},
        {"layer-hit", probe_layer_hit},
    };
    probes.at(arguments[1])(Arguments(arguments.begin() + 2, arguments.end()));
    return 0;
  }
  const CommandLine line = parse(arguments);
  if (!line.help) return run_groups(line);
  print_usage(std::cout);
  return 0;
}

}  // namespace

std::string Setup::workload(std::string_view name, int salt) const {
  constexpr std::string_view placeholder = "SALT";
  std::string text = test::read_file(data / "workloads" / (std::string{name} + ".cu"));
  return text.replace(text.find(placeholder), placeholder.size(), std::to_string(salt));
}

}  // namespace kiln::bench

int main(int argc, char** argv) try {
  return kiln::bench::run(kiln::bench::Arguments(argv + 1, argv + argc));
} catch (const std::invalid_argument& error) {
  std::cerr << "kiln-bench: " << error.what() << "\n\n";
  kiln::bench::print_usage(std::cerr);
  return 2;
} catch (const std::exception& error) {
  std::cerr << "kiln-bench: " << error.what() << '\n';
  return 1;
}
