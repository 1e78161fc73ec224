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
  kernel,       // a name, which takes the next kernel number
  origin,       // a LaunchOrigin's JSON, which takes the next origin number, from 1
  description,  // a launch's JSON, which takes the next description number
  launch,       // a LaunchEntry, with those numbers
  transfer,     // a TransferActivity
  call,         // a JournalCall
  settled,      // a time; see LaunchSink::on_settled
  refusal,      // a kernel's name, a zero byte, and the cause
  checkpoint,   // a JournalCheckpoint
};

struct JournalHeader {
  JournalRecord kind;
  u32 bytes;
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

// One with nothing in it yet. The wall time, `params` and `checks` are the caller's to fill in.
Report begin_report(const Config& config, const SimOptions& options);

// Adds the journal's work after all that the report holds, and diagnoses the whole again. False if some is missing: the
// journal does not end at a checkpoint with every launch finished.
bool add_journal(Report& report, const Spool& journal);

}  // namespace warpsim
