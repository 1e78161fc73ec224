#include "sim/cache/sector_cache.h"

namespace warpsim {

SectorCache::SectorCache(u32 sets, u32 ways, std::unique_ptr<Replacement> replacement)
    : sets_(sets),
      ways_(ways),
      marks_at_(round_up(ways * sizeof(u32), Replacement::kMarksAtOnce)),
      state_at_(marks_at_ + round_up(ways, Replacement::kMarksAtOnce)),
      lines_at_(state_at_ + sizeof(SetState)),
      set_bytes_(round_up(lines_at_ + ways * sizeof(CacheLine), sizeof(HostLine))),
      replacement_(std::move(replacement)) {}

void SectorCache::make_sets() {
  if (has_sets()) return;
  storage_.resize(sets_.value() * set_bytes_ / sizeof(HostLine));
  for (u32 set = 0; set < sets_.value(); ++set) replacement_->start(marks_of(set));
}

void SectorCache::refuse_victim(u32 way) const {
  replacement_->refuse("chose way " + std::to_string(way) + " as the victim, which is not a candidate");
}

}  // namespace warpsim
