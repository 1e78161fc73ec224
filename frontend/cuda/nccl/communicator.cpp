#include "frontend/cuda/nccl/communicator.h"

#include <fmt/core.h>

#include <numeric>

#include "frontend/cuda/machine/mail.h"

namespace warpsim::nccl {
namespace {

using cuda::Absentee;

struct Greeting {
  double ns = 0;
  u32 process = 0;
  u32 device = 0;
  u32 ranks = 0;
  int colour = 0;
  int key = 0;
};
using Greetings = std::map<u32, Greeting>;  // by rank

std::string leaving_subject(const Communicator& communicator, u32 rank) {
  return fmt::format("{}.left.{}", communicator.id, rank);
}

// Every one of `ranks` hears from every other. None returns before the last has called.
cuda::Wait exchange(cuda::Meetings& meetings, const std::shared_ptr<Communicator>& own, const std::string& subject,
                    std::vector<u32> ranks, Greeting greeting, const std::function<void(const Greetings&)>& then) {
  cuda::ProcessTable& table = meetings.link();
  greeting.ns = meetings.start_ns() + meetings.driver().now_ns();
  greeting.process = table.own();
  greeting.device = own->context->device;
  greeting.ranks = own->ranks;
  const auto subject_of = [subject](u32 rank) { return fmt::format("{}.{}", subject, rank); };
  post(table, subject_of(own->rank), ranks, greeting);
  const auto look = [=, &meetings, &table, heard = std::make_shared<Greetings>()] {
    std::vector<Absentee> absent;
    double last_ns = 0;
    for (const u32 rank : ranks) {
      if (const auto letter = heard->contains(rank) ? std::nullopt : take_letter(table, subject_of(rank), own->rank))
        (*heard)[rank] = letter->header<Greeting>();
      if (!heard->contains(rank)) {
        absent.push_back(own->absentee(table, rank));
        continue;
      }
      const Greeting& other = heard->at(rank);
      expect(other.ranks == own->ranks,
             fmt::format("rank {} counts {} ranks, and rank {} counts {}", own->rank, own->ranks, rank, other.ranks),
             kInvalidUsage);
      last_ns = std::max(last_ns, other.ns);
    }
    if (!absent.empty()) return absent;
    meetings.driver().spend(HostEvent::Kind::context, "wait for the other ranks",
                            last_ns - meetings.start_ns() - meetings.driver().now_ns());
    then(*heard);
    return absent;
  };
  return {fmt::format("rank {}'s setting up of a communicator", own->rank), look};
}

}  // namespace

std::vector<u32> Communicator::all_ranks() const {
  std::vector<u32> all(ranks);
  std::iota(all.begin(), all.end(), 0);
  return all;
}

Absentee Communicator::absentee(cuda::ProcessTable& table, u32 other) const {
  return {fmt::format("rank {}", other), processes.empty() ? std::nullopt : std::optional(processes[other]),
          has_letter(table, leaving_subject(*this, other), rank)};
}

void Communicator::leave(cuda::ProcessTable& table) const {
  post(table, leaving_subject(*this, rank), all_ranks(), rank);
}

cuda::Wait join(cuda::Meetings& meetings, const std::shared_ptr<Communicator>& joining) {
  meetings.note_rank_on(joining->context->device);
  return exchange(meetings, joining, joining->id + ".join", joining->all_ranks(), {}, [joining](const Greetings& all) {
    std::map<u32, u32> rank_on;
    for (const auto& [rank, greeting] : all) {
      const auto [first, is_alone] = rank_on.emplace(greeting.device, rank);
      expect(is_alone,
             fmt::format("ranks {} and {} are both on GPU {}; each needs one of its own, so give `warpsim exec` enough "
                         "--devices, and have each rank choose another",
                         first->second, rank, greeting.device),
             kInvalidUsage);
      joining->processes.push_back(greeting.process);
    }
  });
}

cuda::Wait split(cuda::Meetings& meetings, const std::shared_ptr<Communicator>& parent, std::vector<u32> ranks,
                 int colour, int key, std::function<void(std::shared_ptr<Communicator>)> then) {
  const std::string subject = fmt::format("{}.child{}", parent->id, parent->children++);
  const auto make = [=, then = std::move(then)](const Greetings& all) {
    if (colour < 0) return then(nullptr);
    std::set<std::pair<int, u32>> members;
    for (const auto& [rank, greeting] : all) {
      if (greeting.colour == colour) members.emplace(greeting.key, rank);
    }
    const auto child = std::make_shared<Communicator>(
        Communicator{fmt::format("{:x}", std::hash<std::string>{}(fmt::format("{}.{}", subject, colour))), 0,
                     static_cast<u32>(members.size()), parent->context, parent->most_blocks});
    for (const auto& [its_key, rank] : members) {
      if (rank == parent->rank) child->rank = child->processes.size();
      child->processes.push_back(parent->processes[rank]);
    }
    then(child);
  };
  return exchange(meetings, parent, subject, std::move(ranks), {.colour = colour, .key = key}, make);
}

}  // namespace warpsim::nccl
