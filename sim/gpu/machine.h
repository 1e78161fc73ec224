// Gpu's insides. machine.cpp has the epoch loop, launches.cpp the start and end of launches and blocks, and
// sampling.cpp the turns between timed blocks and untimed ones.
#pragma once

#include <deque>
#include <list>

#include "sim/core/sm.h"
#include "sim/gpu/gpu.h"
#include "sim/gpu/running_launch.h"
#include "sim/memory/memory_system.h"

namespace warpsim {

class Gpu::Machine {
 public:
  Machine(const Config& config, const SimOptions& options, AddressSpace& memory);

  void submit(Launch launch, Cycle start);
  std::vector<LaunchResult> advance(Cycle until);
  void note_copy_to(u64 address, u64 bytes);
  Cycle now() const { return now_; }
  bool busy() const { return !launches_.empty(); }

 private:
  struct EndedBlock {
    explicit EndedBlock(const Block& block)
        : grid(block.grid), index(block.index), instructions(block.instructions), timed(block.timed) {}

    const Grid* grid;
    u64 index;
    u64 instructions;
    bool timed;
  };
  // An SM, with what is needed to run it in any mode.
  struct Node {
    Node(World& world, u32 index) : executor(world, index) {}

    Executor executor;
    std::unique_ptr<Sm> sm;  // made when it first times a block
    u32 functional_blocks = 0;
    std::vector<Block*> ended;          // functional ones
    std::vector<EndedBlock> succeeded;  // and those that have made way for a follower
    std::optional<LaunchFault> fault;
  };
  struct Copied {
    LineNumber first;
    u64 lines;
  };

  // machine.cpp
  void run_epoch(bool host_may_act);
  void run_nodes(std::span<Node* const> nodes, u32 worker);
  void run_node(Node& node, u32 worker);
  void run_untimed(Node& node, Block& block, u32 worker);
  void advance_memory();
  size_t gather_logs();
  void close_epoch();
  bool is_quiet() const;
  void watch_for_deadlock(bool host_may_act);
  bool all_warps_stuck() const;
  void enforce_limits();
  void report_progress() const;

  // launches.cpp
  void admit_launches();
  void populate_buffers(const Launch& launch);
  void flush_l2_if_idle();
  void prepare_memory_system();
  void start_cluster(RunningLaunch& launch, u64 cluster, std::span<const u32> sms, Cycle time);
  u32 followers_for(const RunningLaunch& launch) const;
  void announce_start(const RunningLaunch& launch, u64 index, u32 sm, Cycle time) const;
  void count_end(RunningLaunch& launch, const EndedBlock& block, u32 sm, Cycle time);
  void end_blocks(Node& node);
  void end_block(Node& node, Block& block, Cycle time);
  void stop(RunningLaunch& launch, std::optional<KernelFault> fault);
  void stop_where_it_stands(RunningLaunch& launch, FaultKind kind, std::string_view cause, std::string_view hint);
  std::optional<Cycle> last_write_of(const RunningLaunch& launch) const;
  std::optional<Cycle> settled_at(const RunningLaunch& launch) const;
  void collect_ended(std::vector<LaunchResult>& results);
  LaunchResult result_of(RunningLaunch& launch, Cycle settled);
  RunningLaunch& launch_of(const Grid& grid);

  // sampling.cpp
  void begin_sampling(RunningLaunch& launch);
  void sample_start(RunningLaunch& launch, Cycle time);
  void steer_sampling();
  void steer_sampling(RunningLaunch& launch);
  void end_sampling(RunningLaunch& launch, LaunchResult& result, Cycle cycles);
  void leave_in_l2(const RunningLaunch& launch);
  Reading reading_of(const RunningLaunch& launch, Cycle time) const;

  const Config& config_;
  const SimOptions& options_;
  World world_;
  Cycle epoch_;
  Cycle now_ = 0;
  Workers workers_;
  Ledger ledger_;
  PolicyCounters policy_counters_;
  Dispatcher dispatcher_;
  std::unique_ptr<MemorySystem> memory_;  // made when a launch is first timed
  std::vector<Copied> copied_;            // since then
  std::list<RunningLaunch> launches_;
  TimingMemo memo_;
  std::vector<u8> free_accounts_;
  std::deque<Node> nodes_;
  std::vector<std::vector<Reply>> inboxes_;

  std::vector<Node*> awake_;
  std::vector<StoreLog*> logs_;
  u64 last_work_ = 0;  // instructions in the last epoch
  u64 instructions_ = 0;
  bool changed_in_period_ = false;
};

}  // namespace warpsim
