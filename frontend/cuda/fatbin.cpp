#include "frontend/cuda/fatbin.h"

#include <fmt/core.h>
#include <lz4.h>
#include <zstd.h>

#include <algorithm>
#include <cstring>
#include <optional>

#include "frontend/code/nvcc.h"
#include "frontend/cuda/cubin_ptx.h"
#include "support/bytes.h"
#include "support/elf.h"
#include "support/text_file.h"

namespace warpsim::cuda {

namespace {

constexpr std::string_view kWrapperMagic = "\xb1\x43\x62\x46";
constexpr std::string_view kFatbinMagic = "\x50\xed\x55\xba";
constexpr std::string_view kElfMagic = "\177ELF";
constexpr std::string_view kPackMagic = "\177PTX";
constexpr size_t kPackHeaderBytes = kPackMagic.size() + sizeof(CompileOptions);

struct Wrapper {
  u32 magic;
  u32 version;  // 2 after device linking
  const char* fatbin;
  const char* const* linked_from;  // then, the fat binaries of the units, up to a null
};

struct Header {
  u32 magic;
  u16 version;
  u16 header_bytes;
  u64 body_bytes;
};

struct Entry {
  static constexpr u16 kPtx = 1;
  static constexpr u16 kCubin = 2;
  static constexpr u64 kLz4 = 0x2000;
  static constexpr u64 kZstd = 0x8000;
  static constexpr u64 kArchSpecific = 0x100000;
  static constexpr u64 kFamilySpecific = 0x200000;

  u16 kind;
  u16 version;
  u32 header_bytes;
  u64 body_bytes;
  u32 compressed_bytes;
  u32 options_offset;
  u32 code_version;
  u32 arch;
  u64 name;
  u64 flags;
  u64 reserved;
  u64 plain_bytes;

