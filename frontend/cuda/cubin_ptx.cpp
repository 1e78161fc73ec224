// ptxas blanks the .loc and .file lines of its copy. But it keeps two tables: from each address of machine code to a
// line of the source, and to a line of the PTX. Together they say what to write back.
#include "frontend/cuda/cubin_ptx.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <set>
#include <utility>

#include "frontend/cuda/line_table.h"
#include "support/elf.h"

namespace warpsim::cuda {

namespace {

using SourceLines = std::map<u32, std::vector<LineRow>>;  // by line of PTX; see chain_to

struct FunctionLines {
  std::vector<std::string> files;
  std::map<u64, std::vector<LineRow>> rows;  // by the function's symbol
};

FunctionLines lines_in(std::string_view cubin, const std::string& section) {
  const auto sections = elf::sections_from(cubin, section);
  LineTable table = sections.contains(section) ? read_line_table(sections.find(section)->second) : LineTable{};
  const std::map<u64, u64> symbols = elf::relocated_symbols(cubin, section);
  FunctionLines lines{std::move(table.files)};
  for (LineSequence& sequence : table.sequences) {
    const auto symbol = symbols.find(sequence.start_offset);
    if (symbol != symbols.end()) lines.rows.emplace(symbol->second, std::move(sequence.rows));
  }
  return lines;
}

// A row, after the calls through which it was inlined.
std::vector<LineRow> chain_to(const std::vector<LineRow>& rows, size_t last) {
  constexpr size_t kDeepest = 32;
  std::vector<LineRow> chain;
  for (size_t at = last + 1; at != 0 && at <= rows.size() && chain.size() < kDeepest; at = rows[at - 1].inlined_at) {
    if (rows[at - 1].file != LineRow::kNoFile) chain.push_back(rows[at - 1]);
  }
  std::ranges::reverse(chain);
  return chain;
}

std::string loc_directives(const std::vector<LineRow>& chain) {
  std::string text, call;
  for (const LineRow& row : chain) {
    const std::string place = fmt::format("{} {} 0", row.file + 1, row.line);
    text += fmt::format(".loc {}{} ", place, call);
    call = ", function_name $inlined, inlined_at " + place;
  }
  return text;
}

// By the section that holds the unit. The table of a cubin that has only one names none.
std::map<std::string, SourceLines> join_tables(const FunctionLines& source, const FunctionLines& ptx,
                                               const std::string& only_unit) {
  std::map<std::string, SourceLines> units;
  for (const auto& [function, instructions] : ptx.rows) {
    if (!source.rows.contains(function)) continue;
    const std::vector<LineRow>& rows = source.rows.at(function);
    size_t next = 0;
    for (const LineRow& instruction : instructions) {
      while (next < rows.size() && rows[next].address <= instruction.address) ++next;
      if (next == 0) continue;
      const std::string& unit = instruction.file != LineRow::kNoFile ? ptx.files[instruction.file] : only_unit;
      units[unit].emplace(instruction.line, chain_to(rows, next - 1));
    }
  }
  return units;
}

// Each .loc goes on the last blank line between statements before its instruction, so no line of PTX moves.
// In `text`, lines end in a zero byte.
std::string with_source_lines(std::string_view text, const SourceLines& lines, const std::vector<std::string>& files) {
  std::string out;
  std::set<u32> used_files;
  size_t blank = std::string::npos;  // in `out`
  bool is_between_statements = false;
  for (u32 number = 1; !text.empty(); ++number) {
    const std::string_view line = text.substr(0, text.find('\0'));
    text.remove_prefix(std::min(line.size() + 1, text.size()));
    const std::string_view code = line.substr(0, line.find("//"));
    const size_t last = code.find_last_not_of(" \t\r");
    if (line.empty() && is_between_statements) blank = out.size();
    if (last != std::string_view::npos) is_between_statements = std::string_view(";:{}").find(code[last]) != code.npos;
    if (code.find(".entry") != code.npos || code.find(".func") != code.npos) blank = std::string::npos;

    if (const auto found = lines.find(number); found != lines.end() && blank != std::string::npos) {
      out.insert(std::exchange(blank, std::string::npos), loc_directives(found->second));
      for (const LineRow& row : found->second) used_files.insert(row.file);
    }
    out.append(line).push_back('\n');
  }
  for (const u32 file : used_files) {
    std::string path = files[file];
    std::ranges::replace_if(path, [](char c) { return c == '"' || c == '\\' || c == '\n'; }, '?');
    out += fmt::format(".file {} \"{}\"\n", file + 1, path);
  }
  // For ptxas, should a capture of this kernel be run on a card.
  if (!used_files.empty()) out += ".section .debug_str\n{\n$inlined:\n.b8 0\n}\n";
  return out;
}

}  // namespace

std::vector<std::string> ptx_carried_by(std::string_view cubin) {
  const auto texts = elf::sections_from(cubin, ".nv_debug_ptx_txt");
  if (texts.empty()) return {};
  const FunctionLines source = lines_in(cubin, ".debug_line");
  auto lines =
      join_tables(source, lines_in(cubin, ".nv_debug_line_sass"), texts.size() == 1 ? texts.begin()->first : "");
  std::vector<std::string> units;
  units.reserve(texts.size());
  for (const auto& [section, text] : texts) units.push_back(with_source_lines(text, lines[section], source.files));
  return units;
}

}  // namespace warpsim::cuda
