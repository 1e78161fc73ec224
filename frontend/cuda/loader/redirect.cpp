// `warpsim exec` names this library in LD_AUDIT (see rtld-audit(7)). The dynamic loader then asks it about every
// library that the program wants, so ours are found whatever RPATH, RUNPATH or full path would have led to NVIDIA's.
// It runs before anything else in every process, so it uses the C library alone.
#include <dlfcn.h>
#include <fnmatch.h>
#include <link.h>
#include <unistd.h>

#include <climits>
#include <cstdio>
#include <cstdlib>
#include <cstring>

namespace {

struct Redirection {
  const char* pattern;
  const char* ours;
};

// Python wheels put a hash in the names of the libraries that they carry.
constexpr Redirection kRedirections[] = {
    {"libcudart.so", "libcudart.so.13"},
    {"libcudart.so.12*", "libcudart.so.12"},
    {"libcudart.so.13*", "libcudart.so.13"},
    {"libcudart-*.so.12*", "libcudart.so.12"},
    {"libcudart-*.so.13*", "libcudart.so.13"},
    {"libcuda.so", "libcuda.so.1"},
    {"libcuda.so.*", "libcuda.so.1"},
    {"libnvidia-ml.so*", "libnvidia-ml.so.1"},
    {"libnccl.so", "libnccl.so.2"},
    {"libnccl.so.2*", "libnccl.so.2"},
    {"libnccl-*.so.2*", "libnccl.so.2"},
    {"libcublas.so", "libcublas.so.13"},
    {"libcublas.so.12*", "libcublas.so.12"},
    {"libcublas.so.13*", "libcublas.so.13"},
    {"libcublas-*.so.12*", "libcublas.so.12"},
    {"libcublas-*.so.13*", "libcublas.so.13"},
    {"libcublasLt.so", "libcublasLt.so.13"},
    {"libcublasLt.so.12*", "libcublasLt.so.12"},
    {"libcublasLt.so.13*", "libcublasLt.so.13"},
    {"libcublasLt-*.so.12*", "libcublasLt.so.12"},
    {"libcublasLt-*.so.13*", "libcublasLt.so.13"},
};

// NVIDIA's run-time compilers are still needed. The program gets a front of ours (compiler_front.cpp), which in turn
// asks for `behind`, and gets the library that the program would have got.
struct Compiler {
  const char* patterns[2];
  const char* front;
  const char* behind;
  char found[PATH_MAX];
};

Compiler compilers[] = {
    {{"libnvrtc.so.12*", "libnvrtc-[0-9a-f][0-9a-f]*.so.12*"}, "fronts/libnvrtc_12.so", "libbehind_nvrtc_12.so"},
    {{"libnvrtc.so.13*", "libnvrtc-[0-9a-f][0-9a-f]*.so.13*"}, "fronts/libnvrtc_13.so", "libbehind_nvrtc_13.so"},
    {{"libnvJitLink.so.12*", "libnvJitLink-*.so.12*"}, "fronts/libnvJitLink_12.so", "libbehind_nvJitLink_12.so"},
    {{"libnvJitLink.so.13*", "libnvJitLink-*.so.13*"}, "fronts/libnvJitLink_13.so", "libbehind_nvJitLink_13.so"},
};

const char* file_name_of(const char* path) {
  const char* slash = std::strrchr(path, '/');
  return slash != nullptr ? slash + 1 : path;
}

int folder_length_of(const char* path) { return static_cast<int>(file_name_of(path) - path); }

bool matches(const char* pattern, const char* path) { return fnmatch(pattern, file_name_of(path), 0) == 0; }

const char* our_library(const char* name) {
  static char path[PATH_MAX];
  Dl_info self{};
  dladdr(path, &self);
  std::snprintf(path, sizeof path, "%.*s%s", folder_length_of(self.dli_fname), self.dli_fname, name);
  return path;
}

// For a name as the program or a library gave it.
const char* replace_name(const char* name) {
  for (const auto& [pattern, ours] : kRedirections) {
    if (matches(pattern, name) && access(our_library(ours), F_OK) == 0) return our_library(ours);
  }
  for (const Compiler& compiler : compilers) {
    if (std::strcmp(name, compiler.behind) == 0) return compiler.found;
  }
  return nullptr;
}

const char* front_of_compiler(const char* path) {
  char file[PATH_MAX];
  if (!matches("libnv*", path) || realpath(path, file) == nullptr) return nullptr;
  for (Compiler& compiler : compilers) {
    if (!matches(compiler.patterns[0], file) && !matches(compiler.patterns[1], file)) continue;
    // The loader remembers this spelling of the path. With "./" in it, no later request will bypass the front.
    std::snprintf(compiler.found, sizeof compiler.found, "%.*s./%s", folder_length_of(path), path, file_name_of(path));
    return our_library(compiler.front);
  }
  return nullptr;
}

// A process has one C++ library, which must serve the program and us. A conda environment's may be older than ours.
const char* newer_cpp_library(const char* path) {
  char file[PATH_MAX];
  const char* ours = matches("libstdc++.so.6", path) ? std::getenv("WARPSIM_LIBSTDCXX") : nullptr;
  if (ours == nullptr || realpath(path, file) == nullptr || !matches("libstdc++.so.6.*", file)) return nullptr;
  return strverscmp(file_name_of(file), file_name_of(ours)) < 0 ? ours : nullptr;
}

// For a path that the loader is about to try.
const char* replace_file(const char* path) {
  const char* front = front_of_compiler(path);
  return front != nullptr ? front : newer_cpp_library(path);
}

// `warpsim exec` gives nvcc -lineinfo. Beside -G, which also keeps the PTX, that is a warning, and under -Werror an
// error. The loader passes main's arguments to a constructor.
[[gnu::constructor]] void spare_nvcc_a_warning(int count, char** arguments) {
  constexpr char kFlag[] = "-lineinfo";
  char* const flags = count > 0 && matches("nvcc", arguments[0]) ? std::getenv("NVCC_APPEND_FLAGS") : nullptr;
  for (int i = 1; flags != nullptr && i < count; ++i) {
    if (std::strcmp(arguments[i], "-G") != 0 && std::strcmp(arguments[i], "--device-debug") != 0) continue;
    while (char* flag = std::strstr(flags, kFlag)) std::memset(flag, ' ', sizeof kFlag - 1);
  }
}

}  // namespace

extern "C" unsigned la_version(unsigned version) { return version < LAV_CURRENT ? version : LAV_CURRENT; }

// The loader holds a lock while it calls this, and copies the answer. It asks once with the name as it was given, and
// then, unless that is a path, with each place where it looks.
extern "C" char* la_objsearch(const char* name, uintptr_t* /*cookie*/, unsigned stage) {
  const char* other = stage == LA_SER_ORIG ? replace_name(name) : nullptr;
  if (other == nullptr && file_name_of(name) != name) other = replace_file(name);
  return const_cast<char*>(other != nullptr ? other : name);
}
