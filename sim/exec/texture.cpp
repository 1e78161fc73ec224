// Texture fetches and surface accesses. Approximation: they are timed as global accesses to texels laid out in rows,
// where the card tiles its arrays, and filtering adds no latency.
#include <fmt/core.h>

#include <algorithm>
#include <cstring>

#include "sim/exec/addressing.h"
#include "sim/exec/lane_values.h"
#include "sim/exec/texture_sampler.h"

namespace warpsim {
namespace {

using Kind = TextureForm::Kind;

constexpr u32 kLanesPerPass = 4;  // the texture unit takes a quad at a time

bool is_sound(const Texture& texture) {
  const TexelFormat& format = texture.format;
  return texture.magic == Texture::kMagic && texture.level_count - 1 < Texture::kMaxLevels &&
         format.channels - 1U < 4 && std::has_single_bit(format.channel_bytes) && format.channel_bytes <= 4;
}

const Texture& texture_of(Executor& executor, const Op& op, u32 lane) {
  const u64 handle = executor.input64(op, 0, lane);
  const Region* region = executor.region_at(handle);
  const bool fits = region != nullptr && region->address == handle && region->bytes == sizeof(Texture);
  if (!fits || !is_sound(*reinterpret_cast<const Texture*>(region->host))) {
    executor.fault(FaultKind::illegal_address, op, lane,
                   fmt::format("{:#x} is not a texture or surface object", handle),
                   "has it been created, and not yet destroyed?");
  }
  return *reinterpret_cast<const Texture*>(region->host);
}

// Finds a warp's texels, and keeps the lines that they lie in for the timing model.
class TexelAccesses {
 public:
  TexelAccesses(Executor& executor, const Op& op, AccessKind kind) : executor_(executor), op_(op), kind_(kind) {}

  Place find(u32 lane, u64 address, u32 bytes) {
    const Place place = locate(executor_, op_, lane, ptx::Space::global, address, bytes, bytes, kind_);
    if (!executor_.records(op_)) return place;
    const u64 physical = place.physical(executor_);
    const LineNumber line = line_of(physical);
    auto known = std::ranges::find_if(lines_, [line](const LineAccess& other) { return other.line == line; });
    if (known == lines_.end()) known = lines_.insert(known, {.line = line});
    known->sectors |= 1U << (physical % kLineBytes / kSectorBytes);
    bytes_ = bytes;
    return place;
  }

  void read(u32 lane, u64 address, void* to, u32 bytes) {
    read_bytes(executor_, op_, lane, find(lane, address, bytes), to, bytes);
  }

  void record(LaneMask active) const {
    if (lines_.empty()) return;
    AccessRecord& record = executor_.record(op_, Route::global, kind_);
    record.lanes = static_cast<u8>(std::popcount(active));
    record.bytes = static_cast<u8>(bytes_);
    record.passes = record.ideal_passes = static_cast<u16>(ceil_div(record.lanes, kLanesPerPass));
    for (const LineAccess& line : lines_) executor_.burst().add_line(line);
  }

