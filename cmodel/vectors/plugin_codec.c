#include "weft/plugin_codec.h"

#include <dlfcn.h>
#include <stdio.h>

#include "graph/memory.h"
#include "weft/limits.h"

enum { MAX_NAME = 31, MAX_STATUS = 255 };

static weft_status check_entry(const char *path, const weft_plugin *entry, weft_error *error) {
  static const char NAME_CHARACTERS[] =
      "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-_.";
  if (entry == NULL) {
    return WEFT_FAIL(error, WEFT_ERR_FORMAT, "%s is not a plug-in: it has no weft_plugin_entry",
                     path);
  }
  if (entry->abi != WEFT_PLUGIN_ABI) {
    return WEFT_FAIL(error, WEFT_ERR_UNSUPPORTED, "%s has plug-in interface %u, and weft has %d",
                     path, entry->abi, WEFT_PLUGIN_ABI);
  }
  const size_t length = entry->name != NULL ? strspn(entry->name, NAME_CHARACTERS) : 0;
  if (length == 0 || length > MAX_NAME || entry->name[length] != '\0') {
    return WEFT_FAIL(error, WEFT_ERR_FORMAT,
                     "%s: a plug-in's name is 1 to %d letters, digits, '-', '_' or '.'", path,
                     MAX_NAME);
  }
  if (entry->bound == NULL || entry->encode == NULL || entry->decode == NULL) {
    return WEFT_FAIL(error, WEFT_ERR_FORMAT, "%s lacks bound, encode or decode", path);
  }
  return WEFT_OK;
}

weft_status weft_plugin_load(const char *path, const weft_plugin **plugin, weft_error *error) {
  // Given a bare name, dlopen would search the system's folders instead of the current one.
  char local[FILENAME_MAX];
  snprintf(local, sizeof local, "./%s", path);
  void *library = dlopen(strchr(path, '/') != NULL ? path : local, RTLD_NOW | RTLD_LOCAL);
  if (library == NULL) {
    return WEFT_FAIL(error, WEFT_ERR_IO, "cannot load the plug-in %s", dlerror());
  }
  const weft_plugin *entry = (const weft_plugin *)dlsym(library, "weft_plugin_entry");
  WEFT_TRY(check_entry(path, entry, error));
  *plugin = entry;
  return WEFT_OK;
}

bool weft_plugin_descriptor_legal(const weft_descriptor *descriptor) {
  // The rules that all schemes share are those of a raw stream in each region.
  weft_descriptor raw = *descriptor;
  raw.scheme = WEFT_SCHEME_RAW;
  raw.parameter_count = 0;
  raw.region_count = 1;
  bool legal = descriptor->scheme == WEFT_SCHEME_PLUGIN && descriptor->region_count >= 1 &&
               descriptor->region_count <= WEFT_PLUGIN_MAX_REGIONS &&
               descriptor->parameter_count >= 1 &&
               descriptor->parameter_count <= 1 + WEFT_PLUGIN_MAX_PARAMETERS;
  for (unsigned r = 0; legal && r < descriptor->region_count; r++) {
    raw.regions[0] = descriptor->regions[r];
    legal = weft_descriptor_legal(&raw);
  }
  const uint32_t columns = descriptor->parameters[0];
  return legal && columns > 0 && columns % (1U << descriptor->subset_log2) == 0 &&
         weft_descriptor_positions(descriptor) % columns == 0;
}

static weft_stream_status open_stream(const weft_descriptor *descriptor, weft_memory memory,
                                      weft_plugin_shape *shape, weft_plugin_stream *stream) {
  if (!weft_plugin_descriptor_legal(descriptor)) {
    return WEFT_STREAM_BAD_DESCRIPTOR;
  }
  shape->columns = descriptor->parameters[0];
  shape->rows = weft_descriptor_positions(descriptor) / shape->columns;
  shape->subset_size = (size_t)1 << descriptor->subset_log2;
  memset(stream, 0, sizeof *stream);
  stream->region_count = descriptor->region_count;
  stream->parameter_count = descriptor->parameter_count - 1U;
  memcpy(stream->parameters, descriptor->parameters + 1, 4 * (size_t)stream->parameter_count);
  for (unsigned r = 0; r < descriptor->region_count; r++) {
    const weft_region *region = &descriptor->regions[r];
    const uint64_t offset = region->bytes > 0 ? (uint64_t)region->address - memory.base : 0;
    if (offset > memory.size || region->bytes > memory.size - offset) {
      return WEFT_STREAM_BUS_ERROR;
    }
    stream->regions[r].bytes = memory.bytes + offset;
    stream->regions[r].size = region->bytes;
  }
  return WEFT_STREAM_OK;
}

unsigned weft_plugin_decode(const weft_plugin *plugin, const weft_descriptor *descriptor,
                            weft_memory memory, int8_t *deltas) {
  weft_plugin_shape shape;
  weft_plugin_stream stream;
  const weft_stream_status opened = open_stream(descriptor, memory, &shape, &stream);
  if (opened != WEFT_STREAM_OK) {
    return opened;
  }
  const unsigned status = (unsigned)plugin->decode(&shape, &stream, deltas);
  return status < MAX_STATUS ? status : (unsigned)MAX_STATUS;
}

void weft_plugin_explain(const weft_plugin *plugin, const weft_descriptor *descriptor,
                         weft_memory memory, size_t position, char *text, size_t size) {
  weft_plugin_shape shape;
  weft_plugin_stream stream;
  text[0] = '\0';
  if (plugin->explain != NULL &&
      open_stream(descriptor, memory, &shape, &stream) == WEFT_STREAM_OK) {
    plugin->explain(&shape, &stream, position, text, size);
    text[size - 1] = '\0';
  }
}

