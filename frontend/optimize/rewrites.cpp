#include "frontend/optimize/rewrites.h"

#include "frontend/code/link.h"
#include "frontend/optimize/passes.h"
#include "frontend/replay/ptx_remarks.h"

namespace warpsim {
namespace {

// One pass over the requested functions of one module. False if it changed nothing.
bool run_pass(void (*pass)(FunctionEdit&), u64 key, const GroupRequests& requests, RewrittenCode& out) {
  Code::ModulePointer& module = out.code.modules.at(key);
  PtxEdit edit(*module);
  std::string remarks;
  for (const auto& [group, request] : requests) {
    if (group->module != key || (pass == remove_dead_statements && !out.results.contains(group))) continue;
    for (const auto& [index, facts] : group->functions) {
      const ptx::Definition& function = module->definition(index);
      if (!can_be_edited(function)) continue;
      PassResult own;
      FunctionEdit code(*module, function, edit, facts, request, own);
      pass(code);
      code.finish();
      if (own.register_cap) out.code.register_caps[{key, function.name}] = *own.register_cap;
      if (own.block_size) remarks += fmt::format("{}block {} {}\n", kRemarkStart, *own.block_size, function.name);
      if (own.lines.empty()) continue;
      out.results[group].lines.merge(own.lines);
      out.results[group].details.merge(own.details);
    }
  }
  if (edit.empty() && remarks.empty()) return false;
  std::string text = edit.text();
  if (!remarks.empty() && !text.ends_with('\n')) text += '\n';
  module = std::make_shared<const ptx::Module>(parse_and_link({module->source.name, text + remarks}));
  return true;
}

}  // namespace

std::span<const Rewrite> all_rewrites() {
  static const Rewrite kRewrites[] = {
      {.name = "float_functions",
       .passes = {use_float_functions},
       .settings = 2,
       .changes_results = true,
       .summary = "library functions on the f32 special-function unit",
       .advice = "Call __expf, __logf, __powf, __sinf and __cosf, and write a small whole power as a product.",
       .needs = "no exp, log, pow, sin or cos"},
      {.name = "demote_f64",
       .passes = {demote_doubles},
       .changes_results = true,
       .summary = "f64 between f32 values in f32",
       .advice = "Give literals their f, as 0.5f, and keep temporaries in float.",
       .needs = "no f64 arithmetic lies between f32 values"},
      {.name = "narrow_f64",
       .passes = {narrow_shared_arrays, narrow_doubles},
       .settings = 2,
       .changes_results = true,
       .summary = "f64 arithmetic in f32",
       .advice = "Compute in float here: convert each double as it is loaded, and back as it is stored.",
       .needs = "no f64 arithmetic would pay for its conversions"},
      {.name = "reciprocal_division",
       .passes = {multiply_by_reciprocals},
       .changes_results = true,
       .summary = "division as a product",
       .advice = "Work out the divisor's reciprocal once, and multiply by it.",
       .needs = "no float divisor is constant or used again"},
      {.name = "approximate_division",
       .passes = {approximate_division},
       .changes_results = true,
       .summary = "approximate f32 division and roots",
       .advice = "Call __fdividef, or compile with -prec-div=false -prec-sqrt=false.",
       .needs = "no exact f32 division or root"},
      {.name = "half2",
       .passes = {pair_halves},
       .settings = 3,
       .changes_results = true,
       .summary = "pairs of f32 chains as packed halves",
       .advice = "Pack two values in a __half2 or an __nv_bfloat162, and use __hfma2 and its kin.",
       .needs = "no two f32 chains have one shape, and the length to pay for packing"},
      {.name = "integer_division",
       .passes = {simplify_integer_division},
       .settings = 2,
       .summary = "integer division by shifts and products",
       .advice = "Make the divisor a compile-time constant, or use a shift and a mask where it is a power of two.",
       .needs = "no 32-bit integer division"},
      {.name = "read_only_loads",
       .passes = {mark_read_only_loads},
       .summary = "read-only loads",
       .advice = "Declare the pointers const and __restrict__. They must never overlap what the kernel writes, as they "
                 "did not in this run.",
       .needs = "no plain load is from memory that the kernel leaves alone"},
      {.name = "vector_accesses",
       .passes = {share_addresses, vectorise_accesses},
       .summary = "neighbouring accesses share an address or a vector",
       .advice = "Index from one pointer, and use float2, float4 or __align__ on the structure. Pointers must stay "
                 "aligned as in this run, and 32-bit indices must not wrap.",
       .needs = "no global accesses are neighbours"},
      {.name = "unroll",
       .passes = {unroll_loops},
       .settings = 2,
       .stops_at_a_loss = true,
       .summary = "loops unrolled, with their loads first",
       .advice =
           "Load several trips' values before using any, and test for leaving once. Pointers must stay as distinct as "
           "in this run, and an array that is searched must be as long as the loop's bound.",
       .needs = "no hot loop is straight and has loads that can go early"},
      {.name = "integer_compare",
       .passes = {compare_as_integers},
       .summary = "f64 comparisons on the integer pipe",
       .advice = "Compare the bits, from __double_as_longlong: doubles that are not negative order as integers do.",
       .needs = "no f64 comparison"},
      {.name = "register_cap",
       .passes = {cap_registers},
       .settings = 6,
       .stops_at_a_loss = true,
       .summary = "fewer registers, for more blocks",
       .advice = "Give the kernel __maxnreg__, or __launch_bounds__ with a number of blocks.",
       .needs = "registers do not limit occupancy"},
      {.name = "block_size",
       .passes = {resize_blocks},
       .settings = 3,
       .summary = "another block size",
       .advice = "Launch the same threads in blocks of that size.",
       .needs = "no kernel is blind to the size of its blocks"},
  };
  return kRewrites;
}

RewrittenCode rewrite_code(const Code& code, const Rewrite& rewrite, const GroupRequests& requests) {
  RewrittenCode out{code};
  std::set<u64> keys;
  for (const auto& [group, request] : requests) keys.insert(group->module);
  for (const u64 key : keys) {
    for (const auto pass : rewrite.passes) {
      if (run_pass(pass, key, requests, out)) run_pass(remove_dead_statements, key, requests, out);
    }
  }
  return out;
}

}  // namespace warpsim