 private:
  Executor& executor_;
  const Op& op_;
  AccessKind kind_;
  u32 bytes_ = 0;
  std::vector<LineAccess> lines_;
};

void read_request(const Op& op, const Frame& frame, u32 lane, TextureRequest& request) {
  const auto input = [&](size_t i) { return frame.in(op.input(i))[lane]; };
  constexpr size_t kLevelInputs = TextureForm::kExtraInputs + 3;
  request.layer = input(TextureForm::kLayerInput);
  for (size_t axis = 0; axis < std::bit_cast<TextureForm>(op.flags).dimensions; ++axis) {
    request.coordinates[axis] = input(TextureForm::kCoordinateInputs + axis);
    if (!op.access.read_only) continue;
    request.offsets[axis] = static_cast<s32>(input(TextureForm::kExtraInputs + axis));
  }
  for (size_t i = kLevelInputs; op.access.read_only && i < op.inputs; ++i)
    request.level_inputs[i - kLevelInputs] = input(i);
}

// The region of a texture's first level, unless the timing model, the sanitizer, migration or this SM's own stores
// concern it.
const Region* plain_region(Executor& executor, const Op& op, const Texture& texture) {
  const Region* region = executor.region_at(texture.levels[0].address);
  const bool is_plain = region != nullptr && executor.checker() == nullptr && region->kind != RegionKind::managed &&
                        !executor.records(op) && !executor.log.may_hold(region->address, region->bytes);
  return is_plain ? region : nullptr;
}

void sample(const Op& op, Frame& frame, LaneMask active) {
  Executor& executor = Executor::of(frame);
  TexelAccesses accesses(executor, op, AccessKind::load);
  u32 current = 0;
  TexelReader read{nullptr, [&](u64 address, void* to, u32 bytes) { accesses.read(current, address, to, bytes); }};
  const Texture* texture = nullptr;
  u64 handle = 0;
  TextureRequest request;
  for (const u32 lane : Bits{active}) {
    current = lane;
    if (texture == nullptr || executor.input64(op, 0, lane) != handle) {
      handle = executor.input64(op, 0, lane);
      texture = &texture_of(executor, op, lane);
      read.plain = plain_region(executor, op, *texture);
    }
    read_request(op, frame, lane, request);
    const Texel texel = sample_texture(*texture, std::bit_cast<TextureForm>(op.flags), request, read);
    for (size_t channel = 0; channel < texel.size(); ++channel) frame.out(op.result(channel))[lane] = texel[channel];
  }
  accesses.record(active);
}

void query(const Op& op, Frame& frame, LaneMask active) {
  for (const u32 lane : Bits{active}) {
    const Texture& texture = texture_of(Executor::of(frame), op, lane);
    const TextureLevel& level = texture.levels[0];
    const std::array answers{level.width, level.height, level.slices, texture.level_count};
    frame.out(op.result(0))[lane] = answers[std::bit_cast<TextureForm>(op.flags).detail];
  }
}

// Nothing if the access is outside the surface and is to be dropped.
std::optional<u64> surface_address(Executor& executor, const Op& op, u32 lane, u32 bytes) {
  const auto form = std::bit_cast<TextureForm>(op.flags);
  const TextureLevel& level = texture_of(executor, op, lane).levels[0];
  TextureRequest request;
  read_request(op, executor, lane, request);
  const std::array<s64, 3> wanted{static_cast<s32>(request.coordinates[0]), static_cast<s32>(request.coordinates[1]),
                                  static_cast<s32>(form.dimensions == 3 ? request.coordinates[2] : request.layer)};
  const std::array<s64, 3> last{static_cast<s64>(level.row_pitch) - bytes, level.height - s64{1},
                                level.slices - s64{1}};
  std::array<s64, 3> inside{};
  for (size_t axis = 0; axis < 3; ++axis) inside[axis] = std::max<s64>(0, std::min(wanted[axis], last[axis]));

  const auto bounds = static_cast<TextureForm::Bounds>(form.detail);
  if (inside != wanted && bounds == TextureForm::Bounds::zero) return std::nullopt;
  if (inside != wanted && bounds == TextureForm::Bounds::trap) {
    executor.fault(FaultKind::illegal_address, op, lane,
                   fmt::format("out of bounds: byte {} of row {} of slice {}, in a surface of {} bytes by {} by {}",
                               wanted[0], wanted[1], wanted[2], level.row_pitch, level.height, level.slices),
                   "a surface's x coordinate counts bytes, not elements");
  }
  return level.address + (inside[2] * level.height + inside[1]) * level.row_pitch + inside[0];
}

template <AccessKind kKind>
void access_surface(const Op& op, Frame& frame, LaneMask active) {
  Executor& executor = Executor::of(frame);
  const u32 bytes = access_bytes(op.access);
  TexelAccesses accesses(executor, op, kKind);
  LaneWords words;
  if (kKind == AccessKind::store) pack_inputs(op, frame, TextureForm::kExtraInputs, words);
  for (const u32 lane : Bits{active}) {
    const std::optional<u64> address = surface_address(executor, op, lane, bytes);
    Texel value{};
    if (kKind == AccessKind::load) {
      if (address) accesses.read(lane, *address, value.data(), bytes);
      words.write_lane(lane, words_in(bytes), value.data());
    } else if (address) {
      words.read_lane(lane, words_in(bytes), value.data());
      write_bytes(executor, op, lane, accesses.find(lane, *address, bytes), value.data(), bytes);
    }
  }
  if (kKind == AccessKind::load) unpack_results(op, frame, words, active);
  accesses.record(active);
}

Handler handler_of(const Op& op) {
  switch (std::bit_cast<TextureForm>(op.flags).kind) {
    case Kind::query: return query;
    case Kind::load: return access_surface<AccessKind::load>;
    case Kind::store: return access_surface<AccessKind::store>;
    default: return sample;
  }
}

const Binding kTexture{Action::texture, handler_of};

}  // namespace
}  // namespace warpsim
