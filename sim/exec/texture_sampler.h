// Addressing and filtering, as the appendix on texture fetching in the CUDA programming guide defines them.
#pragma once

#include <functional>

#include "isa/ops/texture.h"
#include "sim/exec/address_space.h"
#include "sim/exec/texture.h"

namespace warpsim {

// Four channels, as the bits of floats or of integers.
using Texel = std::array<u32, 4>;

// One lane's operands.
struct TextureRequest {
  u32 layer = 0;
  std::array<u32, 3> coordinates{};
  std::array<s32, 3> offsets{};
  std::array<u32, 6> level_inputs{};  // the level, or the gradients
};

// Texels are read in place from `plain`, where nothing needs to see the access. `checked` copies any other.
struct TexelReader {
  const Region* plain = nullptr;
  std::function<void(u64 address, void* to, u32 bytes)> checked;
};

Texel sample_texture(const Texture& texture, TextureForm form, const TextureRequest& request, const TexelReader& read);

}  // namespace warpsim
