// ld, st, atom, red and the cache-control instructions.
#include "isa/ops/memory_form.h"

namespace warpsim {

bool take_ordering(Form& form) {
  const bool ordered = form.take_one_of({Modifier::is_volatile, Modifier::relaxed, Modifier::acquire, Modifier::release,
                                         Modifier::acq_rel})
                           .has_value();
  if (!ordered) form.take(Modifier::weak);
  form.take(Modifier::mmio);
  if (form.take(Modifier::cluster)) form.require_capability(90);
  form.take_one_of({Modifier::cta, Modifier::gpu, Modifier::sys});
  return ordered;
}

CacheHint take_cache_hints(Form& form, size_t operands) {
  CacheHint hint = CacheHint::normal;
  if (form.take_one_of({Modifier::cs, Modifier::lu, Modifier::l1_evict_first})) hint = CacheHint::streaming;
  if (form.take_one_of({Modifier::cg, Modifier::cv, Modifier::l1_no_allocate})) hint = CacheHint::bypass_l1;
  form.take_one_of({Modifier::ca, Modifier::wb, Modifier::wt, Modifier::l1_evict_normal, Modifier::l1_evict_last,
                    Modifier::l1_evict_unchanged});
  // Approximation: L2's priorities and prefetch sizes change no value, and the timing model ignores them.
  form.take_one_of({Modifier::l2_evict_normal, Modifier::l2_evict_first, Modifier::l2_evict_last});
  form.take_one_of({Modifier::l2_64b, Modifier::l2_128b, Modifier::l2_256b});
  form.expect_operands(operands, operands + (form.take(Modifier::l2_cache_hint) ? 1 : 0));
  return hint;
}

namespace {

using ptx::Space;
using ptx::Type;

Access& begin_access(Form& form, Action action) {
  form.decoded.op.action = action;
  form.decoded.op_class = OpClass::memory;
  Access& access = form.decoded.op.access;
  access.ordered = take_ordering(form);
  access.space = form.take_space();
  if (access.space == Space::reg) form.fail("registers have no address");
  if (access.space == Space::shared_cluster) form.require_capability(90);
  access.elements = static_cast<u8>(form.take_vector());
  access.type = form.take_type();
  if (ptx::bits_of(access.type) < 8) form.fail("memory cannot hold a value of this type");
  access.element_planes = static_cast<u8>(ptx::planes_of(access.type));
  const u32 bytes = access.elements * ptx::bytes_of(access.type);
  if (bytes > 32) form.fail("one access can move at most 32 bytes");
  if (bytes > 16 && access.space != Space::param) {
    form.require_capability(100);
    if (action == Action::atomic || (access.space != Space::global && access.space != Space::generic))
      form.fail("only a load or a store of global memory can move 32 bytes");
  }
  return access;
}

void append_values(Form& form, const ptx::Operand& operand, const Access& access) {
  for (const ptx::Operand& element : form.elements(operand, access.elements)) form.input(element, access.type);
}

void load(Form& form) {
  Access& access = begin_access(form, Action::load);
  access.read_only = form.take(Modifier::nc) || form.mnemonic().is(Opcode::ldu);
  access.ordered |= form.take(Modifier::cv);
  access.hint = take_cache_hints(form, 2);
  const auto elements = form.elements(form.operand(0), access.elements);
  // A register wider than the type receives the value extended.
  for (const ptx::Operand& element : elements) {
    access.element_planes =
        std::max(access.element_planes, static_cast<u8>(form.register_planes(element, access.type)));
  }
  if (access.element_planes > 2 && access.type != Type::b128) form.fail("a 128-bit register needs type .b128");
  const bool widened = access.element_planes > ptx::planes_of(access.type);
  for (const ptx::Operand& element : elements) form.result(element, widened ? Type::b64 : access.type);
  form.decoded.op.offset = form.address(form.operand(1), access.space);
}

// Without an mbarrier, st.async and red.async are of global memory, and differ from a release only in not waiting.
bool takes_async_to_cluster(Form& form) {
  if (!form.take(Modifier::async)) return false;
  if (!form.mnemonic().has_any({Modifier::gpu, Modifier::sys})) return true;
  form.require_capability(100);
  return false;
}

void store(Form& form) {
  if (form.take(Modifier::bulk)) return decode_store_bulk(form);
  if (takes_async_to_cluster(form)) return decode_store_async(form);
  Access& access = begin_access(form, Action::store);
  if (access.space == Space::constant) form.fail("constant memory is read-only");
  access.hint = take_cache_hints(form, 2);
  form.decoded.op.offset = form.address(form.operand(0), access.space);
  append_values(form, form.operand(1), access);
}

bool atomic_takes(AtomicOp operation, const Access& access) {
  const u32 bits = ptx::bits_of(access.type);
  const bool is_float = ptx::is_float(access.type);
  const bool is_half = is_float && access.type != Type::f32 && access.type != Type::f64;
  if (access.elements > 1 && !is_float) return false;
  switch (operation) {
    case AtomicOp::add: return is_float ? bits >= 16 : bits == 32 || bits == 64;
    case AtomicOp::min:
    case AtomicOp::max: return is_float ? is_half && bits >= 16 : bits == 32 || bits == 64;
    case AtomicOp::inc:
    case AtomicOp::dec: return !is_float && bits == 32;
    case AtomicOp::exchange:
    case AtomicOp::compare_and_swap: return access.elements == 1 && bits >= 16;
    default: return !is_float && (bits == 32 || bits == 64);
  }
}

void atomic(Form& form) {
  const bool returns = form.mnemonic().is(Opcode::atom);
  if (!returns && takes_async_to_cluster(form)) return decode_reduce_async(form);
  const AtomicOp operation = take_atomic_op(form);
  Access& access = begin_access(form, Action::atomic);
  access.ordered = true;
  form.take(Modifier::noftz);
  if (access.space == Space::constant || access.space == Space::param || access.space == Space::local) {
    form.fail("an atomic needs global or shared memory");
  }
  if (!atomic_takes(operation, access)) form.fail("this atomic operation does not exist for this type");
  if (access.elements > 1 || access.type == Type::b128 || access.type == Type::bf16 || access.type == Type::bf16x2) {
    form.require_capability(90);
  }
  form.decoded.op.flags = static_cast<u32>(operation);

  const size_t address = returns ? 1 : 0, values = operation == AtomicOp::compare_and_swap ? 2 : 1;
  take_cache_hints(form, address + 1 + values);
  if (returns && form.operand(0).kind != ptx::Operand::Kind::sink) {
    for (const ptx::Operand& old : form.elements(form.operand(0), access.elements)) form.result(old, access.type);
  }
  form.decoded.op.offset = form.address(form.operand(address), access.space);
  for (size_t i = 1; i <= values; ++i) append_values(form, form.operand(address + i), access);
}

// Approximation: these only advise the caches, so they take an issue slot and move nothing.
void advise(Form& form) {
  form.take_space();
  form.take_one_of(
      {Modifier::l1, Modifier::l2, Modifier::l2_evict_last, Modifier::l2_evict_normal, Modifier::tensormap});
  form.expect_operands(1, 2);
  form.decoded.op.action = Action::nothing;
  form.decoded.op_class = OpClass::converge;
}

const Family kMemory{
    {Opcode::ld, load},          {Opcode::ldu, load},       {Opcode::st, store},
    {Opcode::atom, atomic},      {Opcode::red, atomic},     {Opcode::prefetch, advise},
    {Opcode::prefetchu, advise}, {Opcode::discard, advise}, {Opcode::applypriority, advise},
};

}  // namespace

AtomicOp take_atomic_op(Form& form) {
  const auto place =
      form.take_one_of({Modifier::add, Modifier::min, Modifier::max, Modifier::inc, Modifier::dec, Modifier::bit_and,
                        Modifier::bit_or, Modifier::bit_xor, Modifier::exch, Modifier::cas});
  if (!place) form.fail("an operation is missing, such as .add");
  return static_cast<AtomicOp>(*place);
}

}  // namespace warpsim
