#pragma once

#include <CLI/CLI.hpp>
#include <string>
#include <vector>

// Flags that many commands have.
namespace mpc::cli {

/// CLI11 would take an empty value, as from an unset shell variable, for a flag that was left out.
template <class T>
CLI::Option* add_value(CLI::App& command, const std::string& flag, const std::string& type,
                       T& value, const std::string& help) {
  return command.add_option(flag, value, help)->type_name(type)->check([](const std::string& text) {
    return text.empty() ? "the value is empty" : "";
  });
}

/// Values with commas between them.
template <class T>
CLI::Option* add_list(CLI::App& command, const std::string& flag, const std::string& type,
                      std::vector<T>& values, const std::string& help) {
  return add_value(command, flag, type, values, help)
      ->option_text(type)
      ->delimiter(',')
      ->allow_extra_args(false);
}

inline void add_json(CLI::App& command, bool& json) {
  command.add_flag("--json", json, "Print the results as JSON");
}

}  // namespace mpc::cli
