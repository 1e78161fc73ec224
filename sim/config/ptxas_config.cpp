#include "sim/config/ptxas_config.h"

namespace warpsim {

void describe(Schema& s, PtxasConfig& ptxas) {
  RegisterHabits& registers = ptxas.registers;
  s.section("ptxas");
  s.param("words_per_gap", &registers.words_per_gap, "",
          "Where occupancy allows, a register is left empty among so many")
      .range(1, 1000)
      .if_absent("10");
  s.param("spare_registers", &registers.spare_registers, "", "Taken beside those gaps").range(0, 64).if_absent("3");
  s.param("words_per_recomputed", &registers.words_per_recomputed, "",
          "To gain occupancy, one live value in so many is recomputed")
      .range(2, 1000)
      .if_absent("30");
  s.param("words_held_back", &registers.words_held_back, "",
          "Registers that the scheduler leaves unused; one more where it accesses global memory")
      .range(0, 64)
      .if_absent("1");
  s.param("least_spare_words", &registers.least_spare_words, "", "It may always use so many beyond the fewest possible")
      .range(0, 64)
      .if_absent("2");
  s.param("words_per_model_error", &registers.words_per_model_error, "",
          "The model spills only if it needs over one in so many more than a known count")
      .range(1, 1000)
      .if_absent("4");
  s.param("words_before_recomputing", &registers.words_before_recomputing, "",
          "With fewer registers to spare, parameters are fetched again in each block")
      .range(0, 64)
      .if_absent("6");
  s.param("speedup_worth_occupancy", &registers.speedup_worth_occupancy, "",
          "A step of occupancy is given up if a lone warp then runs so many times as fast")
      .range(1, 1000)
      .if_absent("2.1");
  s.param("speedup_of_two_steps", &registers.speedup_of_two_steps, "",
          "Or if giving up two steps would make it so many")
      .range(1, 1000)
      .if_absent("2.5");
  s.param("same_bank_share", &ptxas.same_bank_share, "share", "Of pairs of register operands, that lie in one bank")
      .range(0, 0.5)
      .if_absent("0.14");
  s.param("pipe_load_decay", &ptxas.pipe_load_decay, "",
          "A move takes the idler pipe; a pipe's load fades by this at each instruction")
      .range(0, 1)
      .if_absent("0.95");
  s.param("load_scoreboards", &ptxas.load_scoreboards, "",
          "For global loads; those that share one are awaited together")
      .range(1, 64)
      .if_absent("4");
}

}  // namespace warpsim
