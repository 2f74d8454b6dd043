// Holds the RTL's package and the manual to weft/registers.h.
#include <map>
#include <sstream>

#include "support/files.h"
#include "weft/registers.h"

namespace weft_test {
namespace {

using ::testing::ContainsRegex;
using ::testing::HasSubstr;

// Each field's first bit and width.
using Fields = std::map<std::string, std::pair<int, int>>;

struct Record {
  std::string name, title;
  int words;
  Fields fields;
};

#define FIELD(name, first, bits) {#name, {first, bits}},
#define RECORD(name, NAME, words) {#name, #NAME, words, {WEFT_##NAME##_FIELDS(FIELD)}},
#define CONSTANT(name, value) {#name, value},

std::vector<Record> Records() { return {WEFT_RECORDS(RECORD)}; }

std::string Source(const std::string &path) {
  const Bytes bytes = ReadFile(WEFT_SOURCE_DIR "/" + path);
  return {bytes.begin(), bytes.end()};
}

// MAC_CYCLES becomes MacCycles.
std::string CamelCase(const std::string &name) {
  std::string camel;
  for (size_t i = 0; i < name.size(); i++) {
    if (name[i] != '_') {
      camel += i == 0 || name[i - 1] == '_' ? name[i] : static_cast<char>(std::tolower(name[i]));
    }
  }
  return camel;
}

std::string Hex(unsigned value, int digits) {
  std::ostringstream text;
  text << std::hex << std::setfill('0') << std::setw(digits) << value;
  return text.str();
}

// A packed struct lists its members from the top bit down.
Fields StructFields(const std::string &package, const Record &record) {
  const size_t end = package.find("} " + record.name + "_t;");
  const size_t start = package.rfind('{', end) + 1;
  std::istringstream members(package.substr(start, end - start));
  Fields fields;
  int first = 32 * record.words;
  for (std::string type, name; members >> type >> name;) {
    const int bits = name[0] == '[' ? std::stoi(name.substr(1)) + 1 : 1;
    if (name[0] == '[') {
      members >> name;
    }
    first -= bits;
    if (name.rfind("unused", 0) != 0) {
      fields[name.substr(0, name.size() - 1)] = {first, bits};
    }
  }
  EXPECT_EQ(first, 0) << record.name;
  return fields;
}

// Rows of the form "| word | high:low | `name` |" under the record's heading.
Fields TableFields(const std::string &manual, const Record &record) {
  const size_t start = manual.find("|---", manual.find("### " + record.title + "\n"));
  std::istringstream rows(manual.substr(start, manual.find("\n\n", start) - start));
  Fields fields;
  std::string row;
  std::getline(rows, row);
  while (std::getline(rows, row)) {
    std::string bar, word, bits, name;
    std::istringstream(row) >> bar >> word >> bar >> bits >> bar >> name;
    const int low = std::stoi(bits.substr(bits.find(':') + 1));
    fields[name.substr(1, name.size() - 2)] = {32 * std::stoi(word) + low,
                                               std::stoi(bits) - low + 1};
  }
  return fields;
}

TEST(RegisterMap, FieldsAgree) {
  const std::string package = Source("rtl/engine/weft_engine_pkg.sv");
  const std::string manual = Source("docs/accelerator.md");
  for (const Record &record : Records()) {
    EXPECT_EQ(StructFields(package, record), record.fields) << record.name;
    EXPECT_EQ(TableFields(manual, record), record.fields) << record.name;
  }
}

TEST(RegisterMap, ConstantsAgree) {
  using Constants = std::map<std::string, unsigned>;
  const std::string package = Source("rtl/engine/weft_engine_pkg.sv");
  const std::string manual = Source("docs/accelerator.md");
  for (const auto &[name, offset] : Constants{WEFT_REGISTERS(CONSTANT)}) {
    EXPECT_THAT(package, ContainsRegex("Register" + CamelCase(name) + " += 8'h" + Hex(offset, 2)));
    EXPECT_THAT(manual, HasSubstr("| 0x" + Hex(offset, 2) + " | `" + name + "` |"));
  }
  for (const auto &[name, value] : Constants{WEFT_RESULTS(CONSTANT)}) {
    EXPECT_THAT(package, HasSubstr("Result" + CamelCase(name) + " = 4'h" + Hex(value, 1) + ";"));
    EXPECT_THAT(manual, HasSubstr("| " + std::to_string(value) + " | `" + name + "` |"));
  }
  for (const auto &[name, value] : Constants{WEFT_OPCODES(CONSTANT)}) {
    EXPECT_THAT(package, HasSubstr("Opcode" + CamelCase(name) + " = 3'h" + Hex(value, 1) + ";"));
    EXPECT_THAT(manual, HasSubstr("| " + std::to_string(value) + " | `" + name + "` |"));
  }
  EXPECT_THAT(package, HasSubstr("AcceleratorId = 32'h" + Hex(WEFT_ACCELERATOR_ID, 8)));
  EXPECT_THAT(manual, HasSubstr("0x" + Hex(WEFT_ACCELERATOR_ID, 8)));
  EXPECT_THAT(package, HasSubstr("MaxTaps = " + std::to_string(WEFT_MAX_TAPS) + ";"));
  EXPECT_THAT(package, HasSubstr("DrainCycles = " + std::to_string(WEFT_DRAIN_CYCLES) + ";"));
}

TEST(RegisterMap, PackingCutsEachFieldToItsBits) {
  const weft_filter_record record = {0x80000001, 0xffffffff, 0xfffffff7, 0x1ab};
  uint32_t words[WEFT_FILTER_WORDS];
  weft_pack_filter(&record, words);
  EXPECT_THAT(words, ::testing::ElementsAre(0x80000001, 0x7fffffff, 0xab37));
  EXPECT_EQ(weft_unpack_filter(words).shift, 0x37U);
}

}  // namespace
}  // namespace weft_test
