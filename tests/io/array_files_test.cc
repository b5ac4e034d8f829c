#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <cmath>
#include <limits>
#include <random>

#include "io/csv_file.h"
#include "mpc/io/arrays/safetensors.h"
#include "support/errors.h"
#include "support/files.h"
#include "support/scratch_folder.h"
#include "tercet/files.h"

namespace mpc {
namespace {

using namespace std::string_literals;
using testing::fails_with;
using Integers = std::vector<std::int64_t>;

std::string little_endian(std::uint64_t value, int bytes) {
  std::string text;
  for (int i = 0; i < bytes; ++i) text += static_cast<char>(value >> (8 * i));
  return text;
}

std::string npy_with(const std::string& header, const std::string& data, char version = 1) {
  return "\x93NUMPY"s + version + '\0' + little_endian(header.size(), version == 1 ? 2 : 4) +
         header + data;
}

std::string npy(const std::string& descr, const std::string& shape, const std::string& data,
                const std::string& fortran = "False") {
  return npy_with(
      "{'descr': " + descr + ", 'fortran_order': " + fortran + ", 'shape': " + shape + ", }   \n",
      data);
}

std::string safetensors(const std::string& header, const std::string& data) {
  return little_endian(header.size(), 8) + header + data;
}

class ArrayFiles : public ::testing::Test {
 protected:
  std::string contents() const { return read_file(path_); }

  const std::string& file(const std::string& bytes) const {
    replace_with(path_, bytes);
    return path_;
  }

  Array read(const std::string& bytes) const { return read_array(file(bytes)); }
  auto reading(const std::string& bytes) const {
    return [this, bytes] { read(bytes); };
  }
  auto reading_tensors(const std::string& bytes) const {
    return [this, bytes] { read_safetensors(file(bytes)); };
  }

