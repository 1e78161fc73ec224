#include "sim/exec/texture_sampler.h"

#include <algorithm>
#include <cmath>
#include <cstring>

#include "isa/ops/float_formats.h"

namespace warpsim {
namespace {

using Kind = TextureForm::Kind;
using Index = std::array<s64, 3>;

constexpr s64 kBorder = -1;
constexpr u32 kWeightBits = 8;  // the hardware's weights have this many bits of fraction
constexpr s64 kWholeWeight = 1 << kWeightBits;
constexpr u32 kCubeFaces = 6;

float as_float(u32 bits) { return std::bit_cast<float>(bits); }
u32 as_bits(double value) { return std::bit_cast<u32>(static_cast<float>(value)); }

s64 floor_to_integer(double value) {
  constexpr double kFar = 1e15;
  if (!(std::abs(value) < kFar)) return std::isnan(value) ? 0 : static_cast<s64>(std::copysign(kFar, value));
  const auto whole = static_cast<s64>(value);
  return whole - (static_cast<double>(whole) > value ? 1 : 0);
}

// For an index outside the texture.
s64 resolve(AddressMode mode, s64 index, s64 size) {
  const auto modulo = [index](s64 period) { return (index % period + period) % period; };
  if (size == 0 || mode == AddressMode::border) return kBorder;
  if (mode == AddressMode::wrap) return modulo(size);
  if (mode == AddressMode::mirror) return std::min(modulo(2 * size), 2 * size - 1 - modulo(2 * size));
  return std::clamp<s64>(index, 0, size - 1);
}

double from_srgb(double value) { return value <= 0.04045 ? value / 12.92 : std::pow((value + 0.055) / 1.055, 2.4); }

// Of 8 or 16 bits.
u32 widen_channel(const Texture& texture, u32 raw, u32 channel) {
  const u32 bits = 8U * texture.format.channel_bytes;
  if (texture.format.kind == TexelFormat::Kind::floating) return as_bits(f16_to_float(raw));
  const bool is_signed = texture.format.kind == TexelFormat::Kind::signed_integer;
  const s64 value = is_signed ? s64{static_cast<s32>(raw << (32 - bits)) >> (32 - bits)} : s64{raw};
  if (!texture.reads_normalised) return static_cast<u32>(value);
  const auto largest = static_cast<double>((u64{1} << (is_signed ? bits - 1 : bits)) - 1);
  const double normalised = std::max(-1.0, static_cast<double>(value) / largest);
  return as_bits(texture.srgb && channel < 3 ? from_srgb(normalised) : normalised);
}

Texel decode(const Texture& texture, const u8* bytes) {
  const TexelFormat& format = texture.format;
  const auto channel = [&](u32 i) -> u32 {
    if (i >= format.channels) return 0;
    const u8* at = bytes + i * format.channel_bytes;
    if (format.channel_bytes < 4)
      return widen_channel(texture, format.channel_bytes == 1 ? at[0] : at[0] | at[1] << 8U, i);
    u32 word = 0;
    std::memcpy(&word, at, sizeof word);
    return word;
  };
  return {channel(0), channel(1), channel(2), channel(3)};
}

class Sampler {
 public:
  Sampler(const Texture& texture, TextureForm form, const TextureRequest& request, const TexelReader& read)
      : texture_(texture),
        form_(form),
        request_(request),
        read_(read),
        dimensions_(form.dimensions),
        slice_(request.layer) {
    for (u32 axis = 0; axis < dimensions_; ++axis) {
      const u32 bits = request.coordinates[axis];
      position_[axis] = form.float_coordinates ? double{as_float(bits)} : static_cast<s32>(bits);
    }
    if (form.is_cube) choose_face();
  }

  Texel sample() const {
    if (texture_.level_count == 1) return sample_level(0);
    const double level = std::clamp(level_of_detail(), 0.0, texture_.level_count - 1.0);
    if (!texture_.filters_levels || level == std::floor(level))
      return sample_level(static_cast<u32>(std::lround(level)));
    const auto lower = static_cast<u32>(level);
    const double weight = std::round((level - lower) * kWholeWeight) / kWholeWeight;
    Texel texel = sample_level(lower);
    const Texel upper = sample_level(lower + 1);
    for (size_t i = 0; i < texel.size(); ++i)
      texel[i] = as_bits((1 - weight) * as_float(texel[i]) + weight * as_float(upper[i]));
    return texel;
  }

 private:
  // The major axis picks the face, and the other two become coordinates on it.
  void choose_face() {
    const auto [x, y, z] = position_;
    const double major = std::max({std::abs(x), std::abs(y), std::abs(z)});
    const u32 axis = std::abs(z) == major ? 2 : std::abs(y) == major ? 1 : 0;
    const u32 face = 2 * axis + (position_[axis] < 0 ? 1 : 0);
    const std::array<std::array<double, 2>, kCubeFaces> across{{{-z, -y}, {z, -y}, {x, z}, {x, -z}, {x, -y}, {-x, -y}}};
    position_ = {(across[face][0] / major + 1) / 2, (across[face][1] / major + 1) / 2, 0};
    slice_ = u64{request_.layer} * kCubeFaces + face;
    dimensions_ = 2;
  }

