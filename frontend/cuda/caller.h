// What CUDA keeps for each of the program's threads.
#pragma once

#include <driver_types.h>

#include <memory>
#include <string>
#include <vector>

#include "support/types.h"

namespace warpsim::cuda {

struct DriverContext;

// Which library a call came through. Calls of `none`, such as those that register a program's code, need no GPU.
enum class Api : u8 { none, runtime_12, runtime_13, driver };

// Each drop-in library defines this for itself.
extern const Api kThisApi;

struct Caller {
  u64 id = 0;
  Api api = Api::none;                 // of the call in progress
  std::string refusal;                 // why the driver model refused the last call, if it did
  u32 origin = 0;                      // of its launches, while a PyTorch operator runs
  bool copies_only_take_time = false;  // see Copy::only_takes_time
  bool in_call = false;
  bool has_queued_work = false;
  int first_choice = 0;  // of device, while it has no context
  bool in_callback = false;
  bool null_stream_is_per_thread = false;  // within a call to a _ptsz or _ptds symbol
  cudaStreamCaptureMode capture_mode = cudaStreamCaptureModeGlobal;
  std::vector<std::shared_ptr<DriverContext>> contexts;  // the current one last
  std::vector<cudaLaunchConfig_t> configurations;        // of <<<>>>: a stack, since a launch's arguments may launch
};

// The calling thread's.
Caller& caller();
// How many threads have made calls.
u64 count_callers();

}  // namespace warpsim::cuda
