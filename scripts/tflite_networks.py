"""Networks with random weights, quantised by TensorFlow's converter, for compare_tflite.py."""

import contextlib
import io
import sys
from collections.abc import Callable, Iterator
from typing import Any

import keras
import numpy as np
import tensorflow as tf
from keras import applications, layers


def application(build: Callable[..., Any], size: int, **settings: Any) -> Callable[[], Any]:
    return lambda: build(input_shape=(size, size, 3), weights=None, classes=20, **settings)


def detector() -> Any:
    """A feature pyramid with dilation, a depth multiplier and slices, on a batch of two."""
    image = keras.Input((33, 31, 3), batch_size=2)
    fine = layers.LeakyReLU(0.1)(layers.Conv2D(12, 3, 2, "same", use_bias=False)(image))
    fine = layers.PReLU("random_normal", shared_axes=[1, 2])(fine[:, 1:, :, ::-1])
    coarse = layers.DepthwiseConv2D((3, 1), 2, "same", depth_multiplier=2)(fine)
    coarse = layers.Conv2D(12, 3, dilation_rate=2, padding="same", activation="tanh")(coarse)
    nearest = layers.Resizing(16, 16, "nearest")(coarse)
    smooth = layers.UpSampling2D(interpolation="bilinear")(coarse)
    merged = layers.Concatenate()([layers.Subtract()([fine, nearest]), smooth])
    left, right = keras.ops.split(layers.Conv2D(8, 1, 3, "same")(merged), 2, axis=-1)
    gated = layers.Permute((3, 1, 2))(left * keras.ops.sigmoid(right))
    return keras.Model(image, layers.GlobalMaxPooling2D()(gated))


def sequence() -> Any:
    """A variable batch, which leaves arithmetic on shapes in the model."""
    signal = keras.Input((40, 6))
    x = layers.MaxPooling1D()(layers.Conv1D(16, 3, dilation_rate=2, activation="relu6")(signal))
    x = layers.Dense(9, activation="gelu")(layers.Reshape((6, 48))(x))
    x = layers.Flatten()(x[:, None, ..., 1::2])
    return keras.Model(signal, layers.Dense(5, activation="log_softmax")(x))


# Each with the type of its input and output.
NETWORKS: dict[str, tuple[Callable[[], Any], Any]] = {
    "detector": (detector, tf.int8),
    "sequence": (sequence, tf.float32),
    "mobilenet_v2": (application(applications.MobileNetV2, 64, alpha=0.35), tf.uint8),
    "mobilenet_v3": (
        application(applications.MobileNetV3Small, 64, include_preprocessing=False),
        tf.int8,
    ),
    "efficientnet_b0": (application(applications.EfficientNetB0, 48), tf.float32),
    "resnet50": (application(applications.ResNet50, 32), tf.int8),
    "densenet121": (application(applications.DenseNet121, 32), tf.uint8),
    "inception_v3": (application(applications.InceptionV3, 75), tf.float32),
}


def quantise(model: Any, io_type: Any, random: np.random.Generator) -> bytes:
    batch, *shape = model.input_shape
    samples = random.uniform(-1, 1, (8, batch or 1, *shape)).astype(np.float32)
    # Untrained networks fade to a constant unless batch normalisation has seen data.
    for layer in model.layers:
        if isinstance(layer, layers.BatchNormalization):
            layer.momentum = 0.0
    model(samples.reshape(-1, *shape)[: batch or None], training=True)
    converter = tf.lite.TFLiteConverter.from_keras_model(model)
    converter.optimizations = [tf.lite.Optimize.DEFAULT]
    converter.representative_dataset = lambda: ([sample] for sample in samples)
    converter.target_spec.supported_ops = [tf.lite.OpsSet.TFLITE_BUILTINS_INT8]
    converter.inference_input_type = converter.inference_output_type = io_type
    with contextlib.redirect_stdout(io.StringIO()):
        return bytes(converter.convert())


def models(seed: int) -> Iterator[tuple[str, bytes]]:
    for name, (build, io_type) in NETWORKS.items():
        print(f"converting {name}", file=sys.stderr)
        keras.utils.set_random_seed(seed)
        yield name, quantise(build(), io_type, np.random.default_rng(seed))
