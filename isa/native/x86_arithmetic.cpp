#include "isa/native/x86_arithmetic.h"

#include "isa/native/x86_registers.h"
#include "isa/ops/warp.h"
#include "isa/syntax/special.h"

namespace warpsim::native {
namespace {

using namespace Xbyak::util;

// For the steps of a form, beside its results.
constexpr u32 kWorkingRegisters = 7;

bool is_shuffle(const Op& op) {
  const auto handler_of = [](std::string_view mnemonic) { return simd::fastest_handler_for({mnemonic, 2, 4}); };
  static const std::array handlers{handler_of("shfl.up.b32"), handler_of("shfl.down.b32"), handler_of("shfl.bfly.b32"),
                                   handler_of("shfl.idx.b32")};
  return std::ranges::count(handlers, op.run) != 0;
}

}  // namespace

std::optional<Liveness> Liveness::of(const Program& program) {
  std::optional<LiveRows> any = LiveRows::of(program, [](const Op&) { return true; });
  std::optional<LiveRows> exact = LiveRows::of(program, [](const Op& op) {
    const InlineForm* form = inline_form_of(op.run);
    return form == nullptr || form->nans == InlineForm::exact;
  });
  return any && exact ? std::optional(Liveness{std::move(*any), std::move(*exact)}) : std::nullopt;
}

class Arithmetic::PartOfInputs final : public Inputs {
 public:
  PartOfInputs(const Arithmetic& owner, const Op& op, u32 part) : owner_(owner), op_(op), part_(part) {}

  Vector operator[](u32 input) const override { return owner_.read(op_.input(input), part_); }
  Mask predicate(u32 input) const override { return owner_.read_predicate(op_.input(input), part_); }
  u32 flags() const override { return op_.flags; }

