// Measures variants of a subject's code against the original, as cheaply as each question allows.
#pragma once

#include <deque>

#include "frontend/optimize/output_changes.h"

namespace warpsim {

struct Measurement {
  std::string failure;  // if the code could not run
  double ns = 0;        // of all launches
  std::map<const KernelGroup*, double> group_ns;
  std::vector<OutputChange> outputs;

  bool is_acceptable() const { return failure.empty() && all_within_tolerance(outputs); }
};

class TrialBench {
 public:
  enum class Effort : u8 {
    values,  // no launch is timed
    sample,  // a few launches of each kernel stand for the rest
    whole,
  };

  // Throws InputError if the subject's outputs differ from one run to the next.
  TrialBench(OptimizerSubject& subject, const Config& config, std::optional<double> tolerance);

  // Those that take enough of the time to be worth a change, the slowest first.
  const std::vector<const KernelGroup*>& groups() const { return worthwhile_; }
  const LineCounts& line_counts(u64 module) const { return line_counts_.at(module); }

  // No code is run twice for one question.
  const Measurement& measure(const Code& code, Effort effort);
  u32 runs() const { return runs_; }

 private:
  void find_groups(const Config& config);
  void choose_sample();
  void check_that_it_repeats();
  const SubjectRun& baseline(Effort effort);
  Measurement judge(const SubjectRun& run, Effort effort);
  TimedLaunches timed_for(Effort effort) const;

  OptimizerSubject& subject_;
  const std::optional<double> tolerance_;
  std::map<u64, LineCounts> line_counts_;
  std::deque<KernelGroup> groups_;
  std::vector<const KernelGroup*> worthwhile_;
  std::map<std::pair<u64, std::string>, const KernelGroup*> group_of_;  // by module and kernel
  std::map<LaunchKey, double> sample_;                                  // the time that each stands for
  std::map<Effort, SubjectRun> baselines_;
  std::map<std::pair<u64, Effort>, Measurement> measured_;  // by the code's key
  u32 runs_ = 1;
};

}  // namespace warpsim
