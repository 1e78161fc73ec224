// The units in which the GPU's caches hold and move memory: lines, of four sectors each.
#pragma once

#include <bit>

#include "support/types.h"

namespace warpsim {

constexpr u32 kSectorBytes = 32;
constexpr u32 kLineBytes = 128;
constexpr u32 kSectorsPerLine = kLineBytes / kSectorBytes;

// A physical address over kLineBytes.
using LineNumber = u32;

// A bit for each of a line's sectors.
using SectorMask = u8;
constexpr SectorMask kAllSectors = 0xf;

constexpr u32 count_sectors(u32 mask) { return static_cast<u32>(std::popcount(mask)); }

}  // namespace warpsim
