"""Tuning of the whole process, which a command may do and a library may not."""

import ctypes
import platform


def keep_freed_memory() -> None:
    """Stop glibc from returning each large tensor to the system, only to fault it in again."""
    if platform.libc_ver()[0] == "glibc":
        trim_threshold, mmap_threshold = -1, -3
        libc = ctypes.CDLL(None)
        libc.mallopt(mmap_threshold, 256 << 20)
        libc.mallopt(trim_threshold, 1 << 30)
