#pragma once

#include <stdexcept>

namespace mpc {

/// The base of everything Tercet throws. A message names the thing, the cause and the way out.
class Error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// A file, value or argument that cannot be used.
class InputError : public Error {
 public:
  using Error::Error;
};

/// Shapes that do not fit together.
class ShapeError : public Error {
 public:
  using Error::Error;
};

/// A result that its type cannot hold.
class RangeError : public Error {
 public:
  using Error::Error;
};

/// Another party is unreachable, unknown, gone, or runs something else.
class PeerError : public Error {
 public:
  using Error::Error;
};

/// The caller is not allowed to do this.
class PolicyError : public Error {
 public:
  using Error::Error;
};

/// Input past a stated limit.
class LimitError : public Error {
 public:
  using Error::Error;
};

}  // namespace mpc
