// Dictionaries.
#include "bindings/bindings.h"

namespace mpc::python {

using namespace nb::literals;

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

}  // namespace mpc::python
