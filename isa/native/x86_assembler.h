// Writes AVX2 or AVX-512 code, and lends out its vector registers. A row is `parts` vectors, worked on one by one.
#pragma once

#include <xbyak/xbyak.h>

#include <array>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "isa/ops/op.h"

namespace warpsim::native {

class Assembler;

// A register's number. The register is free again when the last copy of this has gone.
using Lease = std::shared_ptr<const int>;

// One vector of 32-bit lanes: in a register, in memory, or the same known word in each lane.
struct Vector {
  Assembler* code = nullptr;
  Lease lease;
  std::optional<Xbyak::Address> memory;
  std::optional<u32> known;
};

// A truth for each lane: a mask register, or with AVX2 a vector of all ones and all zeros.
struct Mask {
  Vector bits;
};

class Assembler : public Xbyak::CodeGenerator {
 public:
  static constexpr u32 kMostLanes = 16, kMostParts = 4;
  using Words = std::array<u32, kMostLanes>;

  explicit Assembler(bool has_avx512);

  Vector splat(u32 word) { return {.code = this, .known = word}; }
  Vector constant(const Words& words) { return at(ptr[rip + constants_[words]]); }
  Vector at(const Xbyak::Address& address) { return {.code = this, .memory = address}; }
  Vector part_of_row(const Xbyak::RegExp& row, u32 part) { return at(ptr[row + part * lanes * sizeof(u32)]); }

  Vector load_unaligned(const Xbyak::Address& address) {
    Vector loaded = fresh();
    vmovups(register_of(loaded), address);
    return loaded;
  }
  Vector broadcast(const Xbyak::Address& word) {
    Vector all = fresh();
    vpbroadcastd(register_of(all), word);
    return all;
  }
  Vector fresh();
  Mask fresh_mask();
  u32 free_registers() const;
  std::vector<Xbyak::Xmm> used_registers() const;

  // Loads the vector, if it is not in a register yet.
  Xbyak::Xmm register_of(Vector& vector);
  static Xbyak::Opmask register_of(const Mask& mask) { return Xbyak::Opmask(*mask.bits.lease); }
  // Lasts while the vector is unchanged.
  const Xbyak::Operand& operand_of(Vector& vector);
  // In a register that nothing else holds, so that it may be overwritten.
  Vector own(Vector vector);

  // These call `emit(result, operands...)`. The result may take the register of an operand that nothing else holds.
  template <class Emit>
  Vector unary(Vector a, Emit emit) {
    const Xbyak::Xmm source = register_of(a);
    a.lease.reset();
    Vector result = fresh();
    emit(register_of(result), source);
    return result;
  }
  template <class Emit>
  Vector binary(Vector a, Vector b, Emit emit) {
    const Xbyak::Xmm first = register_of(a);
    const Xbyak::Operand& second = operand_of(b);
    a.lease.reset();
    b.lease.reset();
    Vector result = fresh();
    emit(register_of(result), first, second);
    return result;
  }

  // Ends the code with its constants. The bytes may then be moved to any page.
  std::span<const u8> finish();

  const bool has_avx512;
  const u32 lanes = has_avx512 ? 16 : 8;
  const u32 parts = kWarpSize / lanes;

 private:
  Vector lend(const std::vector<Lease>& pool);

  std::vector<Xbyak::Xmm> registers_;
  std::vector<Lease> vectors_;
  std::vector<Lease> masks_;
  std::map<Words, Xbyak::Label> constants_;
};

}  // namespace warpsim::native
