// Addresses: vector kernels, coalescing, bank conflicts and the store log.
#include <numeric>
#include <random>

#include "isa/simd/hot_forms.h"
#include "sim/exec/coalescer.h"
#include "sim/exec/printf_format.h"
#include "tests/support/catch.h"

namespace warpsim {
namespace {

template <class AddressOf>
AddressPattern pattern_of(u32 bytes, AddressOf address_of, LaneMask lanes = kAllLanes) {
  Row low{};
  for (u32 lane = 0; lane < kWarpSize; ++lane) low[lane] = address_of(lane);
  AddressPattern pattern;
  row_kernels().analyse(low, Row{}, lanes, 0, bytes, pattern);
  return pattern;
}

AddressPattern strided(u32 bytes, u32 stride, u32 start = 0) {
  return pattern_of(bytes, [=](u32 lane) { return start + lane * stride; });
}

std::vector<LineAccess> lines_of(const AddressPattern& pattern, u32 bytes, AccessKind kind = AccessKind::load) {
  std::array<LineAccess, kWarpSize> lines;
  return {lines.begin(), lines.begin() + coalesce(pattern, pattern.lowest, bytes, kind, lines)};
}

u32 sectors_of(const AddressPattern& pattern, u32 bytes) {
  u32 sectors = 0;
  for (const LineAccess line : lines_of(pattern, bytes)) sectors += std::popcount(static_cast<u32>(line.sectors));
  return sectors;
}

TEST_CASE("a warp's adjacent words are one line of four sectors") {
  CHECK(lines_of(strided(4, 4), 4).size() == 1);
  CHECK(sectors_of(strided(4, 4), 4) == 4);
  CHECK(sectors_of(pattern_of(4, [](u32 lane) { return 4 * (31 - lane); }), 4) == 4);
}

TEST_CASE("strides and misalignment cost sectors") {
  CHECK(sectors_of(strided(4, 4, 4), 4) == 5);
  CHECK(sectors_of(strided(4, 8), 4) == 8);
  CHECK(sectors_of(strided(4, 0), 4) == 1);
  CHECK(sectors_of(strided(16, 16), 16) == 16);
  CHECK(lines_of(strided(4, 128), 4).size() == 32);
}

TEST_CASE("a store that leaves gaps marks its sectors partial") {
  CHECK(static_cast<u32>(lines_of(strided(4, 4), 4, AccessKind::store)[0].partial) == 0);
  CHECK(static_cast<u32>(lines_of(strided(4, 8), 4, AccessKind::store)[0].partial) == 0xf);
}

TEST_CASE("an atomic sends a line again for each repeat of an address in it") {
  const auto sectors = [](const AddressPattern& pattern) {
    std::vector<u32> each;
    for (const LineAccess line : lines_of(pattern, 4, AccessKind::atomic)) each.push_back(line.sectors);
    return each;
  };
  CHECK(sectors(strided(4, 4)) == std::vector<u32>{0b1111});
  CHECK(sectors(strided(4, 0)) == std::vector<u32>(32, 0b0001));
  CHECK(sectors(pattern_of(4, [](u32 lane) { return 4 * (lane / 2); })) == std::vector<u32>{0b0011, 0b0011});
  CHECK(sectors(pattern_of(4, [](u32 lane) { return 4 * std::min(lane, 29U); })) ==
        std::vector<u32>{0b1111, 0b1000, 0b1000});
}

TEST_CASE("words in one bank take a pass each, and a broadcast is free") {
  for (const u32 words : {1U, 2U, 4U, 8U, 16U, 32U}) CHECK(count_bank_passes(strided(4, 4 * words), 4, true) == words);
  CHECK(count_bank_passes(strided(4, 4 * 33), 4, true) == 1);
  CHECK(count_bank_passes(strided(4, 0), 4, true) == 1);
}

TEST_CASE("a wide load halves its passes if lanes pair up, and a store does not") {
  const AddressPattern paired = pattern_of(16, [](u32 lane) { return 16 * (lane / 2); });
  CHECK(count_bank_passes(strided(16, 16), 16, true) == 4);
  CHECK(count_bank_passes(paired, 16, true) == 2);
  CHECK(count_bank_passes(paired, 16, false) == 4);
  CHECK(count_bank_passes(pattern_of(8, [](u32 lane) { return 8 * (lane % 4); }), 8, true) == 2);
}

TEST_CASE("remembered passes and vector kernels agree with the plain ones on random accesses") {
  std::mt19937 random(1);
  BankModel banks;
  alignas(Row) std::array<u8, 4096> memory;
  for (u8& byte : memory) byte = static_cast<u8>(random());
  const RowKernels& plain = scalar_row_kernels();
  for (int trial = 0; trial < 2000; ++trial) {
    const u32 words = 1U << random() % 3, bytes = 4 * words, reach = 1U << random() % 8;
    const LaneMask lanes = trial % 2 == 0 ? kAllLanes : random() | 1U << random() % 32;
    Row low{}, high{};
    for (u32 lane = 0; lane < kWarpSize; ++lane) {
      low[lane] = bytes * (trial % 5 == 0 ? lane : random() % reach);
      high[lane] = trial % 7 == 0 ? random() % 2 : 0;
    }
    AddressPattern expected;
    plain.analyse(low, high, lanes, 64, bytes, expected);
    REQUIRE(banks.passes(expected, bytes, true) == count_bank_passes(expected, bytes, true));

    for (const simd::InstructionSet set : simd::instruction_sets()) {
      const RowKernels vector = row_kernels_for(set);
      AddressPattern got;
      vector.analyse(low, high, lanes, 64, bytes, got);
      REQUIRE(std::tuple(got.lowest, got.span, got.lanes, got.contiguous, vector.hash(got.offsets)) ==
              std::tuple(expected.lowest, expected.span, expected.lanes, expected.contiguous,
                         plain.hash(expected.offsets)));
      const auto round_trip = [&](const RowKernels& kernels) {
        std::array<Row, 4> rows{};
        const std::array pointers{rows.data(), &rows[1], &rows[2], &rows[3]};
        kernels.gather(memory.data(), expected, words, pointers.data());
        std::vector<u8> bytes_out(memory.size());
        kernels.scatter(bytes_out.data(), expected, words, pointers.data());
        const auto* first = reinterpret_cast<const u8*>(rows.data());
        bytes_out.insert(bytes_out.end(), first, first + sizeof rows);
        return bytes_out;
      };
      REQUIRE((round_trip(vector) == round_trip(plain)));
    }
  }
}

TEST_CASE("an SM sees its own stores at once, and others' in order of time after the commit") {
  AddressSpace memory(1U << 20U, false);
  const Region& region = *memory.allocate(256, RegionKind::device);
  StoreLog early, late;
  const u8 one = 1, two = 2;
  late.set_time(9);
  late.write(region, region.address + 5, &two, 1);
  early.set_time(3);
  early.write(region, region.address + 5, &one, 1);

  u8 seen = 0;
  early.overlay(region.address + 5, &seen, 1);
  CHECK(seen == 1);
  CHECK(region.host[5] == 0);
  StoreLog::commit(std::array{&late, &early});
  CHECK(std::accumulate(region.host, region.host + region.bytes, 0) == 2);
}

TEST_CASE("the lines of an atomic's lanes are unsettled until the commit, and no others") {
  AddressSpace memory(1U << 20U, false);
  const u64 start = memory.allocate(1U << 16U, RegionKind::device)->address;
  const auto address_of = [](u32 lane) { return lane * 3 * kLineBytes; };
  StoreLog log;
  log.mark_unsettled(start, log.keep(pattern_of(4, address_of, 0xffff)));
  log.defer([] {});
  for (u32 line = 0; line < 100; ++line) {
    const u64 address = start + u64{line} * kLineBytes + 64;
    CHECK((log.may_hold(address, 4) && log.is_unsettled(address)) == (line % 3 == 0 && line < 3 * 16));
  }
  StoreLog::commit(std::array{&log});
  CHECK_FALSE(log.is_unsettled(start));
}

TEST_CASE("printf formats as C does, and writes nothing through %n") {
  std::vector<u64> values{static_cast<u32>(-7), std::bit_cast<u64>(2.5), 255, 1};
  size_t next = 0;
  const PrintfArguments arguments{[&](u32) { return values.at(next++); }, [](u64, size_t) { return "text"; }};
  CHECK(format_printf("%4d|%.2f|%#llx|%-5s|%n|100%%", arguments) == "  -7|2.50|0xff|text |%n|100%");
}

}  // namespace
}  // namespace warpsim
