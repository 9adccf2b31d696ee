"""Every contender that has a page."""

from benchmarks.browser import Site
from benchmarks.contenders import django_peer, fastapi_peer, floor, ours
from benchmarks.report import FLOOR, OURS
from benchmarks.workload import Tools


def library_sites(count: int, *, editable: bool = False) -> dict[str, Site]:
    return {
        fastapi_peer.NAME: fastapi_peer.site(Tools(count)),
        django_peer.NAME: django_peer.site(Tools(count)),
        OURS: ours.site(Tools(count), editable=editable),
    }


def all_sites(count: int) -> dict[str, Site]:
    return {FLOOR: floor.site(Tools(count)), **library_sites(count)}
