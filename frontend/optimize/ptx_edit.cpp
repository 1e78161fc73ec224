#include "frontend/optimize/ptx_edit.h"

#include <fmt/core.h>

#include <algorithm>

namespace warpsim {
namespace {

constexpr const char* kSpace = " \t\r\n";

std::string without_comments(std::string text) {
  for (size_t at = 0; (at = text.find_first_of("/\"", at)) != std::string::npos;) {
    size_t end = at + 1;
    if (text[at] == '"') {
      end = std::min(text.find_first_of("\"\n", at + 1), text.size() - 1) + 1;
    } else if (text.compare(at, 2, "//") == 0) {
      end = std::min(text.find('\n', at), text.size());
    } else if (text.compare(at, 2, "/*") == 0) {
      end = std::min(text.find("*/", at + 2), text.size() - 2) + 2;
    } else {
      ++at;
    }
    for (; at < end; ++at) text[at] = text[at] == '\n' ? '\n' : ' ';
  }
  return text;
}

}  // namespace

PtxEdit::PtxEdit(const ptx::Module& module)
    : original_(module.source.text), code_(without_comments(original_)), line_starts_{0} {
  u32 depth = 0;
  for (size_t at = 0; at < code_.size(); ++at) {
    if (code_[at] == '\n') line_starts_.push_back(at + 1);
    if (code_[at] == '{' && depth++ == 0) outer_braces_.push_back(at);
    if (code_[at] == '}') --depth;
  }
  for (u32 number = 0; code_.find(fresh_stem_) != std::string::npos; ++number)
    fresh_stem_ = fmt::format("w{}_", number);
}

size_t PtxEdit::offset_of(Location where) const { return line_starts_.at(where.line - 1) + where.column - 1; }

size_t PtxEdit::start_of(const ptx::Instruction& instruction) const {
  return instruction.guard ? code_.rfind('@', offset_of(instruction.where)) : offset_of(instruction.where);
}

size_t PtxEdit::end_of(const ptx::Instruction& instruction) const {
  return code_.find(';', offset_of(instruction.where)) + 1;
}

size_t PtxEdit::opening_brace(const ptx::Definition& function) const {
  return *std::prev(std::ranges::upper_bound(outer_braces_, offset_of(function.body.front().where)));
}

void PtxEdit::replace(const ptx::Instruction& instruction, const std::string& statements) {
  const size_t begin = start_of(instruction), end = end_of(instruction);
  const auto breaks = static_cast<size_t>(std::count(&code_[begin], &code_[end], '\n'));
  changes_.emplace(std::tuple(begin, end, true), std::string(breaks, '\n').insert(0, statements));
}

void PtxEdit::prepend(const ptx::Instruction& instruction, const std::string& statements) {
  changes_.emplace(std::tuple(start_of(instruction), start_of(instruction), true), statements);
}

void PtxEdit::append(const ptx::Instruction& instruction, const std::string& statements) {
  changes_.emplace(std::tuple(end_of(instruction), end_of(instruction), false), ' ' + statements);
}

void PtxEdit::declare(const ptx::Definition& function, const std::string& statements) {
  // Ahead of whatever has been put at the same place.
  const std::tuple place(opening_brace(function) + 1, opening_brace(function) + 1, false);
  changes_.emplace_hint(changes_.lower_bound(place), place, ' ' + statements);
}

void PtxEdit::set_register_cap(const ptx::Definition& kernel, u32 registers) {
  constexpr std::string_view kDirective = ".maxnreg";
  size_t begin = opening_brace(kernel), end = begin;
  if (kernel.max_registers) {
    begin = code_.rfind(kDirective, begin);
    end = code_.find_first_of(" \t\r\n{.", code_.find_first_not_of(kSpace, begin + kDirective.size()));
  }
  changes_.emplace(std::tuple(begin, end, true), fmt::format("{} {} ", kDirective, registers));
}

std::string PtxEdit::text() const {
  std::string text;
  size_t copied = 0;
  for (const auto& [range, replacement] : changes_) {
    text.append(original_, copied, std::get<0>(range) - copied).append(replacement);
    copied = std::get<1>(range);
  }
  return text.append(original_, copied);
}

}  // namespace warpsim
