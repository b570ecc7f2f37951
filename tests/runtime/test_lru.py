from fetchway.runtime.lru import SizedLRU


def test_the_least_recently_used_go_when_the_sizes_pass_the_capacity():
    cache = SizedLRU(160)
    for number in range(16):
        cache.put(number, number, 10)
    cache.put(1, "replaced", 10)
    assert cache.get(0) == 0
    cache.put("new", "new", 10)
    assert [cache.get(key) for key in [*range(16), "new"]] == [0, "replaced", None, *range(3, 16), "new"]


def test_a_large_value_pushes_nothing_out_and_leaves_no_older_one():
    cache = SizedLRU(160)
    cache.put("small", "small", 10)
    cache.put("grows", "old", 10)
    cache.put("grows", "new", 150)
    assert (cache.get("small"), cache.get("grows")) == ("small", None)
