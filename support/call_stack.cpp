#include "support/call_stack.h"

#include <dlfcn.h>
#include <dwarf.h>
#include <elfutils/libdwfl.h>
#include <execinfo.h>
#include <fmt/core.h>
#include <link.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <boost/core/demangle.hpp>
#include <filesystem>
#include <memory>
#include <span>

#include "support/process.h"

namespace warpsim {
namespace {

constexpr size_t kDeepestStack = 32, kMostCallsShown = 3;

struct SourceCall {
  std::string function;
  std::string file;
  Dwarf_Word line = 0;
};

const link_map* library_at(const char* address) {
  Dl_info info{};
  void* library = nullptr;
  dladdr1(address, &info, &library, RTLD_DL_LINKMAP);
  return static_cast<const link_map*>(library);
}

bool is_ours(const char* address) {
  namespace fs = std::filesystem;
  const link_map* library = library_at(address);
  if (library == nullptr) return true;
  const fs::path path = fs::path(library->l_name).lexically_normal(), own = fs::path(library_path()).lexically_normal();
  return path.filename().string().starts_with("libwarpsim") || path.parent_path() == own.parent_path() / "warpsim";
}

// The function at the address, and then each that it was inlined into.
void add_source_calls(Dwfl_Module* module, Dwarf_Addr address, std::vector<SourceCall>& calls) {
  int line = 0;
  const char* file = dwfl_lineinfo(dwfl_module_getsrc(module, address), nullptr, &line, nullptr, nullptr, nullptr);
  Dwarf_Addr bias = 0;
  Dwarf_Die* unit = dwfl_module_addrdie(module, address, &bias);
  if (file == nullptr || unit == nullptr) return;
  calls.push_back({"", file, static_cast<Dwarf_Word>(line)});

  Dwarf_Die *innermost = nullptr, *scopes = nullptr;
  const int count = dwarf_getscopes(unit, address - bias, &innermost) > 0 ? dwarf_getscopes_die(innermost, &scopes) : 0;
  const std::unique_ptr<Dwarf_Die, decltype(&std::free)> first(innermost, std::free), second(scopes, std::free);
  Dwarf_Files* files = nullptr;
  dwarf_getsrcfiles(unit, &files, nullptr);
  for (Dwarf_Die& scope : std::span(scopes, std::max(count, 0))) {
    const int tag = dwarf_tag(&scope);
    if (tag != DW_TAG_subprogram && tag != DW_TAG_inlined_subroutine) continue;
    if (const char* name = dwarf_diename(&scope)) calls.back().function = name;
    if (tag == DW_TAG_subprogram) break;
    Dwarf_Attribute attribute;
    Dwarf_Word index = 0, call_line = 0;
    dwarf_formudata(dwarf_attr(&scope, DW_AT_call_file, &attribute), &index);
    dwarf_formudata(dwarf_attr(&scope, DW_AT_call_line, &attribute), &call_line);
    if (const char* caller = dwarf_filesrc(files, index, nullptr, nullptr)) calls.push_back({"", caller, call_line});
  }
}

// nvcc turns `k<<<>>>()` into a call of a host function k, at the kernel's own line, which calls a stub.
bool is_users(std::span<const SourceCall> calls, size_t i) {
  const SourceCall& call = calls[i];
  const std::string name = call.function.substr(0, call.function.find('<'));
  const bool stands_for_kernel = std::ranges::any_of(calls.first(i), [&](const SourceCall& inner) {
    return inner.function.starts_with("__device_stub") &&
           inner.function.find(std::to_string(name.size()) + name) != std::string::npos;
  });
  const bool is_toolkits = call.file.find("/include/") != std::string::npos &&
                           (call.file.starts_with("/usr/") || call.file.find("/targets/") != std::string::npos);
  return !stands_for_kernel && !is_toolkits && call.function.find("__device_stub") == std::string::npos;
}

}  // namespace

CallStack CallStack::here() {
  std::array<void*, kDeepestStack> returns{};
  CallStack stack;
  for (void* address : std::span(returns).first(backtrace(returns.data(), returns.size())))
    stack.calls_.push_back(static_cast<const char*>(address) - 1);
  return stack;
}

CallStack CallStack::from(const void* instruction) {
  CallStack stack = here();
  const auto first = std::ranges::find(stack.calls_, static_cast<const char*>(instruction) - 1);
  stack.calls_.erase(stack.calls_.begin(), first == stack.calls_.end() ? first : first + 1);
  stack.calls_.insert(stack.calls_.begin(), static_cast<const char*>(instruction));
  return stack;
}

bool CallStack::starts_in_program() const {
  const auto first = std::ranges::find_if_not(calls_, is_ours);
  return first != calls_.end() && *library_at(*first)->l_name == '\0';
}

std::string CallStack::describe() const {
  // Only what the files themselves hold is used, since the usual search for the rest may go to the network.
  static constexpr Dwfl_Callbacks kCallbacks{
      .find_elf = dwfl_linux_proc_find_elf,
      .find_debuginfo = [](Dwfl_Module*, void**, const char*, Dwarf_Addr, const char*, const char*, GElf_Word, char**) {
        return -1;
      }};
  const std::unique_ptr<Dwfl, decltype(&dwfl_end)> process(dwfl_begin(&kCallbacks), dwfl_end);
  dwfl_linux_proc_report(process.get(), getpid());
  dwfl_report_end(process.get(), nullptr, nullptr);

  std::vector<SourceCall> calls;
  std::vector<std::string> lines, functions;
  for (const char* call : calls_) {
    const auto address = reinterpret_cast<Dwarf_Addr>(call);
    Dwfl_Module* module = is_ours(call) ? nullptr : dwfl_addrmodule(process.get(), address);
    if (module == nullptr) continue;
    add_source_calls(module, address, calls);
    const char* symbol = dwfl_module_addrname(module, address);
    if (symbol != nullptr && std::string_view(symbol).find("__") == std::string_view::npos &&
        std::string_view(symbol) != "_start")
      functions.push_back(boost::core::demangle(symbol));
  }
  for (size_t i = 0; i < calls.size(); ++i) {
    if (is_users(calls, i)) lines.push_back(fmt::format("{}:{}", calls[i].file, calls[i].line));
  }
  const std::vector<std::string>& shown = lines.empty() ? functions : lines;
  std::string text = shown.empty() ? "an unknown place" : shown[0];
  for (size_t i = 1; i < std::min(shown.size(), kMostCallsShown); ++i) text += ", called from " + shown[i];
  return lines.empty() ? text + " (-g would give the line)" : text;
}

}  // namespace warpsim
