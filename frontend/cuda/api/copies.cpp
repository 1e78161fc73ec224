// Copies and memsets.
#include "frontend/cuda/api/entry.h"
#include "frontend/cuda/transfers.h"

using namespace warpsim;
using namespace warpsim::cuda;

namespace {

// A single row needs no pitch, but one that is given must hold it.
Operation rows_operation(Context& c, const Copy& copy, cudaMemcpyKind kind) {
  Operation operation = copy_operation(c, copy, kind);
  for (const Pitched& side : {copy.to, copy.from}) pointer_side(side.address, side.row_pitch, 0, {}, copy.extent);
  return operation;
}

cudaError_t copy_rows(Pitched to, Pitched from, Extent extent, cudaMemcpyKind kind, When when) {
  return call([&](Context& c) { run_copy(c, rows_operation(c, {to, from, extent}, kind), when); });
}

cudaError_t copy_3d(const cudaMemcpy3DParms* parameters, When when) {
  return call([&](Context& c) { run_copy(c, copy_operation(c, at(parameters)), when); });
}

cudaError_t copy_symbol(bool to_symbol, const void* symbol, const void* other, size_t bytes, size_t offset,
                        cudaMemcpyKind kind, When when) {
  return call(
      [&](Context& c) { run_copy(c, symbol_copy_operation(c, to_symbol, symbol, other, bytes, offset, kind), when); });
}

cudaError_t copy_3d_between(const cudaMemcpy3DPeerParms* peers, When when) {
  return call([&](Context& c) {
    const cudaMemcpy3DPeerParms& p = at(peers);
    c.device_at(p.srcDevice);
    c.device_at(p.dstDevice);
    const cudaMemcpy3DParms copy{p.srcArray, p.srcPos, p.srcPtr, p.dstArray,
                                 p.dstPos,   p.dstPtr, p.extent, cudaMemcpyDeviceToDevice};
    run_copy(c, copy_operation(c, copy), when);
  });
}

// Addresses are unified, so the devices are only checked.
cudaError_t copy_between(void* to, int to_device, const void* from, int from_device, size_t bytes, When when) {
  return call([&](Context& c) {
    c.device_at(to_device);
    c.device_at(from_device);
    run_copy(c, rows_operation(c, {{address_of(to)}, {address_of(from)}, {bytes}}, cudaMemcpyDeviceToDevice), when);
  });
}

struct ArrayPlace {
  cudaArray_const_t array;
  size_t x_bytes;
  size_t y;
  bool wraps = false;  // the older calls count bytes, which run on through the later rows
};

Pitched side_of(Context& c, const ArrayPlace& place, const Extent& extent) {
  const Array& array = c.state().arrays[place.array];
  if (!place.wraps) return array_side(array, {place.x_bytes, place.y, 0}, extent);
  const Pitched start = array_side(array, {place.x_bytes, place.y, 0}, Extent{1});
  require(extent.row_bytes <= array.texels.address + start.slice_pitch - start.address);
  return {start.address};
}

// An array lies on the device.
void require_direction(cudaMemcpyKind kind, bool to_array) {
  require(kind != cudaMemcpyHostToHost && kind != (to_array ? cudaMemcpyDeviceToHost : cudaMemcpyHostToDevice),
          cudaErrorInvalidMemcpyDirection);
}

cudaError_t copy_array(bool to_array, ArrayPlace place, Pitched other, Extent extent, cudaMemcpyKind kind, When when) {
  return call([&](Context& c) {
    require_direction(kind, to_array);
    Copy copy{side_of(c, place, extent), other, extent};
    if (!to_array) std::swap(copy.to, copy.from);
    run_copy(c, rows_operation(c, copy, kind), when);
  });
}

cudaError_t copy_between_arrays(ArrayPlace to, ArrayPlace from, Extent extent, cudaMemcpyKind kind) {
  return call([&](Context& c) {
    require_direction(kind, true);
    require_direction(kind, false);
    run_copy(c, copy_operation(c, {side_of(c, to, extent), side_of(c, from, extent), extent}, kind), {});
  });
}

cudaError_t fill(Pitched to, int value, Extent extent, When when) {
  return call([&](Context& c) {
    require(extent.rows * extent.slices <= 1 || to.row_pitch >= extent.row_bytes);
    run_fill(c, {cudaGraphNodeTypeMemset, Memset{to, extent, static_cast<u8>(value)}}, when);
  });
}

cudaError_t fill_3d(const cudaPitchedPtr& to, int value, const cudaExtent& extent, When when) {
  const bool has_rows = to.ysize >= extent.height || (to.ysize == 0 && extent.depth == 1);
  if (!has_rows && extent.width * extent.depth != 0) return noted(cudaErrorInvalidValue);
  return fill({address_of(to.ptr), to.pitch, to.pitch * to.ysize}, value, {extent.width, extent.height, extent.depth},
              when);
}

}  // namespace

