// Stands in front of NVIDIA's NVRTC or nvJitLink, and adds one documented option to what the program asks of it:
// -lineinfo, with which a cubin carries the PTX that it was made from.
// The real library is a dependency of this one, under the name WARPSIM_BEHIND (see redirect.cpp), so every other call
// goes straight to it.
#include <alloca.h>
#include <dlfcn.h>

#include <algorithm>
#include <initializer_list>
#include <span>
#include <string_view>

namespace {

using Options = std::span<const char* const>;

template <class Test>
bool has_option(Options options, Test test) {
  return std::ranges::any_of(options, [&](const char* option) { return option != nullptr && test(option); });
}

bool names_a_real_gpu(std::string_view option) {
  const size_t equals = option.find('=');
  const std::string_view name = option.substr(0, equals);
  if (equals != std::string_view::npos && (name == "-arch" || name == "--gpu-architecture"))
    option.remove_prefix(equals + 1);
  return option.starts_with("sm_");
}

// Debugging information includes the PTX, and the compilers warn if they are asked for both.
bool keeps_ptx(std::string_view option) {
  return std::ranges::count(
             std::initializer_list<std::string_view>{"-lineinfo", "--generate-line-info", "-G", "--device-debug", "-g"},
             option) != 0;
}

// Both libraries take their options so: a handle, a count and an array.
int call_with_line_info(const char* name, void* handle, int count, const char* const* given) {
  void* library = dlopen(WARPSIM_BEHIND, RTLD_NOW | RTLD_NOLOAD);
  const auto real = reinterpret_cast<int (*)(void*, int, const char* const*)>(dlsym(library, name));
  dlclose(library);

  const Options options(given, given != nullptr ? std::max(count, 0) : 0);
  if (!has_option(options, names_a_real_gpu) || has_option(options, keeps_ptx)) return real(handle, count, given);
  auto* const all = static_cast<const char**>(alloca(options.size_bytes() + sizeof(char*)));
  *std::ranges::copy(options, all).out = "-lineinfo";
  return real(handle, count + 1, all);
}

}  // namespace

#define WARPSIM_FRONT(name)                                                \
  extern "C" int name(void* handle, int count, const char* const* given) { \
    return call_with_line_info(#name, handle, count, given);               \
  }

#include WARPSIM_CALLS
