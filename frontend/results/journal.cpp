#include "frontend/results/journal.h"

#include <algorithm>
#include <map>
#include <utility>

#include "frontend/diagnosis/diagnose.h"
#include "frontend/report/report_parts.h"
#include "support/version.h"

namespace warpsim {
namespace {

class JournalReader {
 public:
  JournalReader(Report& report, const Spool& journal)
      : report_(report), journal_(journal), first_id_(next_launch_id(report)), offset_ns_(report.total_ns) {}

  bool read() {
    bool is_whole = false;
    for (u64 at = 0; at < journal_.size();) {
      is_whole = false;
      if (at + sizeof(JournalHeader) > journal_.size()) break;
      const auto header = journal_.read_record<JournalHeader>(at);
      at += sizeof header + header.bytes;
      if (at > journal_.size()) break;
      is_whole = read_record(header, at - header.bytes);
    }
    for (const auto& [id, entry] : early_) report_.launches.add(entry);
    // Work that outlasts the last call does not count, unless the calls that followed it are missing.
    const double total_ns = is_whole ? checkpoint_ns_ : std::max(checkpoint_ns_, latest_end_ns_);
    splitter_.settle(total_ns);
    for (const auto& [name, share] : kTimeShares) report_.time_split.*share += splitter_.split().*share;
    report_.total_ns = tidy(offset_ns_ + total_ns);
    return is_whole;
  }

 private:
  // Returns whether the journal would be whole if it ended here.
  bool read_record(JournalHeader header, u64 at) {
    const auto text = [&] { return journal_.read(at, header.bytes); };
    switch (header.kind) {
      case JournalRecord::kernel: kernels_.push_back(report_.launches.kernel_named(std::string(text()))); break;
      case JournalRecord::origin:
        origins_.push_back(report_.launches.add_origin(read_origin(parse_json({"an origin", std::string(text())}))));
        break;
      case JournalRecord::description: descriptions_.push_back(report_.launches.add_description(text())); break;
      case JournalRecord::launch: add_launch(journal_.read_record<LaunchEntry>(at)); break;
      case JournalRecord::transfer: add_transfer(journal_.read_record<TransferActivity>(at)); break;
      case JournalRecord::call: {
        const auto call = journal_.read_record<JournalCall>(at);
        add_span(static_cast<TimeSplitter::Kind>(call.kind), call.start_ns, call.end_ns);
        break;
      }
      case JournalRecord::settled: splitter_.settle(journal_.read_record<double>(at)); break;
      case JournalRecord::refusal: add_refusal(text()); break;
      case JournalRecord::checkpoint: {
        const auto checkpoint = journal_.read_record<JournalCheckpoint>(at);
        checkpoint_ns_ = checkpoint.now_ns;
        return checkpoint.unfinished_launches == 0;
      }
    }
    return false;
  }

  void add_span(TimeSplitter::Kind kind, double start_ns, double end_ns) {
    splitter_.add(kind, start_ns, end_ns);
    latest_end_ns_ = std::max(latest_end_ns_, end_ns);
  }

  void add_launch(LaunchEntry entry) {
    add_span(TimeSplitter::Kind::kernel, entry.start_ns, entry.end_ns);
    entry.start_ns += offset_ns_;
    entry.end_ns += offset_ns_;
    entry.kernel = kernels_.at(entry.kernel);
    entry.origin = origins_.at(entry.origin);
    if (entry.description != LaunchEntry::kNoDescription) entry.description = descriptions_.at(entry.description);
    if (entry.parent != LaunchEntry::kNoParent) entry.parent += first_id_;
    const u32 own_id = std::exchange(entry.id, first_id_ + entry.id);
    early_.emplace(own_id, entry);
    for (; !early_.empty() && early_.begin()->first == next_id_; ++next_id_)
      report_.launches.add(early_.extract(early_.begin()).mapped());
  }

  void add_transfer(TransferActivity transfer) {
    add_span(TimeSplitter::Kind::transfer, transfer.start_ns, transfer.end_ns);
    transfer.start_ns += offset_ns_;
    transfer.end_ns += offset_ns_;
    report_.transfers.add(transfer);
  }

  void add_refusal(std::string_view text) {
    const size_t split = text.find('\0');
    ++report_.refused_launches[{std::string(text.substr(0, split)), std::string(text.substr(split + 1))}];
  }

  Report& report_;
  const Spool& journal_;
  u32 first_id_;
  double offset_ns_;
  // From the journal's numbers to the report's.
  std::vector<u32> kernels_;
  std::vector<u32> origins_{0};
  std::vector<u64> descriptions_;
  std::map<u32, LaunchEntry> early_;  // launches that ended before one with a lower id
  u32 next_id_ = 0;
  TimeSplitter splitter_;
  double checkpoint_ns_ = 0;
  double latest_end_ns_ = 0;
};

}  // namespace

Report begin_report(const Config& config, const SimOptions& options) {
  return {.config = config,
          .mode = options.mode,
          .cold_caches = options.cold_caches,
          .seed = options.seed,
          .simulator = {version(), build_id()}};
}

bool add_journal(Report& report, const Spool& journal) {
  const bool is_whole = JournalReader(report, journal).read();
  report.findings = diagnose_run(report);
  return is_whole;
}

}  // namespace warpsim
