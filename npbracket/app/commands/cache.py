"""`npbracket cache` lists the stage cache, or clears what no running job needs."""

from argparse import Namespace

from npbracket.common.cache import Cache


def run(arguments: Namespace) -> None:
    cache = Cache(arguments.cache_dir)
    entries = [entry for entry in cache.entries() if arguments.stage in (None, entry.stage)]
    for entry in entries:
        if arguments.action == "clear":
            state = "removed" if cache.remove(entry) else "kept, as a running job needs it"
        else:
            state = "finished" if entry.finished else "unfinished"
        print(f"{entry.folder.name:<36}{entry.size / 1e6:>9,.1f} MB  {state}")
    print(f"{len(entries)} entries, {sum(e.size for e in entries) / 1e6:,.1f} MB, in {cache.root}")
