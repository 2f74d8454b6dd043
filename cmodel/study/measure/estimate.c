// The model of a user's accelerator (docs/measuring.md, "Your own hardware").
#include <math.h>

#include "study/measure/parts.h"

static double in_bursts(const weft_platform *platform, double bytes) {
  return ceil(bytes / platform->burst_bytes) * platform->burst_bytes;
}

// The weight buffer holds whole filters, decoded, or a part of one.
static double count_slices(const weft_platform *platform, const weft_conv *conv,
                           const weft_measured *tensor, double *filter_tiles) {
  const double filter_bytes =
      (double)weft_measured_count(tensor) / conv->out_channels * tensor->bits / 8;
  const double fitting = floor(platform->weight_buffer_bytes / filter_bytes);
  *filter_tiles = ceil(conv->out_channels / fmax(fitting, 1));
  return *filter_tiles * ceil(filter_bytes / platform->weight_buffer_bytes);
}

// Fetching the tensor once. Each slice has a descriptor, and in each region wastes the bytes that
// a read at any address does on average. The first starts a burst and so wastes half as much.
static double sweep_bytes(const weft_platform *platform, const weft_measured *tensor,
                          const weft_size *size, double slices) {
  const double waste = (slices - 0.5) * size->regions * (platform->burst_bytes - 1);
  return (double)size->bytes + (slices - 1) * size->descriptor_bytes + waste +
         in_bursts(platform, (double)tensor->scale_bytes);
}

// Input tiles are bands of rows. Neighbours within an image both read the rows that they share.
static double input_bytes(const weft_platform *platform, const weft_conv *conv, double *tiles) {
  const double images = (double)platform->batch * conv->batch;
  const double row = (double)conv->x.input * conv->in_channels;
  const double bytes = images * conv->y.input * row;
  const double shared = fmax(0, (conv->y.kernel - 1) * conv->y.dilation + 1 - conv->y.stride);
  *tiles = ceil(bytes / platform->activation_buffer_bytes);
  const double cuts = fmin(ceil(*tiles / images), conv->y.output) - 1;
  return in_bursts(platform, bytes + images * cuts * shared * row);
}

weft_traffic study_estimate(const weft_platform *platform, const weft_conv *conv,
                            const weft_measured *tensor, const weft_size *size, double rate) {
  double filter_tiles = 0;
  double input_tiles = 0;
  const double slices = count_slices(platform, conv, tensor, &filter_tiles);
  const double input = input_bytes(platform, conv, &input_tiles);
  // What does not stay is fetched again for each tile of what does, unless all of it fits. A
  // depthwise filter has inputs of its own.
  const bool repeats = slices > 1 && input_tiles > 1 && !conv->depthwise;
  const double weight_sweeps = repeats && platform->output_stationary ? input_tiles : 1;
  const double input_sweeps = repeats && !platform->output_stationary ? filter_tiles : 1;
  const double batch = platform->batch;
  const double output = in_bursts(platform, batch * (double)weft_conv_outputs(conv));
  return (weft_traffic){
      .fetched_bytes = weight_sweeps * sweep_bytes(platform, tensor, size, slices) / batch,
      .other_bytes = (input_sweeps * input + output) / batch,
      .decode_cycles = weight_sweeps * (double)weft_measured_count(tensor) / rate / batch};
}
