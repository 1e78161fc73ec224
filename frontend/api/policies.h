// The parts of the machine that a program or a plug-in can replace, and the observers that watch it.
#pragma once

#include "sim/cache/replacement.h"
#include "sim/core/prefetcher.h"
#include "sim/core/warp_scheduler.h"
#include "sim/gpu/block_placer.h"
#include "sim/memory/dram_scheduler.h"
#include "sim/observer.h"

// `--plugin` looks for this, and refuses a library that was built against other headers.
extern "C" [[gnu::used, gnu::weak, gnu::visibility("default")]] const unsigned warpsim_plugin_interface =
    warpsim::kPluginInterface;
