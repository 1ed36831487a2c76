"""Real binaries for any platform, from zig's cross-compiler. Without a C library it is quick."""

import os
import subprocess
import sys


def compile_library(output, source, target, *flags):
    output.parent.mkdir(parents=True, exist_ok=True)
    file = output.with_name(f"{output.name}.c")
    file.write_text(source)
    command = [sys.executable, "-m", "ziglang", "cc", "-target", target, "-shared", "-nostdlib"]
    cache = str(output.parent / "zig-cache")
    subprocess.run(
        [*command, "-O1", "-fPIC", "-fno-stack-protector", file, "-o", output, *flags],
        env=os.environ | {"ZIG_GLOBAL_CACHE_DIR": cache, "ZIG_LOCAL_CACHE_DIR": cache},
        check=True,
    )
    return output
