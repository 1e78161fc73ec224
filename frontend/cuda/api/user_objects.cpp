// User objects.
#include <limits>

#include "frontend/cuda/api/entry.h"

using namespace warpsim;
using namespace warpsim::cuda;

namespace {

std::shared_ptr<UserObject> user_object(Context& c, cudaUserObject_t handle, unsigned count) {
  std::shared_ptr<UserObject> object = c.user_objects.find(handle);
  require(object != nullptr && count != 0 && count <= std::numeric_limits<int>::max());
  return object;
}

}  // namespace

cudaError_t cudaUserObjectCreate(cudaUserObject_t* handle, void* pointer, cudaHostFn_t destroy, unsigned count,
                                 unsigned flags) {
  return call([&](Context& c) {
    require(handle != nullptr && count != 0 && destroy != nullptr && flags == cudaUserObjectNoDestructorSync);
    const auto on_callback_thread = [&runner = c.runner(), destroy, pointer] {
      runner.call_back([=] { destroy(pointer); });
    };
    c.user_references.add(c.user_objects.add(handle, on_callback_thread), count);
  });
}

cudaError_t cudaUserObjectRetain(cudaUserObject_t object, unsigned count) {
  return call([&](Context& c) { c.user_references.add(user_object(c, object, count), count); });
}

cudaError_t cudaUserObjectRelease(cudaUserObject_t object, unsigned count) {
  return call([&](Context& c) { require(c.user_references.drop(user_object(c, object, count), count)); });
}

cudaError_t cudaGraphRetainUserObject(cudaGraph_t handle, cudaUserObject_t retained, unsigned count, unsigned flags) {
  return call([&](Context& c) {
    Graph& graph = Graph::of(handle);
    const std::shared_ptr<UserObject> object = user_object(c, retained, count);
    require(flags == 0 || (flags == cudaGraphUserObjectMove && c.user_references.drop(object, count)));
    graph.user_references.add(object, count);
  });
}

cudaError_t cudaGraphReleaseUserObject(cudaGraph_t graph, cudaUserObject_t object, unsigned count) {
  return call(
      [&](Context& c) { require(Graph::of(graph).user_references.drop(user_object(c, object, count), count)); });
}
