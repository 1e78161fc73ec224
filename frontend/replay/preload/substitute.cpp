// Preloaded into a program on a real card, this hands the CUDA runtime the rewritten PTX in $WARPSIM_PTX in place of
// the program's own code. It stands in front of the calls that nvcc's host code makes.
#include <dirent.h>
#include <dlfcn.h>

#include <cstdio>
#include <cstdlib>
#include <list>
#include <map>
#include <mutex>

#include "frontend/replay/ptx_remarks.h"

namespace {

using namespace warpsim;

struct Substitute {
  std::string path;
  PtxRemarks remarks;
  std::string fatbin;
  FatbinWrapper wrapper{};
  bool was_used = false;
};

std::string contents_of(const std::string& path) {
  std::string text;
  std::FILE* file = std::fopen(path.c_str(), "rb");
  if (file == nullptr) return text;
  char piece[1U << 14U];
  while (const size_t count = std::fread(piece, 1, sizeof piece, file)) text.append(piece, count);
  std::fclose(file);
  return text;
}

// A fat binary whose one entry is this PTX, not compressed, laid out as nvcc's fatbinary does it.
std::string fatbin_of(std::string ptx) {
  u32 major = 0, minor = 0, target = 0;
  const auto directive = [&](const char* name) { return ptx.c_str() + std::min(ptx.find(name), ptx.size()); };
  std::sscanf(directive(".version "), ".version %u.%u", &major, &minor);
  char suffix = 0;
  std::sscanf(directive(".target "), ".target sm_%u%c", &target, &suffix);
  ptx.resize(round_up(ptx.size() + 1, 8));
  constexpr u32 kEntryBytes = 80, kFor64BitLinux = 0x11, kArchSpecific = 0x100000;
  const auto bytes = static_cast<u32>(ptx.size());
  // clang-format off
  const u32 words[] = {
      0xBA55ED50, 0x00100001, kEntryBytes + bytes, 0,                    // the header
      0x01010001, kEntryBytes, bytes, 0, 0, 64, major << 16U | minor, target,  // the entry
      0, 0, kFor64BitLinux | (suffix == 'a' ? kArchSpecific : 0), 0, 0, 0, 0, 0,
      72, 0, 0, 0,  // its options: none
  };
  // clang-format on
  return std::string(reinterpret_cast<const char*>(words), sizeof words) + ptx;
}

class Substitutes {
 public:
  // Never destroyed: the runtime reads the code as late as it can.
  static Substitutes& instance() {
    static auto* const all = new Substitutes;
    return *all;
  }

  Substitute* find(const void* image) {
    const u64 key = all_.empty() ? 0 : image_key(image);
    for (Substitute& one : all_) {
      if (key == 0 || one.remarks.image_key != key || static_cast<const FatbinWrapper*>(image)->version != 1) continue;
      one.wrapper = *static_cast<const FatbinWrapper*>(image);
      one.wrapper.fatbin = one.fatbin.data();
      one.was_used = true;
      return &one;
    }
    return nullptr;
  }

  void regroup(const void* kernel, Dim3& grid, Dim3& block) {
    const std::lock_guard held(mutex);
    const auto found = block_sizes.find(kernel);
    if (const auto blocks = found != block_sizes.end() ? regrouped_grid(grid, block, found->second) : std::nullopt) {
      grid = {*blocks};
      block = {found->second};
    }
  }

  std::mutex mutex;
  std::map<const void*, const Substitute*> by_handle;
  std::map<const void*, u32> block_sizes;  // by a kernel's stub or handle

 private:
  Substitutes() {
    const char* folder = std::getenv(kPtxFolderVariable);
    DIR* listing = folder != nullptr ? opendir(folder) : nullptr;
    for (const dirent* entry = nullptr; listing != nullptr && (entry = readdir(listing)) != nullptr;) {
      const std::string path = std::string(folder) + '/' + entry->d_name;
      if (!path.ends_with(".ptx")) continue;
      const std::string text = contents_of(path);
      all_.push_back({path, PtxRemarks(text), fatbin_of(text)});
    }
    if (listing != nullptr) closedir(listing);
    if (all_.empty()) std::fprintf(stderr, "warpsim: warning: %s names no folder of PTX\n", kPtxFolderVariable);
    std::atexit([] {
      for (const Substitute& one : instance().all_) {
        if (one.was_used) continue;
        std::fprintf(stderr,
                     "warpsim: warning: %s was not used: it is for another build, or for code linked with -rdc\n",
                     one.path.c_str());
      }
    });
  }

  std::list<Substitute> all_;
};

// A runtime that a plug-in brought with it is not in the global scope.
template <class Function>
Function* in_runtime(Function& /*ours*/, const char* name) {
  void* found = dlsym(RTLD_NEXT, name);
  for (const char* library : {"libcudart.so.13", "libcudart.so.12"}) {
    if (void* handle = found == nullptr ? dlopen(library, RTLD_LAZY | RTLD_NOLOAD) : nullptr)
      found = dlsym(handle, name);
  }
  return reinterpret_cast<Function*>(found);
}

}  // namespace

extern "C" {

void* __cudaRegisterFatBinary(void* image) {
  Substitutes& all = Substitutes::instance();
  const std::lock_guard held(all.mutex);
  Substitute* found = all.find(image);
  void* handle = in_runtime(__cudaRegisterFatBinary, __func__)(found != nullptr ? &found->wrapper : image);
  all.by_handle[handle] = found;
  return handle;
}

void __cudaRegisterFunction(void* handle, const char* stub, char* device, const char* name, int limit, void* thread,
                            void* block, void* block_size, void* grid_size, int* warp_size) {
  Substitutes& all = Substitutes::instance();
  const std::lock_guard held(all.mutex);
  if (const Substitute* found = all.by_handle[handle]) all.block_sizes[stub] = found->remarks.block_size(name);
  in_runtime(__cudaRegisterFunction, __func__)(handle, stub, device, name, limit, thread, block, block_size, grid_size,
                                               warp_size);
}

int __cudaGetKernel(void** kernel, const void* stub) {
  const int status = in_runtime(__cudaGetKernel, __func__)(kernel, stub);
  Substitutes& all = Substitutes::instance();
  const std::lock_guard held(all.mutex);
  if (status == 0) all.block_sizes[*kernel] = all.block_sizes[stub];
  return status;
}

#define WARPSIM_REGROUPING(name)                                                                 \
  int name(void* kernel, Dim3 grid, Dim3 block, void** arguments, size_t shared, void* stream) { \
    static auto* const kNext = in_runtime(name, __func__);                                       \
    Substitutes::instance().regroup(kernel, grid, block);                                        \
    return kNext(kernel, grid, block, arguments, shared, stream);                                \
  }
WARPSIM_REGROUPING(cudaLaunchKernel)
WARPSIM_REGROUPING(cudaLaunchKernel_ptsz)
WARPSIM_REGROUPING(__cudaLaunchKernel)
WARPSIM_REGROUPING(__cudaLaunchKernel_ptsz)

}  // extern "C"
