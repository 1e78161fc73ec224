// What the ranks of a running launch tell one another, and the values that they make of it.
#include <fmt/core.h>

#include "frontend/cuda/machine/mail.h"
#include "frontend/cuda/nccl/reduction.h"
#include "frontend/cuda/nccl/request.h"

namespace warpsim::nccl {
namespace {

// Estimate mode moves only the integers that a program may branch on.
constexpr u64 kMostBytesInEstimate = u64{8} << 20U;

struct Arrival {
  double ns = 0;
  Request::Shape shape;
  u64 scale = 0;
};

std::string describe(const Request::Shape& shape) {
  constexpr std::array kKinds{"an all-reduce", "an all-gather", "a reduce-scatter", "a broadcast",
                              "a reduce",      "a send",        "a receive"};
  constexpr std::array kOperators{"sum", "product", "maximum", "minimum", "average", "scaled sum"};
  std::string text = fmt::format("{} of {} {}", kKinds[static_cast<size_t>(shape.kind)], shape.count,
                                 kTypeNames[static_cast<size_t>(shape.type)]);
  if (shape.op != Operator::sum) text += fmt::format(" for their {}", kOperators[static_cast<size_t>(shape.op)]);
  if (shape.kind == Kind::broadcast || shape.kind == Kind::reduce) text += fmt::format(" with root {}", shape.root);
  return text;
}

// One run of one request.
class Attendance {
 public:
  Attendance(cuda::Meetings& meetings, Request request) : meetings_(meetings), request_(std::move(request)) {
    const u32 peer = shape().root;
    others_ = request_.is_collective() ? own().all_ranks() : std::vector{peer};
    number_ = request_.is_collective() ? own().collectives++
                                       : (shape().kind == Kind::send ? own().sent : own().received)[peer]++;
  }

  void arrive(double ns) const {
    Arrival arrival{ns, shape(), request_.scale.bits};
    if (const u64 address = request_.scale.address)
      std::memcpy(&arrival.scale, bytes_at(address, bytes_of(shape().type)), bytes_of(shape().type));
    const u64 bytes = moves_values() ? request_.input_bytes() : 0;
    post(meetings_.link(), subject(shape().kind, own().rank), others_, arrival,
         {bytes_at(request_.input, bytes), bytes});
  }

  void add_absent(std::vector<cuda::Absentee>& absent) {
    if (own().is_aborted) return;
    const Kind answer = shape().kind == Kind::send      ? Kind::receive
                        : shape().kind == Kind::receive ? Kind::send
                                                        : shape().kind;
    for (const u32 rank : others_) {
      if (letters_.contains(rank)) continue;
      if (std::optional<cuda::Letter> letter = take_letter(meetings_.link(), subject(answer, rank), own().rank)) {
        check_agreement(rank, letter->header<Arrival>().shape);
        letters_[rank] = std::move(*letter);
      } else {
        absent.push_back(own().absentee(meetings_.link(), rank));
      }
    }
  }

  double last_arrival_ns() const {
    double last_ns = 0;
    for (const auto& [rank, letter] : letters_) last_ns = std::max(last_ns, letter.header<Arrival>().ns);
    return last_ns;
  }

  void write_output() const {
    const u64 bytes = shape().bytes();
    if (letters_.size() != others_.size() || !moves_values() || request_.output_bytes() == 0) return;
    u8* const output = bytes_at(request_.output, request_.output_bytes());
    meetings_.driver().memory().mark_written(request_.output, request_.output_bytes());
    if (shape().kind == Kind::all_gather) {
      for (const auto& [rank, letter] : letters_) std::memcpy(output + rank * bytes, letter.body(), bytes);
    } else if (shape().kind == Kind::broadcast || shape().kind == Kind::receive) {
      std::memcpy(output, letters_.at(shape().root).body(), bytes);
    } else {
      const u64 offset = shape().kind == Kind::reduce_scatter ? own().rank * bytes : 0;
      std::vector<Contribution> inputs;
      inputs.reserve(letters_.size());
      for (const auto& [rank, letter] : letters_)
        inputs.push_back({letter.body() + offset, letter.header<Arrival>().scale});
      reduce(shape().type, shape().op, inputs, shape().count, output);
    }
  }

 private:
  const Request::Shape& shape() const { return request_.shape; }
  Communicator& own() const { return *request_.communicator; }

  // A send may be received as another type, so there only the size can decide.
  bool moves_values() const {
    return meetings_.driver().options().mode != Mode::estimate ||
           (shape().bytes() <= kMostBytesInEstimate && (!is_float(shape().type) || !request_.is_collective()));
  }

  std::string subject(Kind kind, u32 from) const {
    return fmt::format("{}.{}{}.{}", own().id,
                       kind < Kind::send    ? "collective"
                       : kind == Kind::send ? "send"
                                            : "receive",
                       number_, from);
  }

  u8* bytes_at(u64 address, u64 bytes) const {
    if (bytes == 0) return nullptr;
    const Region* region = meetings_.driver().memory().find(address);
    if (region == nullptr || !region->holds(address, bytes)) {
      throw KernelFault(
          FaultKind::illegal_address,
          fmt::format("error: a buffer of rank {}'s {} was freed before it ran", own().rank, request_.name));
    }
    return region->host_of(address);
  }

  void check_agreement(u32 rank, const Request::Shape& theirs) const {
    if (request_.is_collective() ? theirs == shape() : theirs.bytes() == shape().bytes()) return;
    throw KernelFault(
        FaultKind::trap,
        fmt::format("error: ranks {} and {} disagree about their call number {}: one has {}, and the other {}\n"
                    "hint: every rank must make the same collective calls in the same order",
                    own().rank, rank, number_ + 1, describe(shape()), describe(theirs)));
  }

  cuda::Meetings& meetings_;
  Request request_;
  std::vector<u32> others_;  // that it must hear from
  u64 number_;
  std::map<u32, cuda::Letter> letters_;  // by rank
};

}  // namespace

StandIn::Meet meeting_for(cuda::Meetings& meetings, std::vector<Request> requests) {
  return [&meetings, requests = std::move(requests)](double now_ns, const std::function<void(double)>& go) {
    const auto all = std::make_shared<std::vector<Attendance>>();
    for (const Request& request : requests) all->emplace_back(meetings, request);
    // It posts at its first look, between epochs, where a failure can be handled.
    const auto look = [&meetings, all, now_ns, go, has_arrived = false]() mutable {
      if (!std::exchange(has_arrived, true)) {
        for (const Attendance& one : *all) one.arrive(meetings.start_ns() + now_ns);
      }
      std::vector<cuda::Absentee> absent;
      for (Attendance& one : *all) one.add_absent(absent);
      if (!absent.empty()) return absent;
      double last_ns = 0;
      for (const Attendance& one : *all) {
        one.write_output();
        last_ns = std::max(last_ns, one.last_arrival_ns());
      }
      go(last_ns - meetings.start_ns());
      return absent;
    };
    meetings.add({fmt::format("rank {}'s {}", requests[0].communicator->rank, requests[0].name), look});
  };
}

}  // namespace warpsim::nccl
