#include "frontend/cuda/cublas/blas/level1.h"

#include <cstring>

#include "frontend/cuda/cublas/values/rotations.h"
#include "frontend/stand_ins/vector_pass.h"

namespace warpsim::cublas {
namespace {

ElementType real_part(ElementType type) { return {type.format}; }

// Halves are computed with as floats.
ElementType working_type(ElementType type) {
  return {type.format == Format::f64 ? Format::f64 : Format::f32, type.is_complex};
}

// The vector of a call that computes with it.
Matrix numbers_of(const Level1& level, const char* name, const Given& given) {
  const Matrix vector = vector_of(name, given, level.length);
  const Format format = vector.type.format;
  const bool is_half = format == Format::f16 || format == Format::bf16;
  Call::needs(is_half ? !vector.type.is_complex : format == Format::f32 || format == Format::f64);
  Call::needs(!level.execution || type_of(*level.execution).format == working_type(vector.type).format);
  return vector;
}

std::pair<Matrix, Matrix> pair_of(const Level1& level, const Given& x, const Given& y) {
  Call::needs(x.data.type == y.data.type);
  return {numbers_of(level, "x", x), numbers_of(level, "y", y)};
}

void launch_pass(const Call& call, std::initializer_list<Matrix> inputs, std::initializer_list<Matrix> outputs,
                 Compute compute) {
  const auto timed = [](const Matrix& vector) -> VectorPass::Vector {
    return {vector.address, vector.type.bytes(), vector.is_transposed ? static_cast<u64>(std::abs(vector.leading)) : 1};
  };
  VectorPass pass{.length = inputs.begin()->rows};
  std::ranges::transform(inputs, std::back_inserter(pass.inputs), timed);
  std::ranges::transform(outputs, std::back_inserter(pass.outputs), timed);
  call.launch(plan_vector_pass(pass, call.context.config()), std::move(compute));
}

// Where a result goes, and how its bytes are found.
struct Reduction {
  const void* result;
  u32 bytes;
  std::function<void(const Memory&, u8*)> compute;
};

// Of no elements, the result is 0.
void reduce(const Call& call, std::initializer_list<Matrix> inputs, bool is_empty, const Reduction& reduction) {
  if (call.scalars_are_on_device()) {
    call.expect(reduction.result != nullptr, "the result's pointer must not be null");
    const u64 address = address_of(reduction.result);
    const Matrix nothing = Matrix::vector("", address, {}, 1);
    return launch_pass(
        call, is_empty ? std::initializer_list<Matrix>{nothing} : inputs, {}, [=](const Memory& memory, Workers&) {
          std::array<u8, sizeof(Number)> bytes{};
          if (!is_empty) reduction.compute(memory, bytes.data());
          std::memcpy(memory.reach(address, reduction.bytes, "the result", true), bytes.data(), reduction.bytes);
        });
  }
  u8* const result = call.on_host(reduction.result, "the result");
  const auto bytes = std::make_shared<std::array<u8, sizeof(Number)>>();
  if (!is_empty) {
    const u32 stream = call.context.streams().uncaptured(call.context.stream(call.settings.stream)).id;
    launch_pass(call, inputs, {}, [=](const Memory& memory, Workers&) { reduction.compute(memory, bytes->data()); });
    call.context.driver().synchronize(stream);
  }
  std::memcpy(result, bytes->data(), reduction.bytes);
}

Reduction number_at(Typed result, ElementType type, const std::function<Number(const Memory&)>& compute) {
  Call::needs(type_of(result.type) == type);
  return {result.pointer, type.bytes(), [=](const Memory& memory, u8* to) { encode(type, compute(memory), to); }};
}

// An argument of a call that works on scalars alone.
struct Slot {
  const void* pointer;
  ElementType type;
  bool is_written = true;
};

void update_scalars(const Call& call, const std::vector<Slot>& slots,
                    const std::function<void(std::vector<Number>&)>& update) {
  const auto run = [=](const std::function<u8*(const Slot&)>& bytes_of) {
    std::vector<Number> values(slots.size());
    for (size_t i = 0; i < slots.size(); ++i) values[i] = decode(slots[i].type, bytes_of(slots[i]));
    update(values);
    for (size_t i = 0; i < slots.size(); ++i) {
      if (slots[i].is_written) encode(slots[i].type, values[i], bytes_of(slots[i]));
    }
  };
  if (!call.scalars_are_on_device())
    return run([&](const Slot& slot) { return call.on_host(slot.pointer, "a scalar"); });
  const Matrix first = Matrix::vector("", address_of(slots[0].pointer), slots[0].type, 1);
  launch_pass(call, {first}, {first}, [run](const Memory& memory, Workers&) {
    run([&](const Slot& slot) {
      return memory.reach(address_of(slot.pointer), slot.type.bytes(), "a scalar", slot.is_written);
    });
  });
}

const void* element_at(Typed array, size_t index) {
  return array.pointer == nullptr ? nullptr
                                  : static_cast<const u8*>(array.pointer) + index * type_of(array.type).bytes();
}

}  // namespace

cublasStatus_t Level1::scal(Typed alpha, const Given& x) const {
  return with_handle(name, handle, [&](const Call& call) {
    const Matrix xs = numbers_of(*this, "x", x);
    const ElementType type = type_of(alpha.type);
    Call::needs(type == working_type(xs.type) || type == real_part(working_type(xs.type)));
    if (length <= 0 || x.step <= 0) return;
    launch_pass(call, {xs}, {xs},
                [xs, factor = call.scalar(alpha.pointer, type, "alpha")](const Memory& memory, Workers&) {
                  scale(memory.read(factor, "alpha"), memory.output(xs));
                });
  });
}

cublasStatus_t Level1::axpy(Typed alpha, const Given& x, const Given& y) const {
  return with_handle(name, handle, [&](const Call& call) {
    const auto [xs, ys] = pair_of(*this, x, y);
    Call::needs(type_of(alpha.type) == working_type(xs.type));
    if (length <= 0) return;
    const Scalar factor = call.scalar(alpha.pointer, working_type(xs.type), "alpha");
    launch_pass(call, {xs, ys}, {ys}, [=](const Memory& memory, Workers&) {
      const Number value = memory.read(factor, "alpha");
      if (value != 0.0) add_multiple(value, memory.input(xs), memory.output(ys));
    });
  });
}

cublasStatus_t Level1::copy(const Given& x, const Given& y) const {
  return with_handle(name, handle, [&](const Call& call) {
    const auto [xs, ys] = pair_of(*this, x, y);
    if (length <= 0) return;
    launch_pass(call, {xs}, {ys},
                [=](const Memory& memory, Workers&) { cublas::copy(memory.input(xs), memory.output(ys)); });
  });
}

cublasStatus_t Level1::swap(const Given& x, const Given& y) const {
  return with_handle(name, handle, [&](const Call& call) {
    const auto [xs, ys] = pair_of(*this, x, y);
    if (length <= 0) return;
    launch_pass(call, {xs, ys}, {xs, ys},
                [=](const Memory& memory, Workers&) { exchange(memory.output(xs), memory.output(ys)); });
  });
}

cublasStatus_t Level1::rot(const Given& x, const Given& y, const void* cosine, Typed sine) const {
  return with_handle(name, handle, [&](const Call& call) {
    const auto [xs, ys] = pair_of(*this, x, y);
    const ElementType type = type_of(sine.type);
    Call::needs(type == xs.type || type == real_part(xs.type));
    if (length <= 0) return;
    const Scalar c = call.scalar(cosine, real_part(type), "c"), s = call.scalar(sine.pointer, type, "s");
    launch_pass(call, {xs, ys}, {xs, ys}, [=](const Memory& memory, Workers&) {
      const Number along = memory.read(c, "c"), across = memory.read(s, "s");
      map_pairs({along, across, -std::conj(across), along}, memory.output(xs), memory.output(ys));
    });
  });
}

cublasStatus_t Level1::rotm(const Given& x, const Given& y, Typed parameters) const {
  return with_handle(name, handle, [&](const Call& call) {
    const auto [xs, ys] = pair_of(*this, x, y);
    Call::needs(!xs.type.is_complex && parameters.type == x.data.type);
    if (length <= 0) return;
    std::array<Scalar, std::tuple_size_v<RotationParameters>> given;
    for (size_t i = 0; i < given.size(); ++i) given[i] = call.scalar(element_at(parameters, i), xs.type, "param");
    launch_pass(call, {xs, ys}, {xs, ys}, [=](const Memory& memory, Workers&) {
      RotationParameters values;
      for (size_t i = 0; i < values.size(); ++i) values[i] = memory.read(given[i], "param").real();
      const PlaneMap map = map_of(values);
      if (map != PlaneMap{1, 0, 0, 1}) map_pairs(map, memory.output(xs), memory.output(ys));
    });
  });
}

cublasStatus_t Level1::dot(const Given& x, const Given& y, Typed result, bool conjugates) const {
  return with_handle(name, handle, [&](const Call& call) {
    auto [xs, ys] = pair_of(*this, x, y);
    xs.is_conjugated = conjugates;
    reduce(call, {xs, ys}, length <= 0, number_at(result, xs.type, [=](const Memory& memory) {
             return cublas::dot(memory.input(xs), memory.input(ys));
           }));
  });
}

cublasStatus_t Level1::nrm2(const Given& x, Typed result) const {
  return with_handle(name, handle, [&](const Call& call) {
    const Matrix xs = numbers_of(*this, "x", x);
    reduce(call, {xs}, length <= 0 || x.step <= 0,
           number_at(result, real_part(xs.type), [=](const Memory& memory) { return norm(memory.input(xs)); }));
  });
}

cublasStatus_t Level1::asum(const Given& x, Typed result) const {
  return with_handle(name, handle, [&](const Call& call) {
    const Matrix xs = numbers_of(*this, "x", x);
    reduce(call, {xs}, length <= 0 || x.step <= 0,
           number_at(result, real_part(working_type(xs.type)),
                     [=](const Memory& memory) { return sum_of_magnitudes(memory.input(xs)); }));
  });
}

cublasStatus_t Level1::extreme(const Given& x, void* result, u32 result_bytes, bool largest) const {
  return with_handle(name, handle, [&](const Call& call) {
    const Matrix xs = numbers_of(*this, "x", x);
    reduce(call, {xs}, length <= 0 || x.step <= 0, {result, result_bytes, [=](const Memory& memory, u8* to) {
                                                      const u64 place = place_of_extreme(memory.input(xs), largest);
                                                      std::memcpy(to, &place, sizeof place);
                                                    }});
  });
}

cublasStatus_t Level1::rotg(Typed a, void* b, void* cosine, Typed sine) const {
  return with_handle(name, handle, [&](const Call& call) {
    const ElementType type = pair_of(*this, {a}, {sine}).first.type;
    update_scalars(call, {{a.pointer, type}, {b, type}, {cosine, real_part(type)}, {sine.pointer, type}},
                   [type](std::vector<Number>& values) {
                     const Rotation rotation = find_rotation(values[0], values[1], type.is_complex);
                     values = {rotation.r, rotation.z, rotation.cosine, rotation.sine};
                   });
  });
}

cublasStatus_t Level1::rotmg(Typed d1, Typed d2, Typed x1, Typed y1, Typed parameters) const {
  return with_handle(name, handle, [&](const Call& call) {
    const ElementType type = numbers_of(*this, "param", {parameters}).type;
    for (const Typed& scalar : {d1, d2, x1, y1}) Call::needs(scalar.type == parameters.type && !type.is_complex);
    std::vector<Slot> slots{{d1.pointer, type}, {d2.pointer, type}, {x1.pointer, type}, {y1.pointer, type, false}};
    for (size_t i = 0; i < std::tuple_size_v<RotationParameters>; ++i)
      slots.push_back({element_at(parameters, i), type});
    update_scalars(call, slots, [](std::vector<Number>& values) {
      const auto real = [&](size_t i) { return values[i].real(); };
      double first = real(0), second = real(1), x = real(2);
      RotationParameters h{real(4), real(5), real(6), real(7), real(8)};
      find_modified_rotation(first, second, x, real(3), h);
      values = {first, second, x, values[3], h[0], h[1], h[2], h[3], h[4]};
    });
  });
}

}  // namespace warpsim::cublas
