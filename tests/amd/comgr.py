"""Compiles OpenCL C to assembly with ROCm's compiler library, as its driver does, and links that.

Usage: comgr.py LIBRARY TARGET OPTION... < SOURCE > ASSEMBLY
"""

import ctypes as c
import sys

# Values of amd_comgr.h.
SOURCE, LOG = 1, 5
OPENCL_1_2 = 1
TO_BITCODE, TO_ASSEMBLY, ASSEMBLE, LINK = 0xF, 0x7, 0xA, 0x9

library = c.CDLL(sys.argv[1])


def call(name: str, *arguments: object) -> None:
    if status := getattr(library, f"amd_comgr_{name}")(*arguments):
        sys.exit(f"amd_comgr_{name} gave {status}")


def make(name: str, *arguments: object) -> c.c_uint64:
    handle = c.c_uint64()
    call(name, *arguments, c.byref(handle))
    return handle


def first_text(outputs: c.c_uint64, kind: int) -> str:
    data = make("action_data_get_data", outputs, kind, c.c_size_t(0))
    size = c.c_size_t()
    call("get_data", data, c.byref(size), None)
    text = c.create_string_buffer(size.value)
    call("get_data", data, c.byref(size), text)
    return text.raw.decode()


def act(action: int, inputs: c.c_uint64, options: list[str]) -> c.c_uint64:
    info = make("create_action_info")
    call("action_info_set_language", info, OPENCL_1_2)
    call("action_info_set_isa_name", info, f"amdgcn-amd-amdhsa--{sys.argv[2]}".encode())
    call("action_info_set_logging", info, True)
    words = (c.c_char_p * len(options))(*(option.encode() for option in options))
    call("action_info_set_option_list", info, words, c.c_size_t(len(options)))
    outputs = make("create_data_set")
    if library.amd_comgr_do_action(action, info, inputs, outputs):
        sys.exit(first_text(outputs, LOG))
    return outputs


def main() -> None:
    text = sys.stdin.buffer.read()
    source = make("create_data", SOURCE)
    call("set_data", source, c.c_size_t(len(text)), text)
    call("set_data_name", source, b"program.cl")
    inputs = make("create_data_set")
    call("data_set_add", inputs, source)
    assembly = act(TO_ASSEMBLY, act(TO_BITCODE, inputs, ["-O3", *sys.argv[3:]]), ["-O3"])
    act(LINK, act(ASSEMBLE, assembly, []), ["-Wl,--no-undefined"])
    sys.stdout.write(first_text(assembly, SOURCE))


if __name__ == "__main__":
    main()