static weft_status describe(const weft_plugin_shape *shape, const weft_plugin_stream *stream,
                            weft_descriptor *descriptor, weft_error *error) {
  if (stream->region_count == 0 || stream->region_count > WEFT_PLUGIN_MAX_REGIONS ||
      stream->parameter_count > WEFT_PLUGIN_MAX_PARAMETERS) {
    return WEFT_FAIL(error, WEFT_ERR_FORMAT, "encode gave %u regions and %u parameters",
                     stream->region_count, stream->parameter_count);
  }
  memset(descriptor, 0, sizeof *descriptor);
  descriptor->version = WEFT_STREAM_VERSION;
  descriptor->scheme = WEFT_SCHEME_PLUGIN;
  while ((size_t)1 << descriptor->subset_log2 < shape->subset_size) {
    descriptor->subset_log2++;
  }
  descriptor->subsets = (uint32_t)(shape->rows * shape->columns / shape->subset_size);
  descriptor->parameter_count = (uint8_t)(1 + stream->parameter_count);
  descriptor->parameters[0] = (uint32_t)shape->columns;
  memcpy(descriptor->parameters + 1, stream->parameters, 4 * (size_t)stream->parameter_count);
  for (unsigned r = 0; r < stream->region_count; r++) {
    if (stream->regions[r].size > WEFT_MAX_POSITIONS) {
      return WEFT_FAIL(error, WEFT_ERR_LIMIT, "region %u is past the limit of 512 MiB", r);
    }
    descriptor->regions[r].address = (uint32_t)weft_region_bytes(descriptor);
    descriptor->regions[r].bytes = (uint32_t)stream->regions[r].size;
    descriptor->region_count++;
  }
  return WEFT_OK;
}

static weft_status gather(const weft_plugin_stream *stream, const weft_descriptor *descriptor,
                          const uint8_t *scratch, size_t bound, uint8_t **bytes,
                          weft_error *error) {
  *bytes = (uint8_t *)weft_allocate(weft_region_bytes(descriptor), 1);
  if (*bytes == NULL) {
    return WEFT_OUT_OF_MEMORY(error);
  }
  for (unsigned r = 0; r < stream->region_count; r++) {
    const weft_plugin_region *region = &stream->regions[r];
    const uintptr_t offset = region->size > 0 ? (uintptr_t)region->bytes - (uintptr_t)scratch : 0;
    if (offset > bound || region->size > bound - offset) {
      return WEFT_FAIL(error, WEFT_ERR_FORMAT, "region %u lies outside the %zu bytes of its bound",
                       r, bound);
    }
    memcpy(*bytes + descriptor->regions[r].address, scratch + offset, region->size);
  }
  return WEFT_OK;
}

static weft_status confirm(const weft_plugin *plugin, const weft_descriptor *descriptor,
                           const uint8_t *bytes, const int8_t *deltas, int8_t *decoded,
                           weft_error *error) {
  const size_t positions = weft_descriptor_positions(descriptor);
  // A delta that decode leaves unwritten must not pass for a right one.
  for (size_t i = 0; i < positions; i++) {
    decoded[i] = (int8_t)~deltas[i];
  }
  const weft_memory memory = {bytes, weft_region_bytes(descriptor), 0};
  const unsigned status = weft_plugin_decode(plugin, descriptor, memory, decoded);
  if (status != 0) {
    return WEFT_FAIL(error, WEFT_ERR_FORMAT, "decode gives status %u for what encode wrote",
                     status);
  }
  for (size_t i = 0; i < positions; i++) {
    if (decoded[i] != deltas[i]) {
      return WEFT_FAIL(error, WEFT_ERR_FORMAT, "delta %zu is encoded from %d and decoded to %d", i,
                       deltas[i], decoded[i]);
    }
  }
  return WEFT_OK;
}

// `scratch` has `bound` bytes and then one for each delta.
static weft_status encode(const weft_plugin *plugin, const weft_plugin_shape *shape,
                          const int8_t *deltas, uint8_t *scratch, size_t bound, uint8_t **bytes,
                          weft_descriptor *descriptor, weft_error *error) {
  weft_plugin_stream stream;
  memset(&stream, 0, sizeof stream);
  const int refusal = plugin->encode(shape, deltas, scratch, &stream);
  if (refusal != 0) {
    return WEFT_FAIL(error, WEFT_ERR_UNSUPPORTED, "encode refuses a matrix of %zux%zu (it gave %d)",
                     shape->rows, shape->columns, refusal);
  }
  WEFT_TRY(describe(shape, &stream, descriptor, error));
  WEFT_TRY(gather(&stream, descriptor, scratch, bound, bytes, error));
  return confirm(plugin, descriptor, *bytes, deltas, (int8_t *)scratch + bound, error);
}

weft_status weft_plugin_encode(const weft_plugin *plugin, const weft_plugin_shape *shape,
                               const int8_t *deltas, uint8_t **bytes, weft_descriptor *descriptor,
                               weft_error *error) {
  *bytes = NULL;
  const size_t bound = plugin->bound(shape);
  weft_status status = WEFT_FAIL(error, WEFT_ERR_LIMIT, "its bound is past the limit of 4 GiB");
  if (bound <= WEFT_MAX_IMAGE_BYTES) {
    uint8_t *scratch = (uint8_t *)weft_allocate(bound + shape->rows * shape->columns, 1);
    status = scratch != NULL
                 ? encode(plugin, shape, deltas, scratch, bound, bytes, descriptor, error)
                 : WEFT_OUT_OF_MEMORY(error);
    free(scratch);
  }
  if (status != WEFT_OK) {
    free(*bytes);
    *bytes = NULL;
    weft_error_prefix(error, "plug-in %s", plugin->name);
  }
  return status;
}
