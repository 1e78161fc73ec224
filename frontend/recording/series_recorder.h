// Metrics over time: a row for each interval of the GPU's clock in which a timed launch ran.
#pragma once

#include <map>
#include <optional>
#include <unordered_map>

#include "frontend/diagnosis/profile.h"
#include "sim/gpu/series_tap.h"
#include "sim/host/activity.h"
#include "support/json.h"

namespace warpsim {

// Metrics that count something add up to the report's. Any other is a mean over the launches' time in the row.
class SeriesRecorder final : public SeriesTap {
 public:
  // The interval doubles whenever there would be too many rows, which is far sooner if the user has not chosen it.
  SeriesRecorder(Config config, std::optional<u64> chosen_interval);

  void on_reading(const LaunchResult& so_far) override;
  void on_launch_end(const LaunchActivity& launch);

  // `interval`, the metrics' `names`, and `rows`: each is its first cycle and then a number or null for each name.
  json::value to_json() const;

 private:
  struct Cell {
    double sum = 0;     // of a mean: its values times their cycles
    double cycles = 0;  // 0 if the metric has no value here
  };
  using Cells = std::vector<Cell>;  // by column
  // The part of a launch between two readings.
  struct Piece {
    Cycle end = 0;  // from the launch's start
    Cells cells;
  };
  struct Running {
    std::vector<Role> roles;
    std::optional<LaunchResult> latest;
    std::vector<Piece> pieces;
  };

  size_t column_of(const std::string& name);
  Cells cells_of(const LaunchResult& result, const std::vector<Role>& roles);
  Running& running(const LaunchResult& so_far);
  void add_piece(Running& launch, const LaunchResult& so_far);
  void make_pieces_add_up(std::vector<Piece>& pieces, const Cells& whole);
  void add_to_rows(const Cells& cells, Cycle from, Cycle to);
  void double_interval();

  Config config_;
  size_t most_rows_;
  std::map<std::string, size_t> columns_;
  std::vector<bool> is_count_;  // by column
  std::unordered_map<u32, Running> running_;
  std::map<Cycle, Cells> rows_;  // by first cycle
};

}  // namespace warpsim
