import pytest

from memagen.core.config.file import load_config
from memagen.core.errors import UsageError
from memagen.runtime import Runtime


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('# A comment.\n\n\nmodle = "x"', 'line 4: unknown key "modle". Did you mean "model"?'),
        (
            '[providers.a]\nkind = "ollama"\n[providers.b]\nbase_ulr = "x"',
            'line 4: unknown key "base_ulr". Did you mean "base_url"?',
        ),
        ("[nett]\nallow_private = []", 'line 1: unknown key "nett". Did you mean "net"?'),
        ('[net]\nallow_private = "127.0.0.1"', "line 2: net.allow_private: Input should be a list"),
        ("max_steps = 0", "line 1: max_steps: Input should be greater than 0"),
        ("\nmodel = ollama", "line 2"),
    ],
)
def test_a_mistake_is_named_with_its_line(home, text, message):
    (home / "config.toml").write_text(text)
    with pytest.raises(UsageError) as raised:
        load_config(home)
    assert message in str(raised.value)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "cp1252"])
def test_the_file_is_read_however_it_was_saved(home, encoding):
    (home / "config.toml").write_bytes('model = "ollama/café"\r\n\r\nmax_steps = 3\r\n'.encode(encoding))
    config = load_config(home)
    assert (config.model, config.max_steps) == ("ollama/café", 3)


def test_a_flag_beats_the_environment_which_beats_the_file(home):
    (home / "config.toml").write_text('model = "file"')
    environ = {"MEMAGEN_HOME": str(home)}
    assert Runtime(environ=environ).config.model == "file"
    environ["MEMAGEN_MODEL"] = "environment"
    assert Runtime(environ=environ, settings={"model": None}).config.model == "environment"
    assert Runtime(environ=environ, settings={"model": "flag"}).config.model == "flag"


def test_the_configured_key_does_not_follow_to_another_endpoint(home):
    (home / "config.toml").write_text('base_url = "http://127.0.0.1:1/v1"\napi_key_env = "MINE"')
    assert Runtime().config.api_key_env == "MINE"
    assert Runtime(settings={"base_url": "http://127.0.0.1:2/v1"}).config.api_key_env is None


def test_the_home_is_private(tmp_path):
    assert (
        Runtime(environ={"MEMAGEN_HOME": str(tmp_path / "a new home")}).home.stat().st_mode & 0o777 == 0o700
    )