  ScratchFolder folder_;
  std::string path_ = folder_.path() / "sample";
};

TEST_F(ArrayFiles, EveryDtypeIsReadInBothByteOrders) {
  const std::vector<std::tuple<std::string, std::string, Array>> big_endian{
      {"b1", "\2", 1},
      {"u1", "\xFE", 254},
      {"i1", "\xFE", -2},
      {"u2", "\xFF\xFE", 65534},
      {"i2", "\xFF\xFE", -2},
      {"u4", "\xFF\xFF\xFF\xFE", 4294967294},
      {"i4", "\xFF\xFF\xFF\xFE", -2},
      {"u8", "\x7F\xFF\xFF\xFF\xFF\xFF\xFF\xFE", std::numeric_limits<std::int64_t>::max() - 1},
      {"i8", "\x80\0\0\0\0\0\0\1"s, std::numeric_limits<std::int64_t>::min() + 1},
      {"f2", "\xC1\x00"s, -2.5},
      {"f2", "\x7B\xFF", 65504.0},
      {"f2", "\x03\xFF", 1023 * 0x1p-24},
      {"f2", "\xFC\x00"s, -HUGE_VAL},
      {"f4", "\xC0\x20\0\0"s, -2.5},
      {"f8", "\x3F\xB9\x99\x99\x99\x99\x99\x9A", 0.1}};
  for (const auto& [code, bytes, value] : big_endian) {
    EXPECT_EQ(read(npy("'>" + code + "'", "()", bytes)), value) << code;
    EXPECT_EQ(read(npy("'<" + code + "'", "()", {bytes.rbegin(), bytes.rend()})), value) << code;
  }
  EXPECT_TRUE(std::isnan(read(npy("'<f2'", "()", "\x01\x7E")).item()));
}

TEST_F(ArrayFiles, FortranOrderComesOutRowMajor) {
  EXPECT_EQ(read(npy("'|u1'", "(2, 3, 2)", "\1\7\3\11\5\13\2\10\4\12\6\14", "True")),
            Array({2, 3, 2}, Integers{1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12}));
  EXPECT_EQ(read(npy("'<f4'", "(0, 3)", "", "True")).shape(), Shape({0, 3}));
}

TEST_F(ArrayFiles, EveryVersionAndOtherWritersHeadersAreRead) {
  for (const char version : {1, 2, 3}) {
    EXPECT_EQ(
        read(npy_with(R"({"shape":(2L,),"fortran_order":False,"descr":"u1"})", "\5\6", version)),
        Array(Integers{5, 6}));
  }
  EXPECT_THAT(reading(npy_with("{}", "", 4)), fails_with<InputError>(path_, "version 4.0"));
}

TEST_F(ArrayFiles, IdxIsBigEndian) {
  EXPECT_EQ(read("\0\0\x08\2\0\0\0\1\0\0\0\2\xFF\7"s), Array({1, 2}, Integers{255, 7}));
  EXPECT_EQ(read("\0\0\x09\1\0\0\0\1\xFF"s), Array(Integers{-1}));
  EXPECT_EQ(read("\0\0\x0B\1\0\0\0\1\xFE\0"s), Array(Integers{-512}));
  EXPECT_EQ(read("\0\0\x0C\1\0\0\0\1\0\1\0\0"s), Array(Integers{65536}));
  EXPECT_EQ(read("\0\0\x0D\0\xC0\x20\0\0"s), Array(-2.5));
  EXPECT_EQ(read("\0\0\x0E\0\xC0\4\0\0\0\0\0\0"s), Array(-2.5));
}

TEST_F(ArrayFiles, GzipIsUnpackedAcrossBlocksAndMembers) {
  Integers values(300'000);
  std::string data;
  std::mt19937 random(1);
  for (std::int64_t& value : values) data += little_endian(value = random() % 1000, 4);
  const std::string plain = npy("'<i4'", "(300000,)", data);
  EXPECT_TRUE(read(plain) == Array(values));
  EXPECT_TRUE(read(gzipped(plain.substr(0, 4)) + gzipped(plain.substr(4))) == Array(values));
}

TEST_F(ArrayFiles, OtherDtypesAreRefusedByName) {
  for (const auto& [descr, name] : {std::pair{"'|O'", "Python objects"},
                                    {"[('a', '<i4')]", "structured records"},
                                    {"'<c8'", "complex"},
                                    {"'<U3'", "text"},
                                    {"'<M8[ns]'", "dates"},
                                    {"'<f16'", "long doubles"},
                                    {"'<i3'", "unknown dtype '<i3'"}}) {
    EXPECT_THAT(reading(npy(descr, "(1,)", "")), fails_with<InputError>(path_, name));
  }
  EXPECT_THAT(reading(npy("'<u8'", "()", std::string(8, '\xFF'))),
              fails_with<InputError>(path_, "2^63"));
}

TEST_F(ArrayFiles, OtherFilesAreRefusedByName) {
  EXPECT_THAT(reading(""), fails_with<InputError>(path_, "empty"));
  EXPECT_THAT(reading("a,b\n1,2\n"), fails_with<InputError>(path_, "neither"));
  EXPECT_THAT(reading("PK\3\4"), fails_with<InputError>(path_, ".npz"));
  EXPECT_THAT([&] { read_array(path_ + "x"); }, fails_with<InputError>(path_, "No such file"));
  EXPECT_THAT([&] { read_array(folder_.path()); }, fails_with<InputError>("directory"));
  for (const char* header :
       {"", "{}", "{'descr': '<f4', 'shape': ()}", "{'descr", "{'shape': (-1,)"}) {
    EXPECT_THAT(reading(npy_with(header, "")), fails_with<InputError>(path_, "malformed"));
  }
}

TEST_F(ArrayFiles, AFileCutAnywhereOrWithMoreAfterItIsRefused) {
  const std::string plain = npy("'<i2'", "(2,)", "abcd");
  for (const std::string& whole : {plain, gzipped(plain), "\0\0\x08\1\0\0\0\2ab"s}) {
    for (std::size_t size = 6; size < whole.size(); ++size) {
      EXPECT_THAT(reading(whole.substr(0, size)), fails_with<InputError>(path_, "truncated"))
          << size;
    }
    EXPECT_THAT(reading(whole + "more"), fails_with<InputError>(path_, "corrupt"));
  }
  std::string packed = gzipped(plain);
  packed[packed.size() - 8] ^= 1;
  EXPECT_THAT(reading(packed), fails_with<InputError>(path_, "gzip data is damaged"));
}

TEST_F(ArrayFiles, ALyingHeaderIsRefused) {
  const std::string claims_16_gib = npy("'<f8'", "(2147483648,)", "12345678");
  EXPECT_THAT(reading(claims_16_gib), fails_with<InputError>(path_, "truncated"));
  EXPECT_THAT(reading(gzipped(claims_16_gib)), fails_with<InputError>(path_, "truncated"));
  for (const char* shape : {"(2147483649,)", "(4294967296, 4294967296)", "(0, 65536, 65536)",
                            "(99999999999999999999999,)"}) {
    EXPECT_THAT(reading(npy("'|u1'", shape, "")), fails_with<LimitError>(path_, "2^31"));
  }
  EXPECT_THAT(reading("\x93NUMPY\2\0\xFF\xFF\xFF\xFF"s), fails_with<LimitError>(path_, "1 MiB"));
  EXPECT_THAT(reading("\0\0\x08\x41"s + std::string(260, '\0')), fails_with<LimitError>("65 axes"));
}

TEST_F(ArrayFiles, SafetensorsAreWrittenInTheNarrowestExactTypeAndAligned) {
  const std::map<std::string, Array> tensors{
      {"a", Array({1, 1}, {-2.5})}, {"b", 0.1}, {"c", Integers{-2}}};
  AtomicFile out(path_);
  write_safetensors(out, tensors);
  EXPECT_EQ(contents(), safetensors(R"({"a":{"data_offsets":[16,20],"dtype":"F32","shape":[1,1]},)"
                                    R"("b":{"data_offsets":[0,8],"dtype":"F64","shape":[]},)"
                                    R"("c":{"data_offsets":[8,16],"dtype":"I64","shape":[1]}}    )",
                                    "\x9A\x99\x99\x99\x99\x99\xB9\x3F"
                                    "\xFE\xFF\xFF\xFF\xFF\xFF\xFF\xFF"
                                    "\0\0\x20\xC0"s));
  EXPECT_EQ(read_safetensors(path_), tensors);
}

TEST_F(ArrayFiles, SafetensorsFromElsewhereAreRead) {
  const auto tensors = read_safetensors(
      file(safetensors(R"({"__metadata__":{"format":"pt"},)"
                       R"("mask":{"dtype":"BOOL","shape":[2],"data_offsets":[2,4]},)"
                       R"("none":{"dtype":"F32","shape":[0],"data_offsets":[2,2]},)"
                       R"("w":{"dtype":"BF16","shape":[],"data_offsets":[0,2]}})",
                       "\x20\xC0\1\0"s)));
  EXPECT_EQ(tensors, (std::map<std::string, Array>{
                         {"mask", Integers{1, 0}}, {"none", std::vector<double>()}, {"w", -2.5}}));
}

TEST_F(ArrayFiles, BadSafetensorsAreRefusedByName) {
  for (const auto& [fields, cause] :
       {std::pair{R"("U8","shape":[3],"data_offsets":[0,3])", "truncated"},
        {R"("U8","shape":[1],"data_offsets":[0,1])", "goes on past"},
        {R"("U8","shape":[1],"data_offsets":[1,2])", "gap"},
        {R"("U8","shape":[1],"data_offsets":[0,2])", "tensor 'w'"},
        {R"("U8","shape":[-2],"data_offsets":[0,2])", "tensor 'w'"},
        {R"("U8","shape":[2])", "tensor 'w'"},
        {R"("F8_E4M3","shape":[2],"data_offsets":[0,2])", "'F8_E4M3'"},
        {"", "not JSON"}}) {
    EXPECT_THAT(reading_tensors(safetensors(R"({"w":{"dtype":)"s + fields + "}}", "ab")),
                fails_with<InputError>(path_, cause));
  }
  EXPECT_THAT(reading_tensors("PK\3\4 a PyTorch file"),
              fails_with<InputError>("not a safetensors"));
  EXPECT_THAT(reading_tensors("\xFF\xFF\xFF\xFF\0\0\0\0{"s), fails_with<LimitError>("16 MiB"));
}

}  // namespace
}  // namespace mpc
