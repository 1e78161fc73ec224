#include "frontend/recording/series_recorder.h"

#include <boost/json/value.hpp>

#include "frontend/report/launch_report.h"
#include "sim/metrics/names.h"
#include "sim/power/cost.h"
#include "sim/power/events.h"

namespace warpsim {
namespace {

constexpr Cycle kUsualInterval = 1000;
constexpr size_t kMostChosenRows = 50'000, kMostUsualRows = 4000;
constexpr Cycle kMostIdleRows = 200;  // a longer gap between launches has none

// Those of a launch's shape and code stand still.
bool moves_with_time(std::string_view name) {
  return !name.starts_with("launch__") && name != metric::kPossibleOccupancy && name != metric::kSpillBytes &&
         name != metric::kL2Clock && name != metric::kDispatchThroughput;
}

bool counts_something(std::string_view name) {
  return name.ends_with(".sum") || name == metric::kCycles || name == metric::kActiveCycles;
}

// No count runs backwards, but one that includes warps which have yet to end may be a little ahead.
template <class Numbers>
void take_away(Numbers& numbers, const Numbers& earlier) {
  using Words = std::array<u64, sizeof(Numbers) / sizeof(u64)>;
  auto words = std::bit_cast<Words>(numbers);
  const auto less = std::bit_cast<Words>(earlier);
  for (size_t i = 0; i < words.size(); ++i) words[i] -= std::min(words[i], less[i]);
  numbers = std::bit_cast<Numbers>(words);
}

LaunchResult since(LaunchResult result, const std::optional<LaunchResult>& earlier) {
  if (!earlier) return result;
  result.start = earlier->end;
  result.warp_instructions -= std::min(result.warp_instructions, earlier->warp_instructions);
  take_away(result.counters, earlier->counters);
  for (size_t pc = 0; pc < result.instructions.size(); ++pc)
    take_away(result.instructions[pc], earlier->instructions[pc]);
  for (const auto& [name, count] : earlier->policy_counters) take_away(result.policy_counters[name], count);
  return result;
}

// Of `whole`, the part between two shares. The parts of a whole number are whole numbers that add up to it.
double part_between(double whole, double from, double to) {
  return whole == std::floor(whole) ? std::round(whole * to) - std::round(whole * from) : whole * (to - from);
}

}  // namespace

SeriesRecorder::SeriesRecorder(Config config, std::optional<u64> chosen_interval)
    : config_(std::move(config)), most_rows_(chosen_interval ? kMostChosenRows : kMostUsualRows) {
  interval = static_cast<Cycle>(chosen_interval.value_or(kUsualInterval));
}

size_t SeriesRecorder::column_of(const std::string& name) {
  const auto [column, is_new] = columns_.try_emplace(name, columns_.size());
  if (is_new) is_count_.push_back(counts_something(name));
  return column->second;
}

SeriesRecorder::Cells SeriesRecorder::cells_of(const LaunchResult& result, const std::vector<Role>& roles) {
  Metrics metrics = derive_metrics(config_, result);
  const Profile profile(config_, result, roles);
  metrics.insert(profile.metrics().begin(), profile.metrics().end());
  const auto cycles = static_cast<double>(std::max<Cycle>(result.end - result.start, 1));
  Cells cells;
  for (const auto& [name, value] : metrics) {
    if (!moves_with_time(name) || !std::isfinite(value)) continue;
    const size_t column = column_of(name);
    cells.resize(columns_.size());
    cells[column] = {is_count_[column] ? value : value * cycles, cycles};
  }
  return cells;
}

// Too few warps are sampled to tell a piece's toggling, so it is priced as random and scaled when the launch ends.
void SeriesRecorder::add_piece(Running& launch, const LaunchResult& so_far) {
  LaunchResult piece = since(so_far, launch.latest);
  for (size_t i = 0; i < kSignals; ++i) piece.counters[sampled_bits(static_cast<Signal>(i))] = 0;
  ByEvent events = count_energy_events(config_, piece);
  if (launch.latest) events[EnergyEvent::launch] = {};
  piece.energy = LaunchCost(config_, events, config_.clocks().nanoseconds(piece.end - piece.start).count).at(1);
  launch.pieces.push_back({so_far.end - so_far.start, cells_of(piece, launch.roles)});
  launch.latest = so_far;
}

// Its first piece is the fixed time before any block starts.
SeriesRecorder::Running& SeriesRecorder::running(const LaunchResult& so_far) {
  Running& launch = running_[so_far.launch.id];
  if (launch.latest) return launch;
  launch.roles = roles_of(*so_far.launch.program);
  const Cycle starting = config_.clocks().whole_cycles(config_.dispatch.start_ns);
  add_piece(launch, {.launch = so_far.launch,
                     .occupancy = so_far.occupancy,
                     .start = so_far.start,
                     .end = std::min(so_far.start + starting, so_far.end),
                     .timed_code = so_far.timed_code,
                     .instructions = std::vector<InstructionCounters>(so_far.instructions.size())});
  return launch;
}

void SeriesRecorder::on_reading(const LaunchResult& so_far) {
  Running& launch = running(so_far);
  if (so_far.end > launch.latest->end) add_piece(launch, so_far);
  if (so_far.end - so_far.start > interval * static_cast<Cycle>(most_rows_)) double_interval();
}

// Time and energy are scaled to the launch's, which the cap and the data have a say in. Of other counts, the last
// piece takes what is left.
void SeriesRecorder::make_pieces_add_up(std::vector<Piece>& pieces, const Cells& whole) {
  for (Piece& piece : pieces) piece.cells.resize(columns_.size());
  for (const auto& [name, column] : columns_) {
    const Cell all = column < whole.size() ? whole[column] : Cell{};
    if (name == metric::kClock || name == metric::kReadToggles) {
      for (Piece& piece : pieces) piece.cells[column] = all;
    }
    if (!is_count_[column]) continue;
    double sum = 0;
    for (const Piece& piece : pieces) sum += piece.cells[column].sum;
    const bool is_scaled = name == metric::kDuration || !metric::kEnergyOf.word_in(name).empty();
    double before = 0;
    for (Piece& piece : pieces) {
      Cell& cell = piece.cells[column];
      cell.cycles = all.cycles;
      if (sum <= 0 || (!is_scaled && sum <= all.sum)) continue;
      const double through = before + cell.sum;
      cell.sum = part_between(all.sum, std::exchange(before, through) / sum, through / sum);
    }
    if (before == 0) pieces.back().cells[column].sum += all.sum - sum;
  }
  if (!columns_.contains(metric::kEnergy)) return;
  for (Piece& piece : pieces) {
    double joules = 0;
    for (const std::string_view part : kEnergyPartNames)
      joules += piece.cells[columns_.at(metric::kEnergyOf(part))].sum;
    piece.cells[columns_.at(metric::kEnergy)].sum = joules;
    const double ns = piece.cells[columns_.at(metric::kDuration)].sum;
    piece.cells[columns_.at(metric::kPower)] = {joules * 1e9, ns};
  }
}

void SeriesRecorder::on_launch_end(const LaunchActivity& activity) {
  const LaunchResult& result = activity.result;
  if (!result.was_timed()) return;
  Running launch = std::move(running(result));
  running_.erase(result.launch.id);
  const Cycle cycles = std::max<Cycle>(result.end - result.start, 1);
  LaunchResult before_ending = result;
  before_ending.end -= config_.clocks().whole_cycles(config_.dispatch.end_ns);
  if (before_ending.end > launch.latest->end) add_piece(launch, before_ending);
  if (result.end > launch.latest->end) add_piece(launch, result);
  launch.pieces.back().end = cycles;
  make_pieces_add_up(launch.pieces, cells_of(result, launch.roles));

  const auto cycle_at = [&](double ns) { return config_.clocks().nearest_cycle(Nanoseconds(ns)); };
  const Cycle start = cycle_at(activity.start_ns), length = cycle_at(activity.end_ns) - start;
  while (rows_.size() + static_cast<size_t>(length / interval) > most_rows_) double_interval();
  Cycle from = start;
  for (const Piece& piece : launch.pieces) {
    const double share = static_cast<double>(std::min(piece.end, cycles)) / static_cast<double>(cycles);
    const Cycle to = start + std::llround(share * static_cast<double>(length));
    add_to_rows(piece.cells, from, std::max(to, from + 1));
    from = to;
  }
}

void SeriesRecorder::add_to_rows(const Cells& cells, Cycle from, Cycle to) {
  const auto share_at = [&](Cycle cycle) {
    return static_cast<double>(std::clamp(cycle, from, to) - from) / static_cast<double>(to - from);
  };
  for (Cycle first = from / interval * interval; first < to; first += interval) {
    const double begin = share_at(first), end = share_at(first + interval);
    Cells& row = rows_[first];
    row.resize(columns_.size());
    for (size_t column = 0; column < cells.size(); ++column) {
      const Cell& cell = cells[column];
      if (is_count_[column]) {
        row[column] = {row[column].sum + part_between(cell.sum, begin, end), 1};
      } else if (cell.cycles > 0) {
        const double cycles = (end - begin) * static_cast<double>(to - from);
        row[column] = {row[column].sum + cell.sum / cell.cycles * cycles, row[column].cycles + cycles};
      }
    }
  }
}

void SeriesRecorder::double_interval() {
  const auto merge = [](Cells& into, const Cells& other) {
    into.resize(std::max(into.size(), other.size()));
    for (size_t i = 0; i < other.size(); ++i) into[i] = {into[i].sum + other[i].sum, into[i].cycles + other[i].cycles};
  };
  interval *= 2;
  for (const auto& [first, cells] : std::exchange(rows_, {})) merge(rows_[first / interval * interval], cells);
  for (auto& [id, launch] : running_) {
    std::vector<Piece> halved;
    for (size_t i = 0; i < launch.pieces.size(); ++i) {
      if (i % 2 == 0) halved.emplace_back();
      halved.back().end = launch.pieces[i].end;
      merge(halved.back().cells, launch.pieces[i].cells);
    }
    launch.pieces = std::move(halved);
  }
}

json::value SeriesRecorder::to_json() const {
  json::array names, rows;
  for (const auto& [name, column] : columns_) names.emplace_back(name);
  const auto add_row = [&](Cycle first, const Cells& cells) {
    json::array row{first};
    for (const auto& [name, column] : columns_) {
      const Cell cell = column < cells.size() ? cells[column] : Cell{};
      if (is_count_[column]) {
        row.emplace_back(tidy(cell.sum));
      } else {
        row.push_back(cell.cycles > 0 ? json::value(with_digits(cell.sum / cell.cycles, 6)) : nullptr);
      }
    }
    rows.push_back(std::move(row));
  };
  std::optional<Cycle> next;
  for (const auto& [first, cells] : rows_) {
    if (next && first - *next <= kMostIdleRows * interval && rows.size() < 2 * most_rows_) {
      for (Cycle idle = *next; idle < first; idle += interval) add_row(idle, {});
    }
    add_row(first, cells);
    next = first + interval;
  }
  return json::object{{"interval", interval}, {"names", std::move(names)}, {"rows", std::move(rows)}};
}

}  // namespace warpsim
