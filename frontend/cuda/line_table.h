// DWARF's tables of line numbers, in version 2 as cubins have them. Malformed input gives fewer or wrong rows.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "support/types.h"

namespace warpsim::cuda {

struct LineRow {
  static constexpr u32 kNoFile = ~0U;

  u64 address = 0;     // from the start of its sequence
  u32 file = kNoFile;  // in LineTable::files
  u32 line = 1;
  u32 inlined_at = 0;  // a row of the same sequence, counted from 1; or 0
};

// One function's rows, in the order of their addresses.
struct LineSequence {
  u64 start_offset = 0;  // in the section, of the address that a relocation fills in
  std::vector<LineRow> rows;
};

struct LineTable {
  std::vector<std::string> files;
  std::vector<LineSequence> sequences;
};

// Joins the tables of all the units in a section.
LineTable read_line_table(std::string_view section);

}  // namespace warpsim::cuda
