// An instruction of each hot form, and values to try it on.
#pragma once

#include <boost/algorithm/string.hpp>
#include <cstring>
#include <random>
#include <set>

#include "isa/simd/hot_forms.h"
#include "tests/isa/ops/rig.h"

namespace warpsim {

// Every way in which a hot form's operands can be written; most results share a register with an input.
// clang-format off
inline constexpr const char* kOperands[] = {
    "w0,w0", "h0,h0", "d0,d0", "w0,h1", "h0,w1", "d0,w1", "w0,d1", "d0,h1", "h0,d1", "d0,1.0",
    "w0,w0,w1", "h0,h0,h1", "d0,d0,d1", "w0,h1,h2", "d0,w1,w2", "h0,h0,w1", "h0,w1,w2",
    "d0,d0,w1",
    "w0,w1,w2,w0", "h0,h1,h2,h0", "d0,d1,d2,d0", "d0,w1,w2,d0", "w0,w0,w1,w2,w3", "w0|p0,w0,w1,w2,w3", "w0,w0,w1,w2,0x9c",
    "w0,w0,w1,p0", "h0,h0,h1,!p0", "d0,d0,d1,p0", "p0,h0,h1", "p0,w0,w1", "p0,d0,d1", "p0|p1,w0,w1", "p0|p1,w0,w1,!p0",
    "w0,{h0,h1}", "{h0,h1},w0", "d0,{w0,w1}", "{w0,w1},d0", "w0,p0", "p0,!p0", "w0,p0,w0", "p0,!p0,w0"};

// The limits of integers, and of f32, f16, bf16 and the upper word of f64.
inline constexpr u32 kEdges[] = {
    0, 1, 2, 31, 32, 33, 64, 0xff, 0x7fff, 0x8000, 0xffff, 0x7fff'ffff, 0x007f'ffff, 0x0080'0000, 0x0080'0001,
    0x3f00'0000, 0x3f7f'ffff, 0x3f80'0000, 0x3fc0'0000, 0x4f00'0000, 0x4f80'0000, 0x7e80'0000, 0x7f7f'ffff, 0x7f80'0000,
    0x7f80'0001, 0x477f'f000, 0x3300'0000, 0x7c00'7bff, 0x0400'03ff, 0x7e00'3c00, 0x7ff0'0000, 0x7ff4'0000, 0x3ff0'0000,
    0x41df'ffff, 0x41e0'0000, 0x0010'0000, 0x3810'0000, 0x47ef'ffff};
// clang-format on

// Rows are drawn from a pool, since these tests are not optimised.
class Inputs {
 public:
  Inputs() : pool_(1U << 16U) {
    for (u32& word : pool_) word = draw();
  }

  Registers registers() {
    Registers registers;
    for (Row& row : registers.rows) std::memcpy(row.lanes, &pool_[random_() % (pool_.size() - kWarpSize)], sizeof row);
    for (size_t i = 1; i < registers.predicates.size(); ++i) registers.predicates[i] = random_();
    return registers;
  }
  LaneMask some_lanes() { return random_() | 1U << random_() % kWarpSize; }
  u32 below(u32 count) { return random_() % count; }

  u32 draw() {
    const u32 bits = random_(), edge = kEdges[random_() % std::size(kEdges)];
    switch (random_() % 8) {
      case 0: return edge;
      case 1: return edge ^ 0x8000'0000;
      case 2: return 0 - edge;
      case 3: return bits % 70;
      case 4: return (bits & 0x87ff'ffff) | 0x4000'0000;
      case 5: return (bits & 0x87ff'87ff) | 0x3800'3800;
      default: return bits;
    }
  }

 private:
  std::mt19937 random_{1};
  std::vector<u32> pool_;
};

// Every mnemonic that a HotForm's patterns stand for.
inline std::vector<std::string> spellings_of(const simd::HotForm& form) {
  std::vector<std::string> open, done;
  boost::split(open, form.mnemonics, boost::is_any_of(" "));
  while (!open.empty()) {
    const std::string pattern = open.back();
    open.pop_back();
    const size_t first = pattern.find('{'), last = pattern.find('}');
    if (first == std::string::npos) {
      done.push_back(pattern);
      continue;
    }
    std::vector<std::string> choices;
    boost::split(choices, pattern.substr(first + 1, last - first - 1), boost::is_any_of(","));
    for (const std::string& choice : choices)
      open.push_back(pattern.substr(0, first) + choice + pattern.substr(last + 1));
  }
  return done;
}

// Those of the fastest instruction set. None on a host without vectors.
inline std::span<const simd::HotForm> fastest_forms() {
  return simd::instruction_sets().empty() ? std::span<const simd::HotForm>()
                                          : simd::hot_forms_of(simd::instruction_sets()[0]);
}

// Calls `visit(shape, rig)` for each way of writing each.
template <class Visit>
void for_each_hot_form(Visit visit) {
  std::set<std::string> mnemonics;
  for (const simd::HotForm& form : fastest_forms())
    std::ranges::copy(spellings_of(form), std::inserter(mnemonics, mnemonics.end()));
  for (const std::string& mnemonic : mnemonics) {
    for (const char* operands : kOperands) {
      std::optional<Rig> rig;
      try {
        rig.emplace(mnemonic + " " + operands);
      } catch (const InputError&) {
        continue;
      }
      const simd::Shape shape{mnemonic, rig->decoded().results.size(), rig->decoded().inputs.size()};
      if (simd::fastest_handler_for(shape) != nullptr) visit(shape, *rig);
    }
  }
}

}  // namespace warpsim
