// The register-level half of the driver.
#include "weft/driver.h"

weft_status weft_device_geometry(const weft_device *device, weft_geometry *geometry,
                                 weft_error *error) {
  const uint32_t id = device->read(device->context, WEFT_REGISTER_ID);
  if (id != WEFT_ACCELERATOR_ID) {
    return WEFT_FAIL(error, WEFT_ERR_UNSUPPORTED, "the device's ID is 0x%08x, not 0x%08x",
                     (unsigned)id, WEFT_ACCELERATOR_ID);
  }
  const uint32_t word = device->read(device->context, WEFT_REGISTER_SIZES);
  const weft_sizes_record sizes = weft_unpack_sizes(&word);
#define FROM_LOG2(name, first, bits) geometry->name = UINT32_C(1) << sizes.name;
  WEFT_SIZES_FIELDS(FROM_LOG2)
  return WEFT_OK;
}

static void control(const weft_device *device, weft_control_record record) {
  uint32_t word;
  weft_pack_control(&record, &word);
  device->write(device->context, WEFT_REGISTER_CONTROL, word);
}

static weft_status_record status(const weft_device *device) {
  const uint32_t word = device->read(device->context, WEFT_REGISTER_STATUS);
  return weft_unpack_status(&word);
}

void weft_device_start(const weft_device *device, const weft_job_record *registers) {
  uint32_t words[WEFT_JOB_WORDS];
  weft_pack_job(registers, words);
  for (uint32_t i = 0; i < WEFT_JOB_WORDS; i++) {
    device->write(device->context, WEFT_REGISTER_JOB + 4 * i, words[i]);
  }
  control(device, (weft_control_record){.start = 1});
}

bool weft_device_done(const weft_device *device) { return status(device).done != 0; }

void weft_device_stop(const weft_device *device) {
  control(device, (weft_control_record){.stop = 1});
}

uint32_t weft_device_finish(const weft_device *device) {
  const uint32_t result = status(device).result;
  control(device, (weft_control_record){.acknowledge = 1});
  return result;
}

const char *weft_result_name(uint32_t result) {
  switch (result) {
    case WEFT_RESULT_READ_ERROR:
      return "read-error";
    case WEFT_RESULT_WRITE_ERROR:
      return "write-error";
    case WEFT_RESULT_BAD_COMMAND:
      return "bad-command";
    case WEFT_RESULT_ABORTED:
      return "aborted";
    default:
      return weft_stream_status_name((weft_stream_status)result);
  }
}
