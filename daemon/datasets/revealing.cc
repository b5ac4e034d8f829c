#include "daemon/datasets/revealing.h"

#include "daemon/datasets/uploads.h"
#include "mpc/engine/state_table.h"
#include "mpc/graph/serialize.h"
#include "mpc/session/remote/party_wire.h"
#include "tercet/sources.h"

namespace mpc::daemon {

v1::Script script_that_reveals(const v1::Source& source, std::optional<Party> to) {
  v1::Script script;
  script.set_name("reveal " + source.name());
  Program program("reveal");
  RevealOptions recipient;
  if (to) recipient.to = {*to};

  const auto reveal_input = [&](const std::string& name, const Shape& shape, int column) {
    const Type held = uploaded_type(source, column).value_or(Type{.fraction_bits = precise});
    const Party owner(static_cast<int>(source.party()));
    const Tensor values = input(
        name, shape, {.owner = owner, .kind = held.kind, .fraction_bits = held.fraction_bits});
    ColumnSource from{.path = source.name()};
    if (!source.columns().empty()) from.columns = {name};
    *script.add_actions()->mutable_feed() = encode_feed(owner, {name, values.type(), from});
    program.reveal(name, values, recipient);
  };
  if (source.kind() == v1::Source::MODEL) {
    CheckpointRequest load{.folder = source.name()};
    for (const v1::Bundle::Entry& entry : source.layout().entries()) {
      load.entries.push_back({entry.name(), entry.name(), read_type(entry.type())});
      program.reveal(entry.name(), named_state(entry.name(), load.entries.back().type), recipient);
    }
    *script.add_actions()->mutable_checkpoint() = encode_checkpoint(load);
  } else if (source.columns().empty()) {
    reveal_input("values", Ints(source.shape().begin(), source.shape().end()), 0);
  }
  for (int i = 0; i < source.columns_size(); ++i)
    reveal_input(source.columns(i), {source.shape(0)}, i);

  v1::Script::Action::Run& run = *script.add_actions()->mutable_run();
  run.set_graph(serialize(Graph(program)));
  run.set_times(1);
  return script;
}

}  // namespace mpc::daemon