 private:
  const Arithmetic& owner_;
  const Op& op_;
  u32 part_;
};

Arithmetic::Arithmetic(Assembler& code, const Program& program, const Liveness& live, bool for_whole_warps)
    : code_(code),
      program_(program),
      live_(live),
      for_whole_warps_(for_whole_warps),
      cache_(code.parts, [this](Slot row, u32 part, Vector value) { store(row, part, std::move(value)); }) {}

bool Arithmetic::try_to_write(u32 pc) {
  pc_ = pc;
  const Op& op = program_.ops[pc];
  const bool is_written = op.action == Action::read_special ? write_special(op)
                          : op.action == Action::collective
                              ? write_shuffle(op)
                              : op.action == Action::compute && (write_form(op) || write_predicate_logic(op));
  if (is_written) cache_.forget_if([&](Slot row) { return !live_.any.is_live_before(pc + 1, row); });
  return is_written;
}

Arithmetic::LoadRegisters Arithmetic::write_load(u32 pc, const Xbyak::RegExp& window, u32 distance,
                                                 const Xbyak::Label& unfit) {
  pc_ = pc;
  const Op& op = program_.ops[pc];
  keep_free(op.results * code_.parts);
  latest_truths_.reset();  // the slower way is a call
  LoadRegisters registers{.kept = code_.used_registers()};
  std::vector<RowCache::Held> held(op.results);
  for (u32 part = 0; part < code_.parts; ++part) {
    code_.mov(rsi, qword[window + offsetof(Window, starts) + part * sizeof(u8*)]);
    if (part == 0) {
      code_.test(rsi, rsi);
      code_.jz(unfit);
    }
    const Vector places = code_.part_of_row(window + offsetof(Window, places), part);
    const Vector low = code_.load_unaligned(ptr[rsi + distance]);
    Vector high = code_.part_of_row(rsi + distance, 1);
    if (code_.has_avx512 && op.results > 1) high = code_.load_unaligned(*high.memory);
    for (u32 i = 0; i < op.results; ++i) held[i].parts[part] = pick_words(places + code_.splat(i), low, high);
  }
  for (u32 i = 0; i < op.results; ++i) {
    held[i].row = op.result(i);
    for (u32 part = 0; part < code_.parts; ++part) registers.results.push_back(code_.register_of(held[i].parts[part]));
    cache_.hold(std::move(held[i]));
  }
  cache_.forget_if([&](Slot row) { return !live_.any.is_live_before(pc + 1, row); });
  return registers;
}

bool Arithmetic::write_special(const Op& op) {
  const u32 thread_axis = op.flags - static_cast<u32>(ptx::Special::tid_x);
  const u32 block_axis = op.flags - static_cast<u32>(ptx::Special::ctaid_x);
  if (op.results != 1 || std::min(thread_axis, block_axis) >= 3) return false;
  if (thread_axis < 3) code_.mov(rsi, qword[kRun + offsetof(Run, seat.thread_ids)]);
  write_rows(op, false, [&](u32 part) -> Results {
    if (thread_axis < 3) return code_.part_of_row(rsi + thread_axis * sizeof(Row), part);
    return code_.broadcast(dword[kRun + offsetof(Run, block_id) + block_axis * sizeof(u32)]);
  });
  return true;
}

// Of a whole warp, by a known distance.
bool Arithmetic::write_shuffle(const Op& op) {
  if (!for_whole_warps_ || is_guarded(op) || !is_shuffle(op)) return false;
  const std::optional<u32> b = immediate_at(program_, op.input(1)), c = immediate_at(program_, op.input(2));
  if (!b || !c) return false;
  cache_.make_canonical(op.input(0));
  keep_free(code_.parts);
  RowCache::Held held{.row = op.result(0)};
  LaneMask in_range = 0;
  for (u32 part = 0; part < code_.parts; ++part) {
    Assembler::Words sources{};
    for (u32 i = 0, lane = part * code_.lanes; i < code_.lanes; ++i, ++lane) {
      const std::optional<u32> source = shuffle_source(static_cast<Shuffle>(op.flags), lane, *b, *c);
      sources[i] = source.value_or(lane);
      in_range |= source ? 1U << lane : 0;
    }
    held.parts[part] = pick_lanes(op.input(0), sources);
  }
  cache_.hold(std::move(held));
  code_.mov(eax, in_range);
  write_predicate(op, 1);
  return true;
}

Vector Arithmetic::pick_lanes(Slot row, const Assembler::Words& sources) const {
  if (code_.has_avx512) return pick_words(code_.constant(sources), read(row, 0), read(row, 1));
  Vector picked = code_.splat(0);
  for (u32 part = 0; part < code_.parts; ++part) {
    Assembler::Words is_here{};
    for (u32 i = 0; i < code_.lanes; ++i) is_here[i] = sources[i] / code_.lanes == part ? ~0U : 0;
    if (is_here == Assembler::Words{}) continue;
    picked = std::move(picked) | (pick_from_vector(code_.constant(sources), read(row, part)) & code_.constant(is_here));
  }
  return picked;
}

bool Arithmetic::write_predicate_logic(const Op& op) {
  const std::string& name = program_.mnemonic_of(op).text;
  const bool has_two = name == "and.pred" || name == "or.pred" || name == "xor.pred";
  if (!has_two && name != "not.pred" && !(name == "mov.pred" && is_predicate(op, 1))) return false;
  load_predicate(eax, op.input(0));
  if (has_two) load_predicate(ecx, op.input(1));
  if (name == "and.pred") code_.and_(eax, ecx);
  if (name == "or.pred") code_.or_(eax, ecx);
  if (name == "xor.pred") code_.xor_(eax, ecx);
  if (name == "not.pred") code_.not_(eax);
  write_predicate(op);
  return true;
}

bool Arithmetic::write_form(const Op& op) {
  const InlineForm* form = inline_form_of(op.run);
  if (form == nullptr || op.results != form->shape.results || op.inputs != form->shape.inputs) return false;
  for (const u32 input : Bits{form->known_inputs}) {
    if (!immediate_at(program_, op.input(input))) return false;
  }
  for (u32 i = 0; i < op.inputs && form->nans == InlineForm::exact; ++i) {
    if (!is_predicate(op, op.results + i)) cache_.make_canonical(op.input(i));
  }
  const auto compute = [&](u32 part) { return form->emit(PartOfInputs(*this, op, part)); };
  if (!is_predicate(op, 0)) {
    write_rows(op, form->nans == InlineForm::left, compute);
    return true;
  }
  keep_free(code_.parts);
  latest_truths_.reset();
  std::array<Mask, Assembler::kMostParts> truths;
  for (u32 part = 0; part < code_.parts; ++part) truths[part] = compute(part).truth;
  gather_bits(std::span(truths).first(code_.parts));
  write_predicate(op);
  if (code_.has_avx512 && !is_guarded(op)) latest_truths_ = {op.result(0), std::move(truths)};
  return true;
}

// A result may share its row with an input, so none is held until all are computed.
template <class Compute>
void Arithmetic::write_rows(const Op& op, bool leaves_nans, Compute compute) {
  keep_free(op.results * code_.parts);
  std::array<RowCache::Held, 2> held;
  for (u32 i = 0; i < op.results; ++i) {
    held[i] = {.row = op.result(i), .has_any_nans = leaves_nans && !is_guarded(op)};
    if (is_guarded(op)) cache_.make_canonical(op.result(i));
  }
  for (u32 part = 0; part < code_.parts; ++part) {
    Results results = compute(part);
    for (u32 i = 0; i < op.results; ++i) {
      Vector value = std::move(results.planes[i]);
      if (is_guarded(op)) {
        if (leaves_nans) value = canonical(std::move(value));
        value = select(read_predicate(op.guard, part), std::move(value), read(op.result(i), part));
      }
      if (!value.known) code_.register_of(value);
      held[i].parts[part] = std::move(value);
    }
  }
  for (u32 i = 0; i < op.results; ++i) cache_.hold(std::move(held[i]));
}

// From eax.
void Arithmetic::write_predicate(const Op& op, u32 result) {
  latest_truths_.reset();
  const Xbyak::Address word = dword[predicate_word(op.result(result))];
  if (!for_whole_warps_ || is_guarded(op)) {
    load_active_lanes(op);
    code_.xor_(eax, word);
    code_.and_(eax, edx);
    code_.xor_(eax, word);
  }
  code_.mov(word, eax);
}

void Arithmetic::keep_free(u32 registers) {
  while (!cache_.empty() && code_.free_registers() < registers + kWorkingRegisters) store_oldest();
}

void Arithmetic::store_all(u32 pc) {
  latest_truths_.reset();
  for (pc_ = pc; !cache_.empty();) store_oldest();
}

void Arithmetic::store_oldest() {
  cache_.store_oldest([this](Slot row) { return live_.exact.is_live_before(pc_, row); });
}

void Arithmetic::load_predicate(const Xbyak::Reg32& to, Slot slot) {
  code_.mov(to, dword[predicate_word(slot)]);
  if (is_negated(slot)) code_.not_(to);
}

void Arithmetic::load_active_lanes(const Op& op) {
  is_guarded(op) ? load_predicate(edx, op.guard) : code_.mov(edx, kAllLanes);
  for_whole_warps_ ? code_.test(edx, edx) : code_.and_(edx, dword[kRun + offsetof(Run, lanes)]);
}

Mask Arithmetic::read_predicate(Slot slot, u32 part) const {
  if (!latest_truths_ || latest_truths_->predicate.bits / 2 != slot.bits / 2)
    return part_of_mask(code_, predicate_word(slot), part, is_negated(slot));
  return is_negated(slot) ? ~latest_truths_->parts[part] : latest_truths_->parts[part];
}

Vector Arithmetic::read(Slot slot, u32 part) const {
  if (const std::optional<u32> word = immediate_at(program_, slot)) return code_.splat(*word);
  if (const RowCache::Held* held = cache_.find(slot)) return held->parts[part];
  return code_.part_of_row(address_of_row(slot), part);
}

// A whole store, unlike a masked one, is forwarded to the next load.
void Arithmetic::store(Slot row, u32 part, Vector value) {
  const Vector place = code_.part_of_row(kRows + row.bits, part);
  if (!for_whole_warps_)
    value = select(part_of_mask(code_, kRun + offsetof(Run, lanes), part, true), place, std::move(value));
  code_.vmovaps(*place.memory, code_.register_of(value));
}

}  // namespace warpsim::native
