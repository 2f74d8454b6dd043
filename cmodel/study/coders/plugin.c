// A user's format in a shared object.
#include <stdio.h>

#include "study/coders/family.h"
#include "weft/plugin_codec.h"

static weft_status plan(coder_job *job) {
  const size_t m = (size_t)job->coder->setting;
  const weft_plugin_shape shape = {job->matrix.rows, weft_round_up(job->matrix.columns, m), m};
  const bool whole = shape.columns == job->matrix.columns;
  int8_t *padded = whole ? NULL : coder_pad(&job->matrix, m);
  if (!whole && padded == NULL) {
    return WEFT_OUT_OF_MEMORY(job->error);
  }
  uint8_t *bytes = NULL;
  const weft_status status =
      weft_plugin_encode(job->coder->context, &shape, whole ? job->matrix.deltas : padded, &bytes,
                         &job->stream, job->error);
  free(bytes);
  free(padded);
  job->refused = status == WEFT_ERR_UNSUPPORTED;
  return job->refused ? WEFT_OK : status;
}

static const struct weft_coder_family PLUGIN = {plan, NULL, NULL};

weft_status weft_coders_add_plugin(weft_coders *coders, const char *path, uint32_t subset_size,
                                   weft_error *error) {
  const weft_plugin *plugin = NULL;
  WEFT_TRY(weft_plugin_load(path, &plugin, error));
  weft_coder coder = {
      .kind = WEFT_CODER_USER, .family = &PLUGIN, .setting = (int)subset_size, .context = plugin};
  snprintf(coder.name, sizeof coder.name, "%s", plugin->name);
  return coder_add_users(coders, &coder, error);
}
