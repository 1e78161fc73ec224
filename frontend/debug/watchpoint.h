// Bytes whose every write stops the program, even a write of what was there.
#pragma once

#include "frontend/debug/inspector.h"

namespace warpsim::debug {

class Watchpoint {
 public:
  // From the "place" that an Inspector gives with a value.
  Watchpoint(u64 id, const json::value& place);

  u64 id() const { return id_; }
  // A lane in which the op, which is about to run, stores to it.
  std::optional<u32> writer_in(const Executor& executor, const Op& op, LaneMask active) const;
  // Reads it again, and returns whether it has changed.
  bool refresh(const Inspector& inspector);
  std::string old_text() const { return text_of(old_); }
  std::string new_text() const { return text_of(now_); }

 private:
  std::string text_of(const std::vector<u8>& bytes) const;

  u64 id_;
  u64 address_;
  u64 bytes_;
  Focus owner_;  // whose shared or local memory it is, if it is either
  TypeRef type_;
  std::vector<u8> old_;
  std::vector<u8> now_;  // empty while it does not exist
};

}  // namespace warpsim::debug
