#include "frontend/cuda/api/libraries.h"

#include <algorithm>

#include "frontend/cuda/api/entry.h"
#include "isa/syntax/parser.h"
#include "isa/syntax/unsupported_ptx.h"

using namespace warpsim;
using namespace warpsim::cuda;

namespace {

// Bad code is refused when it is loaded, as on the card. One kernel that can run is enough, so that a rare instruction
// in another does not stop a program that never launches it.
void check_code(Driver& driver, LoadedModule& loaded) {
  // In a module too large to parse at once, a malformed function fails only the launches that reach it.
  constexpr size_t kLargestParsedAtLoad = size_t{1} << 20U;
  const ptx::Module& module = loaded.source();
  if (module.source.text.size() <= kLargestParsedAtLoad) {
    const std::vector<InputError> errors = ptx::find_syntax_errors(module);
    if (!errors.empty()) throw InputError(errors.front());
  }
  std::optional<u32> refused;
  for (u32 i = 0; i < module.functions.size(); ++i) {
    if (!module.functions[i].is_kernel || !module.functions[i].is_defined) continue;
    if (find_unsupported(module, i, driver.config().target()).empty()) return;
    refused = i;
  }
  if (refused) driver.prepare(loaded, *refused);  // which throws the reason
}

void check_library_options(const cudaLibraryOption* options, void** values, unsigned count) {
  require(count == 0 || (options != nullptr && values != nullptr));
  for (const cudaLibraryOption option : std::span(options, count)) {
    if (option == cudaLibraryHostUniversalFunctionAndDataTable) throw Unsupported{"a table of unified functions"};
    require(option == cudaLibraryBinaryIsPreserved);
  }
}

std::vector<const ptx::Function*> kernels_of(Context& c, cudaLibrary_t library) {
  std::vector<const ptx::Function*> kernels;
  for (const ptx::Function& function : c.libraries[library].load(c.driver(), c.current_device()).source().functions) {
    if (function.is_kernel && function.is_defined) kernels.push_back(&function);
  }
  return kernels;
}

cudaError_t get_variable(void** pointer, size_t* bytes, cudaLibrary_t library, const char* name, bool must_be_managed) {
  return call([&](Context& c) {
    require(pointer != nullptr || bytes != nullptr);
    Library& code = c.libraries[library];
    const Symbol symbol =
        code.symbol(c.driver(), code.owner != nullptr ? code.owner->device : c.current_device(), &at(name));
    require(symbol.is_managed || !must_be_managed, cudaErrorSymbolNotFound);
    offer(pointer, pointer_to(symbol.address));
    offer(bytes, symbol.bytes);
  });
}

}  // namespace

void warpsim::cuda::refuse_code(Context& context, const InputError& error, const DeviceCode& code,
                                const JitOptions& options) {
  options.log_error(error.what());
  context.session().say_once(error.what());
  if (code.is_from_compiler || dynamic_cast<const UnsupportedPtx*>(&error) != nullptr)
    context.session().note_bad_input();
  const bool is_ptx = code.units.front().find(".version") != std::string::npos;
  throw Failure{is_ptx ? cudaErrorInvalidPtx : cudaErrorInvalidKernelImage};
}

void warpsim::cuda::load_code(Context& context, cudaLibrary_t* handle, const void* image, const std::string& name,
                              const JitOptions& options, DriverContext* owner) {
  require(handle != nullptr && image != nullptr);
  Library library(image, name, options.compile());
  library.owner = owner;
  const Config& config = context.config();
  try {
    LoadedModule& module = library.load(context.driver(), context.current_device());
    require(options.target() == 0 || options.target() >= module.source().target, cudaErrorInvalidPtx);
    check_code(context.driver(), module);
  } catch (const Failure&) {
    library.unload(context.driver());
    throw;
  } catch (const DriverError&) {
    throw;
  } catch (const NoUsablePtx& error) {
    options.log_error(error.what());
    throw;
  } catch (const InputError& error) {
    library.unload(context.driver());
    refuse_code(context, error, read_device_code(image, config.compute_capability, name), options);
  }
  context.libraries.add(handle, std::move(library));
}

cudaError_t cudaLibraryLoadData(cudaLibrary_t* library, const void* image, cudaJitOption* jit_options,
                                void** jit_values, unsigned jit_count, cudaLibraryOption* options, void** values,
                                unsigned count) {
  return call([&](Context& c) {
    check_library_options(options, values, count);
    load_code(c, library, image, "the module", {jit_options, jit_values, jit_count}, nullptr);
  });
}

cudaError_t cudaLibraryLoadFromFile(cudaLibrary_t* library, const char* path, cudaJitOption* jit_options,
                                    void** jit_values, unsigned jit_count, cudaLibraryOption* options, void** values,
                                    unsigned count) {
  return call([&](Context& c) {
    check_library_options(options, values, count);
    const std::string image = read_code_file(path);
    load_code(c, library, image.c_str(), path, {jit_options, jit_values, jit_count}, nullptr);
  });
}

cudaError_t cudaLibraryUnload(cudaLibrary_t library) {
  return call([&](Context& c) { c.unload(library); });
}

cudaError_t cudaLibraryGetKernel(cudaKernel_t* kernel, cudaLibrary_t handle, const char* name) {
  return call([&](Context& c) {
    Library& library = c.libraries[handle];
    require(library.has_kernel(c.driver(), c.current_device(), &at(name)), cudaErrorSymbolNotFound);
    at(kernel) = reinterpret_cast<cudaKernel_t>(&c.add_kernel(library, name));
  });
}

cudaError_t cudaLibraryGetKernelCount(unsigned* count, cudaLibrary_t library) {
  return call([&](Context& c) { at(count) = static_cast<unsigned>(kernels_of(c, library).size()); });
}

cudaError_t cudaLibraryEnumerateKernels(cudaKernel_t* kernels, unsigned count, cudaLibrary_t library) {
  return call([&](Context& c) {
    const std::vector<const ptx::Function*> all = kernels_of(c, library);
    for (size_t i = 0; i < std::min<size_t>(count, all.size()); ++i) {
      (&at(kernels))[i] = reinterpret_cast<cudaKernel_t>(&c.add_kernel(c.libraries[library], all[i]->name));
    }
  });
}

cudaError_t cudaLibraryGetGlobal(void** pointer, size_t* bytes, cudaLibrary_t library, const char* name) {
  return get_variable(pointer, bytes, library, name, false);
}

cudaError_t cudaLibraryGetManaged(void** pointer, size_t* bytes, cudaLibrary_t library, const char* name) {
  return get_variable(pointer, bytes, library, name, true);
}
