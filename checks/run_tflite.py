"""python run_tflite.py cpu|gpu MODEL INPUTS.npz MASKS.npy

It imports nothing of this project, so that it also runs in the emulated Arm Python.
"""

import sys

import numpy as np
from ai_edge_litert.compiled_model import CompiledModel
from ai_edge_litert.hardware_accelerator import HardwareAccelerator
from ai_edge_litert.options import CpuOptions, Options


def main(mode: str, path: str, inputs_file: str, masks_file: str) -> None:
    if mode == "gpu":
        # Without the CPU to fall back on, a single refused operator fails the compilation.
        options = Options(hardware_accelerators=HardwareAccelerator.GPU)
    else:
        options = Options(cpu_options=CpuOptions(num_threads=1))
    model = CompiledModel.from_file(path, options=options)
    if mode == "gpu" and not model.is_fully_accelerated():
        sys.exit("Some operators did not run on the GPU.")

    (signature,) = model.get_signature_list()
    mask = model.get_output_tensor_details(signature)["mask"]
    pictures = dict(np.load(inputs_file))
    names = model.get_input_tensor_details(signature)
    inputs = {name: model.create_input_buffer_by_name(signature, name) for name in names}
    offset = np.int16(128 if np.dtype(mask["dtype"]) == np.int8 else 0)
    output = model.create_output_buffer_by_name(signature, "mask")
    masks = []
    for index in range(len(pictures["image"])):
        for name, buffer in inputs.items():
            buffer.write((pictures[name][index] - offset).astype(mask["dtype"]))
        model.run_by_name(signature, inputs, {"mask": output})
        values = output.read(int(np.prod(mask["shape"])), mask["dtype"])
        masks.append(np.reshape(values, mask["shape"][1:3]) + offset)
    np.save(masks_file, masks)


if __name__ == "__main__":
    main(*sys.argv[1:])
