#include "frontend/replay/run_log.h"

#include <fmt/core.h>

#include <filesystem>
#include <fstream>
#include <iomanip>

#include "support/text_file.h"

namespace warpsim {
namespace {

// Both ends are of one build, so the order of the fields is the whole format.
template <class Note, class Visit>
void visit_launch_fields(Note& n, Visit visit) {
  visit(n.key, n.module, n.kernel, n.grid.x, n.grid.y, n.grid.z, n.block.x, n.block.y, n.block.z, n.registers,
        n.shared_bytes, n.ns, n.cycles, n.instructions, n.was_cut_short, n.is_stand_in, n.parameters, n.buffers,
        n.line_counts);
}

struct FieldWriter {
  std::ostream& out;

  template <class... Fields>
  void operator()(const Fields&... fields) {
    (put(fields), ...);
  }
  void put(const std::string& text) { out << ' ' << std::quoted(text); }
  template <class T>
  void put(const T& value) {
    if constexpr (std::is_arithmetic_v<T>) {
      out << ' ' << fmt::format("{}", +value);
    } else if constexpr (requires { value.first; }) {
      (*this)(value.first, value.second);
    } else {
      put(value.size());
      for (const auto& element : value) put(element);
    }
  }
};

struct FieldReader {
  std::istream& in;

  template <class... Fields>
  void operator()(Fields&... fields) {
    (get(fields), ...);
  }
  void get(std::string& text) { in >> std::quoted(text); }
  template <class Key, class Value>
  void get(std::map<Key, Value>& map) {
    std::vector<std::pair<Key, Value>> entries;
    get(entries);
    map = {entries.begin(), entries.end()};
  }
  template <class T>
  void get(T& value) {
    if constexpr (std::is_arithmetic_v<T>) {
      decltype(+value) number{};
      in >> number;
      value = static_cast<T>(number);
    } else if constexpr (requires { value.first; }) {
      (*this)(value.first, value.second);
    } else {
      size_t count = 0;
      for (in >> count; count != 0 && in; --count) {
        typename T::value_type element{};
        get(element);
        value.insert(value.end(), std::move(element));
      }
    }
  }
};

LineCounts count_lines(const LaunchResult& result) {
  const Program& program = *result.launch.program;
  LineCounts counts;
  for (size_t op = 0; op + 1 < program.ops.size(); ++op) {
    const u32 first = program.ops[op].machine;
    if (first == program.ops[op + 1].machine || result.instructions[first].executed == 0) continue;
    if (program.mnemonic_of(program.ops[op]).is(ptx::Opcode::unknown)) continue;
    counts[program.origins[program.machine[first].origin].where.line] += result.instructions[first].executed;
  }
  return counts;
}

}  // namespace

LaunchNote LaunchNoter::note(const LaunchActivity& activity) {
  constexpr u32 kLaunchesCounted = 4;
  const LaunchResult& result = activity.result;
  const Launch& launch = result.launch;
  LaunchNote note{.key = {0, launch.id},
                  .kernel = launch.program->kernel->name,
                  .grid = launch.grid,
                  .block = launch.block,
                  .registers = launch.program->registers,
                  .shared_bytes = result.occupancy.shared_bytes,
                  .ns = activity.end_ns - activity.start_ns,
                  .cycles = static_cast<u64>(result.end - result.start),
                  .instructions = result.warp_instructions,
                  .was_cut_short = result.partial,
                  .is_stand_in = launch.stand_in != nullptr,
                  .parameters = launch.parameters};
  Seen& seen = seen_[launch.program.get()];
  if (result.was_timed() && !note.is_stand_in &&
      (seen.launches++ < kLaunchesCounted || note.instructions > 2 * seen.most_instructions)) {
    seen.most_instructions = std::max(seen.most_instructions, note.instructions);
    note.line_counts = count_lines(result);
  }
  return note;
}

void write_orders(const std::string& folder, const RunOrders& orders) {
  std::ofstream out(folder + "/orders");
  FieldWriter{out}(orders.is_first, orders.times_all, orders.timed, orders.most_launches);
}

RunOrders read_orders(const std::string& folder) {
  std::ifstream in(folder + "/orders");
  RunOrders orders;
  FieldReader{in}(orders.is_first, orders.times_all, orders.timed, orders.most_launches);
  return orders;
}

void write_record(std::ostream& log, const LaunchNote& launch) {
  visit_launch_fields(launch, FieldWriter{log << "\nlaunch"});
}

void write_record(std::ostream& log, const ReadoutNote& readout) {
  FieldWriter{log << "\nreadout"}(readout.buffer, readout.offset, readout.path, readout.position, readout.bytes);
}

void write_module_record(std::ostream& log, u64 key, const std::string& name, const std::string& path) {
  FieldWriter{log << "\nmodule"}(key, name, path);
}

void write_copy_record(std::ostream& log, const std::string& to, const std::string& from) {
  FieldWriter{log << "\ncopy"}(to, from);
}

RunLog read_run_log(const std::string& folder) {
  RunLog log;
  for (u32 process = 0; std::filesystem::exists(fmt::format("{}/{}", folder, process)); ++process) {
    std::ifstream in(fmt::format("{}/{}/log", folder, process));
    FieldReader read{in};
    for (std::string kind; in >> kind;) {
      std::string first, second;
      if (kind == "launch") {
        visit_launch_fields(log.launches.emplace_back(), read);
      } else if (kind == "readout") {
        ReadoutNote& readout = log.readouts.emplace_back();
        read(readout.buffer, readout.offset, readout.path, readout.position, readout.bytes);
      } else if (u64 key = 0; kind == "module") {
        read(key, first, second);
        log.modules[key] = {first, read_file(second, kMaxTextFileBytes)};
      } else {
        read(first, second);
        log.copies.emplace(first, second);
      }
    }
  }
  return log;
}

}  // namespace warpsim
