#include "isa/native/x86_assembler.h"

#include <algorithm>
#include <stdexcept>

namespace warpsim::native {
namespace {

constexpr size_t kFirstBytes = 16384;

// The code runs from a copy, so Xbyak's own buffer need never be executable.
struct PlainAllocator : Xbyak::Allocator {
  bool useProtect() const override { return false; }
};

Xbyak::Allocator* plain_allocator() {
  static PlainAllocator allocator;
  return &allocator;
}

bool is_free(const Lease& lease) { return lease.use_count() == 1; }

}  // namespace

Assembler::Assembler(bool has_avx512)
    : Xbyak::CodeGenerator(kFirstBytes, Xbyak::AutoGrow, plain_allocator()), has_avx512(has_avx512) {
  setDefaultJmpNEAR(true);
  for (int number = 0; number < (has_avx512 ? 32 : 16); ++number) {
    registers_.push_back(has_avx512 ? Xbyak::Xmm(Xbyak::Zmm(number)) : Xbyak::Xmm(Xbyak::Ymm(number)));
    vectors_.push_back(std::make_shared<const int>(number));
  }
  for (int number = 1; number < 8; ++number) masks_.push_back(std::make_shared<const int>(number));
}

Vector Assembler::lend(const std::vector<Lease>& pool) {
  const auto found = std::ranges::find_if(pool, is_free);
  if (found == pool.end()) throw std::logic_error("an inlined form needs more registers than were kept for it");
  return {.code = this, .lease = *found};
}

Vector Assembler::fresh() { return lend(vectors_); }
Mask Assembler::fresh_mask() { return {lend(has_avx512 ? masks_ : vectors_)}; }
u32 Assembler::free_registers() const { return static_cast<u32>(std::ranges::count_if(vectors_, is_free)); }

std::vector<Xbyak::Xmm> Assembler::used_registers() const {
  std::vector<Xbyak::Xmm> used;
  for (const Lease& lease : vectors_) {
    if (!is_free(lease)) used.push_back(registers_[*lease]);
  }
  return used;
}

const Xbyak::Operand& Assembler::operand_of(Vector& vector) {
  if (vector.lease) return registers_[*vector.lease];
  if (vector.known) {
    Words words;
    words.fill(*vector.known);
    vector.memory.emplace(*constant(words).memory);
  }
  return *vector.memory;
}

Xbyak::Xmm Assembler::register_of(Vector& vector) {
  if (!vector.lease) vector = own(vector);
  return registers_[*vector.lease];
}

Vector Assembler::own(Vector vector) {
  if (vector.lease.use_count() == 2) return vector;
  Vector copy = fresh();
  vmovaps(register_of(copy), operand_of(vector));
  return copy;
}

std::span<const u8> Assembler::finish() {
  while (getSize() % sizeof(Words) != 0) int3();
  for (auto& [words, label] : constants_) {
    L(label);
    for (const u32 word : words) dd(word);
  }
  ready();
  return {getCode(), getSize()};
}

}  // namespace warpsim::native
