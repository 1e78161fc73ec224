#include "sim/config/config.h"

namespace warpsim {
namespace {

constexpr double kLongest = 1e5;  // cycles or nanoseconds
constexpr double kKiB = 1024, kMiB = 1024 * kKiB, kGiB = 1024 * kMiB;

// In the order of OpClass.
constexpr std::array<std::array<std::string_view, 2>, kOpClasses> kOpClassKeys{{
    {"fp32", "FADD, FMUL, FFMA"},
    {"alu", "integer add, logic, shift, compare and select"},
    {"move", "moves, which may also take the multiplier's pipe"},
    {"multiply", "IMAD"},
    {"multiply_wide", "the high half of IMAD.WIDE, and IMAD.HI"},
    {"fp16", "HADD2, HMUL2, HFMA2"},
    {"fp16_widen", "f16 to f32"},
    {"fp64", "DADD, DMUL, DFMA"},
    {"uniform", "the uniform datapath"},
    {"tensor", "HMMA and IMMA, beyond the time that their multiply-adds take"},
    {"tensor_fp64", "DMMA, beyond the time that its multiply-adds take"},
    {"branch", "a branch that is not taken"},
    {"converge", "BSSY and WARPSYNC; BSYNC takes as long as a taken branch"},
    {"transcendental", "MUFU, POPC and slow conversions"},
    {"special_read", "S2R"},
    {"constant_load", "LDC that hits"},
    {"shuffle", "SHFL"},
    {"warp_reduce", "REDUX, MATCH.ALL"},
    {"warp_match", "MATCH.ANY of one 32-bit value; each further word takes the interval again"},
    {"memory", "handing an access to the load/store unit"},
    {"barrier", "BAR, from the last arrival"},
    {"fence", "MEMBAR of more than a block's scope, once earlier stores are done"},
    {"sleep", "NANOSLEEP, beyond the time asked for"},
    {"warpgroup_mma", "HGMMA and tcgen05.mma, beyond the time that its multiply-adds take"},
    {"group_commit", "closing an asynchronous group"},
    {"group_wait", "waiting for asynchronous groups, once they are done"},
}};

void describe(Schema& s, LayoutConfig& c) {
  s.section("layout");
  s.param("gpcs", &c.gpcs, "", "Graphics processing clusters").range(1, 64);
  s.param("tpcs_per_gpc", &c.tpcs_per_gpc, "", "Texture processing clusters in a full GPC").range(1, 64);
  s.param("sms_per_tpc", &c.sms_per_tpc, "", "SMs in a TPC").range(1, 8);
  s.param("disabled_tpcs", &c.disabled_tpcs, "", "TPCs fused off in the first GPCs, a number for each").range(0, 63);
  s.param("sms", &c.sms, "", "If not 0, TPCs are fused off or added to make this many SMs")
      .range(0, 4096)
      .if_absent("0");
}

void describe(Schema& s, DispatchConfig& c) {
  s.section("dispatch");
  s.param("placer", &c.placer, "", "Which SM gets the next block").policy("block_placer");
  s.param("cycles_per_block", &c.cycles_per_block, "cycles", "Between two blocks, GPU-wide").range(0.01, kLongest);
  s.param("cycles_per_warp", &c.cycles_per_warp, "cycles", "Between two warps' starts on an SM").range(0, 1000);
  s.param("cycles_per_new_sm", &c.cycles_per_new_sm, "cycles", "SMs take turns to fetch a new kernel's first lines")
      .range(0, 1000);
  s.param("turnaround", &c.turnaround, "cycles", "From a block's end to its successor's start").range(16, kLongest);
  s.param("start_ns", &c.start_ns.count, "ns", "From a grid's arrival to its first block").range(0, kLongest);
  s.param("end_ns", &c.end_ns.count, "ns", "From a grid's last write to its completion").range(0, kLongest);
  s.param("max_cluster_blocks", &c.max_cluster_blocks, "", "Blocks in a cluster").range(1, 32);
  s.param("cancel_latency", &c.cancel_latency, "cycles", "From clusterlaunchcontrol.try_cancel to its answer")
      .range(1, kLongest)
      .if_absent("250");
}

void describe(Schema& s, TensorMemoryConfig& c) {
  s.section("tensor_memory");
  s.param("load_latency", &c.load_latency, "cycles", "Of tcgen05.ld and tcgen05.st, beyond their columns")
      .range(1, 10000)
      .if_absent("38");
  s.param("cycles_per_column", &c.cycles_per_column, "cycles", "For a warp to move a word in each lane")
      .range(0.01, 100)
      .if_absent("0.5");
  s.param("pair_latency", &c.pair_latency, "cycles", "Added to a product of two SMs").range(0, 10000).if_absent("34");
}

void describe(Schema& s, SmConfig& c) {
  s.section("sm");
  s.param("clock_mhz", &c.clock_mhz, "MHz", "Clock of the SMs and L1").range(50, 20000);
  s.param("schedulers", &c.schedulers, "", "Warp schedulers, each with its own pipes and registers").range(1, 8);
  s.param("scheduler", &c.scheduler, "", "Which ready warp issues").policy("warp_scheduler");
  s.param("divergence", &c.divergence, "", "A reconvergence stack, or a program counter for each thread")
      .one_of({"independent", "stack"});
  s.param("max_threads", &c.max_threads, "", "Resident threads").range(32, 16384);
  s.param("max_warps", &c.max_warps, "", "Resident warps").range(1, 512);
  s.param("max_blocks", &c.max_blocks, "", "Resident blocks").range(1, 512);
  s.param("max_threads_per_block", &c.max_threads_per_block, "", "Threads in a block").range(32, 1024);
  s.param("registers", &c.registers, "", "32-bit registers").range(1024, 1 << 22);
  s.param("max_registers_per_thread", &c.max_registers_per_thread, "", "Registers of a thread").range(16, 1024);
  s.param("register_granule", &c.register_granule, "", "A warp's registers come in multiples of this").range(1, 4096);
  s.param("guard_latency", &c.guard_latency, "cycles", "From a comparison to an instruction that it guards")
      .range(1, 1000);
  s.param("cross_pipe_latency", &c.cross_pipe_latency, "cycles", "Added when a result moves to another pipe")
      .range(0, 1000);
  s.param("register_bank_ports", &c.register_bank_ports, "", "Reads a cycle from each of the two banks").range(1, 4);
  s.param("operand_window", &c.operand_window, "cycles", "In which an instruction must read its registers")
      .range(3, 1000);
  s.param("taken_branch_latency", &c.taken_branch_latency, "cycles", "From a taken branch to its target's issue")
      .range(1, 1000);
  s.param("divergence_latency", &c.divergence_latency, "cycles", "Added when a warp turns to other lanes")
      .range(0, 1000);
  s.param("barrier_cycles_per_warp", &c.barrier_cycles_per_warp, "cycles", "The barrier unit's time for an arrival")
      .range(0, 1000);
  s.param("cluster_barrier_latency", &c.cluster_barrier_latency, "cycles", "From a cluster's last arrival to release")
      .range(0, kLongest);
  s.param("wide_multiply_issue_cycles", &c.wide_multiply_issue_cycles, "cycles",
          "For which IMAD.WIDE holds a scheduler")
      .range(1, 64);
  s.param("wide_load_issue_cycles", &c.wide_load_issue_cycles, "cycles", "Likewise for a load of four registers")
      .range(1, 64)
      .if_absent("1");
  s.param("tensor_issue_cycles", &c.tensor_issue_cycles, "cycles", "Likewise for a step of mma")
      .range(1, 64)
      .if_absent("1");
  s.param("store_issue_cycles", &c.store_issue_cycles, "cycles", "Likewise for a store").range(1, 64).if_absent("1");
  s.param("xu_shares_float_port", &c.xu_shares_float_port, "", "If true, a special function takes two issues")
      .if_absent("false");
  s.param("match_latency_per_value", &c.match_latency_per_value, "cycles", "Of MATCH.ANY, for each further value")
      .range(0, 1000);
  s.param("constant_cycles_per_address", &c.constant_cycles_per_address, "cycles", "Of an indexed constant load")
      .range(0.01, 1000);
  s.param("tensor_fmas_per_cycle", &c.tensor_fmas_per_cycle, "1/cycle", "f16 multiply-adds of a tensor core under mma")
      .range(1, 1e6);
  s.param("tensor_narrow_sum_speedup", &c.tensor_narrow_sum_speedup, "",
          "Of mma with f16 or integer sums, over f32 ones")
      .range(1, 16)
      .if_absent("1");
  s.param("warpgroup_fmas_per_cycle", &c.warpgroup_fmas_per_cycle, "1/cycle", "The same under wgmma: its peak")
      .range(1, 1e6);
  s.param("warpgroup_queue_depth", &c.warpgroup_queue_depth, "", "wgmma that can wait for a tensor core").range(1, 64);
  s.param("tensor_fp64_fmas_per_cycle", &c.tensor_fp64_fmas_per_cycle, "1/cycle", "The same in f64").range(0.1, 1e6);
}

void describe(Schema& s, std::array<OpTiming, kOpClasses>& ops) {
  for (size_t i = 0; i < kOpClasses; ++i) {
    const std::string what(kOpClassKeys[i][1]);
    s.section("ops." + std::string(kOpClassKeys[i][0]));
    s.param("pipe", &ops[i].pipe, "", "The pipe of " + what).one_of({kPipeNames.begin(), kPipeNames.end()});
    s.param("latency", &ops[i].latency, "cycles", "Latency of " + what).range(1, 10000);
    s.param("interval", &ops[i].interval, "cycles", "A scheduler's pipe is busy this long for " + what).range(1, 1000);
  }
}

void describe(Schema& s, SharedConfig& c) {
  s.section("shared");
  s.param("carve_outs", &c.carve_outs, "KiB", "The sizes that L1 can give up as shared memory").range(0, 16000);
  s.param("max_per_block", &c.max_per_block, "bytes", "For a block that opts in").range(0, 15 * kMiB);
  s.param("default_max_per_block", &c.default_max_per_block, "bytes", "For one that does not").range(0, 15 * kMiB);
  s.param("reserved_per_block", &c.reserved_per_block, "bytes", "The system's own").range(0, 64 * kKiB);
  s.param("granule", &c.granule, "bytes", "A block's share comes in multiples of this").range(1, 64 * kKiB);
  s.param("latency", &c.latency, "cycles", "Of a load with no conflict").range(1, 10000);
  s.param("latency_per_pass", &c.latency_per_pass, "cycles", "Added by each further pass, in L1 too").range(0, 1000);
  s.param("latency_per_wide_pass", &c.latency_per_wide_pass, "cycles", "Added again if a load's width needs the pass")
      .range(0, 1000);
  s.param("atomic_latency", &c.atomic_latency, "cycles", "Of an integer atomic with no conflict").range(1, 10000);
  s.param("float_atomic_cycles", &c.float_atomic_cycles, "cycles", "One trip of a compare-and-swap loop")
      .range(1, 10000);
  s.param("remote_latency", &c.remote_latency, "cycles", "Of another block's shared memory").range(16, kLongest);
  s.param("remote_cycles_per_sector", &c.remote_cycles_per_sector, "cycles", "For 32 bytes to or from there")
      .range(0, 1000);
}

void describe(Schema& s, L1Config& c) {
  s.section("l1");
  s.param("size", &c.size, "bytes", "With shared memory").range(kKiB, 16 * kMiB);
  s.param("reserved", &c.reserved, "bytes", "The part that holds no cached line").range(0, 16 * kMiB);
  s.param("ways", &c.ways, "", "Associativity").range(1, 64);
  s.param("replacement", &c.replacement, "", "Which line goes").policy("replacement");
  s.param("prefetcher", &c.prefetcher, "", "What to fetch unasked").policy("prefetcher");
  s.param("caches_global_loads", &c.caches_global_loads, "", "If false, only read-only and local data are cached");
  s.param("latency", &c.latency, "cycles", "Of a hit").range(1, 10000);
  s.param("lines_per_cycle", &c.lines_per_cycle, "1/cycle", "Tag lookups, each in a bank of its own").range(1, 32);
  s.param("cycles_per_pass", &c.cycles_per_pass, "cycles", "For 128 bytes through the banks").range(0.05, 100);
  s.param("issue_interval", &c.issue_interval, "cycles", "Between two accesses of one scheduler").range(1, 100);
  s.param("queue_depth", &c.queue_depth, "", "Accesses that a scheduler can have waiting").range(1, 64);
  s.param("max_pending_reads", &c.max_pending_reads, "lines", "Misses in flight").range(1, 65536);
  s.param("max_pending_writes", &c.max_pending_writes, "lines", "Writes and atomics in flight").range(1, 65536);
  s.param("send_queue_lines", &c.send_queue_lines, "lines", "Requests that can wait for the crossbar before loads must")
      .range(1, 256)
      .if_absent("48");
  s.param("passes_that_stores_outlast", &c.passes_that_stores_outlast, "",
          "A load of more passes holds up the stores in that queue")
      .range(0, 1024)
      .if_absent("8");
  s.param("write_merge_lines", &c.write_merge_lines, "lines",
          "Of the direct-mapped buffer in which partial stores merge")
      .range(0, 256);
  s.param("write_merge_depth", &c.write_merge_depth, "lines",
          "Stores merge only if one warp's, and those between, span no more")
      .range(0, 1024)
      .if_absent("1024");
  s.param("write_merge_window", &c.write_merge_window, "cycles", "For which a later partial store can join a store")
      .range(0, 256);
  s.param("store_pass_factor", &c.store_pass_factor, "", "A global or local store's passes take this much longer")
      .range(1, 16)
      .if_absent("1");
  s.param("bulk_copy_latency", &c.bulk_copy_latency, "cycles", "The tensor memory accelerator's own")
      .range(0, kLongest);
}

void describe(Schema& s, const std::string& section, FetchCacheConfig& c) {
  s.section(section);
  s.param("size", &c.size, "bytes", "In an SM").range(128, 16 * kMiB);
  s.param("line", &c.line, "bytes", "What one miss brings").range(16, 64 * kKiB);
  s.param("miss_latency", &c.miss_latency, "cycles", "When the next level holds it").range(0, kLongest);
}

void describe(Schema& s, GpcCacheConfig& c) {
  s.section("gpc_cache");
  s.param("size", &c.size, "bytes", "Behind the instruction and constant caches of a GPC's SMs").range(128, 16 * kMiB);
  s.param("ways", &c.ways, "", "For code; the victim is picked at random").range(1, 64).if_absent("1");
  s.param("code_line", &c.code_line, "bytes", "Of instructions that one miss brings").range(16, 64 * kKiB);
  s.param("constant_line", &c.constant_line, "bytes", "Of constants that one miss brings").range(16, 64 * kKiB);
  s.param("preloaded_code", &c.preloaded_code, "bytes", "That a launch brings in beforehand").range(0, 16 * kMiB);
}

void describe(Schema& s, TlbConfig& c) {
  s.section("tlb");
  s.param("page", &c.page, "bytes", "That one entry translates").range(4 * kKiB, 4 * kGiB).if_absent("32MiB");
  s.param("entries", &c.entries, "", "Of a TPC's own TLB, which is fully associative").range(1, 1024).if_absent("16");
  s.param("miss_latency", &c.miss_latency, "cycles", "When the GPC's TLB holds the page")
      .range(0, kLongest)
      .if_absent("0");
  s.param("gpc_entries", &c.gpc_entries, "", "Of the GPC's TLB").range(1, 65536).if_absent("2048");
  s.param("gpc_ways", &c.gpc_ways, "", "Its associativity").range(1, 64).if_absent("8");
  s.param("walk_latency", &c.walk_latency, "cycles", "Added when that misses too").range(0, kLongest).if_absent("0");
}

void describe(Schema& s, CrossbarConfig& c) {
  s.section("crossbar");
  s.param("latency", &c.latency, "cycles", "One way").range(8, kLongest);
  s.param("sm_read_bytes_per_cycle", &c.sm_read_bytes_per_cycle, "bytes/cycle", "Into an SM").range(1, 8192);
  s.param("sm_write_bytes_per_cycle", &c.sm_write_bytes_per_cycle, "bytes/cycle", "Out of an SM").range(1, 8192);
  s.param("gpc_read_bytes_per_cycle", &c.gpc_read_bytes_per_cycle, "bytes/cycle", "Into a GPC").range(1, 8192);
  s.param("gpc_write_bytes_per_cycle", &c.gpc_write_bytes_per_cycle, "bytes/cycle", "Out of a GPC").range(1, 8192);
  s.param("cycles_per_request", &c.cycles_per_request, "cycles", "Between two requests out of an SM").range(0.01, 1000);
  s.param("merge_group", &c.merge_group, "reads", "Of one line by a GPC, that L2 can answer as one; 0 for no merging")
      .range(0, 256);
  s.param("merge_window", &c.merge_window, "cycles", "For which a read that hits in L2 can be joined")
      .range(0, kLongest);
  s.param("merge_entries", &c.merge_entries, "reads", "That a slice of L2 keeps open to be joined").range(1, 4096);
}

void describe(Schema& s, L2Config& c) {
  s.section("l2");
  s.param("size", &c.size, "bytes", "Of all partitions").range(4 * kKiB, 4 * kGiB);
  s.param("clock_mhz", &c.clock_mhz, "MHz", "Clock of the slices and the crossbar").range(50, 20000);
  s.param("partitions", &c.partitions, "", "Each is home to some lines and keeps copies of the rest").range(1, 8);
  s.param("slices_per_partition", &c.slices_per_partition, "", "Slices").range(1, 512);
  s.param("ways", &c.ways, "", "Associativity").range(1, 64);
  s.param("max_dirty_ways", &c.max_dirty_ways, "", "Beyond this, a set writes a line back early").range(1, 64);
  s.param("max_partial_ways", &c.max_partial_ways, "", "Likewise of lines with sectors that are only partly written")
      .range(1, 64);
  s.param("max_pending_fetches", &c.max_pending_fetches, "lines", "From DRAM; beyond this, a miss stalls its slice")
      .range(1, 8192)
      .if_absent("8192");
  s.param("replacement", &c.replacement, "", "Which line goes").policy("replacement");
  s.param("prefetcher", &c.prefetcher, "", "What to fetch from DRAM unasked").policy("prefetcher").if_absent("none");
  s.param("latency", &c.latency, "cycles", "Within a slice, in SM cycles").range(1, kLongest);
  s.param("far_latency", &c.far_latency, "cycles", "To another partition and back").range(0, kLongest);
  s.param("read_bytes_per_cycle", &c.read_bytes_per_cycle, "bytes/L2 cycle", "Of a slice").range(1, 4096);
  s.param("write_bytes_per_cycle", &c.write_bytes_per_cycle, "bytes/L2 cycle", "Of a slice").range(1, 4096);
  s.param("cycles_per_request", &c.cycles_per_request.count, "L2 cycles", "A turn at a slice's tags")
      .range(0.01, 1000)
      .if_absent("1");
  s.param("queue_cycles", &c.queue_cycles, "cycles", "A request that waits longer in a slice holds up its input")
      .range(0, kLongest)
      .if_absent("1000");
  s.param("write_cycles_per_request", &c.write_cycles_per_request.count, "L2 cycles",
          "The least that a write's data takes")
      .range(0, 1000);
  s.param("partial_write_cycles", &c.partial_write_cycles.count, "L2 cycles",
          "Of its home's data port, for a write to parts of sectors")
      .range(0, 1000)
      .if_absent("0");
  s.param("fill_bytes_per_cycle", &c.fill_bytes_per_cycle, "bytes/L2 cycle", "Between a slice and DRAM").range(1, 4096);
  s.param("fabric_bytes_per_cycle", &c.fabric_bytes_per_cycle, "bytes/L2 cycle", "From a slice to another partition")
      .range(1, 4096);
  s.param("atomic_cycles_per_sector", &c.atomic_cycles_per_sector.count, "L2 cycles", "In a slice's atomic unit")
      .range(0.01, 1000);
  s.param("atomic_cycles_per_request", &c.atomic_cycles_per_request.count, "L2 cycles", "The least for a new line")
      .range(0.01, 1000);
  s.param("atomic_cycles_per_reply", &c.atomic_cycles_per_reply.count, "L2 cycles",
          "Added to that if it returns a value")
      .range(0, 1000)
      .if_absent("0");
  s.param("atomic_same_address_cycles", &c.atomic_same_address_cycles.count, "L2 cycles", "Between two on one integer")
      .range(0.01, 1000);
  s.param("atomic_same_address_float_cycles", &c.atomic_same_address_float_cycles.count, "L2 cycles", "On one float")
      .range(0.01, 1000);
}

void describe(Schema& s, DramConfig& c) {
  s.section("dram");
  s.param("kind", &c.kind, "", "For display: HBM3, GDDR6");
  s.param("size", &c.size, "bytes", "That programs can allocate").range(kMiB, 4000 * kGiB);
  s.param("clock_mhz", &c.clock_mhz, "MHz", "As the driver reports it").range(10, 100000);
  s.param("channels", &c.channels, "", "Independent channels").range(1, 1024);
  s.param("channel_bits", &c.channel_bits, "bits", "Width of a channel").range(8, 1024);
  s.param("transfers_per_clock", &c.transfers_per_clock, "", "On each wire").range(1, 32);
  s.param("banks", &c.banks, "", "In a channel").range(1, 256);
  s.param("row_size", &c.row_size, "bytes", "Of a bank's row buffer").range(kLineBytes, 64 * kKiB);
  s.param("fetch_size", &c.fetch_size, "bytes", "The least that L2 reads: 32, 64 or 128").range(32, kLineBytes);
  s.param("scheduler", &c.scheduler, "", "Which request in the window goes next").policy("dram_scheduler");
  s.param("window", &c.window, "requests", "That the scheduler chooses among").range(1, 256);
  s.param("write_batch", &c.write_batch, "requests", "Writes gathered before the bus turns round").range(1, 1024);
  s.param("latency_ns", &c.latency_ns.count, "ns", "From L2 to an open row and back").range(1, kLongest);
  s.param("activate_ns", &c.activate_ns.count, "ns", "Opening a row (tRCD)").range(0, kLongest);
  s.param("precharge_ns", &c.precharge_ns.count, "ns", "Closing a row (tRP)").range(0, kLongest);
  s.param("row_cycle_ns", &c.row_cycle_ns.count, "ns", "Between two activations of a bank (tRC)").range(0, kLongest);
  s.param("activate_gap_ns", &c.activate_gap_ns.count, "ns", "Between two activations in a channel (tRRD)")
      .range(0, kLongest);
  s.param("burst_gap_ns", &c.burst_gap_ns.count, "ns", "Between two fetches from one bank").range(0, kLongest);
  s.param("row_switch_ns", &c.row_switch_ns.count, "ns",
          "The bus idles before the first data of a row that was just opened")
      .range(0, kLongest)
      .if_absent("0");
  s.param("row_idle_ns", &c.row_idle_ns.count, "ns", "A row that is unused for this long is closed").range(0, kLongest);
  s.param("turnaround_ns", &c.turnaround_ns.count, "ns", "The bus idles between reads and writes").range(0, kLongest);
  s.param("refresh_interval_ns", &c.refresh_interval_ns.count, "ns", "Between two refreshes of a bank").range(100, 1e6);
  s.param("refresh_ns", &c.refresh_ns.count, "ns", "For which a refresh keeps its bank (tRFCpb)").range(0, 1e4);
  s.param("refresh_share", &c.refresh_share, "", "The share of bus time lost to refresh").range(0, 0.9);
}

}  // namespace

u32 LayoutConfig::sm_count() const {
  u32 tpcs = 0;
  for (u32 gpc = 0; gpc < gpcs; ++gpc) tpcs += tpcs_in(gpc);
  return tpcs * sms_per_tpc;
}

void describe(Schema& schema, Config& config) {
  schema.section("");
  schema.param("name", &config.name, "", "Short name, as reports show it");
  schema.param("device", &config.device, "", "The name that CUDA reports");
  schema.param("compute_capability", &config.compute_capability, "", "90 for 9.0").range(50, 129);
  schema.param("devices", &config.devices, "GPUs", "In the machine, all alike").range(1, kMostDevices).if_absent("1");
  describe(schema, config.layout);
  describe(schema, config.dispatch);
  describe(schema, config.sm);
  describe(schema, config.ops);
  describe(schema, config.ptxas);
  describe(schema, config.tensor_memory);
  describe(schema, config.shared);
  describe(schema, config.l1);
  describe(schema, "instruction_cache", config.instruction_cache);
  describe(schema, "constant_cache", config.constant_cache);
  describe(schema, config.gpc_cache);
  describe(schema, config.tlb);
  describe(schema, config.crossbar);
  describe(schema, config.l2);
  describe(schema, config.dram);
  describe(schema, config.pcie);
  describe(schema, config.links);
  describe(schema, config.host);
  describe(schema, config.power);
}

}  // namespace warpsim
