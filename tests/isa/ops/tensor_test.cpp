#include <cstring>
#include <random>
#include <string>

#include "isa/ops/decode.h"
#include "isa/ops/float_mode.h"
#include "isa/ops/tensor_map.h"
#include "isa/syntax/parser.h"
#include "isa/tensor/matrix_product.h"
#include "tests/support/catch.h"

namespace warpsim {
namespace {

using ptx::Type;

template <size_t kCount>
bool same_bits(const std::array<Row, kCount>& x, const std::array<Row, kCount>& y) {
  return std::memcmp(x.data(), y.data(), sizeof x) == 0;
}

template <size_t kCount>
std::array<Row, kCount> random_rows(std::mt19937& random) {
  // For each width, they keep values below 2, make them tiny or zero, or leave any bits.
  constexpr std::array<u32, 6> kMasks{0xbfff'bfff, 0xb7b7'b7b7, 0x87ff'87ff, 0x8000'8000, 0xbc00'bc00, ~0U};
  const u32 mask = kMasks[random() % kMasks.size()], set = random() % 2 * 0x3030'3030;
  std::array<Row, kCount> rows;
  for (Row& row : rows) {
    for (u32& word : row.lanes) word = (random() & mask) | set;
  }
  return rows;
}

std::string complaint(const std::string& instruction, u32 capability = 90, const std::string& target = "sm_90a") {
  const ptx::Module module =
      ptx::parse({"test.ptx",
                  ".version 8.7 .target " + target + " .entry k() { .reg .b32 r; .reg .b64 d; " + instruction + "; }"});
  try {
    decode(module, module.definition(0), module.definition(0).body[0], {.compute_capability = capability});
  } catch (const InputError& error) {
    return error.what();
  }
  return {};
}

bool mentions(const std::string& text, std::string_view part) { return text.find(part) != std::string::npos; }

}  // namespace

TEST_CASE("every host computes a tile's bits as the scalar code does") {
  const std::vector<TileProduct> products{
      {.depth = 2},
      {.depth = 1, .negate = true},
      {.depth = 2, .half_c = true, .half_d = true},
      {.a = Type::bf16, .b = Type::bf16, .depth = 2},
      {.a = Type::tf32, .b = Type::tf32, .depth = 2, .negate = true},
      {.a = Type::e4m3, .b = Type::e5m2, .depth = 2, .negate = true},
      {.a = Type::e5m2, .b = Type::e4m3, .depth = 2, .half_c = true, .half_d = true},
      {.a = Type::s8, .b = Type::u8, .depth = 4, .saturate = true},
      {.a = Type::u4, .b = Type::s4, .depth = 4},
  };
  for (const TileKernels* kernels : supported_tile_kernels()) {
    std::mt19937 random(1);
    for (const TileProduct& product : products) {
      const auto kernel = ptx::is_float(product.a) ? &TileKernels::multiply_floats : &TileKernels::multiply_integers;
      for (u32 trial = 0; trial < 300; ++trial) {
        auto a = random_rows<8>(random), b = random_rows<8>(random), sums = random_rows<8>(random), expected = sums;
        const auto a_rows = pointers_to(a), b_rows = pointers_to(b);
        const auto sum_rows = pointers_to(sums), expected_rows = pointers_to(expected);
        (kernels->*kernel)(product, {a_rows.data(), b_rows.data(), sum_rows.data(), sum_rows.data(), 2});
        (scalar_tile_kernels().*kernel)(product,
                                        {a_rows.data(), b_rows.data(), expected_rows.data(), expected_rows.data(), 2});
        INFO(name_of(product.a) << ", trial " << trial);
        REQUIRE(same_bits(sums, expected));
      }
    }
  }
}

TEST_CASE("every host computes the bits of long sums of usual values as the scalar code does") {
  const Type type = GENERATE(Type::f16, Type::bf16, Type::tf32, Type::e4m3, Type::e5m2);
  const FloatFormat format = type == Type::f16    ? kF16
                             : type == Type::bf16 ? kBf16
                             : type == Type::tf32 ? kF32
                                                  : format_of(type);
  for (const TileKernels* kernels : supported_tile_kernels()) {
    std::mt19937 random(3);
    // Some are zero, and some have few bits.
    const auto fill = [&](Row& row, FloatFormat of, int exponent, u32 spread) {
      const u32 bits = of.exponent_bits + of.mantissa_bits + 1;
      row = {};
      for (u32 i = 0; i < kWarpSize * 32 / bits; ++i) {
        const s32 digits = random() % 8 == 0 ? 0 : static_cast<s32>(random()) >> (random() % 4 == 0 ? 30 : 0) | 1;
        const double value =
            std::ldexp(digits, exponent - std::bit_width<u32>(std::abs(digits)) - static_cast<int>(random() % spread));
        row[i % kWarpSize] |= narrow_float(of, value) << i / kWarpSize * bits;
      }
    };
    std::array<Row, 8> a, b, sums;
    for (u32 trial = 0; trial < 600; ++trial) {
      const TileProduct product{
          .a = type, .b = type, .depth = static_cast<u8>(1 << trial % 3 % 2), .negate = trial % 5 == 0};
      const int exponent = static_cast<int>(random() % 30) - 22;
      // A factor that has not changed is not decoded again.
      for (Row& row : a) fill(row, format, exponent, 1 + trial % 11);
      for (Row& row : std::span(b).subspan(trial % 4 * 2)) fill(row, format, 0, 1 + trial % 7);
      if (trial % 13 == 0) a = {};
      for (Row& row : sums)
        fill(row, kF32,
             trial % 2 == 0 ? exponent + static_cast<int>(trial % 50) - 20 : static_cast<int>(random() % 270) - 145, 8);
      if (trial % 17 == 0) sums[random() % 8][random() % kWarpSize] = kF32.nan() << random() % 24 & ~kF32.sign();
      auto expected = sums;
      const auto a_rows = pointers_to(a), b_rows = pointers_to(b);
      const auto sum_rows = pointers_to(sums), expected_rows = pointers_to(expected);
      kernels->multiply_floats(product, {a_rows.data(), b_rows.data(), sum_rows.data(), sum_rows.data(), 2});
      scalar_tile_kernels().multiply_floats(
          product, {a_rows.data(), b_rows.data(), expected_rows.data(), expected_rows.data(), 2});
      INFO(name_of(type) << ", trial " << trial);
      REQUIRE(same_bits(sums, expected));
    }
  }
}

TEST_CASE("every host gathers matrices and multiplies doubles as the scalar code does") {
  for (const TileKernels* kernels : supported_tile_kernels()) {
    std::mt19937 random(2);
    std::array<u8, 1024> memory{};
    std::array<u32, 16> offsets{};
    for (u8& byte : memory) byte = static_cast<u8>(random());
    for (u32& offset : offsets) offset = random() % 64 * 16;
    for (const bool transposed : {false, true}) {
      std::array<Row, 2> found{}, expected{};
      kernels->gather(memory.data(), offsets.data(), 2, transposed, pointers_to(found).data());
      scalar_tile_kernels().gather(memory.data(), offsets.data(), 2, transposed, pointers_to(expected).data());
      CHECK(same_bits(found, expected));
    }

    std::array<double, 256> factors{};
    for (double& factor : factors) factor = static_cast<s32>(random()) / 3.0;
    auto found = factors, expected = factors;
    kernels->multiply_doubles(factors.data(), &factors[128], found.data(), 16, 16);
    scalar_tile_kernels().multiply_doubles(factors.data(), &factors[128], expected.data(), 16, 16);
    CHECK(found == expected);
  }
}

TEST_CASE("a malformed tensor-core or copy instruction is refused with its cause") {
  const std::string operands = " {r,r,r,r}, {r,r,r,r}, {r,r}, {r,r,r,r}";
  const std::string wgmma = "wgmma.mma_async.sync.aligned.m64n8k16.f32.f16.f16 {r,r,r,r}, d, d, 1, ";
  CHECK(complaint("mma.sync.aligned.m16n8k16.row.col.f32.bf16.bf16.f32" + operands).empty());
  CHECK(mentions(complaint("mma.sync.aligned.m16n8k16.row.col.f32.bf16.bf16.f32" + operands, 75), "capability 8.0"));
  CHECK(mentions(complaint("mma.sync.aligned.m16n8k32.row.col.f32.f16.f16.f32" + operands), "no shape .m16n8k32"));
  CHECK(mentions(complaint("mma.sync.aligned.m16n8k16.row.col.f32.f16.bf16.f32" + operands), ".f16 by .bf16"));
  CHECK(mentions(complaint("mma.sync.aligned.m16n8k16.col.col.f32.f16.f16.f32" + operands), ".row.col"));
  CHECK(mentions(complaint("mma.sync.aligned.m16n8k8.row.col.f32.f16.f16.f32" + operands), "vector of 2"));
  CHECK(mentions(
      complaint("mma.sp.sync.aligned.m16n8k32.row.col.f16.f16.f16.f16 {r,r}, {r,r,r,r}, {r,r,r,r}, {r,r}, r, 2"),
      "below 2"));
  CHECK(mentions(complaint("wmma.load.a.sync.aligned.col.m8n8k32.s4 {r}, [d]"), "A by rows"));
  CHECK(mentions(complaint("wmma.load.c.sync.aligned.row.m64n64k16.f32 {r}, [d]"), "no shape"));
  CHECK(complaint(wgmma + "1, -1, 0, 1").empty());
  CHECK(mentions(complaint(wgmma + "1, 1, 0, 1", 90, "sm_90"), "sm_90a"));
  CHECK(mentions(complaint(wgmma + "2, 1, 0, 1"), "1 or -1"));
  CHECK(mentions(complaint("cp.async.cg.shared.global [r], [d], 8"), "16 bytes"));
  CHECK(mentions(complaint("cp.async.bulk.commit_group", 80), "capability 9.0"));
  CHECK(mentions(complaint("cp.async.bulk.tensor.3d.global.shared::cta.bulk_group [d, {r, r}], [r]"), "vector of 3"));
  CHECK(mentions(complaint("cp.async.bulk.tensor.3d.global.shared::cta.im2col_no_offs.bulk_group [d, {r,r,r}], [r]"),
                 "im2col"));
  CHECK(mentions(complaint("cp.reduce.async.bulk.global.shared::cta.bulk_group.min.f32 [d], [r], 16"), "this type"));
  CHECK(mentions(complaint("tensormap.replace.tile.global_stride.b1024.b64 [d], 4, d"), "0 to 3"));
}

TEST_CASE("a tensor map is refused where the driver would refuse it") {
  const TensorMap good{
      .address = 256, .strides = {128}, .dims = {64, 64}, .box = {32, 8}, .rank = 2, .type = Type::u16};
  const auto problem = [&](auto spoil) {
    TensorMap map = good;
    spoil(map);
    return find_tensor_map_problem(map);
  };
  CHECK(find_tensor_map_problem(good).empty());
  CHECK(mentions(problem([](TensorMap& map) { map.magic = 0; }), "cuTensorMapEncodeTiled"));
  CHECK(mentions(problem([](TensorMap& map) { map.rank = 6; }), "6 dimensions"));
  CHECK(mentions(problem([](TensorMap& map) { map.type = Type{200}; }), "type"));
  CHECK(mentions(problem([](TensorMap& map) { map.address = 8; }), "address"));
  CHECK(mentions(problem([](TensorMap& map) { map.strides[0] = 130; }), "stride of dimension 1"));
  CHECK(mentions(problem([](TensorMap& map) { map.box[1] = 257; }), "257"));
  CHECK(mentions(problem([](TensorMap& map) { map.box[0] = 4; }), "multiple of 16"));
  CHECK(mentions(problem([](TensorMap& map) { map.swizzle_bytes = 32; }), "wider than the swizzle"));
  CHECK(mentions(problem([](TensorMap& map) { map.fill_with_nan = true; }), "NaN"));
}

}  // namespace warpsim
