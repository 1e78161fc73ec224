// How a call fails. The runtime's codes and the driver's have the same numbers, so these serve both.
#pragma once

#include <driver_types.h>

#include <memory>
#include <string>
#include <unordered_map>
#include <vector>

#include "support/types.h"

namespace warpsim::cuda {

struct Failure {
  cudaError_t code;
};

// The card can do this, and warpsim cannot. The user is told, and `exec` exits 2.
struct Unsupported {
  std::string what;
};

inline void require(bool condition, cudaError_t otherwise = cudaErrorInvalidValue) {
  if (!condition) throw Failure{otherwise};
}

// Whether the flags lie among those that are known.
inline bool has_only(u64 flags, u64 known) { return (flags & ~known) == 0; }

// Whether a value of an enum that counts from 0 is no later than `last`.
inline bool is_within(s64 value, s64 last) { return value >= 0 && value <= last; }

// What a pointer argument points at.
template <class T>
T& at(T* pointer) {
  require(pointer != nullptr);
  return *pointer;
}

// For a result that the caller may not want.
template <class T, class Value>
void offer(T* pointer, const Value& value) {
  if (pointer != nullptr) *pointer = static_cast<T>(value);
}

inline u64 address_of(const void* pointer) { return reinterpret_cast<u64>(pointer); }
inline void* pointer_to(u64 address) { return reinterpret_cast<void*>(address); }

// The objects of one kind that the program holds handles to. A handle is the object's address, and is checked on use.
template <class Object>
class Handles {
 public:
  template <class Handle>
  Object& add(Handle* handle, Object object = {}) {
    return adopt(handle, std::make_shared<Object>(std::move(object)));
  }
  template <class Handle>
  Object& adopt(Handle* handle, const std::shared_ptr<Object>& owned) {
    require(handle != nullptr);
    *handle = reinterpret_cast<Handle>(owned.get());
    return *objects_.emplace(owned.get(), owned).first->second;
  }
  const std::shared_ptr<Object>& share(const void* handle) const {
    const auto found = objects_.find(handle);
    require(found != objects_.end(), cudaErrorInvalidResourceHandle);
    return found->second;
  }
  Object& operator[](const void* handle) const { return *share(handle); }
  bool contains(const void* handle) const { return objects_.contains(handle); }
  void remove(const void* handle) { require(objects_.erase(handle) != 0, cudaErrorInvalidResourceHandle); }
  const auto& all() const { return objects_; }
  // For objects that a context owns.
  std::vector<const void*> owned_by(const void* owner) const {
    std::vector<const void*> handles;
    for (const auto& [handle, object] : objects_) {
      if (object->owner == owner) handles.push_back(handle);
    }
    return handles;
  }
  void remove_all_of(const void* owner) {
    for (const void* handle : owned_by(owner)) remove(handle);
  }

 private:
  std::unordered_map<const void*, std::shared_ptr<Object>> objects_;
};

// The same for objects that last only while something else holds them.
template <class Object>
class WeakHandles {
 public:
  template <class Handle, class... Arguments>
  std::shared_ptr<Object> add(Handle* handle, Arguments... arguments) {
    require(handle != nullptr);
    // NOLINTNEXTLINE(modernize-make-shared): its memory must go with it, so that a later one takes over its entry
    std::shared_ptr<Object> object(new Object{std::move(arguments)...});
    *handle = reinterpret_cast<Handle>(object.get());
    objects_[object.get()] = object;
    return object;
  }
  // Null if it has gone, or never was.
  std::shared_ptr<Object> find(const void* handle) const {
    const auto found = objects_.find(handle);
    return found != objects_.end() ? found->second.lock() : nullptr;
  }

 private:
  std::unordered_map<const void*, std::weak_ptr<Object>> objects_;
};

}  // namespace warpsim::cuda
