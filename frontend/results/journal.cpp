#include "frontend/results/journal.h"

#include <algorithm>
#include <deque>
#include <map>
#include <utility>

#include "frontend/diagnosis/diagnose.h"
#include "frontend/report/report_parts.h"
#include "frontend/results/time_shares.h"
#include "support/version.h"

namespace warpsim {
namespace {

class JournalReader {
 public:
  JournalReader(Report& report, double offset_ns)
      : report_(report), first_id_(next_launch_id(report)), offset_ns_(offset_ns) {}

  // Returns whether it is whole.
  bool read(const Spool& journal) {
    bool is_whole = false;
    JournalCursor cursor(journal);
    while (cursor.next()) is_whole = read_record(cursor);
    is_whole = is_whole && cursor.is_at_end();
    for (const auto& [id, entry] : early_) report_.launches.add(entry);
    // Work that outlasts the last call does not count, unless the calls that followed it are missing.
    const double own_ns = is_whole ? checkpoint_ns_ : std::max(checkpoint_ns_, latest_end_ns_);
    report_.total_ns = std::max(report_.total_ns, tidy(offset_ns_ + own_ns));
    return is_whole;
  }

 private:
  // Returns whether the journal would be whole if it ended here.
  bool read_record(const JournalCursor& at) {
    switch (at.kind()) {
      case JournalRecord::kernel: kernels_.push_back(report_.launches.kernel_named(std::string(at.text()))); break;
      case JournalRecord::origin:
        origins_.push_back(report_.launches.add_origin(read_origin(parse_json({"an origin", std::string(at.text())}))));
        break;
      case JournalRecord::description: descriptions_.push_back(report_.launches.add_description(at.text())); break;
      case JournalRecord::launch: {
        const auto launch = at.record<JournalLaunch>();
        report_.launch_energy.add(launch.energy, launch.entry.duration_ns);
        add_launch(launch.entry);
        break;
      }
      case JournalRecord::transfer: add_transfer(at.record<TransferActivity>()); break;
      case JournalRecord::call: note_end(at.record<JournalCall>().end_ns); break;
      case JournalRecord::start:
      case JournalRecord::settled: break;
      case JournalRecord::refusal: add_refusal(at.text()); break;
      case JournalRecord::bug: add_bug(at.text()); break;
      case JournalRecord::checkpoint: {
        const auto checkpoint = at.record<JournalCheckpoint>();
        checkpoint_ns_ = checkpoint.now_ns;
        return checkpoint.unfinished_launches == 0;
      }
    }
    return false;
  }

  void note_end(double ns) { latest_end_ns_ = std::max(latest_end_ns_, ns); }

  void add_launch(LaunchEntry entry) {
    note_end(entry.end_ns);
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
    note_end(transfer.end_ns);
    transfer.start_ns += offset_ns_;
    transfer.end_ns += offset_ns_;
    report_.transfers.add(transfer);
  }

  void add_refusal(std::string_view text) {
    const size_t split = text.find('\0');
    ++report_.refused_launches[{std::string(text.substr(0, split)), std::string(text.substr(split + 1))}];
  }

  void add_bug(std::string_view text) {
    report_.bugs.push_back({static_cast<BugKind>(text[0]), std::string(text.substr(2)), text[1] != 0});
  }

  Report& report_;
  u32 first_id_;
  double offset_ns_;
  // From the journal's numbers to the report's.
  std::vector<u32> kernels_;
  std::vector<u32> origins_{0};
  std::vector<u64> descriptions_;
  std::map<u32, LaunchEntry> early_;  // launches that ended before one with a lower id
  u32 next_id_ = 0;
  double checkpoint_ns_ = 0;
  double latest_end_ns_ = 0;
};

// When the process started, and the first GPU that it ran anything on.
std::pair<double, u32> place_of(const Spool& journal) {
  double start_ns = 0;
  for (JournalCursor cursor(journal); cursor.next();) {
    if (cursor.kind() == JournalRecord::start) start_ns = cursor.record<double>();
    if (cursor.kind() == JournalRecord::launch) return {start_ns, cursor.record<JournalLaunch>().entry.device};
  }
  return {start_ns, kMostDevices};
}

void conclude(Report& report) {
  add_up_energy(report);
  report.findings = diagnose_run(report);
}

}  // namespace

Report begin_report(const Config& config, const SimOptions& options) {
  return {.config = config,
          .mode = options.mode,
          .cold_caches = options.cold_caches,
          .seed = options.seed,
          .simulator = {version(), build_id()},
          .sustained = options.sustained ? std::optional(Sustained{}) : std::nullopt};
}

void add_up_energy(Report& report) {
  if (report.mode == Mode::functional) return;
  const auto bytes_of = [&](auto counts) {
    return report.transfers.total([&](Direction direction, TransferRoute /*route*/) { return counts(direction); })
        .bytes;
  };
  const double dram_bytes = bytes_of([](Direction way) { return way != Direction::host_to_host; }) +
                            bytes_of([](Direction way) { return way == Direction::device_to_device; });
  report.energy =
      energy_of_run(report.config, report.launch_energy, dram_bytes, report.total_ns * report.config.devices);
  if (report.sustained)
    report.sustained = sustained_figures(report.config, report.launch_energy, report.launch_energy.ns);
}

bool add_journal(Report& report, const Spool& journal) {
  const double offset_ns = report.total_ns;
  const bool is_whole = JournalReader(report, offset_ns).read(journal);
  add_time_shares(report, {{&journal, offset_ns}});
  conclude(report);
  return is_whole;
}

bool add_journals(Report& report, std::vector<ProcessRecord> processes) {
  const bool run_side_by_side = report.config.devices > 1;
  // Ranks reach their GPUs in any order, which must not show.
  std::multimap<std::pair<double, u32>, ProcessRecord> in_order;
  for (ProcessRecord& process : processes)
    in_order.emplace(run_side_by_side ? place_of(Spool(process.journal_path)) : std::pair(0.0, 0U), std::move(process));

  bool is_whole = true;
  std::deque<Spool> journals;
  std::vector<PlacedJournal> together;
  const auto share_out = [&] {
    if (!together.empty()) add_time_shares(report, std::exchange(together, {}));
    journals.clear();
  };
  for (auto& [place, process] : in_order) {
    const double offset_ns = run_side_by_side ? std::min(place.first, report.total_ns) : report.total_ns;
    if (tidy(offset_ns) >= report.total_ns) share_out();
    if (!process.recording.empty())
      report.recordings.push_back({std::move(process.recording), next_launch_id(report), offset_ns});
    together.push_back({&journals.emplace_back(process.journal_path), offset_ns});
    is_whole &= JournalReader(report, offset_ns).read(journals.back());
  }
  share_out();
  if (!in_order.empty()) conclude(report);
  return is_whole;
}

}  // namespace warpsim
