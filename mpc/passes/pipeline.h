#pragma once

#include <string>
#include <vector>

#include "mpc/passes/rewriter.h"
#include "tercet/passes.h"
#include "tercet/program.h"

namespace mpc {

/// A program as it will run, and how it came to differ from the one that was written.
struct Optimized {
  Program program;
  std::vector<Explanation::Rewrite> rewrites;
};

/// Takes a program through every pass, on the caller's side. The result has no placeholders, and
/// follows from the program's structure alone.
class Pipeline {
 public:
  static Optimized run(const Program& program);

 private:
  explicit Pipeline(const Program& program);

  bool is_on(const std::string& pass) const;
  void run_pass(const Pass& pass);
  void clean_up();
  Program assemble() const;

  const Program& program_;
  /// Its roots are the outputs, and then each updated state and its next value.
  Rewriter graph_;
  std::vector<Explanation::Rewrite> rewrites_;
};

}  // namespace mpc