cudaError_t cudaMemcpy(void* to, const void* from, size_t bytes, cudaMemcpyKind kind) {
  return copy_rows({address_of(to)}, {address_of(from)}, {bytes}, kind, {});
}
cudaError_t cudaMemcpyAsync(void* to, const void* from, size_t bytes, cudaMemcpyKind kind, cudaStream_t stream) {
  return copy_rows({address_of(to)}, {address_of(from)}, {bytes}, kind, stream);
}

cudaError_t cudaMemcpyPeer(void* to, int to_device, const void* from, int from_device, size_t bytes) {
  return copy_between(to, to_device, from, from_device, bytes, {});
}
cudaError_t cudaMemcpyPeerAsync(void* to, int to_device, const void* from, int from_device, size_t bytes,
                                cudaStream_t stream) {
  return copy_between(to, to_device, from, from_device, bytes, stream);
}

cudaError_t cudaMemcpy2D(void* to, size_t to_pitch, const void* from, size_t from_pitch, size_t width, size_t height,
                         cudaMemcpyKind kind) {
  return copy_rows({address_of(to), to_pitch}, {address_of(from), from_pitch}, {width, height}, kind, {});
}
cudaError_t cudaMemcpy2DAsync(void* to, size_t to_pitch, const void* from, size_t from_pitch, size_t width,
                              size_t height, cudaMemcpyKind kind, cudaStream_t stream) {
  return copy_rows({address_of(to), to_pitch}, {address_of(from), from_pitch}, {width, height}, kind, stream);
}

cudaError_t cudaMemcpy3D(const cudaMemcpy3DParms* parameters) { return copy_3d(parameters, {}); }
cudaError_t cudaMemcpy3DAsync(const cudaMemcpy3DParms* parameters, cudaStream_t stream) {
  return copy_3d(parameters, stream);
}
cudaError_t cudaMemcpy3DPeer(const cudaMemcpy3DPeerParms* parameters) { return copy_3d_between(parameters, {}); }
cudaError_t cudaMemcpy3DPeerAsync(const cudaMemcpy3DPeerParms* parameters, cudaStream_t stream) {
  return copy_3d_between(parameters, stream);
}

cudaError_t cudaMemcpyToSymbol(const void* symbol, const void* from, size_t bytes, size_t offset, cudaMemcpyKind kind) {
  return copy_symbol(true, symbol, from, bytes, offset, kind, {});
}
cudaError_t cudaMemcpyToSymbolAsync(const void* symbol, const void* from, size_t bytes, size_t offset,
                                    cudaMemcpyKind kind, cudaStream_t stream) {
  return copy_symbol(true, symbol, from, bytes, offset, kind, stream);
}
cudaError_t cudaMemcpyFromSymbol(void* to, const void* symbol, size_t bytes, size_t offset, cudaMemcpyKind kind) {
  return copy_symbol(false, symbol, to, bytes, offset, kind, {});
}
cudaError_t cudaMemcpyFromSymbolAsync(void* to, const void* symbol, size_t bytes, size_t offset, cudaMemcpyKind kind,
                                      cudaStream_t stream) {
  return copy_symbol(false, symbol, to, bytes, offset, kind, stream);
}

