#include "sim/host/loaded_module.h"

#include <fmt/core.h>

#include <algorithm>

#include "sim/host/work.h"

namespace warpsim {

namespace {

bool lives_in_device_memory(const ptx::Variable& variable) {
  return variable.space == ptx::Space::global || variable.space == ptx::Space::constant;
}

RegionKind kind_of(const ptx::Variable& variable) {
  if (variable.is_managed) return RegionKind::managed;
  return variable.space == ptx::Space::constant ? RegionKind::constant : RegionKind::device;
}

template <class Item, class Eligible>
[[noreturn]] void fail_not_found(const std::vector<Item>& items, Eligible eligible, const std::string& name,
                                 std::string_view what, const ptx::Module& module) {
  std::vector<std::string> known;
  for (const Item& item : items) {
    if (eligible(item)) known.push_back(item.name);
  }
  throw DriverError(DriverError::Kind::not_found, fmt::format("{} has no {} '{}'", module.source.name, what, name),
                    did_you_mean(name, known));
}

}  // namespace

LoadedModule::LoadedModule(std::shared_ptr<const ptx::Module> module, AddressSpace& memory, VariableAddresses allocated,
                           u32 device)
    : module_(std::move(module)), memory_(memory), allocated_(std::move(allocated)) {
  on_first_device_ = variable_addresses_on(device);
}

LoadedModule::~LoadedModule() {
  while (!addresses_.empty()) release_variables_on(addresses_.begin()->first);
  for (const u64 address : managed_) memory_.release(address);
}

const std::shared_ptr<u64[]>& LoadedModule::variable_addresses_on(u32 device) {
  if (const auto found = addresses_.find(device); found != addresses_.end()) return found->second;
  const auto addresses = std::make_shared<u64[]>(module_->variables.size());
  std::vector<u32> fresh;
  for (u32 i = 0; i < module_->variables.size(); ++i) {
    const ptx::Variable& variable = module_->variables[i];
    if (!lives_in_device_memory(variable)) continue;
    if (const auto given = allocated_.find(variable.name); given != allocated_.end()) {
      addresses[i] = given->second;
      continue;
    }
    const Region* region = memory_.allocate(std::max<u64>(variable.bytes, 1), kind_of(variable), variable.name,
                                            RegionOwner::module, device);
    if (region == nullptr) {
      for (const u32 other : fresh) memory_.release(addresses[other]);
      throw DriverError(DriverError::Kind::out_of_memory,
                        fmt::format("no room for the {} bytes of variable '{}'", variable.bytes, variable.name));
    }
    addresses[i] = region->address;
    fresh.push_back(i);
  }
  for (const u32 i : fresh) {
    const ptx::Variable& variable = module_->variables[i];
    initialise(variable, addresses[i], addresses.get());
    if (variable.is_managed) managed_.push_back(allocated_[variable.name] = addresses[i]);
  }
  return addresses_[device] = addresses;
}

void LoadedModule::release_variables_on(u32 device) {
  const auto gone = addresses_.extract(device);
  for (u32 i = 0; gone && i < module_->variables.size(); ++i) {
    const ptx::Variable& variable = module_->variables[i];
    if (lives_in_device_memory(variable) && !allocated_.contains(variable.name)) memory_.release(gone.mapped()[i]);
  }
}

void LoadedModule::initialise(const ptx::Variable& variable, u64 address, const u64* addresses) const {
  u8* bytes = memory_.find(address)->host;
  std::ranges::copy(variable.initial, bytes);
  for (const ptx::Relocation& relocation : variable.relocations) {
    const ptx::Operand& target = relocation.target;
    const u64 base = target.kind == ptx::Operand::Kind::function
                         ? address_map::kFunctionBegin + target.index * address_map::kFunctionStride
                         : addresses[target.index];
    const u64 value = (base + static_cast<u64>(target.value)) >> relocation.shift;
    for (u32 i = 0; i < relocation.bytes; ++i) bytes[relocation.offset + i] = static_cast<u8>(value >> 8 * i);
  }
  memory_.mark_written(address, variable.bytes);
}

u32 LoadedModule::kernel_named(const std::string& name) const {
  if (const std::optional<u32> index = module_->kernel_named(name)) return *index;
  const auto is_kernel = [](const ptx::Function& function) { return function.is_kernel && function.is_defined; };
  fail_not_found(module_->functions, is_kernel, name, "kernel", *module_);
}

u32 LoadedModule::variable_named(const std::string& name) const {
  if (const std::optional<u32> index = module_->variable_named(name)) return *index;
  fail_not_found(module_->variables, lives_in_device_memory, name, ".global or .const variable", *module_);
}

const std::shared_ptr<const Program>& LoadedModule::program(u32 kernel, const Target& target,
                                                            const LowerOptions& options) {
  const std::pair key{kernel, options.registers};
  if (!programs_.contains(key)) programs_.emplace(key, lower(module_, kernel, target, options));
  return programs_.at(key);
}

}  // namespace warpsim
