// The linker. It checks the units' symbols as they come, and gives out their PTX, which is joined when it is loaded.
#include <fmt/core.h>

#include <set>

#include "frontend/cuda/api/libraries.h"
#include "frontend/cuda/driver/adapt.h"
#include "isa/lower/link.h"
#include "isa/syntax/parser.h"
#include "support/elf.h"

using namespace warpsim;
using namespace warpsim::cuda;

namespace {

struct Linker {
  JitOptions options;
  std::vector<std::string> units;
  std::set<std::string> needed;
  std::unordered_map<std::string, bool> defined;  // and whether strongly
  bool has_device_runtime = false;
  std::string output;
};

Handles<Linker>& linkers() {
  static auto* const all = new Handles<Linker>;
  return *all;
}

[[noreturn]] void refuse_symbol(Context& c, const Linker& linker, std::string_view name, std::string_view problem) {
  const std::string message = fmt::format("error: linking: '{}' {}", name, problem);
  linker.options.log_error(message);
  c.session().say_once(message);
  throw Failure{cudaErrorInvalidSource};
}

void note_symbols(Context& c, Linker& linker, const ptx::Module& unit) {
  const auto note = [&](const std::string& name, ptx::Linkage linkage, bool is_defined) {
    if (!is_defined) {
      linker.needed.insert(name);
    } else if (linkage == ptx::Linkage::visible) {
      if (std::exchange(linker.defined[name], true)) refuse_symbol(c, linker, name, "is defined twice");
    } else if (linkage != ptx::Linkage::internal) {
      linker.defined.emplace(name, false);
    }
  };
  for (const ptx::Function& function : unit.functions) {
    if (ir::builtin_named(function.name) == Builtin::none) note(function.name, function.linkage, function.is_defined);
  }
  for (const ptx::Variable& variable : unit.variables) {
    if (variable.space != ptx::Space::shared) note(variable.name, variable.linkage, !variable.is_extern());
  }
}

void add_image(Context& c, Linker& linker, const std::string& bytes, const std::string& name,
               const JitOptions& options) {
  require_whole_image(bytes, name);
  const DeviceCode code = read_device_code(bytes.c_str(), c.config().compute_capability, name);
  for (const std::string& text : code.units) {
    try {
      note_symbols(c, linker, ptx::parse({name, text}));
    } catch (const InputError& error) {
      options.log_error(error.what());
      refuse_code(c, error, code, linker.options);
    }
    linker.units.push_back(text);
  }
}

void add_input(Context& c, Linker& linker, CUjitInputType type, const std::string& bytes, const char* name,
               const JitOptions& options) {
  require(is_within(type, CU_JIT_NUM_INPUT_TYPES - 1));
  if (type == CU_JIT_INPUT_NVVM) throw Unsupported{"giving LTO-IR to the driver's linker, and not to nvJitLink,"};
  require(type != CU_JIT_INPUT_LIBRARY || bytes.starts_with("!<arch>"), cudaErrorUnknown);
  require((type != CU_JIT_INPUT_CUBIN && type != CU_JIT_INPUT_OBJECT) || bytes.starts_with('\177'),
          cudaErrorInvalidKernelImage);
  const std::string shown = name != nullptr ? name : "the linker's input";
  if (type == CU_JIT_INPUT_LIBRARY && bytes.find("cuda_device_runtime.o") != std::string::npos) {
    // The simulator has these functions itself.
    linker.has_device_runtime = true;
  } else if (type == CU_JIT_INPUT_LIBRARY || type == CU_JIT_INPUT_OBJECT) {
    for (const std::string& fatbin : elf::linkable_fatbins(bytes)) add_image(c, linker, fatbin, shown, options);
  } else {
    add_image(c, linker, bytes, shown, options);
  }
  linker.options.add_limits(options.compile());
}

}  // namespace

CUresult cuLinkCreate(unsigned count, CUjit_option* options, void** values, CUlinkState* linker) {
  return drive([&](Context& c) {
    c.current();
    linkers().add(linker, {JitOptions(options, values, count)});
  });
}
CUresult cuLinkAddData(CUlinkState linker, CUjitInputType type, void* data, size_t bytes, const char* name,
                       unsigned count, CUjit_option* options, void** values) {
  return drive([&](Context& c) {
    add_input(c, linkers()[linker], type, {&at(static_cast<char*>(data)), bytes}, name, {options, values, count});
  });
}
CUresult cuLinkAddFile(CUlinkState linker, CUjitInputType type, const char* path, unsigned count, CUjit_option* options,
                       void** values) {
  return drive(
      [&](Context& c) { add_input(c, linkers()[linker], type, read_code_file(path), path, {options, values, count}); });
}
CUresult cuLinkComplete(CUlinkState handle, void** image, size_t* bytes) {
  return drive([&](Context& c) {
    Linker& linker = linkers()[handle];
    for (const std::string& name : linker.needed) {
      const bool is_device_runtime =
          linker.has_device_runtime && (name.starts_with("cuda") || name.starts_with("__cuda"));
      if (!linker.defined.contains(name) && !is_device_runtime) refuse_symbol(c, linker, name, "is not defined");
    }
    linker.output = pack_units(linker.units, linker.options.compile());
    at(image) = linker.output.data();
    offer(bytes, linker.output.size());
  });
}
CUresult cuLinkDestroy(CUlinkState linker) {
  return drive([&](Context&) { linkers().remove(linker); });
}
