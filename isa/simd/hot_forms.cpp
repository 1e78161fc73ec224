#include "isa/simd/hot_forms.h"

#include <hwy/detect_targets.h>

#include <map>

namespace warpsim::simd {
namespace {

// Highway gives better targets lower bits.
std::map<InstructionSet, std::vector<HotForm>>& registry() {
  static std::map<InstructionSet, std::vector<HotForm>> forms;
  return forms;
}

// Highway's own test is in a library that spends 5 ms on timing the clock when it is loaded.
bool host_has([[maybe_unused]] InstructionSet set) {
#ifdef __x86_64__
  __builtin_cpu_init();
  return set == HWY_AVX3 ? __builtin_cpu_supports("x86-64-v4") : __builtin_cpu_supports("x86-64-v3");
#else
  return true;
#endif
}

// Whether `test` holds for any of the pieces.
template <class Test>
bool any_piece(std::string_view text, char separator, Test test) {
  for (size_t end = text.find(separator); end != std::string_view::npos; end = text.find(separator)) {
    if (test(text.substr(0, end))) return true;
    text.remove_prefix(end + 1);
  }
  return test(text);
}

bool spells(std::string_view pattern, std::string_view mnemonic) {
  size_t same = 0;
  while (same < pattern.size() && same < mnemonic.size() && pattern[same] == mnemonic[same]) ++same;
  if (same == pattern.size() || pattern[same] != '{') return same == pattern.size() && same == mnemonic.size();
  const size_t close = pattern.find('}', same);
  mnemonic.remove_prefix(same);
  return any_piece(pattern.substr(same + 1, close - same - 1), ',', [&](std::string_view choice) {
    return mnemonic.starts_with(choice) && spells(pattern.substr(close + 1), mnemonic.substr(choice.size()));
  });
}

}  // namespace

HotForms::HotForms(InstructionSet set, std::span<const HotForm> forms) {
  std::vector<HotForm>& known = registry()[set];
  known.insert(known.end(), forms.begin(), forms.end());
}

const std::vector<InstructionSet>& instruction_sets() {
  static const std::vector<InstructionSet> sets = [] {
    std::vector<InstructionSet> found;
    for (const auto& entry : registry()) {
      if (host_has(entry.first)) found.push_back(entry.first);
    }
    return found;
  }();
  return sets;
}

std::span<const HotForm> hot_forms_of(InstructionSet set) { return registry().at(set); }

Handler handler_for(const Shape& shape, InstructionSet set) {
  const auto spells_it = [&](std::string_view pattern) { return spells(pattern, shape.mnemonic); };
  for (const HotForm& form : hot_forms_of(set)) {
    if (form.results == shape.results && form.inputs == shape.inputs && any_piece(form.mnemonics, ' ', spells_it))
      return form.run;
  }
  return nullptr;
}

Handler fastest_handler_for(const Shape& shape) {
  return instruction_sets().empty() ? nullptr : handler_for(shape, instruction_sets().front());
}

void use_fastest_handler(const ptx::Mnemonic& mnemonic, Decoded& decoded) {
  if (decoded.op.run == nullptr) return;
  const Handler fastest = fastest_handler_for({mnemonic.text, decoded.results.size(), decoded.inputs.size()});
  if (fastest != nullptr) decoded.op.run = fastest;
}

}  // namespace warpsim::simd
