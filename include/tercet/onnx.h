#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "tercet/module.h"
#include "tercet/session.h"

// Models from other frameworks. docs/onnx.md lists the ops.
namespace mpc::layers {

/// An input of an ONNX model.
struct OnnxInput {
  std::string name;
  /// -1 where any extent will do, as for a dynamic batch size.
  std::vector<std::int64_t> extents;
  Kind kind = Kind::real;
};

/// An ONNX file as a module, for inference: it has no parameters. Both constructors throw
/// InputError for a damaged file, and for an unsupported one list all that is unsupported.
class OnnxModel : public Module {
 public:
  /// With public weights, which become constants of the program.
  explicit OnnxModel(const std::string& path);
  /// With weights that are shared now, by `weights.owner` and within `weights.bounds`. The parties
  /// learn the architecture. Under `join` only the owner opens `path`.
  OnnxModel(Session& session, const std::string& path, const InputOptions& weights);

  const std::vector<OnnxInput>& inputs() const;
  /// The outputs' names, in the file's order.
  const std::vector<std::string>& outputs() const;
  /// Those of them that may be its prediction: all but labels beside scores, and a deviation
  /// beside a mean. Most models have one.
  const std::vector<std::string>& predictions() const;
  /// A classifier's classes, in the order of its scores, if the file names them. An output that
  /// would be the text of a class is its position here.
  const std::vector<std::string>& classes() const;

  /// Every output by name, from every input by name.
  std::map<std::string, Tensor> run(const std::map<std::string, Tensor>& inputs) const;
  /// The last of the `predictions` of a model with one input. Of a classifier, those are scores.
  Tensor forward(const Tensor& x) const override;

 private:
  struct Contents;
  std::shared_ptr<const Contents> model_;
};

/// The ONNX ops that can be imported, in alphabetical order.
std::vector<std::string> onnx_ops();

}  // namespace mpc::layers
