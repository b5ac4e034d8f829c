#pragma once

#include <cstring>
#include <span>
#include <string>
#include <string_view>

#include "mpc/network/transport.h"

namespace mpc {

inline Buffer<std::byte> frame_of(std::string_view text) {
  Buffer<std::byte> frame(text.size());
  std::memcpy(frame.data(), text.data(), text.size());
  return frame;
}

inline std::string receive_text(Transport& transport, Party from, std::size_t size) {
  std::string text(size, '\0');
  transport.receive(from, std::as_writable_bytes(std::span(text)));
  return text;
}

}  // namespace mpc
