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
  return std::isnan(value) ? 0 : static_cast<s64>(std::floor(std::clamp(value, -kFar, kFar)));
}

s64 resolve(AddressMode mode, s64 index, s64 size) {
  if (index >= 0 && index < size) return index;
  const auto modulo = [index](s64 period) { return (index % period + period) % period; };
  if (size == 0 || mode == AddressMode::border) return kBorder;
  if (mode == AddressMode::wrap) return modulo(size);
  if (mode == AddressMode::mirror) return std::min(modulo(2 * size), 2 * size - 1 - modulo(2 * size));
  return std::clamp<s64>(index, 0, size - 1);
}

double from_srgb(double value) { return value <= 0.04045 ? value / 12.92 : std::pow((value + 0.055) / 1.055, 2.4); }

u32 widen_channel(const Texture& texture, u32 raw, u32 channel) {
  const u32 bits = 8U * texture.format.channel_bytes;
  if (texture.format.kind == TexelFormat::Kind::floating) return bits == 16 ? as_bits(f16_to_float(raw)) : raw;
  const bool is_signed = texture.format.kind == TexelFormat::Kind::signed_integer;
  const s64 value = is_signed ? s64{static_cast<s32>(raw << (32 - bits)) >> (32 - bits)} : s64{raw};
  if (!texture.reads_normalised) return static_cast<u32>(value);
  const auto largest = static_cast<double>((u64{1} << (is_signed ? bits - 1 : bits)) - 1);
  const double normalised = std::max(-1.0, static_cast<double>(value) / largest);
  return as_bits(texture.srgb && channel < 3 ? from_srgb(normalised) : normalised);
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

  Texel fetch(const TextureLevel& level, Index index) const {
    const Index sizes = sizes_of(level);
    for (u32 axis = 0; axis < dimensions_; ++axis) {
      const AddressMode mode = form_.is_cube ? AddressMode::clamp : texture_.address_modes[axis];
      index[axis] = resolve(mode, index[axis] + request_.offsets[axis], sizes[axis]);
      if (index[axis] == kBorder) return texture_.border;
    }
    const u64 slice = dimensions_ == 3 ? index[2] : std::min<u64>(slice_, level.slices - 1);
    const TexelFormat& format = texture_.format;
    std::array<u8, sizeof(Texel)> bytes{};
    read_(level.address + (slice * level.height + index[1]) * level.row_pitch + index[0] * format.bytes(), bytes.data(),
          format.bytes());
    Texel texel{};
    for (u32 channel = 0; channel < format.channels; ++channel) {
      u32 raw = 0;
      std::memcpy(&raw, bytes.data() + channel * format.channel_bytes, format.channel_bytes);
      texel[channel] = widen_channel(texture_, raw, channel);
    }
    return texel;
  }

  Texel sample_level(u32 number) const {
    const TextureLevel& level = texture_.levels[number];
    const bool blends = form_.kind == Kind::gather || (texture_.filters && form_.float_coordinates);
    Index first{};
    Index weights{};  // of the second texel along each axis
    for (u32 axis = 0; axis < dimensions_; ++axis) {
      const double texels = position_[axis] * (is_normalised() ? static_cast<double>(sizes_of(level)[axis]) : 1);
      const s64 fixed = floor_to_integer(blends ? (texels - 0.5) * kWholeWeight + 0.5 : texels * kWholeWeight);
      first[axis] = fixed >> kWeightBits;
      weights[axis] = fixed & (kWholeWeight - 1);
    }
    if (!blends) return fetch(level, first);
    return form_.kind == Kind::gather ? gather(level, first) : blend(level, first, weights);
  }

  // Anticlockwise from the lower left.
  Texel gather(const TextureLevel& level, const Index& first) const {
    const auto channel_at = [&](s64 x, s64 y) {
      return fetch(level, {first[0] + x, first[1] + y, first[2]})[form_.detail];
    };
    return {channel_at(0, 1), channel_at(1, 1), channel_at(1, 0), channel_at(0, 0)};
  }

  Texel blend(const TextureLevel& level, const Index& first, const Index& weights) const {
    std::array<double, 4> sums{};
    for (u32 corner = 0; corner < 1U << dimensions_; ++corner) {
      Index index = first;
      double weight = 1;
      for (u32 axis = 0; axis < dimensions_; ++axis) {
        const bool is_second = (corner >> axis & 1U) != 0;
        index[axis] += is_second ? 1 : 0;
        weight *= static_cast<double>(is_second ? weights[axis] : kWholeWeight - weights[axis]) / kWholeWeight;
      }
      if (weight == 0) continue;
      const Texel texel = fetch(level, index);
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
