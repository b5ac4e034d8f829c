#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "tercet/array.h"
#include "tercet/files.h"
#include "tercet/program.h"
#include "tercet/sources.h"
#include "tercet/tensor.h"

namespace mpc {

/// Calls of a session, written down for daemons to make in that order: typically a set-up, a step
/// that runs many times, and a finish. One approval covers it all. It goes on without its client,
/// and resumes after a daemon restarts. Writing it needs no session.
class Job {
 public:
  explicit Job(const std::string& name);
  Job(Job&&) noexcept;
  Job& operator=(Job&&) noexcept;
  ~Job();

  /// Gives a secret input the values of a dataset, whose `path` is "OWNER:NAME".
  Job& feed(const Tensor& input, const File& dataset);
  Job& feed(const Tensor& input, const std::string& dataset) {
    return feed(input, File{.path = dataset});
  }
  /// Gives a public input its values, which the operators see.
  Job& feed(const Tensor& input, const Array& values);
  /// Runs `program` that many times. Outputs of one name are joined along their first axis, and
  /// scalars make a vector.
  Job& run(const Program& program, std::int64_t times = 1);
  /// As `Session::load` and `save`, for a stored model. A model is saved only if the job succeeds.
  Job& load(const std::string& model, const std::vector<StateDict>& parts);
  Job& save(const std::string& model, const std::vector<StateDict>& parts,
            const SaveOptions& options = {});

  /// Writes the file that `tercet submit` and `tercet explain` take.
  void write(const std::string& path) const;

  /// For the library's own use.
  class Impl;
  Impl& impl() const;

 private:
  std::unique_ptr<Impl> impl_;
};

}  // namespace mpc
