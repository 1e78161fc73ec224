#include "frontend/cuda/code.h"

#include <dlfcn.h>

#include <algorithm>
#include <fstream>
#include <sstream>

#include "frontend/code/link.h"
#include "frontend/cuda/grid_barrier.h"
#include "frontend/replay/ptx_substitutes.h"
#include "isa/syntax/parser.h"

namespace warpsim::cuda {

namespace {

// A kernel's own directives win over the options, unless the options say otherwise.
void apply(const CompileOptions& options, const Config& config, ptx::Function& kernel) {
  const auto set = [&options](auto& directive, u32 value) {
    if (value != 0 && (!directive || options.overrides_directives != 0))
      directive = std::decay_t<decltype(*directive)>{value};
  };
  set(kernel.max_registers, options.max_registers);
  if (options.least_threads != 0) set(kernel.max_registers, config.sm.registers / options.least_threads);
  if (!kernel.required_threads) set(kernel.max_threads, options.max_threads);
  set(kernel.min_blocks, options.min_blocks);
}

bool needs_grid_barrier(const ptx::Module& unit) {
  return std::ranges::any_of(unit.functions, [](const ptx::Function& function) {
    return !function.is_defined && function.name.starts_with(kGridBarrierPrefix);
  });
}

}  // namespace

void Library::parse(const Config& config) {
  if (name_.empty()) name_ = binary_holding(image_);
  DeviceCode code = read_device_code(image_, config.compute_capability, name_);
  std::vector<ptx::Module> units;
  units.reserve(code.units.size());
  const std::string name = name_.ends_with(".ptx") ? name_ : name_ + " (PTX)";
  for (std::string& text : code.units) units.push_back(ptx::parse({name, std::move(text)}));
  if (std::ranges::any_of(units, needs_grid_barrier)) units.push_back(ptx::parse({name, std::string(kGridBarrierPtx)}));
  ptx::Module module = link(std::move(units));
  substitute_module(module, image_, code.registers);

  for (ptx::Function& function : module.functions) {
    if (function.is_kernel) apply(code.options.value_or(options_), config, function);
  }
  for (const ptx::Variable& variable : module.variables) {
    if (variable.space == ptx::Space::constant) constant_bytes_ += variable.bytes;
  }
  source_ = std::make_shared<const ptx::Module>(std::move(module));
  registers_ = std::move(code.registers);
}

LoadedModule& Library::load(Driver& driver, u32 device) {
  if (module_ != nullptr) return *module_;
  if (error_) std::rethrow_exception(error_);
  try {
    if (source_ == nullptr) parse(driver.config());
  } catch (const InputError&) {
    error_ = std::current_exception();
    throw;
  }
  module_ = &driver.load(source_, {}, device);
  for (const auto& [name, pointer] : managed_pointers_) {
    *pointer = pointer_to(module_->variable_addresses()[module_->variable_named(name)]);
  }
  return *module_;
}

void Library::unload(Driver& driver) {
  const LoadedModule* module = module_;
  forget_module();
  if (module != nullptr) driver.unload(*module);
}

void Library::release_variables_on(u32 device) {
  if (module_ == nullptr) return;
  module_->release_variables_on(device);
  for (auto& [name, kernel] : kernels_) kernel.prepared.erase(device);
}

void Library::forget_module() {
  module_ = nullptr;
  for (auto& [name, kernel] : kernels_) kernel.prepared.clear();
}

bool Library::has_kernel(Driver& driver, u32 device, const std::string& name) {
  return load(driver, device).source().kernel_named(name) || registers_.contains(name);
}

Kernel& Library::kernel(const std::string& name) {
  return kernels_.try_emplace(name, Kernel{this, name}).first->second;
}

const Launch& Library::prepare(Driver& driver, u32 device, Kernel& kernel, std::optional<u32> registers) {
  if (const auto found = kernel.prepared.find(device); found != kernel.prepared.end()) return found->second;
  const std::optional<u32> index = load(driver, device).source().kernel_named(kernel.name);
  if (!index) {
    throw NoUsablePtx(
        name_ + " holds no PTX for the kernel " + kernel.name,
        "it was linked from a unit of machine code; compile that with -lineinfo, or under `warpsim exec`");
  }
  if (!registers && registers_.contains(kernel.name)) registers = registers_.at(kernel.name);
  const Launch& launch =
      kernel.prepared.emplace(device, driver.prepare(*module_, *index, registers, device)).first->second;
  for (const LinkedFunction& function : launch.program->functions) {
    kernel.uses_heap |= function.builtin == Builtin::malloc || function.builtin == Builtin::free;
    kernel.uses_printf |= function.builtin == Builtin::vprintf;
  }
  return launch;
}

Symbol Library::symbol(Driver& driver, u32 device, const std::string& name) {
  LoadedModule& module = load(driver, device);
  const std::optional<u32> index = source_->variable_named(name);
  require(index.has_value(), cudaErrorSymbolNotFound);
  const ptx::Variable& variable = source_->variables[*index];
  return {module.variable_addresses_on(device)[*index], variable.bytes, variable.is_managed};
}

std::string read_code_file(const char* path) {
  std::ifstream file(&at(path), std::ios::binary);
  std::ostringstream bytes;
  require(static_cast<bool>(bytes << file.rdbuf()), cudaErrorFileNotFound);
  require_whole_image(bytes.view(), path);
  return std::move(bytes).str();
}

std::string_view path_of_binary_holding(const void* address) {
  Dl_info info{};
  return dladdr(address, &info) != 0 && info.dli_fname != nullptr ? info.dli_fname : "the program";
}

std::string binary_holding(const void* address) {
  const std::string_view path = path_of_binary_holding(address);
  return std::string(path.substr(path.rfind('/') + 1));
}

}  // namespace warpsim::cuda
