"""Trains a small transformer to predict the next token."""

import numpy as np
import tensorflow.compat.v1 as tf

BATCH, LENGTH, VOCABULARY = 8, 64, 256
WIDTH, HIDDEN, BLOCKS = 64, 512, 4
SPARSE_BLOCK, KEEP = 2, 0.1
STEPS, SUMMARY_EVERY = 8, 5


def dense(x: tf.Tensor, units: int, name: str) -> tf.Tensor:
    with tf.variable_scope(name):
        kernel = tf.get_variable("kernel", [x.shape[-1], units])
        return tf.matmul(x, kernel)


def attention(x: tf.Tensor) -> tf.Tensor:
    with tf.variable_scope("attention"):
        query = tf.reshape(dense(x, WIDTH, "query"), [BATCH, LENGTH, WIDTH])
        key = tf.reshape(dense(x, WIDTH, "key"), [BATCH, LENGTH, WIDTH])
        value = tf.reshape(dense(x, WIDTH, "value"), [BATCH, LENGTH, WIDTH])
        future = np.triu(np.full([LENGTH, LENGTH], -1e9, np.float32), 1)
        scores = tf.matmul(query, key, transpose_b=True) / WIDTH**0.5
        mixed = tf.matmul(tf.nn.softmax(scores + future), value)
        return dense(tf.reshape(mixed, [-1, WIDTH]), WIDTH, "output")


def sparse_gate(x: tf.Tensor) -> tf.Tensor:
    """Lets only the strongest activations through."""
    with tf.variable_scope("gate"):
        ranked = tf.sort(tf.reshape(x, [-1]), direction="DESCENDING")
        threshold = ranked[int(KEEP * BATCH * LENGTH * HIDDEN)]
        return x * tf.cast(x > threshold, x.dtype)


def mlp(x: tf.Tensor, sparse: bool) -> tf.Tensor:
    with tf.variable_scope("mlp"):
        hidden = dense(x, HIDDEN, "expand")
        tf.add_to_collection("activations", hidden)
        if sparse:
            hidden = sparse_gate(hidden)
        hidden = tf.nn.relu(hidden)
        tf.add_to_collection("activations", hidden)
        return dense(hidden, WIDTH, "project")


def block(x: tf.Tensor, index: int) -> tf.Tensor:
    with tf.variable_scope(f"block_{index}"):
        x += attention(x)
        return x + mlp(x, sparse=index == SPARSE_BLOCK)


def model(tokens: tf.Tensor) -> tf.Tensor:
    with tf.variable_scope("embedding"):
        table = tf.get_variable("table", [VOCABULARY, WIDTH])
        x = tf.gather(table, tf.reshape(tokens, [-1]))
    for index in range(BLOCKS):
        x = block(x, index)
    return dense(x, VOCABULARY, "head")


def cross_entropy(logits: tf.Tensor, targets: tf.Tensor) -> tf.Tensor:
    with tf.variable_scope("loss"):
        return tf.losses.sparse_softmax_cross_entropy(tf.reshape(targets, [-1]), logits)


def histograms() -> tf.Tensor:
    with tf.variable_scope("summaries"):
        for index, hidden in enumerate(tf.get_collection("activations")):
            tf.summary.histogram(f"activations_{index}", hidden)
        return tf.summary.merge_all()


def main() -> None:
    tf.disable_v2_behavior()
    tf.set_random_seed(0)
    tokens = tf.placeholder(tf.int32, [BATCH, LENGTH], name="tokens")
    targets = tf.placeholder(tf.int32, [BATCH, LENGTH], name="targets")
    loss = cross_entropy(model(tokens), targets)
    update = tf.train.MomentumOptimizer(0.01, 0.9).minimize(loss)
    summaries = histograms()

    random = np.random.default_rng(0)
    with tf.Session() as session:
        session.run(tf.global_variables_initializer())
        for step in range(1, STEPS + 1):
            text = random.integers(VOCABULARY, size=[BATCH, LENGTH + 1])
            fetches = [loss, update]
            if step % SUMMARY_EVERY == 0:
                fetches.append(summaries)
            results = session.run(fetches, {tokens: text[:, :-1], targets: text[:, 1:]})
            print(f"step {step}: loss {results[0]:.3f}")


if __name__ == "__main__":
    main()
