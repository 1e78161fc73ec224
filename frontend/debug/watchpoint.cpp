#include "frontend/debug/watchpoint.h"

namespace warpsim::debug {

Watchpoint::Watchpoint(u64 id, const json::value& place)
    : id_(id),
      address_(whole_in(place, "address")),
      bytes_(whole_in(place, "bytes")),
      owner_{static_cast<u32>(whole_in(place, "launch")), whole_in(place, "block"),
             static_cast<u32>(whole_in(place, "thread"))},
      type_(type_named(text_in(place, "number"))) {}

std::optional<u32> Watchpoint::writer_in(const Executor& executor, const Op& op, LaneMask active) const {
  const ptx::Space space = op.access.space;
  const bool is_shared = space == ptx::Space::shared || space == ptx::Space::shared_cluster;
  for (const u32 lane : Bits{op.action == Action::store || op.action == Action::atomic ? active : 0}) {
    u64 address = executor.input64(op, 0, lane) + static_cast<u64>(s64{op.offset});
    if (is_shared || space == ptx::Space::local)
      address = (is_shared ? address_map::kSharedWindow : address_map::kLocalWindow) + static_cast<u32>(address);
    if (address >= address_ + bytes_ || address + u64{op.access.elements} * bytes_of(op.access.type) <= address_)
      continue;
    const Focus own = Focus::on(executor.warp(), lane);
    const u64 window = address >> 32U << 32U;
    if (window == address_map::kLocalWindow
            ? own == owner_
            : window != address_map::kSharedWindow || (own.launch == owner_.launch && own.block == owner_.block))
      return lane;
  }
  return std::nullopt;
}

bool Watchpoint::refresh(const Inspector& inspector) {
  const Warp* warp = nullptr;
  for (const Block* block :
       address_ < address_map::kDeviceBegin ? inspector.blocks() : std::span<const Block* const>()) {
    if (block->grid->launch.id == owner_.launch && block->index == owner_.block)
      warp = &block->warps[owner_.thread / kWarpSize];
  }
  old_ = now_;
  now_.resize(std::min(bytes_, kMostBytesShown));
  if (!read_memory(inspector.memory(), warp, owner_.lane(), address_, now_)) now_.clear();
  return !old_.empty() && !now_.empty() && old_ != now_;
}

std::string Watchpoint::text_of(const std::vector<u8>& bytes) const {
  return value_text(
      {type_ && !bytes.empty() ? type_ : array_of(number_type(ptx::Type::u8), bytes.size()), std::nullopt, bytes});
}

}  // namespace warpsim::debug
