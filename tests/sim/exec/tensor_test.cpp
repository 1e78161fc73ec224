// Tensor-core and asynchronous-copy instructions that stray are stopped and named, and bank conflicts counted.
#include <cstring>
#include <functional>
#include <string>

#include "frontend/device/simulated_device.h"
#include "isa/syntax/parser.h"
#include "sim/config/load.h"
#include "sim/exec/fault.h"
#include "sim/exec/matrix_rows.h"
#include "tests/support/catch.h"

namespace warpsim {
namespace {

constexpr u32 kBufferBytes = 4096;

// Runs one warp. `d` is a buffer of 4096 bytes, `m` a map of it as 32 x 32 words, and `tile` has 1024 bytes.
std::string fault_of(const std::string& body, const std::function<void(TensorMap&)>& spoil = {}) {
  static const Config kConfig = load_config("h100", {});
  const std::string text =
      ".version 8.7 .target sm_90a .address_size 64 .entry k(.param .u64 data, .param .align 64 .b8 map[128]) {"
      ".reg .b32 r, t, w<8>; .reg .b64 d, m, x; .reg .b16 h; .shared .align 8 .b64 gate; .shared .align 1024 .b8 "
      "tile[1024];"
      "ld.param.u64 d, [data]; mov.u64 m, map; cvta.param.u64 m, m; mov.u32 t, %tid.x; mov.u32 r, tile;\n" +
      body + "\n}";
  const auto device = make_simulated_device(kConfig, {});
  LaunchRequest request{.module = device->load(std::make_shared<ptx::Module>(ptx::parse({"test.ptx", text}))),
                        .kernel = "k",
                        .block = {32}};
  TensorMap map{.address = device->allocate(kBufferBytes, "data"),
                .strides = {128},
                .dims = {32, 32},
                .box = {8, 8},
                .rank = 2,
                .type = ptx::Type::u32};
  const auto append = [&](const auto& value) {
    std::memcpy(request.arguments.emplace_back(sizeof value).data(), &value, sizeof value);
  };
  append(map.address);
  if (spoil) spoil(map);
  append(map);
  try {
    device->launch(request);
    device->synchronize();
  } catch (const KernelFault& fault) {
    return fault.what();
  }
  return {};
}

void expect(const std::string& fault, std::string_view part) {
  INFO(fault);
  CHECK(fault.find(part) != std::string::npos);
}

std::string tensor_load(const std::string& destination, const std::string& coordinates) {
  return "cp.async.bulk.tensor.2d.shared::cluster.global.mbarrier::complete_tx::bytes [" + destination + "], [m, {" +
         coordinates + "}], [gate];";
}

}  // namespace

TEST_CASE("a matrix's rows must lie in shared memory") {
  const std::string load = "ldmatrix.sync.aligned.m8n8.x1.shared.b16 {w0}, [r];";
  CHECK(fault_of("mad.lo.u32 r, t, 128, r;" + load).empty());  // only eight lanes give addresses
  expect(fault_of("mad.lo.u32 r, t, 160, r;" + load), "past the end of the block's shared memory");
  expect(fault_of("mad.lo.u32 r, t, 8, r;" + load), "misaligned");
  expect(fault_of("stmatrix.sync.aligned.m8n8.x1.b16 [d], {t};"), "own shared memory");
  expect(fault_of("mov.u64 x, 0; wgmma.mma_async.sync.aligned.m64n8k16.f16.f16.f16 {w0, w1}, x, x, 0, 1, 1, 0, 0;"),
         "before the start of the block's shared memory");
}

TEST_CASE("a matrix takes a pass for each different row on the same banks") {
  const auto passes = [](u32 pitch, u32 swizzle_bytes) {
    std::array<u32, kMatrixRows> offsets{};
    for (u32 row = 0; row < kMatrixRows; ++row) offsets[row] = swizzled(row * pitch, swizzle_bytes);
    return count_matrix_passes(offsets);
  };
  CHECK(passes(16, 0) == 1);
  CHECK(passes(0, 0) == 1);
  CHECK(passes(64, 0) == 4);
  CHECK(passes(128, 0) == 8);
  CHECK(passes(144, 0) == 1);
  CHECK(passes(128, 128) == 1);
}

TEST_CASE("a fragment must lie in its buffer") {
  const std::string store = "wmma.store.d.sync.aligned.row.m16n16k16.global.f16 [d], {t, t, t, t}, ";
  CHECK(fault_of(store + "128;").empty());
  expect(fault_of(store + "144;"), "past the end of buffer 'data'");
  expect(fault_of("wmma.load.c.sync.aligned.row.m16n16k16.shared.f16 {w0, w1, w2, w3}, [r], 64;"),
         "past the end of the block's shared memory");
}

TEST_CASE("cp.async checks only the bytes that it reads") {
  CHECK(fault_of("cp.async.cg.shared.global [r], [d+8192], 16, 0;").empty());
  expect(fault_of("cp.async.cg.shared.global [r], [d+4096], 16, 1;"), "past the end of buffer 'data'");
  expect(fault_of("cp.async.cg.shared.global [r+1024], [d], 16;"), "past the end of the block's shared memory");
  expect(fault_of("cp.async.ca.shared.global [r], [d], 4, 8;"), "src-size");
}

TEST_CASE("a bulk copy checks its size and both its ends") {
  const std::string store = "cp.async.bulk.global.shared::cta.bulk_group ";
  CHECK(fault_of(store + "[d+3072], [r], 1024;").empty());
  expect(fault_of(store + "[d+3088], [r], 1024;"), "past the end of buffer 'data'");
  expect(fault_of(store + "[d], [r], 0xfffffff0;"), "past the end of the block's shared memory");
  expect(fault_of(store + "[d], [r], 24;"), "multiple of 16");
  expect(fault_of("mov.u16 h, 3; cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes.multicast::cluster "
                  "[r], [d], 16, [gate], h;"),
         "shared");
}

// An H100 stops at the first three too.
TEST_CASE("a tensor copy checks its box and its map") {
  expect(fault_of(tensor_load("r", "1, 0")), "not a multiple of 16");
  expect(fault_of(tensor_load("r+64", "0, 0")), "misaligned");
  expect(fault_of("cp.async.bulk.tensor.2d.global.shared::cta.bulk_group [m, {0, -1}], [r];"), "negative");
  CHECK(fault_of(tensor_load("r", "-2147483648, 2147483647")).empty());
  expect(fault_of(tensor_load("r+896", "0, 0")), "past the end of the block's shared memory");
  expect(fault_of(tensor_load("r", "0, 32"), [](TensorMap& map) { map.dims[1] = 64; }),
         "past the end of buffer 'data'");
  expect(fault_of(tensor_load("r", "0, 0"), [](TensorMap& map) { map.rank = 1; }), "2 coordinates");
  expect(fault_of("mov.u64 m, d;" + tensor_load("r", "0, 0")), "invalid tensor map");
}

}  // namespace warpsim
