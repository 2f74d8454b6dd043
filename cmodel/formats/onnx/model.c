// protobuf-c copies every bytes field and recurses as deep as a file nests. So it is given a
// skeleton of the file, of bounded depth, in which each raw_data is a reference to the real one.
#include "formats/onnx/model.h"

#include <stdlib.h>
#include <string.h>

#include "weft/onnx.h"

enum {
  MAX_DEPTH = 100,  // as in protobuf's own parsers
  MAX_IR_VERSION = 63,
  MAX_MESSAGES = 1 << 23,
  LENGTH_BYTES = 5,  // lengths are padded, so that one can be written after its message
  VARINT_BYTES = 10,
};

void *weft_onnx_allocate(weft_onnx_model *model, size_t count, size_t size) {
  return weft_arena_allocate(&model->arena, count, size);
}

static void *allocate_for_protobuf(void *model, size_t size) {
  return weft_onnx_allocate(model, 1, size);
}

static void keep_until_closed(void *model, void *pointer) {
  (void)model;
  (void)pointer;
}

typedef struct {
  const uint8_t *next, *end;
} span;

typedef struct {
  uint64_t number;
  ProtobufCWireType type;
  span whole, key, payload;
} wire_field;

static bool read_varint(span *from, uint64_t *value) {
  *value = 0;
  for (int i = 0; i < VARINT_BYTES && from->next < from->end; i++) {
    const uint8_t byte = *from->next++;
    *value |= (uint64_t)(byte & 0x7F) << (7 * i);
    if (byte < 0x80) {
      return true;
    }
  }
  return false;
}

static bool read_field(span *from, wire_field *field) {
  const uint8_t *start = from->next;
  uint64_t key = 0;
  uint64_t length = 0;
  if (!read_varint(from, &key) || key < 8 || key > UINT32_MAX) {
    return false;
  }
  *field = (wire_field){.number = key >> 3, .type = key & 7, .key = {start, from->next}};
  if (field->type == PROTOBUF_C_WIRE_TYPE_64BIT || field->type == PROTOBUF_C_WIRE_TYPE_32BIT) {
    length = field->type == PROTOBUF_C_WIRE_TYPE_64BIT ? 8 : 4;
  } else if (field->type > PROTOBUF_C_WIRE_TYPE_LENGTH_PREFIXED || !read_varint(from, &length)) {
    return false;
  } else if (field->type == PROTOBUF_C_WIRE_TYPE_VARINT) {
    length = 0;
  }
  if (length > (uint64_t)(from->end - from->next)) {
    return false;
  }
  field->payload = (span){from->next, from->next + length};
  from->next += length;
  field->whole = (span){start, from->next};
  return true;
}

bool weft_is_onnx(const void *bytes, size_t size) {
  // There is no magic number, but every writer starts with a small ir_version, and goes on
  // with a later field that is a number, a string or a message.
  const uint8_t *start = bytes;
  return size > 2 && start[0] == 0x08 && start[1] <= MAX_IR_VERSION && start[2] >= 0x10 &&
         (start[2] & 5) == 0;
}

// Only measures while `bytes` is NULL.
typedef struct {
  uint8_t *bytes;
  size_t size, messages;
} skeleton;

static void append(skeleton *out, const void *bytes, size_t size) {
  if (out->bytes != NULL) {
    memcpy(out->bytes + out->size, bytes, size);
  }
  out->size += size;
}

static void append_span(skeleton *out, span bytes) {
  append(out, bytes.next, (size_t)(bytes.end - bytes.next));
}

static void write_length(skeleton *out, size_t at) {
  const size_t length = out->size - at - LENGTH_BYTES;
  for (int i = 0; out->bytes != NULL && i < LENGTH_BYTES; i++) {
    out->bytes[at + i] = (uint8_t)((length >> (7 * i) & 0x7F) | (i + 1 < LENGTH_BYTES ? 0x80 : 0));
  }
}

static bool is_raw_data(const ProtobufCMessageDescriptor *message,
                        const ProtobufCFieldDescriptor *field) {
  return message == &onnx__tensor_proto__descriptor &&
         field->offset == offsetof(Onnx__TensorProto, raw_data);
}

static const ProtobufCFieldDescriptor *tensor_field(const char *name) {
  return protobuf_c_message_descriptor_get_field_by_name(&onnx__tensor_proto__descriptor, name);
}

// A tensor's one packed run of floats or doubles has the bytes that raw_data would have, and is
// read as that. Returns its field's number, or 0.
static uint64_t field_like_raw_data(span tensor) {
  const uint32_t floats = tensor_field("float_data")->id;
  const uint32_t doubles = tensor_field("double_data")->id;
  const uint32_t raw = tensor_field("raw_data")->id;
  const uint32_t data_type = tensor_field("data_type")->id;
  uint64_t type = 0;
  wire_field run = {0};
  for (wire_field field; read_field(&tensor, &field);) {
    if (field.number == data_type) {
      read_varint(&(span){field.key.end, field.whole.end}, &type);
    } else if (field.number == floats || field.number == doubles || field.number == raw) {
      if (run.number != 0 || field.type != PROTOBUF_C_WIRE_TYPE_LENGTH_PREFIXED) {
        return 0;
      }
      run = field;
    }
  }
  const uint32_t fitting = type == WEFT_ONNX_FLOAT    ? floats
                           : type == WEFT_ONNX_DOUBLE ? doubles
                                                      : 0;
  return run.number == fitting ? fitting : 0;
}

