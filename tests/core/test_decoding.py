import pytest
from hypothesis import given
from hypothesis import strategies as st

from memagen.core.decoding import decode, decode_start

JAPANESE = "会議は月曜日の午前十時に始まります。資料を持ってきてください。\n"
RUSSIAN = "Встреча начнётся в понедельник утром. Принесите, пожалуйста, документы.\n"


@pytest.mark.parametrize(
    ("encoding", "text"),
    [
        ("utf-8", JAPANESE),
        ("utf-8-sig", "Café\n"),
        ("utf-16", RUSSIAN),
        ("utf-16-le", "no byte order mark\n"),
        ("utf-32", "Café\n"),
        ("cp1252", "é"),
        ("cp1252", "“Café” – 5 €, naïve… 3 m³\n"),
        ("cp1252", "Informação, coração e ações\n"),
        ("cp1252", "Größe, Füße, Übergrößen\n"),
        ("cp1252", "Það er þýðing á íslensku\n"),
        ("cp1252", "Hyvää päivää, määrä; blåbær på øya\n"),
        ("cp1252", "Lunedì è così, martedì più\n"),
        ("cp1252", "——————————\n••••\n"),
        ("cp1252", "àéîõü äöüß ÀÉÈ"),
        ("cp1252", "äöüß\n"),
        ("cp1252", "name: Zoë\nchars: éèêë àâ ç €£¥\n"),
        ("cp1250", "Spotkanie może się zacząć w poniedziałek, proszę przyjść z książką.\n"),
        ("cp1250", "Schůzka začíná v pondělí, přijďte prosím včas, děkuji. Příště v úterý.\n"),
        ("shift_jis", JAPANESE),
        ("shift_jis", "こんにちは、世界\n"),
        ("euc_jp", JAPANESE),
        ("gbk", "会议将在星期一上午十点开始，请大家带上有关的资料。\n"),
        ("big5", "會議將在星期一上午十點開始，請大家帶上有關的資料。\n"),
        ("euc_kr", "회의는 월요일 오전 열 시에 시작합니다. 자료를 가지고 오세요.\n"),
        ("cp1251", RUSSIAN),
        ("cp1251", "Привет, мир! Как твои дела?\n"),
        ("cp1251", "x = 1\n" * 500 + "# " + RUSSIAN),
        ("koi8_r", RUSSIAN),
        ("cp1253", "Η συνάντηση αρχίζει τη Δευτέρα το πρωί, φέρτε τα έγγραφα.\n"),
    ],
    ids=lambda value: ascii(value[:12]),
)
def test_text_is_read_as_it_was_saved_and_written_back_the_same(encoding, text):
    decoded = decode(text.encode(encoding))
    assert decoded.text == text
    assert decoded.encode(text) == text.encode(encoding)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16", "shift_jis"])
@pytest.mark.parametrize("length", [600, 601, 602])
def test_the_start_of_a_file_may_end_inside_a_character(encoding, length):
    assert decode_start((JAPANESE * 30).encode(encoding)[:length]).text.startswith(JAPANESE)


def test_binary_data_is_not_text():
    assert decode(bytes(range(256))) is None


@given(st.binary(max_size=40))
def test_no_bytes_make_decoding_fail(data):
    decoded = decode(data)
    assert decoded is None or decode(decoded.encode(decoded.text)).text == decoded.text
