"""Setting up devices and workers for `devices.bats` and `gpu.bats`."""

from __future__ import annotations

import socket
from typing import Any, Callable

import tensorflow as tf


def two_cpus() -> list[str]:
    """Split the CPU into two logical devices, and return their names."""
    cpu = tf.config.list_physical_devices("CPU")[0]
    tf.config.set_logical_device_configuration(cpu, [tf.config.LogicalDeviceConfiguration()] * 2)
    return [device.name for device in tf.config.list_logical_devices("CPU")]


def parallel_device() -> Any:
    """Return a parallel device over two logical CPUs."""
    from tensorflow.python.distribute.parallel_device.parallel_device import ParallelDevice

    return ParallelDevice(two_cpus())


def all_reduce(value: Any) -> Any:
    """Return the sum over both components. This waits until each has given its value."""
    keys = {"group_key": 1, "instance_key": 1, "subdiv_offsets": [0]}
    return tf.raw_ops.CollectiveReduce(
        input=value, group_size=2, merge_op="Add", final_op="Id", **keys
    )


def two_workers() -> list[Any]:
    """Start a cluster of two servers on loopback, and return them."""
    with socket.socket() as first, socket.socket() as second:
        for probe in (first, second):
            probe.bind(("127.0.0.1", 0))
        cluster = {"worker": [f"127.0.0.1:{probe.getsockname()[1]}" for probe in (first, second)]}
    return [tf.distribute.Server(cluster, "worker", task) for task in (0, 1)]


def on_gpu_and_cpu(op: Callable[..., Any], *values: Any) -> list[Any]:
    """Run an op on the GPU and on the CPU, and return both results."""
    # Otherwise a missing GPU kernel falls back to the CPU, and one process takes all the memory.
    tf.config.set_soft_device_placement(False)
    for gpu in tf.config.list_physical_devices("GPU"):
        tf.config.experimental.set_memory_growth(gpu, True)
    results = []
    for device in ("GPU:0", "CPU:0"):
        with tf.device(device):
            result = op(*map(tf.constant, values))
        assert result.device.endswith(device), f"it ran on {result.device}, not on {device}"
        results.append(result)
    return results
