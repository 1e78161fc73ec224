// A finished sweep, and what can be read from it.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "frontend/report/bottleneck.h"
#include "frontend/report/energy_totals.h"
#include "frontend/sweep/plan.h"

namespace warpsim {

struct LaunchRow {
  u32 id = 0;
  std::string kernel;
  bool partial = false;
  std::optional<Bottleneck> bottleneck;
  std::vector<double> metrics;  // indexed by SweepResults::metric_columns; NaN, or past the end, where it has none
};

struct RunResult {
  Outcome outcome;
  std::string report;  // its file, from the sweep's folder; empty if there is none
  std::vector<LaunchRow> launches;
  double kernels_ns = 0;
  double total_ns = 0;
  std::optional<Bottleneck> bottleneck;  // the one that takes the most of the launches' time
  double kernels_j = 0;
  double total_j = 0;
  std::optional<Sustained> sustained;
};

struct SweepResults {
  Space space;
  std::vector<std::string> subjects;
  std::vector<RunResult> runs;  // by point, then by subject
  std::map<std::string, size_t> metric_columns;
  bool times_total = false;  // whether speed-ups count transfers and calls too

  const RunResult& run(size_t point, size_t subject) const { return runs[point * subjects.size() + subject]; }
  // These give nothing where a run failed or was not timed.
  std::optional<double> time_ns(size_t point, size_t subject) const;
  std::optional<double> speedup(size_t point, size_t subject) const;
  // Without a subject, the geometric mean over all of them; nothing unless each has a speed-up.
  std::optional<double> speedup(size_t point, std::optional<size_t> subject) const;
};

// Every job must have an outcome. Unless told, it times the total if a key of the host's side is varied.
SweepResults collect_results(SweepPlan plan, std::optional<bool> times_total);

// The results along one or two axes, with the other axes held at the baseline. If `averaged`, each cell is instead the
// geometric mean over the other axes. A sampled space is always averaged, since few of its points lie at the baseline.
class CrossSection {
 public:
  CrossSection(const SweepResults& results, const std::vector<size_t>& axes, std::optional<size_t> subject,
               bool averaged = false);

  std::optional<double> speedup(const Point& steps) const;
  std::optional<Bottleneck> bottleneck(const Point& steps) const;  // the commonest; nothing without a subject

 private:
  struct Cell {
    double log_sum = 0;
    u32 count = 0;
    std::map<Bottleneck, u32> bottlenecks;
  };
  std::map<Point, Cell> cells_;
};

// The best speed-up along an axis over the worst, averaged over the axes that cross it: 1 means that it does not
// matter.
std::optional<double> sensitivity(const SweepResults& results, size_t axis, std::optional<size_t> subject);

struct RankedAxis {
  size_t axis = 0;
  std::optional<double> sensitivity;  // over all subjects
};

// The most sensitive first.
std::vector<RankedAxis> rank_axes(const SweepResults& results);

// Between a step of an axis and the next.
struct BottleneckChange {
  size_t subject = 0;
  size_t axis = 0;
  u32 step = 0;
  Bottleneck from = Bottleneck::latency;
  Bottleneck to = Bottleneck::latency;
};

std::vector<BottleneckChange> bottleneck_changes(const SweepResults& results);

}  // namespace warpsim
