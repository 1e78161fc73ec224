#include "sim/config/consistency.h"

#include <fmt/core.h>

#include <algorithm>
#include <bit>

#include "support/number.h"

namespace warpsim {
namespace {

constexpr u64 kBytesInKiB = 1024;

class Reconciler {
 public:
  Reconciler(Config& config, const LayerOfKey& layer_of) : c_(config), layer_of_(layer_of) {}

  std::vector<Contradiction> run() {
    check_layout();
    check_sm();
    check_shared_memory();
    check_caches();
    check_dram();
    return std::move(found_);
  }

 private:
  using Keys = std::initializer_list<const char*>;

  // The most that a key can be, given some others.
  struct Ceiling {
    u64 most;
    const char* reason;
    Keys from;
  };

  const char* last_set(Keys keys) const {
    return *std::ranges::max_element(keys, {}, [this](const char* key) { return layer_of_(key); });
  }

  bool is_inherited(const char* key, Keys from) const { return layer_of_(key) < layer_of_(last_set(from)); }

  bool require(bool holds, Keys keys, std::string cause) {
    if (!holds) found_.push_back({last_set(keys), std::move(cause)});
    return holds;
  }

  void refuse(const char* key, u64 value, const Ceiling& ceiling, bool is_size) {
    const auto shown = [&](u64 number) { return is_size ? size_text(number) : std::to_string(number); };
    found_.push_back({key, fmt::format("{} is {}, but can be at most {}: {}", key, shown(value), shown(ceiling.most),
                                       ceiling.reason)});
  }

  // For a limit that programs can ask the GPU about, and so must be true.
  template <class Count>
  void lower_or_refuse(const char* key, Count& value, const Ceiling& ceiling, bool is_size = false) {
    if (value <= ceiling.most) return;
    if (!is_inherited(key, ceiling.from)) return refuse(key, value, ceiling, is_size);
    value = static_cast<Count>(ceiling.most);
  }

  // For a value that merely has no effect above its ceiling. Whoever sets it there is told; a whole config, as `warpsim
  // gpus` prints one, may hold what it inherited.
  void refuse_if_futile(const char* key, u64 value, const Ceiling& ceiling, bool is_size = false) {
    if (value > ceiling.most && layer_of_(key) != 0 && !is_inherited(key, ceiling.from)) {
      refuse(key, value, ceiling, is_size);
    }
  }

  void check_layout() {
    const LayoutConfig& layout = c_.layout;
    const auto leaves_a_tpc = [&](u32 disabled) { return disabled < layout.tpcs_per_gpc; };
    if (!require(std::ranges::all_of(layout.disabled_tpcs, leaves_a_tpc),
                 {"layout.tpcs_per_gpc", "layout.disabled_tpcs"}, "layout.disabled_tpcs leaves a GPC with no TPC")) {
      return;
    }
    require(layout.sm_count() <= 4096, {"layout.gpcs", "layout.tpcs_per_gpc", "layout.sms_per_tpc"},
            "a GPU can have at most 4096 SMs");
    require(layout.sms == 0 || layout.sms == layout.sm_count(), {"layout.sms"},
            fmt::format("layout.sms is {}, but the TPCs that are given beside it have {}; give one or the other",
                        layout.sms, layout.sm_count()));
    const bool is_stated =
        layer_of_("layout.disabled_tpcs") != 0 && !is_inherited("layout.disabled_tpcs", {"layout.gpcs", "layout.sms"});
    require(!is_stated || layout.disabled_tpcs.size() <= layout.gpcs, {"layout.disabled_tpcs"},
            fmt::format("layout.disabled_tpcs lists {} GPCs, but layout.gpcs is {}", layout.disabled_tpcs.size(),
                        layout.gpcs));
  }

  void check_sm() {
    SmConfig& sm = c_.sm;
    require(sm.max_warps <= 64 * sm.schedulers, {"sm.max_warps", "sm.schedulers"},
            "a scheduler can hold at most 64 warps");
    const u32 threads_in_warps = sm.max_warps * kWarpSize, warps_of_threads = sm.max_threads / kWarpSize;
    refuse_if_futile("sm.max_threads", sm.max_threads, {threads_in_warps, "32 times sm.max_warps", {"sm.max_warps"}});
    refuse_if_futile("sm.max_warps", sm.max_warps, {warps_of_threads, "sm.max_threads over 32", {"sm.max_threads"}});
    lower_or_refuse("sm.max_threads_per_block", sm.max_threads_per_block,
                    {std::min(sm.max_warps, warps_of_threads) * u64{kWarpSize},
                     "what an SM holds, by sm.max_threads and sm.max_warps",
                     {"sm.max_threads", "sm.max_warps"}});
    refuse_if_futile("sm.schedulers", sm.schedulers, {sm.max_warps, "one for each of sm.max_warps", {"sm.max_warps"}});
    const u32 registers_per_scheduler = sm.registers / sm.schedulers;
    require(sm.register_granule <= registers_per_scheduler, {"sm.register_granule", "sm.registers", "sm.schedulers"},
            "sm.register_granule is more than a scheduler's share of sm.registers, so no warp would fit");
    refuse_if_futile("sm.max_registers_per_thread", sm.max_registers_per_thread,
                     {registers_per_scheduler / kWarpSize,
                      "a warp must fit in a scheduler's share of sm.registers",
                      {"sm.registers", "sm.schedulers"}});
  }

