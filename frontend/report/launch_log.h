// A report's launches, in the order of their ids. They are kept in a Spool and summed by kernel as they come, so a
// million cost no more memory than a thousand.
#pragma once

#include <array>
#include <map>
#include <optional>
#include <string>
#include <unordered_map>
#include <vector>

#include "frontend/report/launch_report.h"
#include "support/spool.h"

namespace warpsim {

// What is known of every launch. The rest is in a description, which launches that came out alike share.
struct LaunchEntry {
  static constexpr u64 kNoDescription = ~u64{0};
  static constexpr u32 kNoParent = ~0U;

  u32 id = 0;
  u32 device = 0;
  u32 stream = 0;
  u32 parent = kNoParent;
  u32 kernel = 0;  // its place in LaunchLog::kernels
  u32 origin = 0;  // see LaunchLog::origin
  bool timed = false;
  bool faulted = false;
  bool in_graph = false;
  TimedBy timed_by = TimedBy::own_ptx;
  double start_ns = 0;
  double end_ns = 0;
  double duration_ns = 0;  // 0 unless it was timed
  double instructions = 0;
  u64 description = kNoDescription;
  double energy_j = 0;  // as its description has it
};

struct KernelTotal {
  std::string name;  // as the PTX has it
  u64 launches = 0;
  u64 timed_launches = 0;
  u64 faulted_launches = 0;
  double ns = 0;  // of the timed launches
  double instructions = 0;
  size_t longest = 0;  // the place in the log of its longest launch; of its first, if none was timed
  double energy_j = 0;
};

class LaunchLog {
 public:
  LaunchLog() = default;
  explicit LaunchLog(const std::vector<LaunchReport>& launches);

  void add(const LaunchReport& launch);
  // The same in parts. A description is the JSON of a launch, whose id, device, stream, parent and times do not matter.
  u32 kernel_named(const std::string& name);
  u32 add_origin(const LaunchOrigin& origin);
  u64 add_description(std::string_view json);
  void add(const LaunchEntry& entry);
  // Gives one launch another description, as with more to say in its findings.
  void describe_again(size_t place, const LaunchReport& launch);

  size_t size() const { return entries_.size() / sizeof(LaunchEntry); }
  bool empty() const { return size() == 0; }
  LaunchEntry entry(size_t place) const;
  // One with no description has only its kernel, id, device, stream, parent and times. The reference lasts until the
  // next call.
  const LaunchReport& operator[](size_t place) const;
  std::optional<size_t> place_of(u32 id) const;
  // For the few uses that need them all in memory at once.
  std::vector<LaunchReport> to_vector() const;

  // In the order of their first launches' ends.
  const std::vector<KernelTotal>& kernels() const { return kernels_; }
  std::vector<const KernelTotal*> slowest_kernels_first() const;

  // Origin 0 is that of a launch which no operator asked for.
  const LaunchOrigin& origin(u32 number) const { return origins_[number]; }
  bool has_operators() const { return origins_.size() > 1; }
  // A sum for each origin; and for each kernel, of its launches that have none.
  const std::vector<OperatorTotal>& calls() const { return calls_; }

  struct Iterator {
    const LaunchLog* log;
    size_t place;
    const LaunchReport& operator*() const { return (*log)[place]; }
    void operator++() { ++place; }
    bool operator==(const Iterator&) const = default;
  };
  Iterator begin() const { return {this, 0}; }
  Iterator end() const { return {this, size()}; }

 private:
  void add_to_call(const LaunchEntry& entry);

  Spool entries_;
  Spool descriptions_;                 // each is its length, then its text
  std::map<size_t, u64> redescribed_;  // by place
  std::vector<KernelTotal> kernels_;
  std::vector<std::optional<double>> longest_ns_;  // beside kernels_
  std::unordered_map<std::string, u32> kernel_places_;
  std::vector<LaunchOrigin> origins_ = std::vector<LaunchOrigin>(1);
  std::map<LaunchOrigin, u32> origin_numbers_;
  std::vector<OperatorTotal> calls_;
  std::map<std::pair<u32, u32>, size_t> call_places_;  // by origin, and without one by kernel

  mutable LaunchReport last_read_;
  mutable u64 last_description_ = LaunchEntry::kNoDescription;
};

}  // namespace warpsim
