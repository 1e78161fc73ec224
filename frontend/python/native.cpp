// warpsim._native: the public C++ API, for the Python package to wrap. _native.pyi declares it.
#include <nanobind/nanobind.h>
#include <nanobind/stl/array.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include <algorithm>
#include <chrono>

#include "frontend/api/warpsim.h"

namespace warpsim::api {
namespace {

namespace nb = nanobind;
using Unlocked = nb::call_guard<nb::gil_scoped_release>;
using Extents = std::array<u32, 3>;

Dim3 dim3(const Extents& extents) { return {extents[0], extents[1], extents[2]}; }

// Lets Python run its signal handlers now and then. What they raise ends the launch.
class SignalPoll {
 public:
  void operator()(const Progress& /*progress*/) {
    const auto now = std::chrono::steady_clock::now();
    if (now < next_) return;
    next_ = now + std::chrono::milliseconds(50);
    const nb::gil_scoped_acquire locked;
    if (PyErr_CheckSignals() != 0) throw nb::python_error();
  }

 private:
  std::chrono::steady_clock::time_point next_;
};

Argument argument_of(nb::handle value) {
  if (nb::isinstance<nb::float_>(value)) return nb::cast<double>(value);
  if (nb::isinstance<nb::int_>(value)) {
    return value < nb::int_(0) ? Argument(nb::cast<s64>(value)) : Argument(nb::cast<u64>(value));
  }
  const auto bytes = nb::cast<nb::bytes>(value);
  return std::vector<u8>(bytes.c_str(), bytes.c_str() + bytes.size());
}

Report launch(Gpu& gpu, const Module& module, const std::string& kernel, const Extents& grid, const Extents& block,
              u32 shared, const std::optional<Extents>& cluster, std::optional<u32> registers, bool cooperative,
              const nb::list& values) {
  std::vector<Argument> arguments;
  for (const nb::handle value : values) arguments.push_back(argument_of(value));
  LaunchOptions options{dim3(grid), dim3(block), shared, {}, registers, cooperative};
  if (cluster) options.cluster = dim3(*cluster);
  const nb::gil_scoped_release unlocked;
  return gpu.launch(module, kernel, options, arguments);
}

// Innermost dimension first. The package has checked that the lengths agree.
nb::bytes encode_tensor_map(u64 address, const std::string& type, const std::vector<u64>& dims,
                            const std::vector<u64>& strides, const std::vector<u16>& box, u8 swizzle, bool nan) {
  if (dims.empty() || std::max({dims.size(), strides.size() + 1, box.size()}) > TensorMap::kMaxRank) {
    throw InputError("a tensor map has 1 to 5 dimensions");
  }
  TensorMap map{.address = address,
                .rank = static_cast<u8>(dims.size()),
                .type = ptx::type_named(type).value_or(ptx::Type::pred),
                .swizzle_bytes = swizzle,
                .fill_with_nan = nan};
  std::ranges::copy(dims, map.dims.begin());
  std::ranges::copy(strides, map.strides.begin());
  std::ranges::copy(box, map.box.begin());
  if (const std::string problem = find_tensor_map_problem(map); !problem.empty()) throw InputError(problem);
  return nb::bytes(&map, sizeof map);
}

// What kernels print, and the source lines that messages quote, need not be UTF-8.
nb::str lenient_text(std::string_view text) {
  return nb::steal<nb::str>(PyUnicode_DecodeUTF8(text.data(), static_cast<Py_ssize_t>(text.size()), "replace"));
}

void translate_errors(const std::exception_ptr& thrown, void* /*payload*/) {
  const auto raise = [](const char* name, const std::exception& error) {
    PyErr_SetObject(nb::module_::import_("warpsim.errors").attr(name).ptr(), lenient_text(error.what()).ptr());
  };
  try {
    std::rethrow_exception(thrown);
  } catch (const InputError& error) {
    raise("InputError", error);
  } catch (const KernelFault& fault) {
    raise("KernelFault", fault);
  }
}

void construct(Gpu* gpu, const std::string& config, const std::vector<std::string>& overrides, u8 mode, u32 jobs,
               u64 seed, bool sanitize, bool stray_reads, std::optional<u64> max_instructions,
               std::optional<u64> max_cycles) {
  new (gpu) Gpu(config, overrides,
                {.mode = static_cast<Mode>(mode),
                 .jobs = jobs,
                 .seed = seed,
                 .sanitize = sanitize,
                 .allow_stray_reads = stray_reads,
                 .max_instructions = max_instructions,
                 .max_cycles = max_cycles,
                 .on_progress = SignalPoll()});
}

// Addresses on both sides are plain integers here.
void bind_memory(nb::class_<Gpu>& type) {
  type.def("allocate", [](Gpu& gpu, u64 bytes, const std::string& name) { return gpu.allocate(bytes, name).address; })
      .def("release", [](Gpu& gpu, u64 address) { gpu.release({address}); })
      .def("symbol",
           [](Gpu& gpu, const Module& module, const std::string& name) { return gpu.symbol(module, name).address; })
      .def(
          "copy_to_device",
          [](Gpu& gpu, u64 device, u64 host, u64 bytes) {
            gpu.copy_to_device({device}, reinterpret_cast<const void*>(host), bytes);
          },
          Unlocked())
      .def(
          "copy_to_host",
          [](Gpu& gpu, u64 device, u64 host, u64 bytes) {
            gpu.copy_to_host(reinterpret_cast<void*>(host), {device}, bytes);
          },
          Unlocked())
      .def(
          "differs",
          [](const Gpu& gpu, u64 device, u64 host, u64 bytes) {
            return !std::ranges::equal(gpu.peek({device}, bytes), std::span(reinterpret_cast<const u8*>(host), bytes));
          },
          Unlocked());
}

void bind(nb::module_& native) {
  nb::register_exception_translator(translate_errors);
  native.def("version", &version).def("builtin_gpus", &builtin_gpus).def("encode_tensor_map", &encode_tensor_map);
  nb::class_<Module>(native, "Module")
      .def_static("from_text", &Module::from_text, Unlocked())
      .def("kernels", &Module::kernels)
      .def("parameter_sizes", &Module::parameter_sizes);
  nb::class_<Report>(native, "Report")
      .def_static("from_json", &Report::from_json)
      .def("json", &Report::json)
      .def("text", &Report::text)
      .def("html", &Report::html);
  nb::class_<Gpu> type(native, "Gpu");
  type.def("__init__", &construct)
      .def("load", &Gpu::load, Unlocked())
      .def("launch", &launch)
      .def("set_cold_caches", &Gpu::set_cold_caches)
      .def("report", &Gpu::report, Unlocked())
      .def("take_printed", [](Gpu& gpu) { return lenient_text(gpu.take_printed()); })
      .def("take_warnings", &Gpu::take_warnings)
      .def("reset", &Gpu::reset, Unlocked());
  bind_memory(type);
}

}  // namespace
}  // namespace warpsim::api

NB_MODULE(_native, native) {
  nanobind::set_leak_warnings(false);  // Triton keeps its driver, and so a Gpu, past the interpreter's end
  warpsim::api::bind(native);
}