// NOLINTNEXTLINE(misc-no-recursion): bounded by MAX_DEPTH
static weft_status copy_message(span from, const ProtobufCMessageDescriptor *message, int depth,
                                skeleton *out, weft_error *error) {
  if (depth > MAX_DEPTH) {
    return WEFT_FAIL(error, WEFT_ERR_LIMIT, "the ONNX file nests more than %d deep", MAX_DEPTH);
  }
  if (++out->messages > MAX_MESSAGES) {
    return WEFT_FAIL(error, WEFT_ERR_LIMIT, "the ONNX file has over %d records", MAX_MESSAGES);
  }
  const uint64_t like_raw =
      message == &onnx__tensor_proto__descriptor ? field_like_raw_data(from) : 0;
  while (from.next < from.end) {
    wire_field field;
    if (!read_field(&from, &field)) {
      return WEFT_FAIL(error, WEFT_ERR_FORMAT, "the ONNX file is damaged or cut short");
    }
    const ProtobufCFieldDescriptor *known =
        field.number == like_raw
            ? tensor_field("raw_data")
            : protobuf_c_message_descriptor_get_field(message, (unsigned)field.number);
    if (known == NULL || field.type != PROTOBUF_C_WIRE_TYPE_LENGTH_PREFIXED ||
        (known->type != PROTOBUF_C_TYPE_MESSAGE && !is_raw_data(message, known))) {
      append_span(out, field.whole);
      continue;
    }
    if (field.number == like_raw) {
      append(out, &(uint8_t){(uint8_t)(known->id << 3 | field.type)}, 1);
    } else {
      append_span(out, field.key);
    }
    const size_t length_at = out->size;
    out->size += LENGTH_BYTES;
    if (known->type == PROTOBUF_C_TYPE_MESSAGE) {
      WEFT_TRY(copy_message(field.payload, known->descriptor, depth + 1, out, error));
    } else {
      append(out, &field.payload, sizeof field.payload);
    }
    write_length(out, length_at);
  }
  return WEFT_OK;
}

static bool is_identifier(const ProtobufCFieldDescriptor *field) {
  static const char *const names[] = {"name", "op_type", "domain", "key", "value"};
  for (size_t i = 0; i < sizeof names / sizeof *names; i++) {
    if (field->type == PROTOBUF_C_TYPE_STRING && strcmp(field->name, names[i]) == 0) {
      return true;
    }
  }
  return false;
}

// Follows the skeleton's references, and gives absent identifiers the empty string.
// NOLINTNEXTLINE(misc-no-recursion): bounded by MAX_DEPTH
static void finish_message(ProtobufCMessage *message) {
  const ProtobufCMessageDescriptor *type = message->descriptor;
  for (unsigned f = 0; f < type->n_fields; f++) {
    const ProtobufCFieldDescriptor *field = &type->fields[f];
    void *member = (char *)message + field->offset;
    const void *quantifier = (char *)message + field->quantifier_offset;
    if ((field->flags & PROTOBUF_C_FIELD_FLAG_ONEOF) &&
        *(const uint32_t *)quantifier != field->id) {
      continue;
    }
    if (field->type == PROTOBUF_C_TYPE_MESSAGE) {
      const bool repeated = field->label == PROTOBUF_C_LABEL_REPEATED;
      ProtobufCMessage **children = repeated ? *(ProtobufCMessage ***)member : member;
      const size_t count = repeated ? *(const size_t *)quantifier : *children != NULL;
      for (size_t i = 0; i < count; i++) {
        finish_message(children[i]);
      }
    } else if (is_raw_data(type, field) && ((ProtobufCBinaryData *)member)->len == sizeof(span)) {
      ProtobufCBinaryData *data = member;
      span real;
      memcpy(&real, data->data, sizeof real);
      *data = (ProtobufCBinaryData){(size_t)(real.end - real.next), (uint8_t *)real.next};
    } else if (is_identifier(field) && *(char **)member == NULL) {
      *(const char **)member = "";
    }
  }
}

static weft_status unpack(span file, weft_onnx_model *model, weft_error *error) {
  skeleton measured = {0};
  WEFT_TRY(copy_message(file, &onnx__model_proto__descriptor, 0, &measured, error));
  skeleton out = {.bytes = malloc(measured.size + 1)};
  if (out.bytes == NULL) {
    return WEFT_OUT_OF_MEMORY(error);
  }
  ProtobufCAllocator allocator = {allocate_for_protobuf, keep_until_closed, model};
  if (copy_message(file, &onnx__model_proto__descriptor, 0, &out, error) == WEFT_OK) {
    model->proto = onnx__model_proto__unpack(&allocator, out.size, out.bytes);
  }
  free(out.bytes);
  if (model->proto == NULL || model->proto->graph == NULL ||
      (uint64_t)model->proto->ir_version > MAX_IR_VERSION) {
    return WEFT_FAIL(error, WEFT_ERR_FORMAT, "the ONNX file is damaged or has no graph");
  }
  finish_message(&model->proto->base);
  return WEFT_OK;
}

weft_status weft_onnx_open(const void *bytes, size_t size, const char *path, weft_onnx_model *model,
                           weft_error *error) {
  *model = (weft_onnx_model){.path = path};
  const weft_status status = unpack((span){bytes, (const uint8_t *)bytes + size}, model, error);
  if (status != WEFT_OK) {
    weft_onnx_close(model);
    return status;
  }
  for (size_t i = 0; i < model->proto->n_opset_import; i++) {
    const Onnx__OperatorSetIdProto *set = model->proto->opset_import[i];
    if (weft_onnx_default_domain(set->domain)) {
      model->opset = set->version;
    }
  }
  return WEFT_OK;
}

void weft_onnx_close(weft_onnx_model *model) {
  for (weft_onnx_external *data = model->externals; data != NULL; data = data->next) {
    weft_file_unmap(&data->file);
  }
  weft_arena_free(&model->arena);
  *model = (weft_onnx_model){0};
}
