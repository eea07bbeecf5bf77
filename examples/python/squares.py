"""Sums squares on the first OpenCL device."""

import numpy as np
import pyopencl as cl

SOURCE = """
kernel void square(global int *values) {
    size_t i = get_global_id(0);
    values[i] *= values[i];
}
"""


def main() -> None:
    device = cl.get_platforms()[0].get_devices()[0]
    context = cl.Context([device])
    queue = cl.CommandQueue(context)
    values = np.arange(1000, dtype=np.int32)
    buffer = cl.Buffer(context, cl.mem_flags.COPY_HOST_PTR, hostbuf=values)
    cl.Program(context, SOURCE).build().square(queue, values.shape, None, buffer)
    cl.enqueue_copy(queue, values, buffer)
    print(f"The squares add up to {values.sum()} on {device.name}.")


if __name__ == "__main__":
    main()
