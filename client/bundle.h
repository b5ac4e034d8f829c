#pragma once

#include <string>

#include "mpc/engine/engine.h"
#include "tercet/v1/daemon.pb.h"

// Tensors inside messages, as daemons store them and clients upload and fetch them.
namespace mpc {

tercet::v1::Bundle::Entry pack(const std::string& name, const Held& held);
/// A public array, under a type that promises nothing more.
tercet::v1::Bundle::Entry pack(const std::string& name, const Array& values);
/// Throws InputError if the data is not as long as the type says.
Held unpack(const tercet::v1::Bundle::Entry& entry);

}  // namespace mpc
