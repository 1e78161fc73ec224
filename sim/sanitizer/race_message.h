// The words for a race: both accesses, and what would mend it.
#pragma once

#include "sim/sanitizer/checked_launch.h"

namespace warpsim {

// What lies between the two threads.
enum class Apart : u8 { lanes, warps, blocks, launches };

constexpr std::string_view kStreamRaceHint =
    "they are in different streams: record an event after the one, and cudaStreamWaitEvent for it before the other";

// "shared memory at offset 8"
std::string describe_place(const Grid& grid, const Place& place);
// "the write by thread (3,0,0) of block (1,0,0) at k.ptx:31 (k.cu:7)"
std::string describe_visit(const CheckedLaunch& launch, const Visit& visit, u32 byte, Apart apart);
std::string_view verb_of(const Program& program, const Visit& visit);
// Both are of this launch.
std::string_view hint_for_race(const CheckedLaunch& launch, const Visit& earlier, const Visit& now, Apart apart);

}  // namespace warpsim
