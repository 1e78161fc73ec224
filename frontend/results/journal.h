// A journal is what one process did on the GPU, written down as it happens. A report is made by reading journals, so a
// process that dies leaves all that it had written. Only the build that wrote a journal can read it.
#pragma once

#include <string_view>

#include "frontend/report/report.h"
#include "frontend/results/time_splitter.h"
#include "support/spool.h"

namespace warpsim {

// Each record is a header and its bytes.
enum class JournalRecord : u32 {
  start,        // a time; see ReportSink::note_start
  kernel,       // a name, which takes the next kernel number
  origin,       // a LaunchOrigin's JSON, which takes the next origin number, from 1
  description,  // a launch's JSON, which takes the next description number
  launch,       // a JournalLaunch
  transfer,     // a TransferActivity
  call,         // a JournalCall
  settled,      // a time; see LaunchSink::on_settled
  refusal,      // a kernel's name, a zero byte, and the cause
  bug,          // a byte for its kind, one for whether it is an error, and its message
  checkpoint,   // a JournalCheckpoint
};

struct JournalHeader {
  JournalRecord kind;
  u32 bytes;
};

struct JournalLaunch {
  LaunchEntry entry;  // with the numbers above
  LaunchEnergy energy;
  u64 is_collective = 0;
};

struct JournalCall {
  double start_ns;
  double end_ns;
  u64 kind;  // a TimeSplitter::Kind
};

struct JournalCheckpoint {
  double now_ns;
  u64 unfinished_launches;
};

// Goes through a journal's records, as far as they are whole.
class JournalCursor {
 public:
  explicit JournalCursor(const Spool& journal) : journal_(&journal) {}

  bool next() {
    if (end_ + sizeof header_ > journal_->size()) return false;
    header_ = journal_->read_record<JournalHeader>(end_);
    end_ += sizeof header_ + header_.bytes;
    return end_ <= journal_->size();
  }
  bool is_at_end() const { return end_ == journal_->size(); }

  JournalRecord kind() const { return header_.kind; }
  std::string_view text() const { return journal_->read(end_ - header_.bytes, header_.bytes); }
  template <class Record>
  Record record() const {
    return journal_->read_record<Record>(end_ - header_.bytes);
  }

 private:
  const Spool* journal_;
  JournalHeader header_{};
  u64 end_ = 0;
};

// One with nothing in it yet. The wall time, `params` and `checks` are the caller's to fill in.
Report begin_report(const Config& config, const SimOptions& options);

// Works out `energy` and `sustained` from what the report holds, with the launches taken to follow one another.
void add_up_energy(Report& report);

// Adds the journal's work after all that the report holds, and diagnoses the whole again. False if some is missing: the
// journal does not end at a checkpoint with every launch finished.
bool add_journal(Report& report, const Spool& journal);

struct ProcessRecord {
  std::string journal_path;
  std::string recording;  // may be empty
};
// The same for a program's processes. With one GPU they follow one another. With several they run side by side, each
// from the time at which it started.
bool add_journals(Report& report, std::vector<ProcessRecord> processes);

}  // namespace warpsim
