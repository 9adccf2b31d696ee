"""What competing processes do. It is apart from the tests so that they start without importing pytest."""

from pathlib import Path

from pywebmcp.stores import open_store


def compete(address, ready, results):
    store = open_store(address, Path())
    ready.wait()
    added = [n for n in range(200) if store.add(f"group/{n}", b"", 60)]
    ready.wait()
    removed = [n for n in range(200) if store.replace(f"group/{n}", b"", None)]
    store.add("count", b"0", None)
    for n in range(50):
        while not store.replace("count", old := store.get("count"), b"%d" % (int(old) + 1)):
            pass
        store.announce(b"%d" % n)
    results.put((added, removed))


def announce_many(address, name):
    store = open_store(address, Path())
    for n in range(100):
        store.announce(b"%d %d" % (name, n))
