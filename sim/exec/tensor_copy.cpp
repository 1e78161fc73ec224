// cp.async.bulk.tensor and cp.reduce.async.bulk.tensor in tile mode.
#include <fmt/core.h>

#include <algorithm>
#include <cstring>
#include <optional>

#include "isa/ops/float_formats.h"
#include "isa/ops/tensor_map.h"
#include "sim/exec/bulk_transfer.h"
#include "sim/exec/matrix_rows.h"

namespace warpsim {
namespace {

constexpr u32 kBoxAlignment = 128;
constexpr u16 kNanFill = 0x7ff7;  // repeated, it is a NaN of every width

TensorMap read_map(const BulkTransfer& transfer, BulkInput input) {
  const Place place = locate(transfer.executor, transfer.op, transfer.lane, ptx::Space::generic,
                             transfer.address(input), sizeof(TensorMap), 64, AccessKind::load);
  if (place.block != nullptr || place.host == nullptr)
    transfer.fault("a tensor map must be a kernel parameter, or in constant or global memory");
  TensorMap map;
  read_bytes(transfer.executor, transfer.op, transfer.lane, place, &map, sizeof map);
  if (const std::string problem = find_tensor_map_problem(map); !problem.empty())
    transfer.fault("invalid tensor map: " + problem);
  if (transfer.flags.of_four_rows && map.box[1] != 1) transfer.fault("to move four rows, the box must be one row high");
  if (const u32 coordinates = transfer.flags.of_four_rows ? 2 : transfer.op.inputs - kBulkExtent;
      coordinates != map.rank) {
    transfer.fault(
        fmt::format("the copy has {} coordinates, but the tensor map has {} dimensions", coordinates, map.rank));
  }
  return map;
}

void round_to_tf32(std::span<u8> elements) {
  for (size_t at = 0; at < elements.size(); at += sizeof(float)) {
    float value = 0;
    std::memcpy(&value, &elements[at], sizeof value);
    const u32 bits = narrow_float(kTf32, value) << 13U;
    std::memcpy(&elements[at], &bits, sizeof bits);
  }
}

// A box is copied a row at a time, through an image of its place in shared memory.
class BoxCopy {
 public:
  explicit BoxCopy(const BulkTransfer& transfer) : transfer_(transfer) {
    for (u32 i = 0; i < map_.rank; ++i) {
      start_[i] = static_cast<s32>(transfer_.word(kBulkExtent + i));
      // The card ignores the element stride of dimension 0.
      counts_[i] = i == 0 ? 1 : transfer_.flags.of_four_rows ? 4 : ceil_div(map_.box[i], map_.element_strides[i]);
      rows_ *= counts_[i];
      if (!loads_ && start_[i] < 0) transfer_.fault("a copy to a tensor cannot start at a negative coordinate");
    }
    if (!loads_ && map_.type == ptx::Type::b4x16_p64) transfer_.fault("padded 4-bit elements can only be loaded");
    if (start_[0] * element_bits_ % (8 * kMatrixRowBytes) != 0) {
      transfer_.fault(fmt::format("the box starts {} bytes into a row of the tensor, which is not a multiple of 16",
                                  bytes_of(start_[0])));
    }
    if (transfer_.flags.reduces && !can_reduce(transfer_.flags.reduction, map_.type)) {
      transfer_.fault(fmt::format("this reduction does not exist for a tensor of .{}", name_of(map_.type)));
    }
    row_bytes_ = map_.shared_row_bytes();
    inside_ = find_inside();
    pitch_ = std::max<u32>(row_bytes_, map_.swizzle_bytes);
    shared_ = transfer_.locate_shared(rows_ * pitch_, kBoxAlignment);

    transfer_.begin_record(rows_ * row_bytes_);
  }

  void run() { loads_ ? load() : store(); }

 private:
  s64 bytes_of(s64 elements) const { return elements * element_bits_ / 8; }
  // Of a row of the tensor, for each 16 bytes of shared memory.
  u32 piece_bytes() const { return map_.is_padded() ? 2 * element_bits_ : kMatrixRowBytes; }

  s64 coordinate_of(u32 dimension, u32 place) const {
    if (transfer_.flags.of_four_rows) return static_cast<s32>(transfer_.word(kBulkExtent + 1 + place));
    return start_[dimension] + place * map_.element_strides[dimension];
  }

  // Calls `visit(offset in the box, address)`: that of the row's first element in the tensor, if it has one.
  template <class Visit>
  void for_each_row(Visit visit) const {
    std::array<u32, TensorMap::kMaxRank> place{};
    for (u32 row = 0; row < rows_; ++row) {
      u64 address = map_.address + bytes_of(std::max<s64>(start_[0], 0));
      bool is_inside = !inside_.empty();
      for (u32 i = 1; i < map_.rank; ++i) {
        const auto coordinate = static_cast<u64>(coordinate_of(i, place[i]));
        is_inside &= coordinate < map_.dims[i];
        address += coordinate * map_.strides[i - 1];
      }
      visit(row * pitch_, is_inside ? std::optional(address) : std::nullopt);
      for (u32 i = 1; i < map_.rank && ++place[i] == counts_[i]; ++i) place[i] = 0;
    }
  }

  // The part of row_ that lies in the tensor.
  std::span<u8> find_inside() {
    const s64 begin = std::max<s64>(start_[0], 0),
              end = std::min(start_[0] + map_.box[0], static_cast<s64>(map_.dims[0]));
    if (begin >= end) return {};
    return std::span(row_).subspan(bytes_of(begin - start_[0]), bytes_of(end - begin));
  }

