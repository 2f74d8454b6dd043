#include "models/models.h"

namespace weft_test {
namespace {

Bytes NpyFile(const std::string &header, const Bytes &data, uint8_t version = 1) {
  Bytes file = {0x93, 'N', 'U', 'M', 'P', 'Y', version, 0, static_cast<uint8_t>(header.size()), 0};
  file.resize(version == 1 ? 10 : 12);
  file.insert(file.end(), header.begin(), header.end());
  file.insert(file.end(), data.begin(), data.end());
  return file;
}

std::string Header(const std::string &type, const std::string &shape, bool fortran = false) {
  return "{'descr': " + type + ", 'fortran_order': " + (fortran ? "True" : "False") +
         ", 'shape': " + shape + ", }";
}

Bytes Written(const weft_array &array) {
  char *text = nullptr;
  size_t size = 0;
  FILE *file = open_memstream(&text, &size);
  const weft_status status = weft_npy_write(file, &array, Error());
  std::fclose(file);
  Bytes bytes(text, text + size);
  std::free(text);
  Must(status);
  return bytes;
}

Reals Elements(const weft_array &array) {
  Reals elements;
  for (size_t i = 0; i < weft_shape_elements(&array.shape); i++) {
    elements.push_back(weft_element(array.type, array.data, i));
  }
  return elements;
}

TEST(Npy, WritesWhatNumPyWrites) {
  Bytes data = {1, 2, 3};
  std::string header = Header("'|u1'", "(3,)");
  header.resize(117, ' ');
  EXPECT_EQ(Written({WEFT_UINT8, {1, {3}}, data.data()}), NpyFile(header + "\n", data));
}

TEST(Npy, EveryTypeAndRankComesBack) {
  weft_random random = {1};
  for (int type = WEFT_INT8; type <= WEFT_BOOL; type++) {
    for (const weft_shape &shape : {weft_shape{0}, {2, {0, 5}}, {6, {1, 2, 3, 1, 2, 11}}}) {
      const auto dtype = static_cast<weft_dtype>(type);
      Bytes data(weft_shape_elements(&shape) * weft_dtype_size(dtype));
      weft_random_fill(&random, data.data(), data.size());
      const Bytes file = Written({dtype, shape, data.data()});
      EXPECT_EQ((file.size() - data.size()) % 64, 0);
      const Array array = ParseArray(file);
      EXPECT_EQ(array.type, dtype);
      ASSERT_TRUE(weft_shape_equal(&array.shape, &shape));
      EXPECT_TRUE(std::equal(data.begin(), data.end(), static_cast<uint8_t *>(array.data)));
    }
  }
}

TEST(Npy, ReadsEveryVersionByteOrderAndLayout) {
  for (const uint8_t version : Bytes{1, 2, 3}) {
    EXPECT_EQ(Elements(ParseArray(NpyFile(Header("'>i2'", "(2,)"), {1, 2, 255, 254}, version))),
              (Reals{258, -2}));
  }
  const Bytes columns = {0, 6, 3, 9, 1, 7, 4, 10, 2, 8, 5, 11};
  EXPECT_EQ(Elements(ParseArray(NpyFile(Header("'|i1'", "(2, 2, 3)", true), columns))),
            (Reals{0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11}));
  const std::string other_writer = R"({"shape":(1L,2L),"fortran_order":False,"descr":"<u1"})";
  EXPECT_EQ(Elements(ParseArray(NpyFile(other_writer, {7, 8}))), (Reals{7, 8}));
}

TEST(Npy, NamesWhatIsWrong) {
  const auto with = [](const char *type, const char *shape) {
    return NpyFile(Header(type, shape), Bytes(8));
  };
  const std::tuple<Bytes, weft_status, const char *> cases[] = {
      {{}, WEFT_ERR_FORMAT, "empty"},
      {{'1', ',', '2'}, WEFT_ERR_FORMAT, "not a NumPy"},
      {{'P', 'K', 3, 4}, WEFT_ERR_FORMAT, ".npz"},
      {NpyFile("", {}, 4), WEFT_ERR_UNSUPPORTED, "version 4"},
      {NpyFile("{'descr': '<f4'}", {}), WEFT_ERR_FORMAT, "damaged"},
      {with("'|O'", "(1,)"), WEFT_ERR_UNSUPPORTED, "Python objects"},
      {with("[('a', '<i4')]", "(1,)"), WEFT_ERR_UNSUPPORTED, "structured"},
      {with("'<c8'", "(1,)"), WEFT_ERR_UNSUPPORTED, "dtype '<c8'"},
      {with("'<f4'", "(-1,)"), WEFT_ERR_FORMAT, "damaged"},
      {with("'<f4'", "(3,)"), WEFT_ERR_FORMAT, "8 bytes of data cannot hold 3 float32"},
      {with("'<f8'", "(1073741824, 1073741824, 1073741824)"), WEFT_ERR_FORMAT, "truncated"},
      {with("'<f4'", "(99999999999999999999,)"), WEFT_ERR_LIMIT, "dimension"},
      {with("'<f4'", "(1, 1, 1, 1, 1, 1, 1)"), WEFT_ERR_LIMIT, "6 axes"}};
  for (const auto &[file, status, cause] : cases) {
    Array array;
    EXPECT_FAILS(weft_npy_read(file.data(), file.size(), &array, Error()), status, cause);
    EXPECT_EQ(array.data, nullptr);
  }
}

TEST(Npy, SurvivesEveryTruncationAndEveryChangedByte) {
  const Bytes original = NpyFile(Header("'>i2'", "(2, 3)", true), Bytes(12), 2);
  for (size_t i = 0; i < original.size(); i++) {
    Array cut;
    const Bytes start(original.data(), original.data() + i);
    EXPECT_EQ(weft_npy_read(start.data(), i, &cut, nullptr), WEFT_ERR_FORMAT) << i;
    for (int byte = 0; byte < 256; byte++) {
      Bytes file = original;
      file[i] = static_cast<uint8_t>(byte);
      Array array;
      if (weft_npy_read(file.data(), file.size(), &array, nullptr) == WEFT_OK) {
        ASSERT_LE(Elements(array).size() * weft_dtype_size(array.type), file.size());
      }
    }
  }
}

TEST(Npy, ReportsAFailedWrite) {
  char room[16];
  FILE *file = fmemopen(room, sizeof room, "w");
  std::setbuf(file, nullptr);
  Bytes data(100);
  const weft_array array = {WEFT_INT8, {1, {100}}, data.data()};
  EXPECT_FAILS(weft_npy_write(file, &array, Error()), WEFT_ERR_IO, "cannot write");
  std::fclose(file);
}

}  // namespace
}  // namespace weft_test
