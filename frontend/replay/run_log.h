// What `optimize` needs to know of a run. A program's processes write it to a folder, which the environment names.
#pragma once

#include <iosfwd>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "sim/host/activity.h"

namespace warpsim {

constexpr const char* kRunLogVariable = "WARPSIM_RUN_LOG";

// How many times warps ran each line of a module's PTX.
using LineCounts = std::map<u32, u64>;

// A process's number, and a launch's id there.
using LaunchKey = std::pair<u32, u32>;

struct LaunchNote {
  LaunchKey key;
  u64 module = 0;
  std::string kernel;
  Dim3 grid;
  Dim3 block;
  u32 registers = 0;
  u32 shared_bytes = 0;  // a block
  double ns = 0;
  u64 cycles = 0;
  u64 instructions = 0;
  bool was_cut_short = false;
  bool is_stand_in = false;  // its code is not the program's
  std::vector<u8> parameters;
  std::map<u32, std::string> buffers;  // what each parameter that is a pointer points into, by its offset
  LineCounts line_counts;              // only of some launches
};

// All but `module` and `buffers`. Of a kernel's launches, the first few get their line counts, and any that runs twice
// as long as those before it.
class LaunchNoter {
 public:
  LaunchNote note(const LaunchActivity& activity);

 private:
  struct Seen {
    u32 launches = 0;
    u64 most_instructions = 0;
  };
  std::map<const Program*, Seen> seen_;
};

// Bytes that the host has been given, which lie in a file.
struct ReadoutNote {
  std::string buffer;
  u64 offset = 0;  // in the buffer
  std::string path;
  u64 position = 0;  // in the file
  u64 bytes = 0;
};

struct RunLog {
  std::vector<LaunchNote> launches;
  std::vector<ReadoutNote> readouts;
  std::map<u64, SourceText> modules;                     // by their keys
  std::set<std::pair<std::string, std::string>> copies;  // between buffers on the device: to, and from
};

// What a run is told, through the same folder.
struct RunOrders {
  bool is_first = true;  // so its modules and line counts are wanted
  bool times_all = true;
  std::set<LaunchKey> timed;  // otherwise
  u64 most_launches = 0;      // unless it is the first, a process that makes more is ended
};

void write_orders(const std::string& folder, const RunOrders& orders);
RunOrders read_orders(const std::string& folder);

// Each process appends records to `log` in a folder of its own, which is named by its number.
void write_record(std::ostream& log, const LaunchNote& launch);
void write_record(std::ostream& log, const ReadoutNote& readout);
void write_module_record(std::ostream& log, u64 key, const std::string& name, const std::string& path);
void write_copy_record(std::ostream& log, const std::string& to, const std::string& from);
RunLog read_run_log(const std::string& folder);

}  // namespace warpsim
