#pragma once

#include <map>
#include <optional>
#include <span>

#include "isa/lower/lower.h"
#include "sim/exec/address_space.h"

namespace warpsim {

using VariableAddresses = std::map<std::string, u64>;  // by name

// A module on the devices: the kernels lowered so far, and on each GPU that has used it, each global and const variable
// in a region of its own. They all share its managed variables.
class LoadedModule {
 public:
  // Variables that are `allocated` already stay as they are. Throws DriverError if there is no room for the others.
  LoadedModule(std::shared_ptr<const ptx::Module> module, AddressSpace& memory, VariableAddresses allocated = {},
               u32 device = 0);
  LoadedModule(const LoadedModule&) = delete;
  LoadedModule& operator=(const LoadedModule&) = delete;
  ~LoadedModule();

  const ptx::Module& source() const { return *module_; }
  // On the GPU that it was loaded on.
  std::span<const u64> variable_addresses() const { return {on_first_device_.get(), module_->variables.size()}; }
  // It may allocate them, and throws as the constructor does.
  const std::shared_ptr<u64[]>& variable_addresses_on(u32 device);
  // They start afresh if that GPU uses it again.
  void release_variables_on(u32 device);

  // These throw DriverError if there is none of that name.
  u32 kernel_named(const std::string& name) const;
  u32 variable_named(const std::string& name) const;

  const std::shared_ptr<const Program>& program(u32 kernel, const Target& target, const LowerOptions& options);

 private:
  void initialise(const ptx::Variable& variable, u64 address, const u64* addresses) const;

  std::shared_ptr<const ptx::Module> module_;
  AddressSpace& memory_;
  VariableAddresses allocated_;                      // with the managed ones, once it has allocated those
  std::vector<u64> managed_;                         // that it has allocated
  std::map<u32, std::shared_ptr<u64[]>> addresses_;  // by device
  std::shared_ptr<u64[]> on_first_device_;
  std::map<std::pair<u32, std::optional<u32>>, std::shared_ptr<const Program>> programs_;
};

}  // namespace warpsim
