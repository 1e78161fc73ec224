// What travels between an SM and the memory system.
#pragma once

#include "sim/lines.h"
#include "sim/observer.h"

namespace warpsim {

// Whether that many written bytes fill those sectors. Approximation: no byte is taken to be written twice.
constexpr bool fills(u32 bytes, SectorMask sectors) { return bytes >= count_sectors(sectors) * kSectorBytes; }

// Who is asking, for policies to see.
struct Requester {
  u32 pc = 0;
  u16 sm = 0;
  u16 warp = 0;  // its slot in the SM
};

struct Request {
  Cycle time = 0;
  LineNumber line = 0;
  u32 token = 0;  // the sender's number for it, which comes back in the reply
  Requester from;
  AccessKind kind = AccessKind::load;
  SectorMask sectors = 0;
  SectorMask partial = 0;  // of a store: the sectors that it does not cover
  u8 partial_bytes = 0;    // written in those
  u8 word = 0;             // the first that an atomic changes
  bool float_atomic : 1 = false;
  bool wide_atomic : 1 = false;  // of 64 bits a lane
  bool returns : 1 = true;       // whether the reply carries the sectors
  bool streaming : 1 = false;
  u8 account = 0;  // the launch's place in the Ledger
  // Filled in on the way to L2: the partition nearest the SM, and the line's L2Address.
  u8 partition : 4 = 0;
  u8 home : 4 = 0;
  u32 index = 0;
  u32 landing_delay = 0;  // of a write from another GPU: the cycles until it has crossed the links

  // The 32-byte packets of a store or an atomic: one for each sector, and one more for byte masks or the operation.
  // An atomic's one operand fits beside its operation.
  u32 packets() const {
    const bool is_one_operand = sectors == partial && partial_bytes <= (wide_atomic ? 8 : 4);
    const bool has_header = kind == AccessKind::store ? partial != 0 : !is_one_operand;
    return count_sectors(sectors) + (has_header ? 1 : 0);
  }
};

struct Reply {
  Cycle time = 0;
  u32 token = 0;
  ServedBy served_by = ServedBy::l2;
  AccessKind kind = AccessKind::load;
  bool is_merged = false;  // it shares an earlier reply's way into the GPC
};

// Sectors that have come into a cache.
struct CacheFill {
  LineNumber line = 0;
  SectorMask sectors = 0;
  Cycle time = 0;
};

// The crossbar gives each request a token of its own, with the GPC's number above this many bits, to route the reply.
constexpr u32 kTokenBitsInGpc = 25;
constexpr u32 kPeersGpc = ~0U >> kTokenBitsInGpc;  // stands for the links to other GPUs
constexpr u32 gpc_of(u32 token) { return token >> kTokenBitsInGpc; }

}  // namespace warpsim
