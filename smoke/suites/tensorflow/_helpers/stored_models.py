"""Small models in each stored format. As a script, it writes them and their output to a folder."""

import sys

import numpy as np
import tensorflow as tf

INPUT = np.linspace(-1, 1, 12, dtype="float32").reshape(4, 3)


class Layer(tf.Module):  # type: ignore[misc]
    """A dense layer, whose weights differ with the seed."""

    def __init__(self, seed: int) -> None:
        super().__init__()
        self.kernel = tf.Variable(tf.random.stateless_normal([3, 2], seed=[seed, 0]))
        self.bias = tf.Variable(tf.random.stateless_normal([2], seed=[seed, 1]))

    @tf.function(input_signature=[tf.TensorSpec([None, 3])])  # type: ignore[untyped-decorator]
    def __call__(self, x: tf.Tensor) -> tf.Tensor:
        return tf.nn.tanh(x @ self.kernel + self.bias)


def write_all(folder: str) -> None:
    """Write each model, and then its output, which shows that the model was written whole."""
    layer = Layer(seed=1)
    tf.saved_model.save(layer, f"{folder}/saved_model")
    np.save(f"{folder}/saved_model.npy", layer(INPUT))
    tf.train.Checkpoint(layer=layer).write(f"{folder}/checkpoint")
    np.save(f"{folder}/checkpoint.npy", layer(INPUT))

    layers = [tf.keras.layers.Dense(4, "tanh"), tf.keras.layers.Dense(2)]
    model = tf.keras.Sequential([tf.keras.Input([3]), *layers])
    model.save(f"{folder}/model.keras")
    np.save(f"{folder}/keras.npy", model(INPUT))


if __name__ == "__main__":
    write_all(sys.argv[1])
