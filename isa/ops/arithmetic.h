// The opcodes that both integers and floats have, each decoded by its own family.
#pragma once

#include "isa/ops/form.h"

namespace warpsim {

namespace integers {
void decode_add(Form& form);
void decode_sub(Form& form);
void decode_mul(Form& form);
void decode_mad(Form& form);
void decode_div(Form& form);
void decode_min(Form& form);
void decode_max(Form& form);
void decode_abs(Form& form);
void decode_neg(Form& form);
}  // namespace integers

struct Carrying {
  bool subtracts = false;
  bool carries_in = false;
  bool carries_out = false;
};
void decode_carrying_sum(Form& form, Carrying carrying);
void decode_carrying_product(Form& form, Carrying carrying);

namespace floats {
void decode_add(Form& form);
void decode_sub(Form& form);
void decode_mul(Form& form);
void decode_fma(Form& form);
void decode_div(Form& form);
void decode_min(Form& form);
void decode_max(Form& form);
void decode_abs(Form& form);
void decode_neg(Form& form);

// These take the form if it says .approx or .full, and are otherwise false.
bool decode_approximate_div(Form& form);
bool decode_approximate_rcp(Form& form);
bool decode_approximate_sqrt(Form& form);
}  // namespace floats

}  // namespace warpsim
