"""Install one conda-forge package. It is a program of its own, to keep rattler's memory and threads from the caller."""

import asyncio
import os
import shutil
import sys
from pathlib import Path

from rattler import Gateway, VirtualPackage, install, solve


async def fetch(prefix: Path, spec: str) -> None:
    downloads = prefix / "downloads"
    records = await solve(
        ["conda-forge"],
        [spec],
        gateway=Gateway(cache_dir=downloads / "index"),
        virtual_packages=VirtualPackage.detect(),
    )
    if spec.startswith("maven"):  # Its one dependency is a Java, and there is one by now.
        records = [record for record in records if record.name.normalized == "maven"]
    await install(records, prefix, cache_dir=downloads / "packages", show_progress=False)
    shutil.rmtree(downloads)


if __name__ == "__main__":
    try:
        asyncio.run(fetch(Path(sys.argv[1]), sys.argv[2]))
    except Exception as error:  # rattler's errors share no base class.
        print(error, file=sys.stderr, flush=True)
        os._exit(1)
    os._exit(0)  # rattler's threads can crash an interpreter that is shutting down.
