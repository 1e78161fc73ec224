#include "frontend/cuda/transfers.h"

#include <algorithm>

#include "frontend/cuda/rehearsal.h"

namespace warpsim::cuda {

namespace {

bool fits(u64 start, u64 count, u64 room) { return start <= room && count <= room - start; }

// The same copy, as cudaGraphMemcpyNodeGetParams gives it.
cudaMemcpy3DParms parameters_of(const Copy& copy, cudaMemcpyKind kind) {
  const auto& [bytes, rows, slices] = copy.extent;
  const auto side = [&](const Pitched& at) {
    return cudaPitchedPtr{pointer_to(at.address), at.row_pitch, copy.extent.row_bytes, copy.extent.rows};
  };
  return {.srcPtr = side(copy.from), .dstPtr = side(copy.to), .extent = {bytes, rows, slices}, .kind = kind};
}

}  // namespace

Operation copy_operation(Context& context, const Copy& copy, cudaMemcpyKind kind) {
  require(is_within(kind, cudaMemcpyDefault), cudaErrorInvalidMemcpyDirection);
  const AddressSpace& memory = context.driver().memory();
  if (copy.extent.bytes() != 0) {
    for (const u64 pitch : {copy.to.row_pitch, copy.from.row_pitch}) {
      require(copy.extent.rows == 1 || pitch >= copy.extent.row_bytes, cudaErrorInvalidPitchValue);
    }
    const bool to_device = kind == cudaMemcpyHostToDevice || kind == cudaMemcpyDeviceToDevice;
    const bool from_device = kind == cudaMemcpyDeviceToHost || kind == cudaMemcpyDeviceToDevice;
    require((!to_device || memory.find(copy.to.address) != nullptr) &&
            (!from_device || memory.find(copy.from.address) != nullptr));
  }
  return {.type = cudaGraphNodeTypeMemcpy, .work = copy, .given = parameters_of(copy, kind)};
}

// Where an array takes part, the width counts its elements, as does a place in it; otherwise they count bytes.
Operation copy_operation(Context& context, const cudaMemcpy3DParms& parameters) {
  const Handles<Array>& arrays = context.state().arrays;
  cudaArray_t either = parameters.srcArray != nullptr ? parameters.srcArray : parameters.dstArray;
  const u64 element = either != nullptr ? arrays[either].format.bytes() : 1;
  const auto& [width, height, depth] = parameters.extent;
  const Extent extent{width * element, height, depth};
  const auto side = [&](cudaArray_t array, const cudaPitchedPtr& pointer, const cudaPos& place) {
    require((array == nullptr) != (pointer.ptr == nullptr));
    if (array != nullptr) {
      require(arrays[array].format.bytes() == element);
      return array_side(arrays[array], {place.x * element, place.y, place.z}, extent);
    }
    const bool has_rows = extent.rows > 1 || extent.slices > 1;
    require(extent.bytes() == 0 || ((!has_rows || pointer.pitch >= parameters.extent.width) &&
                                    (extent.slices == 1 || pointer.ysize >= extent.rows)),
            cudaErrorInvalidPitchValue);
    return pointer_side(address_of(pointer.ptr), pointer.pitch, pointer.ysize, place, extent);
  };
  const Copy copy{side(parameters.dstArray, parameters.dstPtr, parameters.dstPos),
                  side(parameters.srcArray, parameters.srcPtr, parameters.srcPos), extent};
  Operation operation = copy_operation(context, copy, parameters.kind);
  operation.given = parameters;
  return operation;
}

Operation symbol_copy_operation(Context& context, bool to_symbol, const void* symbol, const void* other, size_t bytes,
                                size_t offset, cudaMemcpyKind kind) {
  require(kind != cudaMemcpyHostToHost && kind != (to_symbol ? cudaMemcpyDeviceToHost : cudaMemcpyHostToDevice),
          cudaErrorInvalidMemcpyDirection);
  const Symbol variable = context.symbol(symbol);
  require(bytes == 0 || fits(offset, bytes, variable.bytes));
  Copy copy{{variable.address + offset}, {address_of(other)}, {bytes}};
  if (!to_symbol) std::swap(copy.to, copy.from);
  return copy_operation(context, copy, kind);
}

Pitched pointer_side(u64 address, u64 pitch, u64 height, const cudaPos& place, const Extent& extent) {
  if (extent.bytes() == 0) return {address};
  require((pitch == 0 || fits(place.x, extent.row_bytes, pitch)) &&
          (height == 0 || fits(place.y, extent.rows, height)));
  const u64 row = pitch != 0 ? pitch : extent.row_bytes;
  const u64 slice = row * (height != 0 ? height : extent.rows);
  return {address + place.z * slice + place.y * row + place.x, row, slice};
}

Pitched array_side(const Array& array, const cudaPos& place, const Extent& extent) {
  const TextureLevel& texels = array.texels;
  require(fits(place.z, extent.slices, texels.slices));
  return pointer_side(texels.address, texels.row_pitch, texels.height, place, extent);
}

Operation fill_operation(const cudaMemsetParams& parameters) {
  const u32 size = parameters.elementSize;
  require((size == 1 || size == 2 || size == 4) && address_of(parameters.dst) % size == 0);
  require(parameters.height <= 1 || (parameters.pitch >= parameters.width * size && parameters.pitch % size == 0));
  return {cudaGraphNodeTypeMemset, Memset{{address_of(parameters.dst), parameters.pitch},
                                          {parameters.width * size, parameters.height},
                                          parameters.value,
                                          size}};
}

void run_copy(Context& context, Operation operation, When when) {
  Stream& stream = context.stream(when.value_or(nullptr));
  if (when) {
    context.streams().enqueue(stream, std::move(operation));
  } else if (!rehearse(context.driver().memory(), operation)) {
    context.driver().copy_and_wait(context.streams().uncaptured(stream).id, std::get<Copy>(operation.work));
  }
}

void run_fill(Context& context, Operation operation, When when) {
  Stream& stream = context.stream(when.value_or(nullptr));
  const Region* region = context.driver().memory().find(std::get<Memset>(operation.work).to.address);
  const bool host_sees =
      region != nullptr && (region->kind == RegionKind::pinned || region->kind == RegionKind::managed);
  if (!when) context.streams().uncaptured(stream);
  context.streams().enqueue(stream, std::move(operation));
  if (!when && host_sees) context.driver().synchronize(stream.id);
}

}  // namespace warpsim::cuda
