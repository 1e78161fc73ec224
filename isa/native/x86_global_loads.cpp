#include "isa/native/x86_global_loads.h"

#include "isa/native/x86_registers.h"
#include "isa/native/x86_vectors.h"

namespace warpsim::native {
namespace {

using namespace Xbyak::util;

class ShapedLoad {
 public:
  ShapedLoad(Assembler& code, const Op& op, u32 shape, bool has_all_lanes)
      : code_(code), op_(op), shape_(r8 + shape * sizeof(LoadShape)), has_all_lanes_(has_all_lanes) {}

  void write(const Xbyak::Label& done) {
    code_.mov(r8, qword[kRun + offsetof(Run, load_shapes)]);
    check_form();
    check_step();
    check_lanes();
    for (u32 part = 0; part < code_.parts; ++part) read(part);
    code_.jmp(done);
    code_.L(unfit_);
    code_.lea(rax, ptr[shape_]);
    code_.mov(qword[kRun + offsetof(Run, shape_in_hand)], rax);
  }

 private:
  Mask active_lanes(u32 part, bool negated = false) const {
    return part_of_mask(code_, shape_ + offsetof(LoadShape, active), part, negated);
  }

  void check_form() {
    code_.cmp(edx, dword[shape_ + offsetof(LoadShape, active)]);
    code_.jne(unfit_);
    code_.mov(rax, LoadShape::form_of(op_.offset, bytes_));
    code_.cmp(rax, qword[shape_ + offsetof(LoadShape, form)]);
    code_.jne(unfit_);
    code_.mov(rax, qword[kRun + offsetof(Run, generation)]);
    code_.cmp(rax, qword[shape_ + offsetof(LoadShape, generation)]);
    code_.jne(unfit_);
  }

  // Leaves the step in rsi.
  void check_step() {
    if (!has_all_lanes_) {
      code_.tzcnt(edi, edx);
      first_low_ = first_low_ + rdi * sizeof(u32);
    }
    code_.mov(esi, dword[first_low_]);
    code_.sub(esi, dword[shape_ + offsetof(LoadShape, least)]);
    code_.cmp(esi, dword[shape_ + offsetof(LoadShape, room)]);
    code_.ja(unfit_);
    code_.test(esi, bytes_ - 1);
    code_.jnz(unfit_);

    Xbyak::Label is_apart;
    code_.mov(rcx, qword[shape_ + offsetof(LoadShape, zone)]);
    code_.shl(ecx, std::countr_zero(sizeof(ByteRange)));
    code_.add(rcx, qword[kRun + offsetof(Run, written)]);
    code_.mov(rax, qword[shape_ + offsetof(LoadShape, read.begin)]);
    code_.add(rax, rsi);
    code_.cmp(rax, qword[rcx + offsetof(ByteRange, end)]);
    code_.jae(is_apart, Assembler::T_SHORT);
    code_.mov(rax, qword[shape_ + offsetof(LoadShape, read.end)]);
    code_.add(rax, rsi);
    code_.cmp(rax, qword[rcx + offsetof(ByteRange, begin)]);
    code_.ja(unfit_);
    code_.L(is_apart);
  }

  void check_lanes() {
    const Vector first = code_.broadcast(dword[first_low_]),
                 high = code_.broadcast(dword[shape_ + offsetof(LoadShape, high)]);
    Vector astray = code_.splat(0);
    for (u32 part = 0; part < code_.parts; ++part) {
      const Vector expected = first + code_.part_of_row(shape_ + offsetof(LoadShape, distances), part);
      Vector wrong = (expected ^ code_.part_of_row(address_of_row(op_.input(0)), part)) |
                     (high ^ code_.part_of_row(address_of_row(op_.input(1)), part));
      if (!has_all_lanes_) wrong = select(active_lanes(part), std::move(wrong), code_.splat(0));
      astray = std::move(astray) | std::move(wrong);
    }
    test_for_zero(std::move(astray));
    code_.jnz(unfit_);
  }

  void read(u32 part) {
    code_.mov(rax, qword[shape_ + offsetof(LoadShape, first_vectors) + part * sizeof(u8*)]);
    code_.add(rax, rsi);
    if (code_.has_avx512) code_.mov(rcx, qword[shape_ + offsetof(LoadShape, second_vectors) + part * sizeof(u8*)]);
    const Vector places = code_.part_of_row(shape_ + offsetof(LoadShape, places), part);
    const Vector low = code_.load_unaligned(ptr[rax]), high = code_.at(ptr[rcx + rsi]);
    std::array<Vector, 2> words;
    for (u32 i = 0; 4 * i < bytes_; ++i) words[i] = pick_words((places >> 2) + code_.splat(i), low, high);
    if (bytes_ < 4) words[0] = std::move(words[0]) >> ((places & 3) << 3);

    const u32 bits = 8 * bytes_ / op_.results;
    for (u32 i = 0; i < op_.results; ++i) {
      Vector value = words[i * bits / 32] << (32 - bits - i * bits % 32);
      value =
          ptx::is_signed(op_.access.type) ? shift_signed(std::move(value), 32 - bits) : std::move(value) >> (32 - bits);
      const Vector place = code_.part_of_row(address_of_row(op_.result(i)), part);
      if (!has_all_lanes_) value = select(active_lanes(part, true), place, std::move(value));
      code_.vmovaps(*place.memory, code_.register_of(value));
    }
    if (part * code_.lanes * std::min(bytes_, 4U) % kHostLine != 0) return;
    code_.mov(rcx, qword[shape_ + offsetof(LoadShape, ahead)]);
    for (u32 line = 0; line < code_.lanes * bytes_; line += kHostLine) {
      code_.prefetcht0(ptr[rax + rcx + line]);
      code_.prefetcht0(ptr[rax + LoadShape::kBytesBeside + line]);
    }
  }

  static constexpr u32 kHostLine = 64;

  Assembler& code_;
  const Op& op_;
  const Xbyak::RegExp shape_;
  const bool has_all_lanes_;
  Xbyak::Label unfit_;
  const u32 bytes_ = op_.access.elements * ptx::bytes_of(op_.access.type);
  Xbyak::RegExp first_low_ = address_of_row(op_.input(0));
};

}  // namespace

void write_shaped_load(Assembler& code, const Op& op, u32 shape, bool has_all_lanes, const Xbyak::Label& done) {
  ShapedLoad(code, op, shape, has_all_lanes).write(done);
}

}  // namespace warpsim::native
