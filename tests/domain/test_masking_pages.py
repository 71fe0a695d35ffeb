"""What holds for every page: valid JSON, texts that do not affect each other, and nothing left for a second pass."""

import json
import os
from concurrent.futures import ThreadPoolExecutor
from urllib.parse import quote

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from cairn_shared.domain.masking import Masker, views
from tests.credentials import credentials

TOKEN, OTHER_TOKEN = (credentials(seed)[0].text for seed in (1, 2))
FRAGMENTS = [
    *("password", "token", "=", ": ", '"', "'", "\\", "\\n", "\\u00", "%", "%20", "\x1b[31m", "\0", "\n", " ", ","),
    *("é", "😀", "hunter22", "://a:", "@", "[REDACTED]", "Bearer ", "curl -u a:", "é" * 120),
]
PLANTED = [credential.text for credential in credentials()]
texts = st.lists(st.sampled_from(FRAGMENTS) | st.sampled_from(PLANTED), max_size=8).map("".join)
values = st.recursive(
    texts | st.integers() | st.booleans() | st.none(),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(texts, inner, max_size=3),
    max_leaves=6,
)
quick = settings(derandomize=True, deadline=None, max_examples=200, database=None)


def mask_json(document, masker=None):
    return (masker or Masker()).mask([], [document.encode()]).documents[0].decode()


def shape(value):
    if isinstance(value, dict | list):
        return [type(value), *map(shape, value.values() if isinstance(value, dict) else value)]
    return value if value is None or isinstance(value, bool) else "scalar"


@quick
@given(st.lists(texts, max_size=5))
def test_a_text_is_masked_alike_on_any_page_and_only_once(page):
    encoded = [text.encode() for text in page]
    together, alone = Masker().mask(encoded), [Masker().mask([text]) for text in encoded]
    assert [text.decode() for text in together.texts] == [masked.texts[0].decode() for masked in alone]
    assert together.count == sum(masked.count for masked in alone)
    assert Masker().mask(together.texts).count == 0


@quick
@given(values, st.booleans())
def test_a_document_keeps_its_shape(value, ensure_ascii):
    masked = mask_json(json.dumps(value, ensure_ascii=ensure_ascii))
    assert shape(json.loads(masked)) == shape(value)
    assert mask_json(masked) == masked


@quick
@given(st.text(min_size=1, max_size=6).filter(lambda text: text not in "[REDACTED]"), st.booleans())
def test_any_literal_leaves_a_document(literal, ensure_ascii):
    document = json.dumps({"k": f"<<{literal}>>"}, ensure_ascii=ensure_ascii)
    (value,) = json.loads(mask_json(document, Masker.only([literal]))).values()
    assert "[REDACTED]" in value
    assert literal not in value.replace("[REDACTED]", "\ud800")


def test_a_secret_is_not_pieced_together_from_two_texts():
    page = [b"password=", b"hunter22", TOKEN[:4].encode(), TOKEN[4:].encode(), b"heroku:", b"\\", b"n"]
    assert Masker().mask(page).count == 0


def test_clean_texts_come_back_as_the_same_objects():
    page = [b"token: str\\n" * 3, b"x" * 100_000, TOKEN.encode()]
    masked = Masker().mask(page)
    assert [after is before for after, before in zip(masked.texts, page, strict=True)] == [True, True, False]


def test_a_document_changes_only_where_the_secret_was():
    document = '{"z": 107505301260286111000, "a": 1.10, "s": "\\u00e9\\n@@", "password": ##}'
    planted = document.replace("@@", f"\\u0067{TOKEN[1:]}").replace("##", "48151623")
    assert mask_json(planted) == document.replace("@@", "[REDACTED]").replace("##", '"[REDACTED]"')


def test_masked_keys_stay_distinct():
    masked = json.loads(mask_json(json.dumps({TOKEN: 1, OTHER_TOKEN: {TOKEN: 2}, "[REDACTED]": 3})))
    assert masked == {"[REDACTED] (2)": 1, "[REDACTED] (3)": {"[REDACTED] (2)": 2}, "[REDACTED]": 3}


@pytest.mark.parametrize("unit", ["password=", "password=a.b(", "ghp_", "authorization:", "cookie:a="])
def test_packed_triggers_are_one_secret(unit):
    """Were such a run refused, it would be read again from each trigger in it."""
    assert Masker().mask([unit.encode() * 200_000]).count == 1


def test_threads_share_the_scanner():
    pages = [[credential.text.encode() for credential in credentials(seed)] for seed in range(16)]
    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(Masker().mask, pages)) == [Masker().mask(page) for page in pages]


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_a_fork_of_a_warm_process_masks():
    Masker().warm()
    if (child := os.fork()) == 0:
        count = 0
        try:
            count = Masker().mask([TOKEN.encode()]).count
        finally:
            os._exit(count)
    assert os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]) == 1


@settings(derandomize=True, max_examples=300, deadline=None)
@given(texts, st.integers(1, 12))
def test_where_escapes_are_cut_into_windows_changes_no_reading(text, window):
    escaped = (json.dumps(text) + quote(text) + text).encode()
    whole = list(views.views(escaped))
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(views, "_WINDOW", window)
        assert list(views.views(escaped)) == whole
