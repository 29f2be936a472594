"""Writes the binary logs of TensorBoard and W&B, for tests that have neither installed.

tests/e2e/with_frameworks has the real writers.
"""

import json
import os
import socket
import struct
import time
import zlib
from pathlib import Path


def varint(number):
    number &= 2**64 - 1
    out = b""
    while number >= 128:
        out += bytes([number & 127 | 128])
        number >>= 7
    return out + bytes([number])


def nested(number, payload):
    payload = payload.encode() if isinstance(payload, str) else payload
    return varint(number << 3 | 2) + varint(len(payload)) + payload


def _crc_of_byte(crc):
    for _ in range(8):
        crc = crc >> 1 ^ (0x82F63B78 if crc & 1 else 0)
    return crc


CASTAGNOLI = [_crc_of_byte(byte) for byte in range(256)]


def masked_crc(data):
    crc = 0xFFFFFFFF
    for byte in data:
        crc = CASTAGNOLI[(crc ^ byte) & 255] ^ crc >> 8
    crc ^= 0xFFFFFFFF
    return struct.pack("<I", (crc >> 15 | crc << 17) + 0xA282EAD8 & 0xFFFFFFFF)


def event(step, body):
    data = b"\x09" + struct.pack("<d", time.time()) + b"\x10" + varint(step) + body
    length = struct.pack("<Q", len(data))
    return length + masked_crc(length) + data + masked_crc(data)


def scalar(tag, step, value):
    return event(step, nested(5, nested(1, nested(1, tag) + b"\x15" + struct.pack("<f", value))))


class EventFile:
    """Like PyTorch's writer, it has its pid in the name and opens the file for each record."""

    made = 0

    def __init__(self, folder, purge_step=None, name=None):
        Path(folder).mkdir(parents=True, exist_ok=True)
        EventFile.made += 1
        usual = f"{int(time.time())}.{socket.gethostname()}.{os.getpid()}.{EventFile.made}"
        self.path = Path(folder) / f"events.out.tfevents.{name or usual}"
        self.write(event(0, nested(3, "brain.Event:2")))
        if purge_step is not None:
            self.write(event(purge_step, nested(7, b"\x08\x01")))

    def write(self, data):
        with open(self.path, "ab") as file:
            file.write(data)

    def add(self, tag, step, value):
        self.write(scalar(tag, step, value))


class WandbFile:
    """Like W&B's writer, it keeps the file open."""

    BLOCK = 32768

    def __init__(self, folder, run="abcd1234"):
        self.path = (
            Path(folder) / "wandb" / f"offline-run-20250101_120000-{run}" / f"run-{run}.wandb"
        )
        self.path.parent.mkdir(parents=True)
        self.file = open(self.path, "wb", 0)  # noqa: SIM115
        self.file.write(b":W&B\xe1\xbe\x00")
        self.step = 0

    def write(self, record):
        is_first = True
        while is_first or record:
            left = self.BLOCK - self.file.tell() % self.BLOCK
            if left < 7:
                self.file.write(bytes(left))
                continue
            chunk, record = record[: left - 7], record[left - 7 :]
            typed = bytes([(2 if is_first else 3) if record else (1 if is_first else 4)]) + chunk
            self.file.write(struct.pack("<IH", zlib.crc32(typed), len(chunk)) + typed)
            is_first = False

    def log(self, row):
        items = [
            nested(1, nested(2, key) + nested(16, json.dumps(value))) for key, value in row.items()
        ]
        self.write(nested(2, b"".join(items) + nested(2, b"\x08" + varint(self.step))))
        self.step += 1
