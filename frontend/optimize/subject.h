// What is being optimised: a workload or a program, which can be run again on other code.
#pragma once

#include <functional>
#include <memory>

#include "frontend/optimize/rewrites.h"
#include "frontend/workload/workload.h"

namespace warpsim {

// One of a run's results.
struct Readout {
  std::string name;
  ptx::Type type = ptx::Type::u8;
  // Where nothing says what its elements are, a change has no size.
  bool must_be_exact = false;
  // Some of its words may be integers, which would pass for tiny floats.
  bool may_hold_integers = false;
  std::optional<Tolerance> tolerance;  // a workload's own; none means the same bits
  std::function<std::vector<u8>()> read;
};

struct SubjectRun {
  std::string failure;  // why it did not run to its end
  std::vector<LaunchNote> launches;
  std::vector<Readout> outputs;
};

// The launches to time, if not all. The others run functionally.
using TimedLaunches = std::optional<std::set<LaunchKey>>;

class OptimizerSubject {
 public:
  virtual ~OptimizerSubject() = default;

  // With every launch timed.
  const SubjectRun& first_run() const { return first_run_; }
  const Code& original() const { return original_; }

  virtual SubjectRun run(const Code& code, const TimedLaunches& timed) = 0;

 protected:
  // With less precision, a loop that waits to converge may never end.
  u64 cycle_limit() const;
  u64 instruction_limit() const;

  SubjectRun first_run_;
  Code original_;
};

// A workload that names no outputs has every buffer compared. Throws KernelFault if it faults.
std::unique_ptr<OptimizerSubject> workload_subject(const Workload& workload, const Config& config, SimOptions options);

struct ProgramRequest {
  std::vector<std::string> command;
  std::vector<std::string> exec_flags;  // of the simulation, but for the GPU
  std::vector<std::string> nvcc_flags;
};

// A program that did not end with status 0 as it is.
class ProgramFailure : public InputError {
 public:
  ProgramFailure(int exit_status, std::string_view cause, std::string_view hint)
      : InputError(cause, hint), status(exit_status) {}
  int status;
};

// Its outputs are what it copies to the host, the managed and mapped memory that its kernels can reach, and what they
// print. Throws InputError if it cannot be run, or launches nothing.
std::unique_ptr<OptimizerSubject> program_subject(ProgramRequest request, const Config& config);

}  // namespace warpsim
