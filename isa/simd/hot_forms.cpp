#include "isa/simd/hot_forms.h"

#include <hwy/detect_targets.h>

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

template <class Visit>
void for_each_piece(std::string_view text, char separator, Visit visit) {
  for (size_t end = text.find(separator); end != std::string_view::npos; end = text.find(separator)) {
    visit(text.substr(0, end));
    text.remove_prefix(end + 1);
  }
  visit(text);
}

void add_spellings(Handlers& handlers, const HotForm& form, std::string start, std::string_view rest) {
  const size_t open = rest.find('{'), close = rest.find('}');
  start += rest.substr(0, open);
  if (open == std::string_view::npos) {
    handlers.emplace(Shape{std::move(start), form.results, form.inputs}, form.run);
    return;
  }
  for_each_piece(rest.substr(open + 1, close - open - 1), ',', [&](std::string_view choice) {
    add_spellings(handlers, form, start + std::string(choice), rest.substr(close + 1));
  });
}

}  // namespace

HotForms::HotForms(InstructionSet set, std::span<const HotForm> forms) {
  std::vector<HotForm>& known = registry()[set];
  known.insert(known.end(), forms.begin(), forms.end());
}

std::vector<InstructionSet> instruction_sets() {
  std::vector<InstructionSet> sets;
  for (const auto& entry : registry()) {
    if (host_has(entry.first)) sets.push_back(entry.first);
  }
  return sets;
}

Handlers handlers_for(InstructionSet set) {
  Handlers handlers;
  for (const HotForm& form : registry().at(set)) {
    for_each_piece(form.mnemonics, ' ', [&](std::string_view pattern) { add_spellings(handlers, form, {}, pattern); });
  }
  return handlers;
}

const Handlers& best_handlers() {
  static const Handlers handlers = [] {
    const std::vector<InstructionSet> sets = instruction_sets();
    return sets.empty() ? Handlers{} : handlers_for(sets.front());
  }();
  return handlers;
}

void use_fastest_handler(const ptx::Mnemonic& mnemonic, Decoded& decoded) {
  if (decoded.op.run == nullptr) return;
  const auto found = best_handlers().find({mnemonic.text, decoded.results.size(), decoded.inputs.size()});
  if (found != best_handlers().end()) decoded.op.run = found->second;
}

}  // namespace warpsim::simd
