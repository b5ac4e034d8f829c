#include "analytics/destinations.h"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <string_view>
#include <system_error>

#include "tercet/error.h"

namespace mpc::analytics {
namespace {

namespace fs = std::filesystem;

class Destination {
 public:
  Destination(std::string_view option, const std::string& path) : option_(option), given_(path) {
    if (path.empty()) refuse("the path is empty");
    std::error_code error;
    path_ = fs::weakly_canonical(fs::absolute(path), error);
    if (error) refuse(error.message());
    if (!path_.has_filename()) path_ = path_.parent_path();
  }

  const fs::path& path() const { return path_; }

  [[noreturn]] void refuse(std::string_view cause) const {
    throw InputError(fmt::format("{} '{}': {}; choose another path", option_, given_, cause));
  }

  // Permissions do not tell the whole story, so it makes a file and removes it.
  void require_writable(const fs::path& folder) const {
    std::string probe = folder / ".tercet-XXXXXX";
    const int descriptor = mkstemp(probe.data());
    if (descriptor < 0) {
      refuse(fmt::format("cannot write in {}: {}", folder.string(),
                         std::generic_category().message(errno)));
    }
    close(descriptor);
    unlink(probe.c_str());
  }

 private:
  std::string_view option_;
  std::string given_;
  fs::path path_;
};

// The header of `write_predictions` has the row, any key, and then only predictions.
bool heads_predictions(std::string_view start) {
  std::vector<std::string> cells{""};
  bool quoted = false;
  for (const char byte : start) {
    if (byte == '"') {
      quoted = !quoted;
    } else if (quoted || (byte != ',' && byte != '\n')) {
      cells.back() += byte;
    } else if (byte == ',') {
      cells.emplace_back();
    } else {
      break;
    }
  }
  const auto is_prediction = [](const std::string& cell) {
    return cell == "prediction" || cell.starts_with("probability_");
  };
  return cells.size() > 1 && cells[0] == "row" && is_prediction(cells.back()) &&
         std::all_of(cells.begin() + 2, cells.end(), is_prediction);
}

bool holds_only_output(const fs::path& path, OutputKind kind) {
  std::string start(1 << 16, '\0');
  start.resize(static_cast<std::size_t>(
      std::ifstream(path, std::ios::binary).read(start.data(), std::ssize(start)).gcount()));
  const bool tensors = start.size() > 8 && start.substr(4, 5) == std::string_view("\0\0\0\0{", 5);
  const auto is = [kind](OutputKind one) { return kind == one || kind == OutputKind::either; };
  return fs::file_size(path) == 0 || (is(OutputKind::tensors) && tensors) ||
         (is(OutputKind::predictions) && heads_predictions(start));
}

}  // namespace

void require_model_destination(const std::string& path) {
  const Destination model("`save`", path);
  const bool exists = fs::exists(model.path());
  if (exists && !fs::is_directory(model.path()))
    model.refuse("it is a file, and a model is a folder");
  model.require_writable(exists ? model.path() : model.path().parent_path());
}

void require_output_destination(const std::string& path, OutputKind kind,
                                const std::vector<std::string>& inputs) {
  const Destination output("`output`", path);
  for (const std::string& input : inputs) {
    std::error_code missing;
    if (fs::equivalent(output.path(), input, missing) ||
        fs::equivalent(output.path().parent_path(), input, missing)) {
      output.refuse(fmt::format("it would change the input {}", input));
    }
  }
  if (path.ends_with('/')) output.refuse("it names a folder");
  if (kind == OutputKind::tensors && output.path().extension() == ".csv")
    output.refuse("these outputs are tensors and no table, so the file would hold safetensors");
  if (fs::exists(output.path())) {
    if (!fs::is_regular_file(output.path())) output.refuse("it is not a regular file");
    if (access(output.path().c_str(), W_OK) != 0) output.refuse("it is read-only");
    if (!holds_only_output(output.path(), kind)) {
      output.refuse("it exists, and is not an earlier output of this kind");
    }
  }
  output.require_writable(output.path().parent_path());
}

}  // namespace mpc::analytics
