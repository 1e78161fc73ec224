#include "frontend/debug/code_map.h"

#include <algorithm>
#include <charconv>
#include <filesystem>

#include "isa/syntax/readable_name.h"
#include "isa/syntax/source_file.h"

namespace warpsim::debug {
namespace {

bool names_file(std::string_view written, std::string_view file) {
  if (written.empty() || file == written) return true;
  if (written.starts_with("./")) written.remove_prefix(2);
  // An editor gives whole paths, where the compiler may have been given a relative one.
  const std::filesystem::path known(file);
  return file.ends_with('/' + std::string(written)) ||
         (known.is_relative() && std::filesystem::path(written).filename() == known.filename());
}

bool names_function(const std::string& written, const std::string& name) {
  const std::string readable = readable_name(name), plain = readable.substr(0, readable.find('<'));
  return written == name || written == readable || written == plain || plain.ends_with("::" + written);
}

}  // namespace

bool is_toolkit_file(std::string_view file) {
  return file.find("/include/") != std::string_view::npos &&
         (file.starts_with("/usr/") || file.find("/targets/") != std::string_view::npos);
}

CodeMap::CodeMap(std::shared_ptr<const Program> whole, const Target& target) : program_(std::move(whole)) {
  const Program& program = *program_;
  std::map<std::pair<u32, u32>, WrittenOp> written;
  for (u32 function = 0; function < program.functions.size(); ++function) {
    const ptx::Definition& own = definition(function);
    written[{own.where.line, own.where.column}] = {function};
    for (u32 i = 0; i < own.body.size(); ++i)
      written[{own.body[i].where.line, own.body[i].where.column}] = {
          function, i, decode(*program.module, own, own.body[i], target).results};
  }
  for (const Op& op : std::span(program.ops).first(program.ops.size() - 1)) {
    const Location where = program.origins[op.origin].where;
    WrittenOp& source = written[{where.line, where.column}];
    ops_.push_back({source.function, source.instruction});
    if (source.results.empty() || source.results.size() != op.results) continue;
    const ptx::Mnemonic &was = definition(source.function).body[source.instruction].mnemonic,
                        &is = program.mnemonic_of(op);
    if (was.opcode == is.opcode ? !is.suffixes.empty() || was.suffixes.empty() : is.is(ptx::Opcode::fma))
      ops_.back().results = std::exchange(source.results, {});
  }
}

const ptx::Definition& CodeMap::definition(u32 function) const {
  return program_->module->definition(program_->functions[function].module_index);
}

std::vector<SourceLine> CodeMap::lines_at(u32 pc) const {
  const ptx::Module& module = *program_->module;
  const Origin& origin = program_->origins[program_->ops[pc].origin];
  std::vector<SourceLine> lines;
  for (const ptx::SourcePosition* at = origin.position; at != nullptr; at = at->inlined_at) {
    const auto file = std::ranges::find(module.files, at->file, &ptx::SourceFile::number);
    lines.push_back({file != module.files.end() ? std::string_view(file->path) : "?", at->line});
  }
  if (lines.empty()) lines.push_back({module.source.name, origin.where.line});
  return lines;
}

std::string CodeMap::text_of(const SourceLine& line) const {
  const SourceText& ptx = program_->module->source;
  const std::optional<SourceText> file =
      line.file == ptx.name ? std::nullopt : read_source_file(std::string(line.file), ptx.name);
  std::string_view rest = line.file == ptx.name ? std::string_view(ptx.text) : file ? std::string_view(file->text) : "";
  for (u32 number = 1; number < line.line; ++number) rest = rest.substr(std::min(rest.find('\n'), rest.size() - 1) + 1);
  return std::string(rest.substr(0, rest.find('\n')));
}

u32 CodeMap::first_op_after_prologue(u32 function) const {
  const u32 entry = program_->functions[function].entry;
  // The prologue has the function's own line, and column 0.
  for (u32 pc = entry; program_->module->debug && pc < ops_.size() && ops_[pc].function == function; ++pc) {
    const ptx::SourcePosition* position = program_->origins[program_->ops[pc].origin].position;
    if ((position != nullptr && position->column != 0) || program_->ops[pc].action == Action::branch) return pc;
  }
  return entry;
}

std::vector<u32> CodeMap::ops_at_line(std::string_view file, u32 line) const {
  const bool is_of_ptx = file.ends_with(".ptx");
  if (file.empty()) file = lines_at(first_op_after_prologue(0)).back().file;
  // A line with no code of its own stands for the next that has some, within one function.
  std::map<u32, std::vector<u32>> by_line;
  std::map<u32, u32> first_lines;
  for (u32 pc = 0; pc < ops_.size(); ++pc) {
    const Origin& origin = program_->origins[program_->ops[pc].origin];
    for (const SourceLine& at : is_of_ptx ? std::vector<SourceLine>{{file, origin.where.line}} : lines_at(pc)) {
      if (at.line == 0 || !names_file(file, at.file)) continue;
      by_line[at.line].push_back(pc);
      u32& first = first_lines.try_emplace(ops_[pc].function, at.line).first->second;
      first = std::min(first, at.line);
    }
  }
  const auto found = by_line.lower_bound(line);
  if (found == by_line.end()) return {};
  // Without -G a line may have been unrolled or copied, so each stretch of straight code gets the breakpoint.
  std::vector<u32> ops;
  for (const u32 pc : found->second) {
    const u32 function = ops_[pc].function;
    const bool is_repeat =
        !ops.empty() && ops_[ops.back()].function == function &&
        (program_->module->debug || std::none_of(&program_->ops[ops.back()], &program_->ops[pc],
                                                 [](const Op& op) { return op.action == Action::branch; }));
    if (!is_repeat && first_lines[function] <= line)
      ops.push_back(is_of_ptx ? pc : std::max(pc, first_op_after_prologue(function)));
  }
  return ops;
}

std::vector<u32> CodeMap::ops_at(const std::string& place) const {
  const size_t digits = place.rfind(':') + 1;
  u32 line = 0;
  if (const auto [end, error] = std::from_chars(&place[digits], place.data() + place.size(), line);
      error == std::errc{} && *end == '\0')
    return ops_at_line(std::string_view(place).substr(0, digits == 0 ? 0 : digits - 1), line);
  std::vector<u32> ops;
  for (u32 function = 0; function < program_->functions.size(); ++function) {
    if (place == "*" ? function == 0
                     : definition(function).is_defined && names_function(place, program_->functions[function].name))
      ops.push_back(first_op_after_prologue(function));
  }
  return ops;
}

std::vector<SourceVariable> CodeMap::variables_at(u32 pc) const {
  const WrittenOp& op = ops_[pc];
  return units_.try_emplace(definition(op.function).unit, *program_, op.function)
      .first->second.variables_at(op.function, op.instruction);
}

}  // namespace warpsim::debug