  u32 image_offset(u32 offset) const {
    const auto base = static_cast<u32>(shared_.address);
    if (map_.swizzle_atom == SwizzleAtom::of_16_bytes) return swizzled(base + offset, map_.swizzle_bytes) - base;
    return swizzled_in_atoms(base + offset, map_.swizzle_atom == SwizzleAtom::of_64_bytes ? 64 : 32) - base;
  }

  void flip_if_due(u8* piece, u32 offset) const {
    if (map_.swizzle_atom == SwizzleAtom::of_32_bytes_flipped && (shared_.address + offset) / kLineBytes % 2 != 0)
      std::swap_ranges(piece, piece + 8, piece + 8);
  }

  // From a byte for each 6-bit element to the tensor's own form.
  void pack_row() {
    for (u32 i = 0; i < row_bytes_ / 4; ++i) {
      u32 four = 0;
      for (u32 j = 0; j < 4; ++j) four |= (row_[4 * i + j] & 0x3fU) << 6 * j;
      std::memcpy(&row_[3 * i], &four, 3);
    }
  }

  // The rows lie far apart, so the host would otherwise miss its caches on one after another.
  void read_ahead() const {
    const Region* region = transfer_.executor.region_at(map_.address);
    if (region == nullptr) return;
    for_each_row([&](u32 /*offset*/, std::optional<u64> address) {
      if (!address || !region->holds(*address, inside_.size())) return;
      for (u32 at = 0; at < inside_.size(); at += 64) __builtin_prefetch(region->host_of(*address + at), 0, 2);
    });
  }

  void load() {
    const bool moves_bytes = transfer_.moves_bytes();
    if (moves_bytes) read_ahead();
    std::vector<u8> image(rows_ * pitch_);
    std::vector<BulkTransfer::Run> runs;
    for_each_row([&](u32 offset, std::optional<u64> address) {
      if (!moves_bytes && pitch_ == row_bytes_) return address ? transfer_.read_global(*address, inside_) : void();
      if (inside_.size() != row_bytes_ || !address) {
        const u16 fill = map_.fill_with_nan ? kNanFill : 0;
        for (u32 at = 0; at < row_bytes_; at += sizeof fill) std::memcpy(&row_[at], &fill, sizeof fill);
      }
      if (address) {
        transfer_.read_global(*address, inside_);
        if (map_.type == ptx::Type::tf32) round_to_tf32(inside_);
      }
      for (u32 at = 0; at < row_bytes_; at += kMatrixRowBytes) {
        const u32 to = image_offset(offset + at);
        std::memcpy(&image[to], &row_[at / kMatrixRowBytes * piece_bytes()], kMatrixRowBytes);
        flip_if_due(&image[to], to);
        if (pitch_ != row_bytes_) runs.push_back({to, kMatrixRowBytes});
      }
    });
    transfer_.write_cluster(image, kBoxAlignment, runs, static_cast<u32>(rows_ * (row_bytes_ - bytes_of(map_.box[0]))));
  }

  // The card writes the whole of the last 16 bytes, even past the tensor's edge. What would fall past the
  // buffer's end is dropped, as nothing could read it.
  u64 stored_bytes(u64 address) const {
    const u64 whole = round_up(inside_.size(), kMatrixRowBytes);
    if (whole == inside_.size()) return whole;
    const Region* region = transfer_.executor.region_at(address);
    return region != nullptr && region->holds(address, whole) ? whole : inside_.size();
  }

  void store() {
    if (shared_.space != ptx::Space::shared) transfer_.fault("the box must lie in the block's own shared memory");
    const bool is_checked = transfer_.executor.checker() != nullptr;
    const u64 used = inside_.size() * kMatrixRowBytes / piece_bytes();
    for_each_row([&](u32 offset, std::optional<u64> address) {
      if (!address) return;
      for (u32 at = 0; at < used; at += kMatrixRowBytes) {
        const u32 from = image_offset(offset + at);
        std::memcpy(&row_[at], shared_.host + from, kMatrixRowBytes);
        flip_if_due(&row_[at], from);
        if (!is_checked) continue;
        check_shared(transfer_.executor, transfer_.op, transfer_.lane, static_cast<u32>(shared_.address) + from,
                     std::min<u64>(kMatrixRowBytes, used - at), AccessKind::load);
      }
      if (map_.is_padded()) pack_row();
      transfer_.write_global(*address, {row_.data(), stored_bytes(*address)}, map_.type);
    });
  }

  BulkTransfer transfer_;
  const bool loads_ = transfer_.flags.direction == BulkDirection::global_to_shared;
  const TensorMap map_ = read_map(transfer_, loads_ ? kBulkSource : kBulkDestination);
  const u32 element_bits_ = ptx::bits_of(map_.type);
  std::array<s64, TensorMap::kMaxRank> start_{};
  std::array<u32, TensorMap::kMaxRank> counts_{};
  u64 rows_ = 1;
  u32 row_bytes_ = 0;
  u32 pitch_ = 0;  // a swizzled row takes the swizzle's whole width
  Place shared_;
  std::array<u8, 256 * sizeof(u64)> row_{};
  std::span<u8> inside_;
};

void copy_tensor(const Op& op, Frame& frame, LaneMask active) {
  for (const u32 lane : Bits{active}) BoxCopy({Executor::of(frame), op, lane}).run();
}

const Binding kCopyTensor{Action::copy_tensor, copy_tensor};

}  // namespace
}  // namespace warpsim
