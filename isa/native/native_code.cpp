#include "isa/native/native_code.h"

#include <sys/mman.h>

#include <cstring>
#include <system_error>

#ifdef __x86_64__
#include "isa/native/x86_compiler.h"
#endif

namespace warpsim::native {

std::unique_ptr<Code> Code::compile([[maybe_unused]] const Program& program,
                                    [[maybe_unused]] std::span<const Step> steps, [[maybe_unused]] bool for_whole_warps,
                                    [[maybe_unused]] simd::InstructionSet set) try {
#ifdef __x86_64__
  return compile_for_x86(program, steps, for_whole_warps, set);
#else
  return nullptr;
#endif
} catch (const std::system_error&) {
  return nullptr;  // some systems let no program make code
}

// UBSan looks for a function's type in the bytes before it, so those must be readable.
constexpr size_t kLead = 64;

Code::Code(std::span<const u8> bytes, std::vector<u32> entries)
    : size_(kLead + bytes.size()), entries_(std::move(entries)) {
  void* pages = mmap(nullptr, size_, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (pages == MAP_FAILED) throw std::bad_alloc();
  pages_ = static_cast<u8*>(pages) + kLead;
  std::memcpy(pages_, bytes.data(), bytes.size());
  if (mprotect(pages, size_, PROT_READ | PROT_EXEC) == 0) return;
  munmap(pages, size_);
  throw std::system_error(std::make_error_code(std::errc::permission_denied));
}

Code::~Code() { munmap(pages_ - kLead, size_); }

}  // namespace warpsim::native
