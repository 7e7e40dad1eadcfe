from adjudicate.model.split import side


def test_sides_are_pinned():
    # The first bytes from `printf split:0:a | sha256sum` and so on: 2f d1 d4 9d 96 53.
    assert [side(payload) for payload in "abcdef"] == ["dev", *["test"] * 4, "dev"]


def test_halves_are_even_and_follow_the_seed():
    payloads = [f"payload {number}" for number in range(2000)]
    assert 900 < sum(side(payload, 1) == "dev" for payload in payloads) < 1100
    assert 900 < sum(side(payload, 1) == side(payload, 2) for payload in payloads) < 1100
