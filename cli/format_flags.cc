#include "cli/format_flags.h"

#include <fmt/format.h>

#include <map>
#include <optional>

#include "cli/options.h"
#include "tercet/error.h"

namespace mpc::cli {
namespace {

// What `flag` says of file number `file` of `files`.
std::optional<char> stated(const std::string& flag, const std::vector<std::string>& values,
                           std::size_t file, std::size_t files) {
  if (values.empty()) return std::nullopt;
  if (values.size() != 1 && values.size() != files) {
    throw InputError(fmt::format(
        "{} is given {} times for {} file(s); give it once, or once for each file, with 'auto' for "
        "those that need none",
        flag, values.size(), files));
  }
  const std::string& value = values.at(values.size() == 1 ? 0 : file);
  if (value == "auto") return std::nullopt;
  if (flag == "--decimal") {
    if (value == "point" || value == ".") return '.';
    if (value == "comma" || value == ",") return ',';
    throw InputError(fmt::format("--decimal is '{}'; give point, comma or auto", value));
  }
  const std::map<std::string, char> named{{"comma", ','}, {"semicolon", ';'}, {"tab", '\t'},
                                          {"\\t", '\t'},  {"space", ' '},     {"none", '\0'}};
  if (named.contains(value)) return named.at(value);
  if (value.size() == 1) return value.front();
  throw InputError(fmt::format(
      "--separator is '{}'; give comma, semicolon, tab, space, none, auto or one character",
      value));
}

}  // namespace

void FormatFlags::add_to(CLI::App& command) {
  for (CLI::Option* option :
       {add_value(command, "--separator", "", separators_,
                  "Between cells: comma, semicolon, tab, space, none, auto or one character"),
        add_value(command, "--decimal", "", decimals_, "The decimal mark: point, comma or auto")}) {
    option->option_text("MARK")->allow_extra_args(false)->group(
        "For CSV files that can be read in two ways; once for all files, or once for each");
  }
}

std::vector<CsvFormat> FormatFlags::for_files(std::size_t files) const {
  if (separators_.empty() && decimals_.empty()) return {};
  std::vector<CsvFormat> formats;
  formats.reserve(files);
  for (std::size_t file = 0; file < files; ++file) {
    formats.push_back({.separator = stated("--separator", separators_, file, files),
                       .decimal = stated("--decimal", decimals_, file, files)});
  }
  return formats;
}

CsvFormat FormatFlags::for_one_file() const {
  const std::vector<CsvFormat> formats = for_files(1);
  return formats.empty() ? CsvFormat() : formats.front();
}

}  // namespace mpc::cli
