#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "frontend/code/modules.h"
#include "frontend/report/launch_metrics.h"
#include "frontend/views/series.h"
#include "frontend/views/views.h"
#include "sim/metrics/names.h"
#include "support/json.h"

namespace warpsim {
namespace {

// Perfetto's processes, in the order shown. SM n is kFirstSm + n. Each GPU has its own, but for the host and counters.
enum Group : u32 { kHost = 1, kRings, kCopies, kKernels, kCounters, kFirstSm = 100 };

constexpr u32 kGroupsPerDevice = 5000;

u32 on_device(u32 group, u32 device) { return device * kGroupsPerDevice + group; }

struct Slice {
  double start_ns = 0;
  double end_ns = 0;
  std::string name;  // as JSON
  std::string arguments;
};

std::string json_string(std::string_view text) { return compact_json(json::string_view(text.data(), text.size())); }

class Timeline {
 public:
  explicit Timeline(bool names_devices) : names_devices_(names_devices) {}

  void add(u32 group, const std::string& track, Slice slice) { tracks_[{group, track}].push_back(std::move(slice)); }

  // The counter has this value from then on. Each one's times must rise.
  void set_counter(const std::string& name, double ns, double value) {
    if (counters_.empty()) describe_group(kCounters);
    if (std::exchange(counters_[name], value) == value) return;
    emit(fmt::format(R"({{"ph":"C","pid":{},"ts":{:.3f},"name":{},"args":{{"value":{}}}}})", u32{kCounters}, ns / 1000,
                     json_string(name), number_text(value)));
  }

  std::string text() {
    u32 last_group = 0;
    for (auto& [key, slices] : tracks_) {
      const auto& [group, track] = key;
      if (std::exchange(last_group, group) != group) describe_group(group);
      lay_out(group, track, slices);
    }
    return "{\"displayTimeUnit\":\"ns\",\"traceEvents\":[" + text_ + "\n]}\n";
  }

 private:
  std::string name_of(u32 place) const {
    const u32 group = place % kGroupsPerDevice;
    constexpr const char* kNames[] = {"", "Host", "Command rings", "Copies", "Kernels", "Counters"};
    const std::string name = group < kFirstSm ? kNames[group] : fmt::format("SM {}", group - kFirstSm);
    const bool is_of_device = names_devices_ && group != kHost && group != kCounters;
    return is_of_device ? fmt::format("GPU {}: {}", place / kGroupsPerDevice, name) : name;
  }

  void emit(const std::string& event) { text_.append(text_.empty() ? "\n" : ",\n").append(event); }

  void describe(u32 group, u32 thread, const char* what, const char* key, const std::string& value) {
    emit(fmt::format(R"({{"ph":"M","pid":{},"tid":{},"name":"{}","args":{{"{}":{}}}}})", group, thread, what, key,
                     value));
  }

  void describe_group(u32 group) {
    const bool is_sm = group % kGroupsPerDevice >= kFirstSm;
    describe(group, 0, "process_name", "name", json_string(name_of(group)));
    describe(group, 0, "process_sort_index", "sort_index",
             std::to_string(group + (is_sm ? kMostDevices * kGroupsPerDevice : 0)));
  }

  // Slices on one of Perfetto's threads may not overlap, so a track takes as many rows as it needs.
  void lay_out(u32 group, const std::string& track, std::vector<Slice>& slices) {
    std::ranges::stable_sort(slices, {}, &Slice::start_ns);
    std::vector<std::pair<s64, u32>> rows;  // when each is free, and its thread
    for (const Slice& slice : slices) {
      const s64 start = std::llround(slice.start_ns), end = std::llround(slice.end_ns);
      auto row = std::ranges::find_if(rows, [&](const auto& other) { return other.first <= start; });
      if (row == rows.end()) {
        row = rows.insert(row, {0, next_thread_++});
        describe(group, row->second, "thread_name", "name", json_string(track));
      }
      row->first = end;
      emit(fmt::format(R"({{"ph":"X","pid":{},"tid":{},"ts":{:.3f},"dur":{:.3f},"name":{},"args":{{{}}}}})", group,
                       row->second, static_cast<double>(start) / 1000, static_cast<double>(end - start) / 1000,
                       slice.name, slice.arguments));
    }
  }

