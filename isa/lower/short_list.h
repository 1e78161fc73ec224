#pragma once

#include <boost/container/small_vector.hpp>

namespace warpsim::ir {

// A list that seldom has more than a few items. The passes make thousands, so those are kept off the heap.
template <class Item>
using ShortList = boost::container::small_vector<Item, 4>;

}  // namespace warpsim::ir
