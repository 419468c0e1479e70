"""Parse and validate settings from flags, request bodies and wakeful.toml."""

import tomllib
from collections.abc import Mapping

from wakeful.foundation.errors import InvalidError, did_you_mean
from wakeful.foundation.text import normalize_text, without_login
from wakeful.settings import values
from wakeful.settings.catalogue import CATALOGUE, CHOICES_OF_CODER, Setting, Stored

_micros = values.limit(values.count(0, 10**15))
_BY_NAME = {s.stored_as: Setting(s.stored_as, _micros, s.meaning) for s in CATALOGUE} | {
    s.name: s for s in CATALOGUE
}


def find(name: str) -> Setting:
    """Return the setting with this name, in any letter case and with hyphens or underscores."""
    normalized = name.strip().lower().replace("-", "_")
    if normalized not in _BY_NAME:
        raise InvalidError(f'"{name}" is not a setting.{did_you_mean(normalized, _BY_NAME)}')
    return _BY_NAME[normalized]


def parse(written: Mapping[str, object]) -> Stored:
    """Validate settings and return their stored form. Parsing the result again changes nothing."""
    stored: Stored = {}
    for name, value in written.items():
        setting = find(name)
        if setting.stored_as in stored:
            raise InvalidError(f"{setting.name} is set twice.")
        try:
            stored[setting.stored_as] = setting.read(value)
        except ValueError as expected:
            shown = without_login(repr(value))
            raise InvalidError(f"{setting.name} must be {expected}, not {shown:.80}.") from None
    if len(coders := [name for name in CHOICES_OF_CODER if name in stored]) > 1:
        raise InvalidError(f"{' and '.join(coders)} each choose the coder. Keep one.")
    return stored


def read_file(content: bytes, name: str = "wakeful.toml") -> Stored:
    """Parse the bytes of a settings file. `name` is what error messages call the file."""
    try:
        written = tomllib.loads(normalize_text(content.decode("utf-8-sig")))
        for table, value in written.items():
            if isinstance(value, dict):
                raise InvalidError(f"settings go at the top of the file, not under [{table}].")
        return parse(written)
    except UnicodeDecodeError:
        raise InvalidError(f"{name} is not UTF-8 text. Save it as UTF-8.") from None
    except tomllib.TOMLDecodeError as error:
        raise InvalidError(f'{name}: {error}. A line looks like: test = "make test"') from None
    except InvalidError as error:
        raise InvalidError(f"{name}: {error}") from None
