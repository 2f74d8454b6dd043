#!/usr/bin/env python3
"""Train the demo model: a group-sparse int8 CNN for Fashion-MNIST.

    pip install tensorflow-cpu==2.19.1
    scripts/train_demo.py testvectors/demo/fashion.tflite

The run is seeded and uses one thread, so one kind of processor always gives the same file.
"""

import argparse
from pathlib import Path
from typing import Any

import keras
import numpy as np
import numpy.typing as npt
import tensorflow as tf
from fashion_samples import load, model_input

GROUP = 16
SPARSITY = 0.75
EPOCHS = 10
BATCH = 100
PRUNE_FROM, PRUNE_UNTIL = 0.1, 0.5  # as fractions of the run
PRUNE_EVERY = 50  # steps
CALIBRATION_IMAGES = 500
# The first and last layers are small and sensitive, and stay dense.
PRUNED_LAYERS = ("conv2", "conv3", "fc1")

Floats = npt.NDArray[np.float32]


def build_model() -> Any:
    layers = keras.layers
    x = image = keras.Input((28, 28, 1), name="image")
    for index, filters in enumerate((16, 32, 64), start=1):
        x = layers.Conv2D(filters, 3, padding="same", activation="relu", name=f"conv{index}")(x)
        x = layers.MaxPooling2D(name=f"pool{index}")(x)
    x = layers.Dense(96, activation="relu", name="fc1")(layers.Flatten(name="flatten")(x))
    return keras.Model(image, layers.Dense(10, name="fc2")(x), name="net")


def group_mask(kernel: Floats, sparsity: float) -> Floats:
    """Drops the groups with the least energy. A group is GROUP weights of one filter, adjacent in
    weft's stream order. Keras keeps filters on the last axis and the rest in that order."""
    groups = kernel.reshape(-1, GROUP, kernel.shape[-1])
    energy = np.square(groups).sum(axis=1, keepdims=True)
    keep = np.ones(energy.size, np.float32)
    keep[np.argsort(energy, axis=None, kind="stable")[: int(sparsity * energy.size)]] = 0
    return np.broadcast_to(keep.reshape(energy.shape), groups.shape).reshape(kernel.shape)


def scheduled_sparsity(progress: float) -> float:
    """Rises quickly at first, while there is most to spare."""
    done = min(max((progress - PRUNE_FROM) / (PRUNE_UNTIL - PRUNE_FROM), 0), 1)
    return SPARSITY * (1 - (1 - done) ** 3)


def train(model: Any, images: Floats, labels: npt.NDArray[np.uint8]) -> None:
    steps_per_epoch = len(images) // BATCH
    steps = EPOCHS * steps_per_epoch
    optimiser = keras.optimizers.AdamW(keras.optimizers.schedules.CosineDecay(4e-3, steps), 0.05)
    loss_of = keras.losses.SparseCategoricalCrossentropy(from_logits=True)
    kernels = [model.get_layer(name).kernel for name in PRUNED_LAYERS]
    masks = [tf.Variable(tf.ones(kernel.shape)) for kernel in kernels]

    def learn(x: Any, y: Any) -> Any:
        with tf.GradientTape() as tape:
            loss = loss_of(y, model(x))
        optimiser.apply(tape.gradient(loss, model.trainable_weights), model.trainable_weights)
        for kernel, mask in zip(kernels, masks, strict=True):
            kernel.assign(kernel * mask)
        return loss

    compiled = tf.function(learn)
    random = np.random.default_rng(0)
    for epoch in range(EPOCHS):
        losses = []
        batches = random.permutation(len(images)).reshape(steps_per_epoch, BATCH)
        for step, batch in enumerate(batches, start=epoch * steps_per_epoch):
            sparsity = scheduled_sparsity(step / steps)
            if step % PRUNE_EVERY == 0:
                for kernel, mask in zip(kernels, masks, strict=True):
                    mask.assign(group_mask(kernel.numpy(), sparsity))
            losses.append(float(compiled(images[batch], labels[batch])))
        print(f"epoch {epoch + 1}: loss {np.mean(losses):.3f}, sparsity {sparsity:.2f}", flush=True)


def quantise(model: Any, calibration: Floats) -> bytes:
    image = keras.Input(batch_shape=(1, 28, 28, 1), name="image")
    x = image
    for layer in model.layers[1:]:
        x = layer(x)
    classifier = keras.Model(image, keras.layers.Softmax(name="softmax")(x), name="net")
    converter = tf.lite.TFLiteConverter.from_keras_model(classifier)
    converter.optimizations = [tf.lite.Optimize.DEFAULT]
    converter.representative_dataset = lambda: ([row[None]] for row in calibration)
    converter.target_spec.supported_ops = [tf.lite.OpsSet.TFLITE_BUILTINS_INT8]
    converter.inference_input_type = converter.inference_output_type = tf.int8
    return with_short_names(converter.convert())


def with_short_names(content: bytes) -> bytes:
    """Names each layer's tensors after the layer, in place of the converter's long paths."""
    from tensorflow.lite.tools import flatbuffer_utils

    model = flatbuffer_utils.convert_bytearray_to_object(content)
    graph = model.subgraphs[0]
    names = [
        "conv1",
        "pool1",
        "conv2",
        "pool2",
        "conv3",
        "pool3",
        "flatten",
        "fc1",
        "fc2",
        "softmax",
    ]
    graph.tensors[graph.inputs[0]].name = "image"
    for name, operator in zip(names, graph.operators, strict=True):
        graph.tensors[operator.outputs[0]].name = name
        parts = ("shape",) if name == "flatten" else ("weights", "bias")
        for part, tensor in zip(parts, operator.inputs[1:], strict=False):
            graph.tensors[tensor].name = f"{name}.{part}"
    return bytes(flatbuffer_utils.convert_object_to_bytearray(model))


def test_accuracy(content: bytes) -> float:
    interpreter = tf.lite.Interpreter(
        model_content=content,
        experimental_op_resolver_type=tf.lite.experimental.OpResolverType.BUILTIN_REF,
    )
    interpreter.allocate_tensors()
    image, scores = interpreter.get_input_details()[0], interpreter.get_output_details()[0]
    if image["quantization"] != (np.float32(1 / 255), -128):
        raise ValueError(f"the input is not pixel - 128: {image['quantization']}")
    pixels, labels = load("t10k")
    correct = 0
    for row, label in zip(model_input(pixels), labels, strict=True):
        interpreter.set_tensor(image["index"], row[None])
        interpreter.invoke()
        correct += int(interpreter.get_tensor(scores["index"]).argmax() == label)
    return correct / len(labels)


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("output", type=Path, help="where to write the .tflite file")
    output = parser.parse_args().output
    tf.config.threading.set_intra_op_parallelism_threads(1)
    tf.config.threading.set_inter_op_parallelism_threads(1)
    keras.utils.set_random_seed(0)
    pixels, labels = load("train")
    images = pixels.astype(np.float32) / 255
    model = build_model()
    train(model, images, labels)
    content = quantise(model, images[:CALIBRATION_IMAGES])
    output.write_bytes(content)
    print(f"{output}: {len(content)} bytes, test top-1 {test_accuracy(content):.2%}")


if __name__ == "__main__":
    main()
