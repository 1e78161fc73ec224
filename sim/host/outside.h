// What a process's GPUs may have to wait for: kernels and events of the other processes that share the machine.
#pragma once

namespace warpsim {

class Outside {
 public:
  static constexpr double kNotAtAll = -1;

  virtual ~Outside() = default;

  // Whether something has begun to wait since allowed_ns was last called.
  virtual bool has_news() const = 0;
  // Ends the waits that are over, and gives the time up to which the simulation may run without missing the end of
  // another. It is asked before each step towards `until_ns`, and may block.
  virtual double allowed_ns(double until_ns) = 0;
};

}  // namespace warpsim
