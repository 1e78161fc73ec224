#include "frontend/replay/run_logger.h"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>
#include <filesystem>

#include "frontend/replay/ptx_remarks.h"
#include "frontend/replay/reachable_memory.h"
#include "sim/host/work.h"

namespace warpsim {
namespace {

bool is_shared_with_host(const Region* region) {
  return region->owner != RegionOwner::driver &&
         (region->kind == RegionKind::managed || region->kind == RegionKind::pinned);
}

// A sink cannot throw through the program, and a run with a part of its log would be judged wrongly.
[[noreturn]] void end_program(std::string_view why) {
  fmt::print(stderr, "warpsim: error: {}\n", why);
  _exit(2);
}

}  // namespace

std::unique_ptr<RunLogger> RunLogger::from_environment() {
  const char* folder = std::getenv(kRunLogVariable);
  return folder != nullptr ? std::make_unique<RunLogger>(folder) : nullptr;
}

RunLogger::RunLogger(const std::string& folder) : orders_(read_orders(folder)) {
  std::error_code error;
  while (!std::filesystem::create_directory(folder_ = fmt::format("{}/{}", folder, process_), error) && !error)
    ++process_;
  log_.open(folder_ + "/log");
  data_.open(folder_ + "/data", std::ios::binary);
}

void RunLogger::choose_mode(Launch& launch) {
  if (!orders_.is_first && launches_ == orders_.most_launches)
    end_program("the program makes more launches than it did");
  if (!orders_.times_all && !orders_.timed.contains({process_, launches_})) launch.mode = Mode::functional;
  ++launches_;
}

const std::string& RunLogger::name_of_buffer(const Region& region) {
  std::string& name = buffer_names_[region.address];
  if (name.empty() && region.owner == RegionOwner::module) name = region.name;
  if (name.empty())
    name = fmt::format("buffer{}{}", buffer_names_.size() - 1, process_ != 0 ? fmt::format(".{}", process_) : "");
  return name;
}

void RunLogger::on_launch_end(const LaunchActivity& activity) {
  const Launch& launch = activity.result.launch;
  LaunchNote note = noter_.note(activity);
  note.key.first = process_;
  const SourceText& source = launch.program->module->source;
  note.module = PtxRemarks(source.text).ptx_key;
  if (!orders_.is_first) note.line_counts.clear();
  if (orders_.is_first && note.module != 0 && saved_modules_.insert(note.module).second) {
    const std::string path = fmt::format("{}/{}.ptx", folder_, note.module);
    if (!(std::ofstream(path) << source.text << std::flush)) end_program("cannot write " + path);
    write_module_record(log_, note.module, source.name, path);
  }
  for (u32 offset = 0; offset + sizeof(u64) <= launch.parameters.size(); offset += sizeof(u64)) {
    u64 address = 0;
    std::memcpy(&address, &launch.parameters[offset], sizeof address);
    if (const Region* region = memory_->find(address)) note.buffers[offset] = name_of_buffer(*region);
  }
  write_record(log_, note);
  if (!note.is_stand_in) save_what_the_host_sees(launch);
  if (const std::string& printed = activity.result.printed; !printed.empty()) {
    data_ << printed;
    append_readout("printf", 0, printed.size());
  }
  flush();
}

// The host reads these with no call, so each counts as it was after the last kernel that could reach it.
void RunLogger::save_what_the_host_sees(const Launch& launch) {
  if (std::ranges::none_of(memory_->regions(), is_shared_with_host)) return;
  for (const Region* region : reachable_memory(launch, *memory_).regions) {
    if (!is_shared_with_host(region)) continue;
    // Such an address may be used again.
    const std::string name = name_of_buffer(*region), path = fmt::format("{}/{}.{}", folder_, name, region->bytes);
    std::ofstream file(path, std::ios::binary);
    if (!file.write(reinterpret_cast<const char*>(region->host), static_cast<std::streamsize>(region->bytes)).flush())
      end_program("cannot write " + path);
    if (saved_buffers_.insert(path).second) write_record(log_, ReadoutNote{name, 0, path, 0, region->bytes});
  }
}

void RunLogger::on_copy(const Copy& copy) {
  const Region* from = memory_ != nullptr ? memory_->find(copy.from.address) : nullptr;
  if (from == nullptr || from->kind == RegionKind::pinned || copy.extent.bytes() == 0) return;
  const std::string name = name_of_buffer(*from);
  if (const Region* to = memory_->find(copy.to.address); to != nullptr && !is_shared_with_host(to)) {
    write_copy_record(log_, name_of_buffer(*to), name);
    return flush();
  }
  for (u64 slice = 0; slice < copy.extent.slices; ++slice) {
    for (u64 row = 0; row < copy.extent.rows; ++row) {
      const u64 address = copy.from.address + slice * copy.from.slice_pitch + row * copy.from.row_pitch;
      // Virtual memory may join several regions in one row.
      for (u64 at = address, end = address + copy.extent.row_bytes; at < end;) {
        const Region* region = memory_->find(at);
        if (region == nullptr) end_program("a copy reads outside the GPU's memory");
        const u64 bytes = std::min(end, region->address + region->bytes) - at;
        data_.write(reinterpret_cast<const char*>(region->host_of(at)), static_cast<std::streamsize>(bytes));
        at += bytes;
      }
    }
  }
  append_readout(name, copy.from.address - from->address, copy.extent.bytes());
  flush();
}

void RunLogger::append_readout(const std::string& buffer, u64 offset, u64 bytes) {
  write_record(log_, ReadoutNote{buffer, offset, folder_ + "/data", static_cast<u64>(data_.tellp()) - bytes, bytes});
}

void RunLogger::flush() {
  if (!data_.flush() || !log_.flush()) end_program("cannot write in " + folder_);
}

}  // namespace warpsim
