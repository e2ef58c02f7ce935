from coursekit import overviews


def test_the_index_of_pitfalls_gives_a_capital_to_words_but_not_to_symbols(course):
    titles = [
        "a tie is not a win",
        "γ has three defaults",
        "`n_jobs` is ignored",
        "f(x) is no score",
    ]
    course.write(*(f"md:## Pitfall: {title}" for title in titles))
    text = overviews.pitfalls(course.book(), course.root / "index.md", "", "")
    assert all(start in text for start in ["[A tie", "[γ has", r"[n\_jobs", "[f(x)"])
