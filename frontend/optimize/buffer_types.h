// A program's buffers are bytes. What their elements are is read from the instructions that store to them.
#pragma once

#include "frontend/optimize/subject.h"

namespace warpsim {

class BufferTypes {
 public:
  BufferTypes(const Code& code, const RunLog& log);

  // Sets the type, and how far it can be trusted, for bytes at this place in the buffer that the readout names.
  void describe(Readout& readout, u64 offset, u64 bytes) const;

 private:
  void see_stores(const ptx::Module& module, const ptx::Definition& function, const FunctionFacts& facts);

  std::map<std::string, std::set<ptx::Type>> stored_;  // by buffer
  std::set<ptx::Type> stored_anywhere_;                // through pointers that could not be followed
};

}  // namespace warpsim