  std::map<std::pair<u32, std::string>, std::vector<Slice>> tracks_;
  std::map<std::string, double> counters_;  // their latest values
  bool names_devices_;
  std::string text_;
  u32 next_thread_ = 100'000;  // apart from every process
};

void add_host_events(Timeline& timeline, const json::array& events, double offset_ns, const std::string& calls_track) {
  for (const json::value& event : events) {
    const json::string& kind = event.at(0).as_string();
    const u32 stream = event.at(2).to_number<u32>(), rings = on_device(kRings, event.at(5).to_number<u32>());
    Slice slice{offset_ns + json_number(event.at(3)), offset_ns + json_number(event.at(4)), compact_json(event.at(1)),
                fmt::format(R"("stream":{})", stream)};
    if (kind == "packet") {
      timeline.add(rings, fmt::format("Packets of stream {}", stream), std::move(slice));
    } else if (kind == "doorbell" || kind == "fetch") {
      timeline.add(rings, kind == "doorbell" ? "Doorbells" : "Fetches by DMA", std::move(slice));
    } else {
      timeline.add(kHost, calls_track, std::move(slice));
    }
  }
}

void add_blocks(Timeline& timeline, const json::array& numbers, const LaunchReport& launch,
                double usual_cycles_per_ns) {
  const double cycles = metric_or_zero(launch.metrics, metric::kCycles), ns = launch.end_ns - launch.start_ns;
  // The power cap may have slowed it.
  const double cycles_per_ns = cycles > 0 && ns > cycles / usual_cycles_per_ns + 1 ? cycles / ns : usual_cycles_per_ns;
  const std::string name = json_string(readable_name(launch.kernel));
  const auto time_at = [&](size_t i) { return launch.start_ns + numbers[i].to_number<double>() / cycles_per_ns; };
  for (size_t i = 0; i + 3 < numbers.size(); i += 4) {
    timeline.add(on_device(kFirstSm + numbers[i + 1].to_number<u32>(), launch.device), "Blocks",
                 {time_at(i + 2), time_at(i + 3), name,
                  fmt::format(R"("launch":{},"block":{})", launch.id, numbers[i].to_number<u64>())});
  }
}

// The board's power, with each launch's dynamic energy spread evenly over it.
void add_board_power(Timeline& timeline, const Report& report, u32 device) {
  if (report.energy.total() == 0) return;
  const double idle_w = report.config.power.static_w_at(report.config.sm.clock_mhz);
  std::map<double, double> steps{{0, idle_w}};
  std::map<u32, std::pair<double, double>> latest;  // by stream: when its last launch ends, and the watts that end
  for (size_t place = 0; place < report.launches.size(); ++place) {
    const LaunchEntry launch = report.launches.entry(place);
    if (launch.device != device || launch.energy_j == 0 || launch.duration_ns == 0) continue;
    const double watts = launch.energy_j * 1e9 / launch.duration_ns - idle_w;
    // A launch is set up behind the last of its stream, and they never draw together.
    auto& [end_ns, ending_w] = latest[launch.stream];
    if (launch.start_ns < end_ns && end_ns <= launch.end_ns) {
      steps[end_ns] += ending_w;
      steps[launch.start_ns] -= ending_w;
    }
    steps[launch.start_ns] += watts;
    steps[launch.end_ns] -= watts;
    std::tie(end_ns, ending_w) = std::pair(launch.end_ns, watts);
  }
  const std::string name = report.devices.empty() ? "Board power (W)" : fmt::format("GPU {}: board power (W)", device);
  double watts = 0;
  for (const auto& [ns, step] : steps) timeline.set_counter(name, ns, with_digits(watts += step, 4));
}

void add_counters(Timeline& timeline, const Report& report) {
  const MetricSeries series = series_of(report);
  const auto ns_at = [&](Cycle cycle) { return report.config.clocks().nanoseconds(cycle).count; };
  for (size_t i = 0; i < series.rows.size(); ++i) {
    const MetricSeries::Row& row = series.rows[i];
    const bool precedes_gap = i + 1 == series.rows.size() || series.rows[i + 1].cycle > row.cycle + row.cycles;
    for (size_t column = 0; column < series.names.size(); ++column) {
      timeline.set_counter(series.names[column], ns_at(row.cycle), row.values[column].value_or(0));
      if (precedes_gap) timeline.set_counter(series.names[column], ns_at(row.cycle + row.cycles), 0);
    }
  }
}

// A slice for each run of a stream's launches that one module made.
void add_modules(Timeline& timeline, const LaunchLog& launches) {
  using Track = std::pair<u32, u32>;  // a device and a stream
  std::map<Track, Slice> open;
  const auto close = [&](Track track, Slice& slice) {
    if (!slice.name.empty())
      timeline.add(on_device(kKernels, track.first), fmt::format("Stream {}, by module", track.second),
                   std::move(slice));
  };
  for (size_t place = 0; launches.has_operators() && place < launches.size(); ++place) {
    const LaunchEntry launch = launches.entry(place);
    const OperatorCall& call = launches.origin(launch.origin).call;
    const std::string name =
        call.module.empty() ? "" : json_string(call.module + (call.is_backward ? ", backward" : ""));
    Slice& slice = open[{launch.device, launch.stream}];
    if (slice.name != name) {
      close({launch.device, launch.stream}, slice);
      slice = {launch.start_ns, 0, name};
    }
    slice.end_ns = launch.end_ns;
  }
  for (auto& [track, slice] : open) close(track, slice);
}

}  // namespace

std::string report_timeline(const Report& report) {
  Timeline timeline(report.config.devices > 1);
  for (size_t place = 0; place < report.transfers.size(); ++place) {
    const TransferActivity transfer = report.transfers[place];
    const std::string direction(kDirectionNames[static_cast<size_t>(transfer.direction)]);
    timeline.add(on_device(kCopies, transfer.device),
                 transfer.to_device != transfer.device ? fmt::format("to GPU {}", transfer.to_device) : direction,
                 {transfer.start_ns, transfer.end_ns, json_string(direction),
                  fmt::format(R"("bytes":{},"route":"{}","stream":{})", transfer.bytes,
                              kRouteNames[static_cast<size_t>(transfer.route)], transfer.stream)});
  }
  for (const LaunchReport& launch : report.launches) {
    std::string arguments =
        fmt::format(R"("launch":{},"blocks":{},"threads":{})", launch.id, launch.grid.volume(), launch.block.volume());
    if (launch.verdict) arguments += fmt::format(R"(,"bottleneck":"{}")", name_of(launch.verdict->kind));
    if (const auto joules = find_metric(launch.metrics, metric::kEnergy))
      arguments += fmt::format(R"(,"energy_j":{})", number_text(*joules));
    if (!launch.fault.empty()) arguments += R"(,"fault":true)";
    const std::string kernel = json_string(readable_name(launch.kernel));
    if (const auto& call = launch.call) {
      arguments +=
          fmt::format(R"(,"kernel":{},"module":{},"backward":{},"line":{})", kernel, json_string(call->module),
                      call->is_backward, json_string(fmt::format("{}:{}", call->source.file, call->source.line)));
    }
    const std::string name = launch.call                           ? json_string(launch.call->name)
                             : launch.stand_in.starts_with("nccl") ? json_string(launch.stand_in)
                                                                   : kernel;
    timeline.add(on_device(kKernels, launch.device), fmt::format("Stream {}", launch.stream),
                 {launch.start_ns, launch.end_ns, name, arguments});
  }
  add_modules(timeline, report.launches);
  for (u32 device = 0; device < report.config.devices; ++device) add_board_power(timeline, report, device);
  add_counters(timeline, report);
  const bool has_ranks = report.config.devices > 1 && report.recordings.size() > 1;
  for (const Recording& recording : report.recordings) {
    const json::value root = parse_json({"the recording", recording.json});
    add_host_events(
        timeline, root.at("host_events").as_array(), recording.offset_ns,
        has_ranks ? fmt::format("API calls of process {}", &recording - report.recordings.data()) : "API calls");
    if (const json::value* cut = root.as_object().if_contains("host_events_cut_ns")) {
      timeline.add(
          kHost, "Not recorded",
          {recording.offset_ns + json_number(*cut), report.total_ns, json_string("too many calls to record"), ""});
    }
    for (const json::value& launch : root.at("launches").as_array()) {
      const auto place = report.launches.place_of(recording.first_id + launch.at("id").to_number<u32>());
      if (place)
        add_blocks(timeline, launch.at("blocks").as_array(), report.launches[*place], report.config.cycles_per_ns());
    }
  }
  return timeline.text();
}

}  // namespace warpsim
