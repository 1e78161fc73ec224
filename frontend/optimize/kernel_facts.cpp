#include "frontend/optimize/kernel_facts.h"

#include <algorithm>
#include <cstring>

namespace warpsim {
namespace {

template <class Word>
Word parameter_word(const LaunchNote& launch, u32 offset) {
  Word word = 0;
  if (offset + sizeof word <= launch.parameters.size()) std::memcpy(&word, &launch.parameters[offset], sizeof word);
  return word;
}

}  // namespace

double FunctionFacts::runs_of(u32 line) const {
  const auto found = line_counts->find(line);
  return found != line_counts->end() ? static_cast<double>(found->second) : 0;
}

std::optional<u32> FunctionFacts::constant_word(u32 parameter) const {
  std::optional<u32> word;
  for (const LaunchNote* launch : launches) {
    if (word && word != parameter_word<u32>(*launch, parameter)) return std::nullopt;
    word = parameter_word<u32>(*launch, parameter);
  }
  return word;
}

bool FunctionFacts::is_pointer(u32 parameter) const {
  return std::ranges::any_of(launches, [&](const LaunchNote* launch) { return launch->buffers.contains(parameter); });
}

u64 FunctionFacts::alignment(u32 parameter) const {
  u64 bits = 256;  // all that cudaMalloc promises
  for (const LaunchNote* launch : launches) bits |= parameter_word<u64>(*launch, parameter);
  return u64{1} << std::countr_zero(bits);
}

bool FunctionFacts::have_met(u32 parameter, u32 other) const {
  return std::ranges::any_of(launches, [&](const LaunchNote* launch) {
    const auto first = launch->buffers.find(parameter), second = launch->buffers.find(other),
               none = launch->buffers.end();
    return first != none && second != none && first->second == second->second;
  });
}

bool FunctionFacts::has_pointed_into(u32 parameter, const std::string& buffer) const {
  return std::ranges::any_of(launches, [&](const LaunchNote* launch) {
    const auto found = launch->buffers.find(parameter);
    return found != launch->buffers.end() && found->second == buffer;
  });
}

std::optional<u32> parameter_offset(const ptx::Definition& kernel, const ptx::Operand& address) {
  if (!kernel.is_kernel || address.parts.empty() || address.parts[0].kind != ptx::Operand::Kind::variable) return {};
  u64 offset = 0;
  for (const ptx::Operand& parameter : kernel.parameters) {
    const ptx::Variable& variable = kernel.variables[parameter.index];
    offset = round_up(offset, variable.alignment);
    if (parameter.index == address.parts[0].index) return static_cast<u32>(offset + address.value);
    offset += variable.bytes;
  }
  return {};
}

}  // namespace warpsim
