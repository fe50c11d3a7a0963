"""A PyOpenCL program with each kind of thing that a launch can be given. argv[1] picks a part."""

import os
import sys
import threading
from pathlib import Path

import numpy as np
import pyopencl as cl

context = cl.Context(cl.get_platforms()[0].get_devices()[:1])
queue = cl.CommandQueue(context)
N = 1024
RANDOM = np.random.default_rng(1)


def build(source, *options):
    return cl.Program(context, source).build(list(options))


def filled(values=None, flags=0):
    values = RANDOM.random(N, np.float32) if values is None else values
    return cl.Buffer(context, cl.mem_flags.COPY_HOST_PTR | flags, hostbuf=values)


def show(buffer):
    values = np.empty(buffer.size, np.uint8)
    cl.enqueue_copy(queue, values, buffer)
    print(values.view(np.uint32).sum())


ADD = """kernel void add(global const float* a, global const float* b, global float* c) {
  c[get_global_id(0)] = a[get_global_id(0)] + b[get_global_id(0)];
}"""
STRUCTS = """
#include "types/body.h"
kernel void move(global Body* bodies, Body wind, global float* unused, local float* room) {
  global Body* own = bodies + get_global_id(0);
  room[get_local_id(0)] = wind.speed;
  own->speed = own->speed * room[get_local_id(0)] + wind.speed;
  own->place[1] = exp(own->speed);
  own->id += STEP;
}"""
IMAGES = """
kernel void shift(read_only image2d_t from, sampler_t sampler, write_only image2d_t to) {
  const int2 at = (int2)(get_global_id(0), get_global_id(1));
  write_imagef(to, at, read_imagef(from, sampler, at + 1).yxzw);
}"""


def kinds():
    add = build(ADD).add
    x, y = filled(), filled(flags=cl.mem_flags.HOST_NO_ACCESS)
    add(queue, (N,), None, x, x, x)
    add(queue, (N // 2,), None, y, y, x, global_offset=(N // 4,))
    add(queue, (256,), None, x[:1024], x[1024:2048], x[3072:])
    add(queue, (256,), None, x[:3072], x[1024:], x[2048:3072])
    show(x)

    Path("headers/types").mkdir(parents=True, exist_ok=True)
    Path("headers/types/body.h").write_text(
        '#pragma once\n#include "../step.h"\n'
        "typedef struct { char kind; float speed; float place[2]; int id; } Body;\n"
    )
    Path("headers/step.h").write_text('#pragma once\n#include "types/body.h"\n#define STEP 3\n')
    move = build(STRUCTS, "-I", "headers").move
    Path("headers/step.h").unlink()
    body = np.dtype([("kind", "i1"), ("speed", "f4"), ("place", "f4", 2), ("id", "i4")], align=True)
    bodies = np.zeros(N, body)
    bodies["speed"] = RANDOM.random(N)
    moved = filled(bodies)
    move(queue, (N,), (16,), moved, bodies[7], None, cl.LocalMemory(64))
    show(moved)


def images():
    form = cl.ImageFormat(cl.channel_order.RGBA, cl.channel_type.UNORM_INT8)
    pixels = RANDOM.integers(0, 256, (16, 32, 4), np.uint8)
    source = cl.Image(context, cl.mem_flags.COPY_HOST_PTR, form, (32, 16), hostbuf=pixels)
    target = cl.Image(context, cl.mem_flags.WRITE_ONLY, form, (32, 16))
    sampler = cl.Sampler(context, False, cl.addressing_mode.CLAMP, cl.filter_mode.NEAREST)
    build(IMAGES).shift(queue, (32, 16), None, source, sampler, target)
    cl.enqueue_copy(queue, pixels, target, origin=(0, 0), region=(32, 16))
    print(pixels.sum())


def threads():
    program = build(ADD)
    shared = filled()
    totals = [filled() for _ in range(4)]

    def work(total, add):
        own = cl.CommandQueue(context)
        for _ in range(10):
            add(own, (N,), None, shared, total, total)
        own.finish()

    workers = [threading.Thread(target=work, args=(t, cl.Kernel(program, "add"))) for t in totals]
    for worker in workers:
        worker.start()
    for worker in workers:
        worker.join()
    for total in totals:
        show(total)


def obstacles():
    program, x = build(ADD), filled()
    program.add(queue, (N,), None, x, x, x)
    gate = cl.UserEvent(context)
    program.add(queue, (N,), None, x, x, x, wait_for=[gate])
    gate.set_status(cl.command_execution_status.COMPLETE)
    again = cl.Program(context, context.devices, program.binaries).build()
    again.add(queue, (N,), None, x, x, x)
    shared = cl.SVM(cl.csvm_empty(context, N, np.float32))
    program.add(queue, (N,), None, x, x, shared)
    show(x)


def tail():
    """The first launch is too small, and the second reads what that one left unset."""
    add = build(ADD).add
    x, middle = filled(), cl.Buffer(context, 0, 4 * N)
    add(queue, (N - int(sys.argv[2]),), None, x, x, middle)
    add(queue, (N,), None, middle, x, x)
    queue.finish()


def in_place():
    source = """kernel void blur(global const float* from, global float* to) {
      to[get_global_id(0) + 1] = from[get_global_id(0)] + from[get_global_id(0) + 2];
    }"""
    x = filled()
    build(source).blur(queue, (N - 2,), None, x, x)
    queue.finish()


def carry():
    program = build(Path(sys.argv[2]).read_text())
    program.carry(queue, (256,), (256,), filled(), filled(), np.int32(4))
    queue.finish()


def harmless():
    """Rounding that a chaotic map magnifies, and places that atomics hand out."""
    program = build("""
    kernel void chaos(global float* x) {
      float own = x[get_global_id(0)];
      for (int n = 0; n < 80; ++n) own = 3.9f * own - 3.9f * own * own;
      x[get_global_id(0)] = own;
    }
    kernel void list(global int* count, global int* ids) {
      ids[atomic_inc(count)] = get_global_id(0);
    }""")
    program.chaos(queue, (N,), None, filled())
    program.list(queue, (64 * N,), (16,), filled(np.zeros(1, "i4")), filled(np.zeros(64 * N, "i4")))
    queue.finish()


def awkward():
    """A quoted option, a member with a fourth lane that holds nothing, and a cancellation."""
    source = """typedef struct { float3 place; int id; } Body;
    kernel void move(global Body* bodies) {
      const int i = get_global_id(0);
      float3 place;
      place.x = place.y = place.z = PLACE;
      bodies[i].place = place;
    }
    kernel void cancel(global float* x) {
      const float own = x[get_global_id(0)];
      x[get_global_id(0)] = own * own - own * own;
    }"""
    program = build(source, '-DPLACE="i + 1"')
    program.move(queue, (N // 8,), None, filled())
    program.cancel(queue, (N,), None, filled())
    queue.finish()


def killed():
    source = "kernel void spin(volatile global int* flag) { while (*flag == 0) {} }"
    x, spin = filled(), build(source).spin
    build(ADD).add(queue, (N,), None, x, x, x)
    spin(queue, (1,), None, filled(np.ones(1, "i4")))
    print(os.getpid(), flush=True)
    spin(queue, (1,), None, filled(np.zeros(1, "i4")))


globals()[sys.argv[1]]()
