// A resource of the program's that graphs keep alive.
#pragma once

#include <functional>
#include <map>
#include <memory>

#include "support/types.h"

namespace warpsim::cuda {

class UserObject {
 public:
  explicit UserObject(std::function<void()> destroy) : destroy_(std::move(destroy)) {}
  UserObject(const UserObject&) = delete;
  UserObject& operator=(const UserObject&) = delete;
  ~UserObject() { destroy_(); }

 private:
  std::function<void()> destroy_;
};

// The references that one holder has: the program, or a graph.
class UserReferences {
 public:
  bool empty() const { return counts_.empty(); }
  void add(const std::shared_ptr<UserObject>& object, u64 count) { counts_[object] += count; }
  // False, and drops none, if it has fewer.
  bool drop(const std::shared_ptr<UserObject>& object, u64 count) {
    const auto found = counts_.find(object);
    if (found == counts_.end() || found->second < count) return false;
    if ((found->second -= count) == 0) counts_.erase(found);
    return true;
  }

 private:
  std::map<std::shared_ptr<UserObject>, u64> counts_;
};

}  // namespace warpsim::cuda