  void check_shared_memory() {
    SharedConfig& shared = c_.shared;
    std::vector<u32>& carve_outs = shared.carve_outs;
    const auto fills_l1 = [&](u32 size) { return size * kBytesInKiB + c_.l1.reserved.count >= c_.l1.size.count; };
    if (!require(!carve_outs.empty() && std::ranges::is_sorted(carve_outs), {"shared.carve_outs"},
                 "shared.carve_outs must list one size or more, in rising order") ||
        !require(c_.l1.reserved.count < c_.l1.size.count, {"l1.size", "l1.reserved"},
                 "l1.size must be more than l1.reserved")) {
      return;
    }
    if (is_inherited("shared.carve_outs", {"l1.size", "l1.reserved"}) && !fills_l1(carve_outs.front())) {
      std::erase_if(carve_outs, fills_l1);
    }
    if (const auto too_large = std::ranges::find_if(carve_outs, fills_l1); too_large != carve_outs.end()) {
      require(false, {"shared.carve_outs", "l1.size", "l1.reserved"},
              fmt::format("shared.carve_outs lists {} KiB, which with l1.reserved leaves nothing of an l1.size of {}",
                          *too_large, size_text(c_.l1.size.count)));
      return;
    }
    const u64 of_sm = carve_outs.back() * kBytesInKiB / shared.granule.count * shared.granule.count;
    if (!require(shared.reserved_per_block.count <= of_sm,
                 {"shared.reserved_per_block", "shared.granule", "shared.carve_outs", "l1.size"},
                 "shared.reserved_per_block, in whole granules, is more than the largest of shared.carve_outs")) {
      return;
    }
    const Keys of_block = {"shared.carve_outs", "shared.reserved_per_block", "shared.granule", "l1.size",
                           "l1.reserved"};
    const Ceiling fits{of_sm - shared.reserved_per_block.count,
                       "an SM has the largest of shared.carve_outs, less shared.reserved_per_block", of_block};
    lower_or_refuse("shared.max_per_block", shared.max_per_block.count, fits, true);
    lower_or_refuse("shared.default_max_per_block", shared.default_max_per_block.count, fits, true);
    lower_or_refuse("shared.default_max_per_block", shared.default_max_per_block.count,
                    {shared.max_per_block.count, "shared.max_per_block", {"shared.max_per_block"}}, true);
  }

  void check_caches() {
    require(c_.l1.size.count >= u64{kLineBytes} * c_.l1.ways, {"l1.size", "l1.ways"},
            "l1.size is too small for one set of 128-byte lines");
    require(c_.instruction_cache.line.count <= c_.instruction_cache.size.count,
            {"instruction_cache.size", "instruction_cache.line"}, "instruction_cache.size must hold a line");
    require(c_.constant_cache.line.count <= c_.constant_cache.size.count,
            {"constant_cache.size", "constant_cache.line"}, "constant_cache.size must hold a line");
    const GpcCacheConfig& gpc = c_.gpc_cache;
    require(std::max(gpc.code_line.count, gpc.constant_line.count) <= gpc.size.count,
            {"gpc_cache.size", "gpc_cache.code_line", "gpc_cache.constant_line"},
            "gpc_cache.size must hold a line of code and a line of constants");
    refuse_if_futile("gpc_cache.preloaded_code", gpc.preloaded_code.count,
                     {gpc.size.count, "gpc_cache.size", {"gpc_cache.size"}}, true);
    const L2Config& l2 = c_.l2;
    require(l2.size.count >= u64{kLineBytes} * l2.ways * l2.partitions * l2.slices_per_partition,
            {"l2.size", "l2.ways", "l2.partitions", "l2.slices_per_partition"},
            "l2.size is too small to give each slice one set of 128-byte lines");
    refuse_if_futile("l2.size", l2.size.count, {c_.dram.size.count, "dram.size", {"dram.size"}}, true);
    refuse_if_futile("l2.max_dirty_ways", l2.max_dirty_ways, {l2.ways, "l2.ways", {"l2.ways"}});
    refuse_if_futile("l2.max_partial_ways", l2.max_partial_ways, {l2.ways, "l2.ways", {"l2.ways"}});
  }

  void check_dram() {
    const DramConfig& dram = c_.dram;
    require(std::has_single_bit(dram.fetch_size.count), {"dram.fetch_size"}, "dram.fetch_size must be 32, 64 or 128");
    require(dram.refresh_ns < dram.refresh_interval_ns, {"dram.refresh_ns", "dram.refresh_interval_ns"},
            "dram.refresh_ns must be less than dram.refresh_interval_ns, or a bank would never be free");
  }

  Config& c_;
  const LayerOfKey& layer_of_;
  std::vector<Contradiction> found_;
};

}  // namespace

std::vector<Contradiction> reconcile(Config& config, const LayerOfKey& layer_of) {
  return Reconciler(config, layer_of).run();
}

}  // namespace warpsim
