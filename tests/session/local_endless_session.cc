// A program for tests to interrupt. It multiplies for two minutes, as the party of the party.toml
// that it is given, or else in a local session.

#include <unistd.h>

#include <string_view>

#include "tercet/tercet.h"

int main(int argc, char** argv) {
  alarm(120);
  try {
    const bool joins = argc > 1 && std::string_view(argv[1]).ends_with(".toml");
    mpc::Session session = joins ? mpc::Session::join(argv[1]) : mpc::Session::local();
    // Enough to fill the sockets' buffers when a peer stops reading.
    constexpr std::int64_t size = 2'000'000;
    const mpc::Tensor x =
        mpc::input("x", {size}, {.owner = 0, .kind = mpc::Kind::integer, .fraction_bits = 16});
    if (session.owns(x)) session.feed(x, std::vector<std::int64_t>(size, 3));
    mpc::Program program("fourth powers");
    program.reveal("total", mpc::sum(mpc::square(mpc::square(x))), {.to = {0, 1, 2}});
    for (bool first = true; session.run(program).at("total") == mpc::Array(81 * size);
         first = false) {
      if (first) std::cerr << "running\n";
    }
    std::cerr << "wrong result\n";
  } catch (const mpc::PeerError& error) {
    std::cerr << "PeerError: " << error.what() << '\n';
  } catch (const mpc::Error& error) {
    std::cerr << error.what() << '\n';
  }
  return 1;
}
