// An event that several processes can record and wait for.
#pragma once

#include "frontend/cuda/machine/meetings.h"

namespace warpsim::cuda {

class SharedEvent : public std::enable_shared_from_this<SharedEvent> {
 public:
  static std::shared_ptr<SharedEvent> create(Meetings& meetings);
  // Null if its maker has destroyed it.
  static std::shared_ptr<SharedEvent> open(Meetings& meetings, SharedName name);

  SharedEvent(Meetings& meetings, SharedName name, const std::shared_ptr<u8>& pages)
      : meetings_(meetings), name_(name), shared_(std::reinterpret_pointer_cast<Shared>(pages)) {}

  SharedName name() const { return name_; }

  // A record is being queued. This goes with it, to tell the others when it is reached.
  Sequel record();

  // These are about the latest record.
  bool is_others() const;
  bool is_done() const { return is_done(shared_->records); }
  // Work that ends when that is reached; nothing unless it is another process's.
  std::optional<HostCall> wait_for_other_process();

 private:
  struct Record {
    std::atomic<u32> process;
    std::atomic<u64> done;  // its number, once it has been reached
    std::atomic<double> ns;
  };
  struct Shared {
    std::atomic<u64> records;
    std::array<Record, 128> latest;
  };

  Record& record_at(u64 number) const { return shared_->latest[number % shared_->latest.size()]; }
  bool is_done(u64 number) const { return record_at(number).done >= number; }

  Meetings& meetings_;
  SharedName name_;
  std::shared_ptr<Shared> shared_;
};

}  // namespace warpsim::cuda
