#include "frontend/debug/thread_view.h"

#include <fmt/core.h>

#include <algorithm>

#include "isa/syntax/readable_name.h"
#include "support/text.h"

namespace warpsim::debug {
namespace {

Value triple(Dim3 dims) {
  const TypeRef axis = type_named("unsigned");
  Value value{std::make_shared<const Type>(Type{.kind = Type::Kind::record,
                                                .name = "dim3",
                                                .bytes = sizeof dims,
                                                .members = {{"x", 0, axis}, {"y", 4, axis}, {"z", 8, axis}}})};
  value.bytes.assign(reinterpret_cast<const u8*>(&dims), reinterpret_cast<const u8*>(&dims + 1));
  return value;
}

// Untyped bits read best as a signed number.
TypeRef type_of_ptx(ptx::Type type) {
  if (type == ptx::Type::pred) return boolean_type();
  return number_type(type == ptx::Type::b32 ? ptx::Type::s32 : type == ptx::Type::b16 ? ptx::Type::s16 : type);
}

}  // namespace

bool read_memory(const AddressSpace& memory, const Warp* warp, u32 lane, u64 address, std::span<u8> to) {
  const auto take = [&](std::span<const u8> from, u64 at) {
    const bool holds = at < from.size() && to.size() <= from.size() - at;
    if (holds) std::ranges::copy(from.subspan(at, to.size()), to.begin());
    return holds;
  };
  if (const Region* region = memory.find(address))
    return take({region->host, region->bytes}, address - region->address);
  if (warp == nullptr) return false;
  if (const u64 at = address - address_map::kLocalWindow; warp->storage && at < 4 * warp->storage->local.size()) {
    if (to.size() > 4 * warp->storage->local.size() - at) return false;
    for (u64 i = 0; i < to.size(); ++i) to[i] = warp->storage->local_byte(lane, at + i);
    return true;
  }
  return take(warp->block->shared, address - address_map::kSharedWindow) ||
         take(warp->block->grid->launch.parameters, address - address_map::kParamWindow);
}

ThreadView::ThreadView(const CodeMap& code, const PtxRegisters& registers, const AddressSpace& memory,
                       const BufferTypes& buffers, const Warp& warp, u32 lane, bool just_ran)
    : code_(code), registers_(registers), memory_(memory), buffers_(buffers), warp_(warp), lane_(lane) {
  Path at = registers.last_path_of(lane);
  for (const Path& path : warp.paths.all()) {
    if (!just_ran && (path.lanes >> lane & 1U) != 0) at = path;
  }
  for (u32 frame = at.frame, pc = at.pc;; pc = warp.frames[frame].call_pc, frame = warp.frames[frame].caller) {
    for (const SourceLine& line : code.lines_at(pc)) calls_.push_back({frame, pc, "(inlined)", line});
    calls_.back().function = readable_name(code.program().functions[code.at(pc).function].name);
    if (frame == 0) break;
  }
}

void ThreadView::select(size_t call) {
  if (call >= calls_.size()) throw InputError(fmt::format("the thread has only {}", plural(calls_.size(), "frame")));
  selected_ = call;
}

Value ThreadView::loaded(Value value) const {
  if (!value.address) return value;
  value.bytes.resize(std::min(value.type->bytes, kMostBytesShown));
  if (!value.bytes.empty() && !read_memory(memory_, &warp_, lane_, *value.address, value.bytes))
    throw InputError(fmt::format("cannot read the memory at {:#x}", *value.address));
  return value;
}

std::optional<Value> ThreadView::ptx_register(std::string_view name) const {
  const std::vector<ptx::Register>& all = code_.definition(code_.at(selected().pc).function).registers;
  bool exists = false;
  // Nested scopes may each have one of that name.
  for (auto index = static_cast<u32>(all.size()); index-- > 0;) {
    if (all[index].name != name) continue;
    exists = true;
    if (auto bytes = registers_.read(selected().frame, index, all[index].type, lane_))
      return Value{type_of_ptx(all[index].type), std::nullopt, std::move(*bytes)};
  }
  if (exists) throw InputError("not set yet");
  return std::nullopt;
}

std::vector<std::pair<std::string, Value>> ThreadView::registers() const {
  const std::vector<ptx::Register>& all = code_.definition(code_.at(selected().pc).function).registers;
  std::vector<std::pair<std::string, Value>> values;
  for (u32 index = 0; index < all.size(); ++index) {
    if (auto bytes = registers_.read(selected().frame, index, all[index].type, lane_))
      values.emplace_back(all[index].name, Value{type_of_ptx(all[index].type), std::nullopt, std::move(*bytes)});
  }
  return values;
}

std::optional<Value> ThreadView::ptx_variable(std::string_view name) const {
  const Program& program = code_.program();
  const auto at = [](const ptx::Variable& variable, u64 address) {
    const TypeRef element = type_of_ptx(variable.type);
    return Value{variable.is_array ? array_of(element, variable.bytes / element->bytes) : element, address};
  };
  const u32 function = code_.at(selected().pc).function;
  for (const PlacedVariable& placed : program.variables) {
    const ptx::Variable& variable = *placed.variable;
    if (variable.name != name) continue;
    if (variable.space == ptx::Space::shared && placed.address != 0)
      return at(variable, address_map::kSharedWindow + placed.address);
    if (placed.function != function || variable.space == ptx::Space::shared) continue;
    if (variable.space == ptx::Space::param && function == 0)
      return at(variable, address_map::kParamWindow + placed.address);
    const u32 base = selected().frame == 0 ? 0 : warp_.frames[selected().frame].local_base;
    return at(variable, address_map::kLocalWindow + base + placed.address);
  }
  const std::optional<u32> index = program.module->variable_named(name);
  if (!index) return std::nullopt;
  return at(program.module->variables[*index], warp_.block->grid->launch.variable_addresses[*index]);
}

std::optional<Value> ThreadView::built_in(std::string_view name) const {
  const Launch& launch = warp_.block->grid->launch;
  if (name == "threadIdx" || name == "%tid") return triple(unflatten(warp_.index * kWarpSize + lane_, launch.block));
  if (name == "blockIdx" || name == "%ctaid") return triple(warp_.block->coordinates);
  if (name == "blockDim" || name == "%ntid") return triple(launch.block);
  if (name == "gridDim" || name == "%nctaid") return triple(launch.grid);
  if (name == "warpSize") return Value::of_integer(kWarpSize);
  if (name == "%laneid") return Value::of_integer(lane_);
  return std::nullopt;
}

Value ThreadView::piece_of(const SourceVariable& variable, const Piece& piece) const {
  if (piece.kind == Piece::Kind::constant) return Value::of_integer(static_cast<s64>(piece.number), variable.type);
  std::optional<Value> place;
  if (piece.kind != Piece::Kind::missing)
    place = piece.kind == Piece::Kind::at_symbol ? ptx_variable(piece.name) : ptx_register(piece.name);
  if (!place) throw InputError("has no value here");
  if (piece.kind != Piece::Kind::in_register)
    return {variable.type, (place->address ? *place->address : place->integer()) + piece.number};
  place->type = variable.type;
  place->bytes.resize(variable.type->bytes);
  return *place;
}

Value ThreadView::value_of(const SourceVariable& variable) const {
  if (variable.pieces.size() == 1) return piece_of(variable, variable.pieces[0]);
  Value whole{variable.type};
  for (const Piece& piece : variable.pieces) {
    std::vector<u8> bytes = loaded(piece_of(variable, piece)).bytes;
    bytes.resize(piece.bytes);
    whole.bytes.insert(whole.bytes.end(), bytes.begin(), bytes.end());
  }
  return whole;
}

Value ThreadView::named(std::string_view name) const {
  const std::vector<SourceVariable> in_scope = variables();
  const auto variable = std::ranges::find(in_scope, name, &SourceVariable::name);
  const std::string ptx_name = name.starts_with('$') ? '%' + std::string(name.substr(1)) : std::string(name);
  if (std::optional<Value> value = built_in(ptx_name)) return *value;
  try {
    if (variable != in_scope.end()) return value_of(*variable);
    if (std::optional<Value> value = ptx_register(ptx_name)) return *value;
  } catch (const InputError& error) {
    throw InputError(fmt::format("'{}': {}", name, error.cause()));
  }
  if (std::optional<Value> value = ptx_variable(name)) return *value;
  if (const auto buffer = buffers_.find(name); buffer != buffers_.end()) {
    const TypeRef element = number_type(buffer->second);
    for (const Region* region : memory_.regions()) {
      if (region->name == name) return {array_of(element, region->bytes / element->bytes), region->address};
    }
  }
  std::vector<std::string> names(in_scope.size());
  std::ranges::transform(in_scope, names.begin(), &SourceVariable::name);
  throw InputError(fmt::format("there is no '{}' here", name),
                   code_.program().module->debug
                       ? did_you_mean(name, names)
                       : "source variables need nvcc's -G; 'info registers' lists the PTX registers");
}

}  // namespace warpsim::debug
