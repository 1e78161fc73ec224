// clusterlaunchcontrol.try_cancel. Requests are served at the commit, in the order of their times.
#include <cstring>

#include "sim/exec/mbarrier.h"

namespace warpsim {
namespace {

constexpr u32 kAnswerBytes = 16;

void cancel_for(Executor& executor, const Op& op, u32 lane) {
  const Block& own = executor.block();
  const u32 answer = executor.in(op.input(0))[lane] + op.offset;
  const u32 mbarrier = executor.in(op.input(2))[lane] + executor.in(op.input(4))[lane];
  const bool tells_all = op.flags != 0 && own.cluster;
  std::vector<u8*> answers;
  std::vector<Completion> completions;
  for (const u32 rank : Bits{tells_all ? ~0U >> (32 - own.cluster->blocks.size()) : 1U << own.rank}) {
    const Place place =
        locate(executor, op, lane, ptx::Space::shared_cluster, address_map::in_block_of_rank(answer, rank),
               kAnswerBytes, kAnswerBytes, AccessKind::store);
    answers.push_back(place.host);
    Completion& completion = completions.emplace_back(
        locate_mbarrier(executor, op, lane, ptx::Space::shared_cluster, address_map::in_block_of_rank(mbarrier, rank)));
    completion.bytes = kAnswerBytes;
    completion.follows_commit_of = executor.world().epoch;
    if (Checker* checker = executor.checker()) {
      checker->on_bytes(executor, op, place, {kAnswerBytes, lane}, AccessKind::store);
      checker->on_mbarrier_arrival(executor, 1U << lane, completion);
    }
  }
  executor.log.defer([&grid = executor.grid(), answers = std::move(answers)] {
    const std::optional<Dim3> first = grid.cancel_next_cluster();
    const std::array<u32, 4> words = first ? std::array{first->x, first->y, first->z, 1U} : std::array<u32, 4>{};
    for (u8* const place : answers) std::memcpy(place, words.data(), kAnswerBytes);
  });
  const Ticket ticket = executor.complete_later(std::move(completions));
  if (executor.records(op)) executor.record(op, Route::dispatcher, AccessKind::load).ticket = ticket;
}

void cancel(const Op& op, Frame& frame, LaneMask active) {
  for (const u32 lane : Bits{active}) cancel_for(Executor::of(frame), op, lane);
}

const Binding kCancelCluster{Action::cancel_cluster, cancel};

}  // namespace
}  // namespace warpsim
