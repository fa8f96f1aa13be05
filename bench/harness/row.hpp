#pragma once

#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

#include "kiln/toolkit.hpp"

namespace kiln::bench {

namespace fs = std::filesystem;
using Arguments = std::vector<std::string>;

/// What every group of rows is given.
struct Setup {
  fs::path data{};                  ///< Holds workloads/ and the baselines' sources.
  fs::path cutlass{};               ///< Holds cutlass/ and cute/; empty if there is none.
  std::vector<fs::path> kernels{};  ///< Further real kernels, as files for Workload.
  std::string python{};
  std::string arch{};
  bool quick = false;
  bool gpu = false;
  ToolkitInfo toolkit{};

  /// A workload's text; each salt makes a new kernel.
  std::string workload(std::string_view name, int salt) const;
};

/// Each group prints its rows with `report`.
void measure_new_variants(const Setup& setup);
void measure_first_compiles(const Setup& setup);
void measure_cute_batch(const Setup& setup);
void measure_host_code_batch(const Setup& setup);
void measure_collective_batch(const Setup& setup);
void measure_shapes(const Setup& setup);
void measure_shapes_by_nvcc(const Setup& setup);
void measure_typos(const Setup& setup);
void measure_worker_memory(const Setup& setup);
void measure_ranks(const Setup& setup);
void measure_service(const Setup& setup);
void measure_drop_in(const Setup& setup);
void measure_kiln_nvcc(const Setup& setup);
void measure_blas(const Setup& setup);
void measure_gemm(const Setup& setup);
void measure_throughput(const Setup& setup);
void measure_fresh_compiles(const Setup& setup);
void measure_disk_hits(const Setup& setup);
void measure_dnn(const Setup& setup);
void measure_include_cost(const Setup& setup);
void measure_lookups(const Setup& setup);
void measure_launches(const Setup& setup);
void measure_graphs(const Setup& setup);
void measure_memory(const Setup& setup);
void measure_tuning(const Setup& setup);
void measure_fft(const Setup& setup);
void measure_random(const Setup& setup);
void measure_npp(const Setup& setup);
void measure_jpeg(const Setup& setup);
void measure_opengl(const Setup& setup);
void measure_storage(const Setup& setup);
void measure_scale(const Setup& setup);
void measure_remote_hits(const Setup& setup);
void measure_bundle_hits(const Setup& setup);
void measure_solver(const Setup& setup);
void measure_sparse(const Setup& setup);
void measure_algorithms(const Setup& setup);
void measure_transfers(const Setup& setup);
void measure_python(const Setup& setup);

/// Probes run in a fresh process, and print their figures on one line.
void probe_nvrtc_threads(const Arguments& arguments);
void probe_nvrtc_compile(const Arguments& arguments);
void probe_nvrtc_variants(const Arguments& arguments);
void probe_kiln_compile(const Arguments& arguments);
void probe_rank(const Arguments& arguments);
void probe_kiln_hit(const Arguments& arguments);
void probe_nvrtc_hit(const Arguments& arguments);
void probe_bare_load(const Arguments& arguments);
void probe_first_hit(const Arguments& arguments);
void probe_layer_hit(const Arguments& arguments);
void probe_kiln_memory(const Arguments& arguments);
void probe_driver_memory(const Arguments& arguments);

}  // namespace kiln::bench
