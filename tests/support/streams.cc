#include "support/streams.h"

#include <cstring>
#include <utility>

namespace mpc::testing {
namespace {

class EditedStream final : public RandomStream {
 public:
  EditedStream(std::unique_ptr<RandomStream> inner, Edit edit)
      : inner_(std::move(inner)), edit_(std::move(edit)) {}

  void fill(std::span<std::byte> bytes) override {
    inner_->fill(bytes);
    edit_(bytes, draws_++);
  }
  std::unique_ptr<RandomStream> fork() override { return edited_stream(inner_->fork(), edit_); }

 private:
  std::unique_ptr<RandomStream> inner_;
  Edit edit_;
  int draws_ = 0;
};

}  // namespace

std::unique_ptr<RandomStream> seeded_stream(std::uint64_t seed) {
  StreamKey key{};
  std::memcpy(key.data(), &seed, sizeof(seed));
  return aes_stream(key);
}

std::unique_ptr<RandomStream> edited_stream(std::unique_ptr<RandomStream> inner, Edit edit) {
  return std::make_unique<EditedStream>(std::move(inner), std::move(edit));
}

void onto_wrap_boundaries(std::span<std::byte> drawn, int /*earlier_draws*/) {
  for (; drawn.size() >= sizeof(u64); drawn = drawn.subspan(sizeof(u64))) {
    u64 word = 0;
    std::memcpy(&word, drawn.data(), sizeof(word));
    const u64 nudge = (word >> 8) % 5 - 2;
    switch (word % 8) {
      case 0:
        break;
      case 1:
        word = (u64{1} << (word >> 58)) + nudge;
        break;
      case 2:
      case 3:
        word = nudge;
        break;
      default:
        word = (word >> 62 << 62) + nudge;
    }
    std::memcpy(drawn.data(), &word, sizeof(word));
  }
}

}  // namespace mpc::testing
