"""`tftool cache`."""

from typing import Annotated

import typer

app = typer.Typer(no_args_is_help=True, help="Show or shrink the cache.")


@app.command(epilog="Example: tftool cache info")
def info() -> None:
    """Show where the cache is and what takes its space."""
    from collections import Counter

    from tftool.cache import Cache
    from tftool.text import printable
    from tftool.units import format_size
    from tftool.wheels.store.pruning import list_entries

    cache = Cache()
    sizes = Counter[str]()
    for entry in list_entries(cache):
        sizes[entry.kind] += entry.size
    print(printable(str(cache.root)))
    for kind, size in (*sizes.most_common(), ("total", sizes.total())):
        print(f"  {kind:<10}{format_size(size):>12}")


@app.command(epilog="Example: tftool cache prune --max-age 7d --max-size 5GiB")
def prune(
    max_age: Annotated[
        str, typer.Option(metavar="AGE", help="Evict what has not been used for this long.")
    ] = "30d",
    max_size: Annotated[
        str, typer.Option(metavar="SIZE", help="Then evict more until the rest fits.")
    ] = "10GiB",
) -> None:
    """Evict by age and by size, least recently used first."""
    from tftool.cache import Cache
    from tftool.cli.progress import show_progress
    from tftool.text import plural
    from tftool.units import format_size, parse_age, parse_size
    from tftool.wheels.store import pruning

    age, size = parse_age(max_age), parse_size(max_size)
    with show_progress() as progress:
        evicted = pruning.prune(Cache(), max_age=age, max_size=size, progress=progress)
    freed = format_size(sum(entry.size for entry in evicted))
    print(f"Removed {plural(len(evicted), 'item')}, {freed}.")
