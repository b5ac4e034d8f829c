#include <tercet/tercet.h>

#include <iostream>

#include "read_csv.h"
#include "training.h"

int main(int argc, char** argv) {
  if (argc != 3) {
    std::cerr << "usage: example_party PARTY.toml DATA.csv\n";
    return 2;
  }
  try {
    const Eigen::MatrixXd table = example::read_csv(argv[2]);
    mpc::Session session = mpc::Session::join(argv[1]);
    const auto loss = example::train(session, [&](mpc::Party) -> auto& { return table; });
    if (loss) std::cout << *loss << '\n';
  } catch (const mpc::Error& error) {
    std::cerr << error.what() << '\n';
    return 1;
  }
}
