#include "fuzz/mutator.h"

#include <algorithm>
#include <cstring>
#include <limits>
#include <string_view>

namespace weft_test::fuzz {
namespace {

constexpr size_t kNone = std::string::npos;

struct Span {
  size_t first, size;
};

bool IsWordCharacter(char c) {
  return std::isalnum(static_cast<unsigned char>(c)) != 0 || c == '-' || c == '.' || c == '_';
}

std::vector<Span> Tokens(const std::string &text) {
  std::vector<Span> tokens;
  std::vector<size_t> open;
  for (size_t i = 0; i < text.size(); i++) {
    const size_t first = i;
    const char c = text[i];
    if (c == '[' || c == '{' || c == '(') {
      open.push_back(i);
    } else if ((c == ']' || c == '}' || c == ')') && !open.empty()) {
      tokens.push_back({open.back(), i + 1 - open.back()});
      open.pop_back();
    } else if (c == '"' || c == '\'') {
      i = std::min(text.find(c, i + 1), text.size() - 1);
      // Changing a key only removes its value.
      if (text[i + 1] != ':' || first % 4 == 0) {
        tokens.push_back({first, i + 1 - first});
      }
    } else if (IsWordCharacter(c)) {
      while (IsWordCharacter(text[i + 1])) {
        i++;
      }
      tokens.push_back({first, i + 1 - first});
    }
  }
  return tokens;
}

struct Field {
  uint64_t key, number;
  std::string bytes;
};

enum WireType : uint8_t { kVarint = 0, kFixed64 = 1, kDelimited = 2, kFixed32 = 5 };

bool TakeVarint(std::string_view &rest, uint64_t &value) {
  value = 0;
  for (int shift = 0; shift < 64 && !rest.empty(); shift += 7) {
    const auto byte = static_cast<uint8_t>(rest.front());
    rest.remove_prefix(1);
    value |= static_cast<uint64_t>(byte & 127) << shift;
    if (byte < 128) {
      return true;
    }
  }
  return false;
}

void PutVarint(std::string &out, uint64_t value) {
  do {
    out += static_cast<char>((value & 127) | (value > 127 ? 128 : 0));
    value >>= 7;
  } while (value != 0);
}

// None unless the bytes are a whole message.
std::vector<Field> FieldsOf(std::string_view rest) {
  std::vector<Field> fields;
  while (!rest.empty()) {
    Field field = {};
    if (!TakeVarint(rest, field.key) || field.key < 8) {
      return {};
    }
    const uint64_t type = field.key & 7;
    field.number = type == kFixed32 ? 4 : 8;
    if (type != kFixed32 && type != kFixed64 &&
        ((type != kVarint && type != kDelimited) || !TakeVarint(rest, field.number))) {
      return {};
    }
    if (type != kVarint) {
      if (field.number > rest.size()) {
        return {};
      }
      field.bytes = rest.substr(0, field.number);
      rest.remove_prefix(field.number);
    }
    fields.push_back(std::move(field));
  }
  return fields;
}

std::string MessageOf(const std::vector<Field> &fields) {
  std::string message;
  for (const Field &field : fields) {
    PutVarint(message, field.key);
    if ((field.key & 7) == kVarint || (field.key & 7) == kDelimited) {
      PutVarint(message, (field.key & 7) == kVarint ? field.number : field.bytes.size());
    }
    message += field.bytes;
  }
  return message;
}

}  // namespace

std::string Bundle(const Files &files) {
  std::string input;
  for (const File &file : files) {
    input += "<<<" + file.name + ">>>\n" + file.content;
  }
  return input;
}

Files Unbundle(const std::string &input) {
  Files files;
  for (size_t start = input.find("<<<"), end = 0;
       start != kNone && (end = input.find(">>>\n", start)) != kNone;) {
    const std::string name = input.substr(start + 3, end - start - 3);
    start = input.find("<<<", end);
    if (!name.empty() && name.size() < 100 && name[0] != '.' &&
        std::all_of(name.begin(), name.end(), IsWordCharacter)) {
      files.push_back({name, input.substr(end + 4, start - end - 4)});
    }
  }
  return files;
}

int64_t Mutator::Integer(int64_t old) {
  const auto step = static_cast<uint64_t>(weft_random_range(&random_, -2, 2));
  switch (Below(8)) {
    case 0:
    case 1:
      return static_cast<int64_t>(old + step);
    case 2:
      return static_cast<int64_t>((UINT64_C(1) << Below(34)) - Below(2));
    case 3: {
      const int64_t ends[] = {INT32_MIN, INT32_MAX, UINT32_MAX, INT64_MIN, INT64_MAX, 65535};
      return ends[Below(std::size(ends))];
    }
    case 4:
      return weft_random_range(&random_, -130, 260);
    default:
      return weft_random_range(&random_, -2, 12);
  }
}

void Mutator::Blind(std::string &bytes) {
  if (blind_) {
    blind_(bytes);
  } else if (!bytes.empty() && Percent(80)) {
    bytes[Below(bytes.size())] = static_cast<char>(Below(256));
  } else {
    bytes.resize(Below(bytes.size() + 2));
  }
}

void Mutator::Binary(std::string &bytes, size_t alignment) {
  const size_t width = Percent(70) ? 4 : Percent(70) ? 1 : 8;
  if (bytes.size() < width || Percent(20)) {
    Blind(bytes);
    return;
  }
  const size_t step = std::min(width, alignment);
  char *place = &bytes[Below(bytes.size() - width + 1) / step * step];
  int64_t value = 0;
  std::memcpy(&value, place, width);
  value = Integer(value);
  if (Percent(15)) {
    using Limits = std::numeric_limits<float>;
    const float reals[] = {Limits::quiet_NaN(),
                           Limits::infinity(),
                           Limits::max(),
                           1e-20F,
                           1e9F,
                           Limits::denorm_min(),
                           Limits::lowest(),
                           -1,
                           0.5F,
                           3};
    std::memcpy(&value, &reals[Below(std::size(reals))], sizeof(float));
  }
  std::memcpy(place, &value, width);
}

void Mutator::Text(std::string &text) {
  const std::vector<Span> tokens = Tokens(text);
  if (tokens.empty() || Percent(15)) {
    Blind(text);
    return;
  }
  const Span span = tokens[Below(tokens.size())];
  std::string token = text.substr(span.first, span.size);
  const size_t choice = Below(10);
  if (choice < 6 && std::isdigit(static_cast<unsigned char>(token.back())) != 0) {
    token = std::to_string(Integer(std::strtoll(token.c_str(), nullptr, 10)));
  } else if (choice < 3) {
    Blind(token);
  } else if (choice < 8) {
    const Span other = tokens[Below(tokens.size())];
    token = text.substr(other.first, other.size);
  } else if (choice == 8) {
    const char *const values[] = {"null", "true", "[]", "{}", "\"\"", "1e308", "1e-308", "-0.5"};
    token = values[Below(std::size(values))];
  } else if (token[0] == '"') {
    token.insert(1, 1 << Below(11), 'w');
  } else {
    token += ", " + token;
  }
  text.replace(span.first, span.size, token);
}

void Mutator::Protobuf(std::string &message, const std::vector<std::string> &words) {
  std::vector<Field> fields = FieldsOf(message);
  if (fields.empty()) {
    Blind(message);
    return;
  }
  // Of two fields the longer, which has more to change.
  const size_t at = std::max(Below(fields.size()), Below(fields.size()), [&](size_t a, size_t b) {
    return fields[a].bytes.size() > 100 ? false : fields[b].bytes.size() > 100;
  });
  Field field = fields[at];
  const bool is_name =
      !field.bytes.empty() && std::all_of(field.bytes.begin(), field.bytes.end(), IsWordCharacter);
  if (Percent(4)) {
    fields.erase(fields.begin() + static_cast<ptrdiff_t>(at));
  } else if (Percent(5)) {
    field.key = Percent(70) ? field.key : (1 + Below(14)) << 3 | (field.key & 7);
    fields.insert(fields.begin() + static_cast<ptrdiff_t>(Below(fields.size() + 1)), field);
  } else if ((field.key & 7) == kVarint) {
    fields[at].number = Integer(static_cast<int64_t>(field.number));
  } else if (is_name && Percent(90)) {
    fields[at].bytes = field.bytes.size() > 3 || Percent(10)
                           ? words[Below(words.size())]
                           : "ct"[Below(2)] + std::to_string(Below(12));
  } else if (FieldsOf(field.bytes).empty() || Percent(2)) {
    Binary(fields[at].bytes, 4);
  } else {
    Protobuf(fields[at].bytes, words);
  }
  message = MessageOf(fields);
}

void Mutator::OneFile(std::string &input, const std::function<void(File &)> &change) {
  Files files = Unbundle(input);
  if (files.empty() || Percent(2)) {
    Blind(input);
    return;
  }
  // The first file is the one that describes the others.
  change(files[Percent(40) ? 0 : Below(files.size())]);
  input = Bundle(files);
}

}  // namespace weft_test::fuzz