  static Index sizes_of(const TextureLevel& level) { return {level.width, level.height, level.slices}; }
  bool is_normalised() const { return form_.float_coordinates && (texture_.normalised_coordinates || form_.is_cube); }

  double level_of_detail() const {
    const auto& inputs = request_.level_inputs;
    double level = 0;
    if (form_.kind == Kind::sample_level) {
      level = form_.float_coordinates ? double{as_float(inputs[0])} : static_cast<s32>(inputs[0]);
    } else if (form_.kind == Kind::sample_gradient) {
      std::array<double, 2> squares{};
      for (size_t i = 0; i < inputs.size(); ++i) {
        const double texels = as_float(inputs[i]) * static_cast<double>(sizes_of(texture_.levels[0])[i % 3]);
        squares[i / 3] += texels * texels;
      }
      level = std::log2(std::max(squares[0], squares[1])) / 2;
    }
    return std::fmax(std::fmin(level + texture_.level_bias, texture_.most_level), std::fmax(texture_.least_level, 0.0));
  }

  Texel fetch(const TextureLevel& level, s64 x, s64 y, s64 z) const {
    const auto place = [this](u32 axis, s64& index, s64 size) {
      index += request_.offsets[axis];
      if (index >= 0 && index < size) return true;
      index = resolve(form_.is_cube ? AddressMode::clamp : texture_.address_modes[axis], index, size);
      return index != kBorder;
    };
    if (dimensions_ < 3) z = static_cast<s64>(std::min<u64>(slice_, level.slices - 1));
    if (!place(0, x, level.width) || (dimensions_ > 1 && !place(1, y, level.height)) ||
        (dimensions_ > 2 && !place(2, z, level.slices))) {
      return texture_.border;
    }
    const u32 bytes = texture_.format.bytes();
    const u64 address = level.address + (z * level.height + y) * level.row_pitch + x * bytes;
    if (read_.plain != nullptr && read_.plain->holds(address, bytes))
      return decode(texture_, read_.plain->host_of(address));
    std::array<u8, sizeof(Texel)> copy{};
    read_.checked(address, copy.data(), bytes);
    return decode(texture_, copy.data());
  }

  Texel sample_level(u32 number) const {
    const TextureLevel& level = texture_.levels[number];
    const bool blends = form_.kind == Kind::gather || (texture_.filters && form_.float_coordinates);
    const auto fixed_point = [&](u32 axis, u32 size) -> s64 {
      if (axis >= dimensions_) return 0;
      const double texels = is_normalised() ? position_[axis] * size : position_[axis];
      return floor_to_integer(blends ? (texels - 0.5) * kWholeWeight + 0.5 : texels * kWholeWeight);
    };
    const s64 x = fixed_point(0, level.width);
    const s64 y = fixed_point(1, level.height);
    const s64 z = fixed_point(2, level.slices);
    if (form_.kind == Kind::gather) return gather(level, x >> kWeightBits, y >> kWeightBits);
    if (blends && ((x | y | z) & (kWholeWeight - 1)) != 0) return blend(level, x, y, z);
    return fetch(level, x >> kWeightBits, y >> kWeightBits, z >> kWeightBits);
  }

  // Anticlockwise from the lower left.
  Texel gather(const TextureLevel& level, s64 x, s64 y) const {
    const auto channel_at = [&](s64 right, s64 down) { return fetch(level, x + right, y + down, 0)[form_.detail]; };
    return {channel_at(0, 1), channel_at(1, 1), channel_at(1, 0), channel_at(0, 0)};
  }

  // The coordinates are in fixed point.
  Texel blend(const TextureLevel& level, s64 x, s64 y, s64 z) const {
    const auto weight_of = [](s64 fixed, bool is_second) {
      const s64 fraction = fixed & (kWholeWeight - 1);
      return static_cast<double>(is_second ? fraction : kWholeWeight - fraction) / kWholeWeight;
    };
    std::array<double, 4> sums{};
    for (s64 corner = 0; corner < 1 << dimensions_; ++corner) {
      const s64 right = corner & 1, down = corner >> 1 & 1, back = corner >> 2;
      const double weight = weight_of(x, right != 0) * weight_of(y, down != 0) * weight_of(z, back != 0);
      if (weight == 0) continue;
      const Texel texel =
          fetch(level, (x >> kWeightBits) + right, (y >> kWeightBits) + down, (z >> kWeightBits) + back);
      for (size_t i = 0; i < sums.size(); ++i) sums[i] += weight * as_float(texel[i]);
    }
    return {as_bits(sums[0]), as_bits(sums[1]), as_bits(sums[2]), as_bits(sums[3])};
  }

  const Texture& texture_;
  TextureForm form_;
  const TextureRequest& request_;
  const TexelReader& read_;
  u32 dimensions_;
  u64 slice_;
  std::array<double, 3> position_{};
};

}  // namespace

Texel sample_texture(const Texture& texture, TextureForm form, const TextureRequest& request, const TexelReader& read) {
  return Sampler(texture, form, request, read).sample();
}

}  // namespace warpsim
