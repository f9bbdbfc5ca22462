import pytest
from hypothesis import given
from hypothesis import strategies as st

from memagen.search.words import phrases, spaced_only, split_name, words


@pytest.mark.parametrize(
    ("name", "split"),
    [
        ("repos.getHTTPStatus", "repos get HTTP Status"),
        ("github__create-issue", "github create issue"),
        ("listURLs", "list URLs"),
        ("größe_ändern", "größe ändern"),
    ],
)
def test_a_name_splits_into_its_words(name, split):
    assert split_name(name) == split


@pytest.mark.parametrize(
    ("query", "text"),
    [
        ("cities", "a city"),
        ("github", "GitHub"),
        ("time", "getTime"),
        ("cafe", "Café"),
        ("cafe\u0301", "CAFÉ"),
        ("strasse", "Straße"),
        ("ｐｄｆ", "PDF"),
        ("книга", "две книги"),
        ("天气", "查询今天的天气预报"),
        ("pdf", "转换PDF文件"),
        ("날씨", "오늘의 날씨를"),
        ("किताब", "मेरी किताबें"),
    ],
)
def test_forms_of_a_word_match_in_any_script(query, text):
    assert set() < set(words(query)) <= set(words(text))


def test_stop_words_and_punctuation_are_no_terms():
    assert words("What is it, and who's there?!") == []


def test_phrases_lie_between_stop_words_and_punctuation():
    assert phrases("Book hotel rooms, or rent a sports car.") == ["book hotel rooms", "rent", "sports car"]


def test_names_in_latin_letters_survive_without_the_script_around_them():
    assert spaced_only("获取9to5Mac新闻，iOS、Café") == "9to5Mac iOS Café"


@given(st.text(st.characters()))
def test_any_text_gives_terms_without_spaces(text):
    assert not any(" " in term for term in words(text))
