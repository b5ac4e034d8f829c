#pragma once

#include <map>
#include <string>

#include "mpc/io/atomic_file.h"
#include "tercet/array.h"

namespace mpc {

/// Throws InputError unless a safetensors file can have a tensor of this name.
void require_safetensors_name(const std::string& name);

/// Writes and commits `file`. Integers are I64. A real tensor is F32 if that holds every element
/// exactly, and otherwise F64.
void write_safetensors(AtomicFile& file, const std::map<std::string, Array>& tensors);

}  // namespace mpc