  bool is_specific() const { return (flags & kArchSpecific) != 0; }
  std::pair<u32, bool> rank() const { return {arch, is_specific()}; }
  bool runs_on(u32 capability) const {
    if (is_specific()) return arch == capability;
    return arch <= capability && ((kind == kPtx && (flags & kFamilySpecific) == 0) || arch / 10 == capability / 10);
  }
};

struct Image {
  Entry entry;
  std::string_view body;
};

bool starts_with(const char* image, std::string_view magic) {
  return std::strncmp(image, magic.data(), magic.size()) == 0;
}

[[noreturn]] void reject_damaged(const std::string& name) {
  throw InputError(fmt::format("the fat binary in {} is damaged", name));
}

std::string unpack(const Image& image, const std::string& name) {
  auto [entry, body] = image;
  if ((entry.flags & (Entry::kLz4 | Entry::kZstd)) == 0) return std::string(body);
  if (entry.plain_bytes > kMaxTextFileBytes) {
    throw InputError(fmt::format("the fat binary in {} holds code of {} bytes, over the limit of {} MiB", name,
                                 entry.plain_bytes, kMaxTextFileBytes >> 20U));
  }
  body = body.substr(0, entry.compressed_bytes);
  std::string plain(entry.plain_bytes, '\0');
  const bool failed = (entry.flags & Entry::kZstd) != 0
                          ? ZSTD_isError(ZSTD_decompress(plain.data(), plain.size(), body.data(), body.size())) != 0
                          : LZ4_decompress_safe(body.data(), plain.data(), static_cast<int>(body.size()),
                                                static_cast<int>(plain.size())) < 0;
  if (failed) reject_damaged(name);
  return plain;
}

// The newest entry of that kind that the GPU can run.
std::optional<Image> best_image(const char* fatbin, u16 kind, u32 capability, const std::string& name) {
  if (!starts_with(fatbin, kFatbinMagic)) reject_damaged(name);
  const auto header = read_at<Header>({fatbin, sizeof(Header)}, 0);
  std::string_view rest(fatbin + header.header_bytes, header.body_bytes);
  std::optional<Image> best;
  while (!rest.empty()) {
    const auto entry = read_at<Entry>(rest, 0);
    if (entry.header_bytes < sizeof entry || entry.body_bytes > rest.size()) reject_damaged(name);
    if (entry.kind == kind && entry.runs_on(capability) && (!best || entry.rank() > best->entry.rank())) {
      best = {entry, slice(rest, entry.header_bytes, entry.body_bytes)};
    }
    rest = slice(rest, entry.header_bytes + entry.body_bytes);
  }
  return best;
}

// A card would run the cubin. So PTX that the cubin carries is taken over PTX for an older GPU, which may have been
// compiled from other branches of the source. Otherwise the entry of PTX is better, since it keeps its line numbers.
std::vector<std::string> best_ptx(const char* fatbin, u32 capability, const std::string& name) {
  std::optional<Image> text = best_image(fatbin, Entry::kPtx, capability, name);
  const std::optional<Image> cubin = best_image(fatbin, Entry::kCubin, capability, name);
  if (cubin && (!text || cubin->entry.rank() > text->entry.rank())) {
    if (auto carried = ptx_carried_by(unpack(*cubin, name)); !carried.empty()) return carried;
  }
  if (!text) text = best_image(fatbin, Entry::kPtx, std::max(capability, kOldestInCuda13), name);
  if (!text) return {};
  std::vector<std::string> units;
  std::string& unit = units.emplace_back(unpack(*text, name));
  unit.resize(std::strlen(unit.c_str()));
  return units;
}

// `linked_from` has the fat binaries of its units, if it was linked.
DeviceCode read_fatbin(const char* fatbin, const char* const* linked_from, u32 capability, const std::string& name) {
  DeviceCode code;
  bool has_every_unit = linked_from != nullptr && *linked_from != nullptr;
  for (; linked_from != nullptr && *linked_from != nullptr; ++linked_from) {
    std::vector<std::string> units = best_ptx(*linked_from, capability, name);
    has_every_unit &= !units.empty();
    std::ranges::move(units, std::back_inserter(code.units));
  }
  // The units of link-time optimisation have no PTX until they are linked.
  if (!has_every_unit) {
    if (auto whole = best_ptx(fatbin, capability, name); !whole.empty()) code.units = std::move(whole);
  }
  if (const auto cubin = best_image(fatbin, Entry::kCubin, capability, name))
    code.registers = elf::register_counts(unpack(*cubin, name));
  return code;
}

}  // namespace

DeviceCode read_device_code(const void* image, u32 compute_capability, const std::string& name) {
  const char* bytes = static_cast<const char*>(image);
  DeviceCode code;
  if (starts_with(bytes, kWrapperMagic)) {
    const auto wrapper = read_at<Wrapper>({bytes, sizeof(Wrapper)}, 0);
    code = read_fatbin(wrapper.fatbin, wrapper.version == 2 ? wrapper.linked_from : nullptr, compute_capability, name);
  } else if (starts_with(bytes, kFatbinMagic)) {
    code = read_fatbin(bytes, nullptr, compute_capability, name);
  } else if (starts_with(bytes, kPackMagic)) {
    code.options = read_at<CompileOptions>({bytes, kPackHeaderBytes}, kPackMagic.size());
    for (bytes += kPackHeaderBytes; *bytes != '\0'; bytes += code.units.back().size() + 1) {
      code.units.emplace_back(bytes);
    }
  } else if (starts_with(bytes, kElfMagic)) {
    const std::string_view cubin(bytes, elf::image_bytes({bytes, elf::kHeaderBytes}));
    code.units = ptx_carried_by(cubin);
    code.registers = elf::register_counts(cubin);
  } else {
    code.units.emplace_back(bytes);
    code.is_from_compiler = code.units.back().find("// Generated by") != std::string::npos;
  }

  if (code.units.empty()) {
    throw NoUsablePtx(
        fmt::format("{} holds no PTX that a GPU of compute capability {}.{} can run, and warpsim does not run "
                    "machine code",
                    name, compute_capability / 10, compute_capability % 10),
        fmt::format("compile with -arch=sm_{}, or make the cubin with -lineinfo, as builds under `warpsim exec` do; "
                    "if it came from a cache of compiled kernels, empty that",
                    std::max(compute_capability, kOldestInCuda13)));
  }
  return code;
}

void require_whole_image(std::string_view bytes, const std::string& name) {
  const auto header = read_at<Header>(bytes, 0);
  const bool is_cut_short = bytes.size() < std::max<u64>(header.header_bytes, sizeof header) ||
                            header.body_bytes > bytes.size() - header.header_bytes;
  if (bytes.starts_with(kElfMagic) && elf::image_bytes(bytes) > bytes.size())
    throw InputError(fmt::format("the cubin in {} is cut short", name));
  // A wrapper holds pointers, which mean nothing in a file.
  if (bytes.starts_with(kWrapperMagic) || (bytes.starts_with(kFatbinMagic) && is_cut_short) ||
      (bytes.starts_with(kPackMagic) && (bytes.size() <= kPackHeaderBytes || !bytes.ends_with('\0')))) {
    reject_damaged(name);
  }
}

std::string pack_units(const std::vector<std::string>& units, const CompileOptions& options) {
  std::string pack(kPackMagic);
  pack.append(reinterpret_cast<const char*>(&options), sizeof options);
  for (const std::string& unit : units) pack.append(unit).push_back('\0');
  pack.push_back('\0');
  return pack;
}

}  // namespace warpsim::cuda
