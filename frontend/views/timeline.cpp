#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "frontend/code/modules.h"
#include "frontend/views/views.h"
#include "support/json.h"

namespace warpsim {
namespace {

// Perfetto's processes, in the order shown. SM n is kFirstSm + n.
enum Group : u32 { kHost = 1, kRings, kCopies, kKernels, kFirstSm = 100 };

struct Slice {
  double start_ns = 0;
  double end_ns = 0;
  std::string name;  // as JSON
  std::string arguments;
};

std::string json_string(std::string_view text) { return compact_json(json::string_view(text.data(), text.size())); }

class Timeline {
 public:
  void add(u32 group, const std::string& track, Slice slice) { tracks_[{group, track}].push_back(std::move(slice)); }

  std::string text() {
    u32 last_group = 0;
    for (auto& [key, slices] : tracks_) {
      const auto& [group, track] = key;
      if (std::exchange(last_group, group) != group) {
        describe(group, 0, "process_name", "name", json_string(name_of(group)));
        describe(group, 0, "process_sort_index", "sort_index", std::to_string(group));
      }
      lay_out(group, track, slices);
    }
    return "{\"displayTimeUnit\":\"ns\",\"traceEvents\":[" + text_ + "\n]}\n";
  }

 private:
  static std::string name_of(u32 group) {
    constexpr const char* kNames[] = {"", "Host", "Command rings", "Copies", "Kernels"};
    return group < kFirstSm ? kNames[group] : fmt::format("SM {}", group - kFirstSm);
  }

  void emit(const std::string& event) { text_.append(text_.empty() ? "\n" : ",\n").append(event); }

  void describe(u32 group, u32 thread, const char* what, const char* key, const std::string& value) {
    emit(fmt::format(R"({{"ph":"M","pid":{},"tid":{},"name":"{}","args":{{"{}":{}}}}})", group, thread, what, key,
                     value));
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
  std::string text_;
  u32 next_thread_ = 100'000;  // apart from every process
};

void add_host_events(Timeline& timeline, const json::array& events, double offset_ns) {
  for (const json::value& event : events) {
    const json::string& kind = event.at(0).as_string();
    const u32 stream = event.at(2).to_number<u32>();
    Slice slice{offset_ns + json_number(event.at(3)), offset_ns + json_number(event.at(4)), compact_json(event.at(1)),
                fmt::format(R"("stream":{})", stream)};
    if (kind == "packet") {
      timeline.add(kRings, fmt::format("Packets of stream {}", stream), std::move(slice));
    } else if (kind == "doorbell" || kind == "fetch") {
      timeline.add(kRings, kind == "doorbell" ? "Doorbells" : "Fetches by DMA", std::move(slice));
    } else {
      timeline.add(kHost, "API calls", std::move(slice));
    }
  }
}

void add_blocks(Timeline& timeline, const json::array& numbers, const LaunchReport& launch, double cycles_per_ns) {
  const std::string name = json_string(readable_name(launch.kernel));
  const auto time_at = [&](size_t i) { return launch.start_ns + numbers[i].to_number<double>() / cycles_per_ns; };
  for (size_t i = 0; i + 3 < numbers.size(); i += 4) {
    timeline.add(kFirstSm + numbers[i + 1].to_number<u32>(), "Blocks",
                 {time_at(i + 2), time_at(i + 3), name,
                  fmt::format(R"("launch":{},"block":{})", launch.id, numbers[i].to_number<u64>())});
  }
}

// A slice for each run of a stream's launches that one module made.
void add_modules(Timeline& timeline, const LaunchLog& launches) {
  std::map<u32, Slice> open;  // by stream
  const auto close = [&](u32 stream, Slice& slice) {
    if (!slice.name.empty()) timeline.add(kKernels, fmt::format("Stream {}, by module", stream), std::move(slice));
  };
  for (size_t place = 0; launches.has_operators() && place < launches.size(); ++place) {
    const LaunchEntry launch = launches.entry(place);
    const OperatorCall& call = launches.origin(launch.origin).call;
    const std::string name =
        call.module.empty() ? "" : json_string(call.module + (call.is_backward ? ", backward" : ""));
    Slice& slice = open[launch.stream];
    if (slice.name != name) {
      close(launch.stream, slice);
      slice = {launch.start_ns, 0, name};
    }
    slice.end_ns = launch.end_ns;
  }
  for (auto& [stream, slice] : open) close(stream, slice);
}

}  // namespace

std::string report_timeline(const Report& report) {
  Timeline timeline;
  for (size_t place = 0; place < report.transfers.size(); ++place) {
    const TransferActivity transfer = report.transfers[place];
    const std::string direction(kDirectionNames[static_cast<size_t>(transfer.direction)]);
    timeline.add(kCopies, direction,
                 {transfer.start_ns, transfer.end_ns, json_string(direction),
                  fmt::format(R"("bytes":{},"route":"{}","stream":{})", transfer.bytes,
                              kRouteNames[static_cast<size_t>(transfer.route)], transfer.stream)});
  }
  for (const LaunchReport& launch : report.launches) {
    std::string arguments =
        fmt::format(R"("launch":{},"blocks":{},"threads":{})", launch.id, launch.grid.volume(), launch.block.volume());
    if (launch.verdict) arguments += fmt::format(R"(,"bottleneck":"{}")", name_of(launch.verdict->kind));
    if (!launch.fault.empty()) arguments += R"(,"fault":true)";
    const std::string kernel = json_string(readable_name(launch.kernel));
    if (const auto& call = launch.call) {
      arguments +=
          fmt::format(R"(,"kernel":{},"module":{},"backward":{},"line":{})", kernel, json_string(call->module),
                      call->is_backward, json_string(fmt::format("{}:{}", call->source.file, call->source.line)));
    }
    timeline.add(kKernels, fmt::format("Stream {}", launch.stream),
                 {launch.start_ns, launch.end_ns, launch.call ? json_string(launch.call->name) : kernel, arguments});
  }
  add_modules(timeline, report.launches);
  for (const Recording& recording : report.recordings) {
    const json::value root = parse_json({"the recording", recording.json});
    add_host_events(timeline, root.at("host_events").as_array(), recording.offset_ns);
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
