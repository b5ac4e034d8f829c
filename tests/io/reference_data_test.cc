#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <nlohmann/json.hpp>

#include "io/csv_file.h"
#include "mpc/io/columns/columns.h"
#include "mpc/io/csv/numbers.h"
#include "mpc/io/csv/table_reader.h"
#include "support/reference_data.h"
#include "tercet/error.h"

namespace mpc {
namespace {

// These tests need a folder with copies of csv-spectrum and of the Palmer penguins.
using mpc::testing::reference_data;

// Copies of the *_crlf files often lose their carriage returns on the way, which their JSON
// expects.
std::string original_bytes(const std::filesystem::path& path) {
  const bool crlf = path.stem().string().ends_with("_crlf");
  std::ifstream file(path, std::ios::binary);
  std::string bytes;
  for (char byte = 0; file.get(byte); bytes += byte) {
    if (crlf && byte == '\n' && !bytes.ends_with('\r')) bytes += '\r';
  }
  return bytes;
}

TEST(ReferenceData, EveryCsvSpectrumFileReadsAsItsJsonSays) {
  const std::filesystem::path folder = reference_data("csv-spectrum");
  if (!exists(folder)) GTEST_SKIP() << "TERCET_REFERENCE_DATA lacks this set";
  int files = 0;
  for (std::filesystem::path path : std::filesystem::directory_iterator(folder)) {
    if (path.extension() != ".csv") continue;
    ++files;
    const CsvFile file(original_bytes(path));
    TableReader table(file.path(), detect_layout(file.path()));
    nlohmann::json rows;
    while (table.next()) {
      nlohmann::json& row = rows.emplace_back();
      for (const std::string& name : table.columns()) row[name] = table.cell(table.find(name));
    }
    std::ifstream expected(path.replace_extension(".json"));
    EXPECT_EQ(rows.dump(), nlohmann::json::parse(expected).dump()) << path;
  }
  EXPECT_GT(files, 0);
}

TEST(ReferenceData, PenguinsHaveTheirPublishedMeanMassAndNameTheFirstGap) {
  const std::filesystem::path folder = reference_data("penguins");
  if (!exists(folder)) GTEST_SKIP() << "TERCET_REFERENCE_DATA lacks this set";
  for (const auto& [name, mass] :
       {std::pair{"penguins.csv", "body_mass_g"}, {"penguins_raw.csv", "body mass (g)"}}) {
    const ColumnSource source{folder / name, {mass}};
    EXPECT_EQ(inspect_table(source.path).rows, 344);
    EXPECT_THAT([&] { read_columns(source, {}); },
                ::testing::ThrowsMessage<InputError>(::testing::HasSubstr("row 4 (line 5)")));

    TableReader table(source.path, detect_layout(source.path));
    double sum = 0;
    for (Decimal number; table.next();) {
      if (number.read(table.cell(table.find(mass)), '.')) sum += number.real().value();
    }
    EXPECT_NEAR(sum / 342, 4201.754386, 1e-6);
  }
}

}  // namespace
}  // namespace mpc