cudaError_t cudaMemcpyToArray(cudaArray_t to, size_t x, size_t y, const void* from, size_t bytes, cudaMemcpyKind kind) {
  return copy_array(true, {to, x, y, true}, {address_of(from)}, {bytes}, kind, {});
}
cudaError_t cudaMemcpyToArrayAsync(cudaArray_t to, size_t x, size_t y, const void* from, size_t bytes,
                                   cudaMemcpyKind kind, cudaStream_t stream) {
  return copy_array(true, {to, x, y, true}, {address_of(from)}, {bytes}, kind, stream);
}
cudaError_t cudaMemcpyFromArray(void* to, cudaArray_const_t from, size_t x, size_t y, size_t bytes,
                                cudaMemcpyKind kind) {
  return copy_array(false, {from, x, y, true}, {address_of(to)}, {bytes}, kind, {});
}
cudaError_t cudaMemcpyFromArrayAsync(void* to, cudaArray_const_t from, size_t x, size_t y, size_t bytes,
                                     cudaMemcpyKind kind, cudaStream_t stream) {
  return copy_array(false, {from, x, y, true}, {address_of(to)}, {bytes}, kind, stream);
}

cudaError_t cudaMemcpy2DToArray(cudaArray_t to, size_t x, size_t y, const void* from, size_t pitch, size_t width,
                                size_t height, cudaMemcpyKind kind) {
  return copy_array(true, {to, x, y}, {address_of(from), pitch}, {width, height}, kind, {});
}
cudaError_t cudaMemcpy2DToArrayAsync(cudaArray_t to, size_t x, size_t y, const void* from, size_t pitch, size_t width,
                                     size_t height, cudaMemcpyKind kind, cudaStream_t stream) {
  return copy_array(true, {to, x, y}, {address_of(from), pitch}, {width, height}, kind, stream);
}
cudaError_t cudaMemcpy2DFromArray(void* to, size_t pitch, cudaArray_const_t from, size_t x, size_t y, size_t width,
                                  size_t height, cudaMemcpyKind kind) {
  return copy_array(false, {from, x, y}, {address_of(to), pitch}, {width, height}, kind, {});
}
cudaError_t cudaMemcpy2DFromArrayAsync(void* to, size_t pitch, cudaArray_const_t from, size_t x, size_t y, size_t width,
                                       size_t height, cudaMemcpyKind kind, cudaStream_t stream) {
  return copy_array(false, {from, x, y}, {address_of(to), pitch}, {width, height}, kind, stream);
}

cudaError_t cudaMemcpyArrayToArray(cudaArray_t to, size_t to_x, size_t to_y, cudaArray_const_t from, size_t from_x,
                                   size_t from_y, size_t bytes, cudaMemcpyKind kind) {
  return copy_between_arrays({to, to_x, to_y, true}, {from, from_x, from_y, true}, {bytes}, kind);
}
cudaError_t cudaMemcpy2DArrayToArray(cudaArray_t to, size_t to_x, size_t to_y, cudaArray_const_t from, size_t from_x,
                                     size_t from_y, size_t width, size_t height, cudaMemcpyKind kind) {
  return copy_between_arrays({to, to_x, to_y}, {from, from_x, from_y}, {width, height}, kind);
}

cudaError_t cudaMemset(void* to, int value, size_t bytes) { return fill({address_of(to)}, value, {bytes}, {}); }
cudaError_t cudaMemsetAsync(void* to, int value, size_t bytes, cudaStream_t stream) {
  return fill({address_of(to)}, value, {bytes}, stream);
}
cudaError_t cudaMemset2D(void* to, size_t pitch, int value, size_t width, size_t height) {
  return fill({address_of(to), pitch}, value, {width, height}, {});
}
cudaError_t cudaMemset2DAsync(void* to, size_t pitch, int value, size_t width, size_t height, cudaStream_t stream) {
  return fill({address_of(to), pitch}, value, {width, height}, stream);
}
cudaError_t cudaMemset3D(cudaPitchedPtr to, int value, cudaExtent extent) { return fill_3d(to, value, extent, {}); }
cudaError_t cudaMemset3DAsync(cudaPitchedPtr to, int value, cudaExtent extent, cudaStream_t stream) {
  return fill_3d(to, value, extent, stream);
}
