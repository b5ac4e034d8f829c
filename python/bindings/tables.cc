// The columns of files that only their owners open, and dictionaries.
#include "bindings/bindings.h"
#include "bindings/blocking.h"
#include "client/job_results.h"
#include "mpc/io/columns/text_columns.h"
#include "mpc/io/names.h"
#include "mpc/session/session_impl.h"
#include "mpc/session/session_tables.h"

namespace mpc::python {
namespace {

using namespace nb::literals;

// The kind, the party that has it, its shape, its columns, and those of them that hold text.
using Dataset = std::tuple<std::string, int, Ints, Texts, Texts>;

std::optional<std::map<std::string, Dataset>> datasets_of(Session& session) {
  DaemonClient* daemons = session.impl().parties().daemons();
  if (daemons == nullptr) return std::nullopt;
  std::map<std::string, Dataset> all;
  for (const auto& [name, source] : list_sources(*daemons).sources) {
    all[name] = {std::array{"file", "upload", "model"}.at(source.kind()),
                 static_cast<int>(source.party()),
                 {source.shape().begin(), source.shape().end()},
                 {source.columns().begin(), source.columns().end()},
                 {source.text_columns().begin(), source.text_columns().end()}};
  }
  return all;
}

void bind_dictionary(nb::module_& module) {
  using Id = std::optional<std::int32_t>;
  nb::class_<DictionaryOptions>(module, "DictionaryOptions")
      .def(nb::init<Id, Id, Id, std::vector<std::int32_t>>(), "unk"_a.none(), "bos"_a.none(),
           "eos"_a.none(), "blocklist"_a);
  nb::class_<Dictionary>(module, "Dictionary")
      .def(nb::init<Texts, const DictionaryOptions&>())
      .def_static("from_word_list", Dictionary::from_word_list)
      .def_static("from_description",
                  [](const nb::bytes& bytes) {
                    return Dictionary::from_description({bytes.c_str(), bytes.size()});
                  })
      .def("description",
           [](const Dictionary& words) {
             const std::string bytes = words.description();
             return nb::bytes(bytes.data(), bytes.size());
           })
      .def("size", &Dictionary::size)
      .def("lookup",
           [](const Dictionary& words, const Texts& all) { return words.lookup_all(all); })
      .def("reverse_lookup", &Dictionary::reverse_lookup_all)
      .def("is_blocked", &Dictionary::is_blocked);
}

}  // namespace

void bind_tables(nb::module_& module) {
  bind_dictionary(module);
  nb::enum_<ColumnForm>(module, "Form")
      .value("values", ColumnForm::values)
      .value("complete", ColumnForm::complete)
      .value("keys", ColumnForm::keys)
      .value("categories", ColumnForm::categories);
  module.def("text_words", [] { return text_words; });
  module.def("name_key", [](const std::string& name) { return name_key(name); });
  module.def("datasets", [](Handle<Session>& open) { return open.use(datasets_of); });
  module.def("inspect_table", [](Handle<Session>& open, int owner, const File& file) {
    const TableInfo table = open.use(
        [&](Session& session) { return inspect_table(session, owner, file.path, file.format); });
    return std::tuple(table.rows, table.columns, table.text_columns);
  });
  module.def("feed_column", [](Handle<Session>& open, const Tensor& input, const File& file,
                               const std::string& column, ColumnForm form) {
    const ColumnSource source{.path = file.path,
                              .columns = {column},
                              .form = form,
                              .format = file.format,
                              .allows_missing = true};
    open.use([&](Session& session) { feed_columns(session, input, source); });
  });
}

}  // namespace mpc::python
