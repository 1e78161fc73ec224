// The parts of read_workload that have a file of their own.
#pragma once

#include "frontend/workload/workload.h"

namespace warpsim {

Buffer read_buffer(const YamlEntry& entry, const Params& params);

// Contents of the buffer's type and count, from an `init` or an `expect`.
Contents read_contents(const Yaml& node, const Buffer& buffer, const Params& params);

// An index into `buffers`.
u32 find_buffer(const Yaml& name, std::span<const Buffer> buffers);

Argument read_argument(const Yaml& node, const ParameterShape& parameter, std::span<const Buffer> buffers,
                       const Params& params);

}  // namespace warpsim
