#include "isa/syntax/skim.h"

#include <algorithm>
#include <array>

#include "isa/syntax/lexer.h"

namespace warpsim::ptx {
namespace {

constexpr size_t kNotClosed = std::string_view::npos;

using CharacterSet = std::array<bool, 256>;

bool contains(const CharacterSet& set, char c) { return set[static_cast<u8>(c)]; }

constexpr CharacterSet kMattersToSkim = [] {
  CharacterSet set{};
  for (const char c : std::string_view("{}/\"#.\n")) set[static_cast<u8>(c)] = true;
  return set;
}();

// If a comment or a string starts at `at`, where it ends; otherwise `at`.
size_t past_comment_or_string(std::string_view text, size_t at) {
  const std::string_view rest = text.substr(at);
  if (rest.starts_with("//") || rest.starts_with('#')) return std::min(text.find('\n', at), text.size());
  if (rest.starts_with("/*")) {
    const size_t close = text.find("*/", at + 2);
    return close != std::string_view::npos ? close + 2 : kNotClosed;
  }
  if (!rest.starts_with('"')) return at;
  for (++at; at < text.size() && text[at] != '\n'; at += text[at] == '\\' ? 2 : 1) {
    if (text[at] == '"') return at + 1;
  }
  return kNotClosed;
}

std::string_view word_at(std::string_view text, size_t at) {
  size_t end = at + 1;
  while (end < text.size() && is_word_character(text[end])) ++end;
  return text.substr(at, end - at);
}

bool declares_for_module(std::string_view directive) {
  static constexpr auto kDirectives = std::to_array<std::string_view>(
      {".global", ".const", ".tex", ".func", ".entry", ".file", ".target", ".extern", ".visible", ".weak", ".common"});
  return std::ranges::find(kDirectives, directive) != kDirectives.end();
}

// `initials` holds the first letters of the functions' names, which rule out most words without a look-up.
bool may_take_address(const Module& module, const Function& function, const CharacterSet& initials) {
  const std::string_view text = std::string_view(module.source.text).substr(0, function.text.end);
  const NameMap<Symbol>& names = module.units[function.unit].names;
  bool in_call = false;
  for (size_t at = text.find('{', function.text.begin); at < text.size();) {
    const char c = text[at];
    if (c == '/' || c == '"' || c == '#') {
      at = std::max(past_comment_or_string(text, at), at + 1);
    } else if (is_word_character(c) || c == '%' || c == '.') {
      const std::string_view word = word_at(text, at);
      at += word.size();
      if (word == "call") {
        // It might also be the name of a label or a register.
        const size_t next = text.find_first_not_of(" \t", at);
        in_call = next < text.size() && text[next] != ':' && text[next] != ',';
      } else if (!in_call && contains(initials, c)) {
        const auto found = names.find(word);
        if (found != names.end() && found->second.kind == Operand::Kind::function) return true;
      }
    } else {
      in_call = in_call && c != ';';
      ++at;
    }
  }
  return false;
}

}  // namespace

std::optional<SkimmedBlock> skim_block(std::string_view text, size_t begin) {
  u32 line_ends = 0;
  u64 depth = 1;
  for (size_t at = begin; at < text.size(); ++at) {
    if (!contains(kMattersToSkim, text[at])) continue;
    switch (text[at]) {
      case '\n': ++line_ends; break;
      case '{': ++depth; break;
      case '}':
        if (--depth == 0) return SkimmedBlock{at + 1, line_ends};
        break;
      case '.':
        // A dot that follows a word starts a modifier, as in ld.global.
        if (!is_word_character(text[at - 1]) && declares_for_module(word_at(text, at))) return std::nullopt;
        break;
      default: {
        const size_t end = past_comment_or_string(text, at);
        if (end == kNotClosed) return std::nullopt;
        line_ends += static_cast<u32>(std::ranges::count(text.substr(at, end - at), '\n'));
        at = std::max(at, end - 1);
      }
    }
  }
  return std::nullopt;
}

std::vector<u32> functions_that_may_take_addresses(const Module& module) {
  CharacterSet initials{};
  for (const Unit& unit : module.units) {
    for (const auto& [name, symbol] : unit.names) {
      if (symbol.kind == Operand::Kind::function) initials[static_cast<u8>(name[0])] = true;
    }
  }
  std::vector<u32> found;
  for (u32 index = 0; index < module.functions.size(); ++index) {
    const Function& function = module.functions[index];
    if (function.is_defined && may_take_address(module, function, initials)) found.push_back(index);
  }
  return found;
}

}  // namespace warpsim::ptx
