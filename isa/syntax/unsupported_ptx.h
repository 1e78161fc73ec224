#pragma once

#include "support/diagnostic.h"

namespace warpsim {

// PTX that a card may well accept, and that warpsim cannot run.
class UnsupportedPtx : public InputError {
 public:
  using InputError::InputError;
};

}  // namespace warpsim
