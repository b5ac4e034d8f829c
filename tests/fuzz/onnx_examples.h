#pragma once

#include <string>
#include <vector>

namespace mpc::testing {

/// The bytes of small ONNX models that between them have every op that can be imported.
std::vector<std::string> onnx_examples();

/// The bytes of a model whose weights are six floats, four bytes into the file `location`.
std::string onnx_with_external_data(const std::string& location);

}  // namespace mpc::testing
