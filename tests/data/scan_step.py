"""Dumps a training step whose layers are a scan and whose weights are sharded over a 2 x 2 mesh. It needs JAX."""

import jax
import jax.numpy as jnp
import numpy as np


def loss(weights, x):
    def layer(h, w):
        return h + jnp.tanh(h @ w[0]) @ w[1], None
    return jnp.mean(jax.lax.scan(layer, x, weights)[0] ** 2)


def step(weights, x):
    value, gradients = jax.value_and_grad(loss)(weights, x)
    return value, jax.tree.map(lambda w, g: w - 0.1 * g, weights, gradients)


jax.config.update("jax_num_cpu_devices", 4)
mesh = jax.sharding.Mesh(np.reshape(jax.devices("cpu"), (2, 2)), ("data", "model"))


def array(shape, *axes):
    return jax.ShapeDtypeStruct(shape, "float32", sharding=jax.NamedSharding(mesh, jax.P(*axes)))


weights = array((3, 8, 16), None, "data", "model"), array((3, 16, 8), None, "model", "data")
shardings = array(()).sharding, tuple(each.sharding for each in weights)
jax.jit(step, out_shardings=shardings, donate_argnums=0).lower(weights, array((4, 8), "data")).compile()
