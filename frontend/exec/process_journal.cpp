#include "frontend/exec/process_journal.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <unistd.h>

#include <cerrno>
#include <filesystem>

#include "frontend/views/terminal.h"
#include "support/output_file.h"
#include "support/text_file.h"

namespace warpsim {
namespace {

constexpr u64 kLargestRecording = u64{1} << 32U;

// Each process that uses the GPU takes the next free number.
std::string journal_path(const std::string& folder, u32 number) { return fmt::format("{}/journal.{}", folder, number); }
std::string recording_path(const std::string& journal) { return journal + ".recording"; }

std::string claim_journal(const std::string& folder) {
  for (u32 number = 0;; ++number) {
    std::string path = journal_path(folder, number);
    const int file = open(path.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, S_IRUSR | S_IWUSR);
    if (file >= 0) close(file);
    if (file >= 0 || errno != EEXIST) return path;
  }
}

}  // namespace

template <class Write>
void ProcessJournal::guarded(Write write) {
  if (!sink_) return;
  try {
    write(*sink_);
  } catch (const InputError& error) {
    fmt::print(stderr, "warpsim: {}\n", error.what());
    sink_.reset();
    // What it holds may end at a checkpoint, and would then pass for the whole.
    std::error_code ignored;
    if (!path_.empty()) std::filesystem::resize_file(path_, 0, ignored);
  }
}

ProcessJournal::ProcessJournal(const std::string& folder, const ExecSettings& settings, AmendLaunch amend)
    : settings_(settings), path_(folder.empty() ? "" : claim_journal(folder)), recording_path_(recording_path(path_)) {
  sink_.emplace(settings.config, settings.described, path_.empty() ? Spool() : Spool(path_), std::move(amend));
}

void ProcessJournal::on_launch_end(const LaunchActivity& launch) {
  guarded([&](ReportSink& sink) { sink.on_launch_end(launch); });
}

void ProcessJournal::on_transfer(const TransferActivity& transfer) {
  guarded([&](ReportSink& sink) { sink.on_transfer(transfer); });
}

void ProcessJournal::on_host_event(const HostEvent& event) {
  guarded([&](ReportSink& sink) { sink.on_host_event(event); });
}

void ProcessJournal::on_settled(double ns) {
  guarded([&](ReportSink& sink) { sink.on_settled(ns); });
}

void ProcessJournal::on_bug(const Bug& bug) {
  guarded([&](ReportSink& sink) { sink.on_bug(bug); });
}

void ProcessJournal::note_refusal(const std::string& kernel, const std::string& cause) {
  guarded([&](ReportSink& sink) { sink.note_refusal(kernel, cause); });
}

void ProcessJournal::note_start(double ns) {
  guarded([&](ReportSink& sink) { sink.note_start(ns); });
}

void ProcessJournal::note_origin(std::string_view json) {
  guarded([&](ReportSink& sink) { sink.note_origin(json); });
}

void ProcessJournal::checkpoint(double now_ns, u64 unfinished_launches) {
  if (path_.empty()) return;
  guarded([&](ReportSink& sink) {
    if (sink.needs_checkpoint(unfinished_launches)) sink.checkpoint(now_ns, unfinished_launches);
  });
}

void ProcessJournal::finish(double now_ns, u64 unfinished_launches, const Recorder& recorder, double wall_seconds) {
  guarded([&](ReportSink& sink) {
    if (!path_.empty()) {
      if (settings_.detail != Detail::none) write_file(recording_path_, recorder.finish(settings_.config));
      return sink.checkpoint(now_ns, unfinished_launches);
    }
    Report report = sink.report(settings_.options, now_ns);
    report.simulator.wall_seconds = wall_seconds;
    std::fflush(stdout);
    std::fputs(render_report(report, Style::of(stderr)).c_str(), stderr);
  });
}

Report gather_journals(const std::string& folder, const ExecSettings& settings) {
  Report report = begin_report(settings.config, settings.options);
  std::vector<ProcessRecord> processes;
  for (u32 number = 0; std::filesystem::exists(journal_path(folder, number)); ++number) {
    const std::string path = journal_path(folder, number), recording = recording_path(path);
    processes.push_back({path, std::filesystem::exists(recording) ? read_file(recording, kLargestRecording) : ""});
  }
  report.incomplete = !add_journals(report, std::move(processes));
  return report;
}

}  // namespace warpsim
