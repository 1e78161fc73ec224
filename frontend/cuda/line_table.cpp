#include "frontend/cuda/line_table.h"

#include <algorithm>
#include <utility>

#include "support/bytes.h"

namespace warpsim::cuda {

namespace {

// Reads zeros beyond the end.
struct DwarfReader {
  std::string_view bytes;
  u64 at = 0;

  bool has_more() const { return at < bytes.size(); }
  template <class T>
  T fixed() {
    return read_at<T>(bytes, std::exchange(at, at + sizeof(T)));
  }
  // LEB128: seven bits a byte, the lowest first.
  u64 number(bool is_signed = false) {
    u64 value = 0;
    for (u32 shift = 0; shift < 63; shift += 7) {
      const u64 byte = fixed<u8>();
      value |= (byte & 0x7fU) << shift;
      if (byte < 0x80) return is_signed && byte >= 0x40 ? value | ~u64{0} << (shift + 7) : value;
    }
    return value;
  }
  std::string text() {
    const std::string_view rest = slice(bytes, at);
    std::string found(rest.substr(0, rest.find('\0')));
    at += found.size() + 1;
    return found;
  }
};

struct LineProgram {
  u8 instruction_bytes = 0;
  s8 line_base = 0;
  u8 line_range = 0;
  u8 first_special = 0;
  std::string_view operand_counts;  // of the standard opcodes
  size_t first_file = 0;
};

LineProgram read_line_header(DwarfReader& in, LineTable& table) {
  constexpr size_t kLongestFolder = 4096;
  in.fixed<u16>();  // the version
  const u64 header_bytes = in.fixed<u32>(), program_offset = in.at + header_bytes;
  LineProgram program{.instruction_bytes = in.fixed<u8>(), .first_file = table.files.size()};
  in.fixed<u8>();  // whether rows start statements
  program.line_base = in.fixed<s8>();
  program.line_range = std::max<u8>(in.fixed<u8>(), 1);
  program.first_special = std::max<u8>(in.fixed<u8>(), 1);
  program.operand_counts = slice(in.bytes, in.at, program.first_special - 1);
  in.at += program.first_special - 1;

  std::vector<std::string> folders{""};
  for (std::string folder; !(folder = in.text()).empty();) folders.push_back(folder.substr(0, kLongestFolder) + '/');
  for (std::string file; !(file = in.text()).empty();) {
    const u64 folder = in.number();
    in.number();  // its time
    in.number();  // its size
    table.files.push_back(folder < folders.size() ? folders[folder] + file : file);
  }
  in.at = program_offset;
  return program;
}

void run_line_program(DwarfReader& in, const LineProgram& program, LineTable& table) {
  enum : u8 { kExtended, kCopy, kAdvanceAddress, kAdvanceLine, kSetFile, kAddConstant = 8, kAddFixed };
  enum : u8 { kEndSequence = 1, kSetAddress, kInlinedCall = 0x90 };  // the last as elfutils' dwarf.h lists it
  const auto file_numbered = [&](u64 number) {
    const bool exists = number != 0 && number <= table.files.size() - program.first_file;
    return exists ? static_cast<u32>(program.first_file + number - 1) : LineRow::kNoFile;
  };
  LineSequence sequence;
  LineRow row{.file = file_numbered(1)};
  const auto advance = [&](u64 instructions) { row.address += instructions * program.instruction_bytes; };

  while (in.has_more()) {
    const u8 opcode = in.fixed<u8>();
    if (opcode >= program.first_special) {
      const int special = opcode - program.first_special;
      advance(special / program.line_range);
      row.line += program.line_base + special % program.line_range;
      sequence.rows.push_back(row);
      continue;
    }
    switch (opcode) {
      case kCopy: sequence.rows.push_back(row); break;
      case kAdvanceAddress: advance(in.number()); break;
      case kAdvanceLine: row.line += static_cast<u32>(in.number(true)); break;
      case kSetFile: row.file = file_numbered(in.number()); break;
      case kAddConstant: advance((255 - program.first_special) / program.line_range); break;
      case kAddFixed: row.address += in.fixed<u16>(); break;
      case kExtended: {
        const u64 length = std::min<u64>(in.number(), in.bytes.size()), next = in.at + length;
        const u8 extended = in.fixed<u8>();
        if (extended == kSetAddress) sequence.start_offset = in.at;
        if (extended == kInlinedCall) row.inlined_at = static_cast<u32>(in.number());
        if (extended == kEndSequence) {
          table.sequences.push_back(std::exchange(sequence, {}));
          row = {.file = file_numbered(1)};
        }
        in.at = next;
        break;
      }
      default:
        for (u8 left = read_at<u8>(program.operand_counts, opcode - 1); left != 0; --left) in.number();
    }
  }
}

}  // namespace

LineTable read_line_table(std::string_view section) {
  LineTable table;
  for (u64 start = 0; start < section.size();) {
    const u64 end = start + sizeof(u32) + read_at<u32>(section, start);
    DwarfReader in{section.substr(0, end), start + sizeof(u32)};
    const LineProgram program = read_line_header(in, table);
    run_line_program(in, program, table);
    start = end;
  }
  return table;
}

}  // namespace warpsim::cuda
