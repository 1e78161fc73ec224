// Contexts: each thread's stack of them, the primary one, and their settings.
#include "frontend/cuda/driver/adapt.h"

using namespace warpsim;
using namespace warpsim::cuda;

namespace {

std::shared_ptr<DriverContext> context_named(Context& c, CUcontext handle) {
  std::shared_ptr<DriverContext> context = c.find_context(handle);
  require(context != nullptr, cudaErrorDeviceUninitialized);
  return context;
}

// Null stands for the current one.
DriverContext& context_or_current(Context& c, CUcontext handle) {
  DriverContext& context = handle != nullptr ? *context_named(c, handle) : c.current();
  require(context.is_active, cudaErrorContextIsDestroyed);
  return context;
}

CUresult create_context(CUcontext* handle, unsigned flags, CUdevice ordinal, bool is_partial) {
  return drive([&](Context& c) {
    require_context_flags(flags);
    const u32 device = c.device_at(ordinal);
    if (is_partial) throw Unsupported{"a context with a part of the GPU"};
    c.driver();
    c.activate(c.created_contexts.add(handle, {.flags = flags, .device = device}));
    caller().contexts.push_back(c.created_contexts.share(*handle));
  });
}

}  // namespace

// The headers of any one toolkit declare only some of these revisions.
#undef cuCtxCreate

extern "C" {

CUresult cuDevicePrimaryCtxRetain(CUcontext* context, CUdevice device) {
  return drive([&](Context& c) {
    PrimaryContext& primary = c.primary(c.device_at(device));
    at(context) = handle_of(primary.context.get());
    c.driver();
    c.activate(*primary.context);
    ++primary.retains;
  });
}

CUresult cuDevicePrimaryCtxRelease(CUdevice device) {
  return drive([&](Context& c) {
    PrimaryContext& primary = c.primary(c.device_at(device));
    require(primary.retains != 0, cudaErrorDeviceUninitialized);
    if (--primary.retains == 0 && !primary.is_used_by_runtime) c.destroy(*primary.context);
  });
}

CUresult cuDevicePrimaryCtxReset(CUdevice device) {
  return drive([&](Context& c) { c.destroy(*c.primary(c.device_at(device)).context); });
}

CUresult cuDevicePrimaryCtxSetFlags(CUdevice device, unsigned flags) {
  return drive([&](Context& c) {
    DriverContext& context = *c.primary(c.device_at(device)).context;
    require_context_flags(flags);
    context.flags = flags;
  });
}

CUresult cuDevicePrimaryCtxGetState(CUdevice device, unsigned* flags, int* active) {
  return drive([&](Context& c) {
    const DriverContext& context = *c.primary(c.device_at(device)).context;
    offer(flags, context.flags & ~u32{CU_CTX_MAP_HOST});
    offer(active, context.is_active);
  });
}

CUresult cuCtxCreate_v2(CUcontext* context, unsigned flags, CUdevice device) {
  return create_context(context, flags, device, false);
}
CUresult cuCtxCreate_v3(CUcontext* context, CUexecAffinityParam* shares, int count, unsigned flags, CUdevice device) {
  return create_context(context, flags, device, shares != nullptr && count != 0);
}
CUresult cuCtxCreate_v4(CUcontext* context, CUctxCreateParams* p, unsigned flags, CUdevice device) {
  return create_context(context, flags, device,
                        p != nullptr && (p->numExecAffinityParams != 0 || p->cigParams != nullptr));
}

// It leaves this thread's stack only if it is current.
CUresult cuCtxDestroy(CUcontext handle) {
  return drive([&](Context& c) {
    require(handle != nullptr);
    const std::shared_ptr<DriverContext> context = context_named(c, handle);
    require(!c.is_primary(*context), cudaErrorDeviceUninitialized);
    c.created_contexts.remove(handle);
    c.destroy(*context);
    if (auto& stack = caller().contexts; !stack.empty() && stack.back() == context) stack.pop_back();
  });
}
CUresult cuCtxPushCurrent(CUcontext context) {
  return drive([&](Context& c) {
    require(context != nullptr);
    caller().contexts.push_back(context_named(c, context));
  });
}
CUresult cuCtxPopCurrent(CUcontext* context) {
  return drive([&](Context&) {
    auto& stack = caller().contexts;
    require(!stack.empty(), cudaErrorDeviceUninitialized);
    offer(context, handle_of(stack.back().get()));
    stack.pop_back();
  });
}
CUresult cuCtxSetCurrent(CUcontext handle) {
  return drive([&](Context& c) {
    auto& stack = caller().contexts;
    const std::shared_ptr<DriverContext> context = handle != nullptr ? context_named(c, handle) : nullptr;
    if (!stack.empty()) stack.pop_back();
    if (context != nullptr) stack.push_back(context);
  });
}
CUresult cuCtxGetCurrent(CUcontext* context) {
  return drive([&](Context&) {
    const auto& stack = caller().contexts;
    at(context) = stack.empty() ? nullptr : handle_of(stack.back().get());
  });
}

CUresult cuCtxGetDevice_v2(CUdevice* device, CUcontext context) {
  return drive([&](Context& c) { at(device) = c.ordinal_of(context_or_current(c, context).device); });
}
CUresult cuCtxGetDevice(CUdevice* device) { return cuCtxGetDevice_v2(device, nullptr); }

// It waits for the work of every context on that GPU.
CUresult cuCtxSynchronize_v2(CUcontext context) {
  return drive([&](Context& c) { c.synchronize(context_or_current(c, context).device); });
}
CUresult cuCtxSynchronize() { return cuCtxSynchronize_v2(nullptr); }

CUresult cuCtxGetId(CUcontext context, unsigned long long* id) {
  return drive([&](Context& c) { at(id) = context_or_current(c, context).id; });
}
CUresult cuCtxGetApiVersion(CUcontext context, unsigned* version) {
  return drive([&](Context& c) {
    context_or_current(c, context);
    at(version) = 3020;
  });
}
CUresult cuCtxGetFlags(unsigned* flags) {
  return drive([&](Context& c) {
    c.current();
    check(cudaGetDeviceFlags(flags));
  });
}
CUresult cuCtxSetFlags(unsigned flags) {
  return drive([&](Context& c) {
    require_context_flags(flags);
    c.current().flags = flags;
  });
}
CUresult cuCtxSetLimit(CUlimit limit, size_t value) {
  return result(cudaDeviceSetLimit(static_cast<cudaLimit>(limit), value));
}
CUresult cuCtxGetLimit(size_t* value, CUlimit limit) {
  return result(cudaDeviceGetLimit(value, static_cast<cudaLimit>(limit)));
}
CUresult cuCtxSetCacheConfig(CUfunc_cache preference) {
  return result(cudaDeviceSetCacheConfig(static_cast<cudaFuncCache>(preference)));
}
CUresult cuCtxGetCacheConfig(CUfunc_cache* preference) {
  return result(cudaDeviceGetCacheConfig(as<cudaFuncCache*>(preference)));
}
CUresult cuCtxGetStreamPriorityRange(int* least, int* greatest) {
  return result(cudaDeviceGetStreamPriorityRange(least, greatest));
}
CUresult cuCtxResetPersistingL2Cache() { return result(accept_hint()); }
CUresult cuProfilerStart() { return result(accept_hint()); }
CUresult cuProfilerStop() { return result(accept_hint()); }

}  // extern "C"
