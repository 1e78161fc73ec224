// What the model of ptxas cannot work out, and so takes from the code that the real one writes.
#pragma once

#include "isa/target.h"
#include "sim/config/schema.h"

namespace warpsim {

struct PtxasConfig {
  RegisterHabits registers;
  double same_bank_share = 0;
  double pipe_load_decay = 0;
  u32 load_scoreboards = 0;
};

void describe(Schema& schema, PtxasConfig& ptxas);

}  // namespace warpsim
