from reminder_operator import kinds
from reminder_operator.cache import Cache
from tests.operator.resources import metadata


def body(name, version, uid=None):
    return {"metadata": metadata(name, version, uid)}


def names(cache):
    return [(site.key.name, site.body["metadata"]["resourceVersion"]) for site in cache.sites("study")]


def test_late_news_changes_nothing():
    changes = []
    cache = Cache(lambda _, changed: changes.append(changed))
    for version in (5, 4, 5):
        cache.observe(kinds.SITE, body("a", version))
    assert (names(cache), len(changes)) == ([("a", "5")], 1)


def test_a_list_shows_a_missed_deletion_and_undoes_nothing_newer():
    cache = Cache(lambda *_: None)
    for known in (body("missed", 1), body("deleted", 2), body("new", 11)):
        cache.observe(kinds.SITE, known)
    cache.forget(kinds.SITE, body("deleted", 12))
    cache.replace(kinds.SITE, [body("deleted", 2), body("unseen", 3)], 10)
    assert names(cache) == [("new", "11"), ("unseen", "3")]


def test_a_namesakes_deletion_spares_its_successor():
    cache = Cache(lambda *_: None)
    cache.observe(kinds.SITE, body("a", 9, uid="second"))
    cache.forget(kinds.SITE, body("a", 8, uid="first"))
    assert names(cache) == [("a", "9")]


def test_news_from_before_a_list_brings_no_deleted_site_back():
    cache = Cache(lambda *_: None)
    cache.observe(kinds.SITE, body("a", 1))
    cache.replace(kinds.SITE, [], 10)
    for late in (body("a", 5), body("b", 6)):
        cache.observe(kinds.SITE, late)
    assert names(cache) == []


def test_a_cluster_restored_from_a_snapshot_is_believed():
    cache = Cache(lambda *_: None)
    cache.replace(kinds.SITE, [body("changed", 80), body("deleted", 2), body("younger", 90)], 100)
    cache.forget(kinds.SITE, body("deleted", 101))
    cache.replace(kinds.SITE, [body("changed", 1), body("deleted", 2)], 50)
    cache.observe(kinds.SITE, body("new", 51))
    assert names(cache) == [("changed", "1"), ("deleted", "2"), ("new", "51")]
