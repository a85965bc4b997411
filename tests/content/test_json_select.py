import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from holdout_guard.content.formats import json_select
from holdout_guard.content.formats.json_select import places, select
from holdout_guard.core.errors import FormatError

VALUES = st.recursive(
    st.none() | st.booleans() | st.integers(-(10**9), 10**9) | st.floats(-9, 9) | st.text(max_size=200),
    lambda inner: st.lists(inner) | st.dictionaries(st.text(max_size=5), inner),
)


@settings(deadline=None, database=None)
@given(VALUES, VALUES, st.sampled_from([None, 2]))
def test_what_is_wanted_is_read_as_json_reads_it_wherever_the_buffer_ends(kept, dropped, indent):
    raw = json.dumps({"a": dropped, "b": [{"kept": kept, "c": dropped}]}, indent=indent).encode()
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(json_select, "_STEP", 64)
        assert select("x.json", iter([raw]), places("b/[]/kept")) == {"b": [{"kept": kept}]}


@pytest.mark.parametrize(
    "text", ['{"a": 1,\n"secret', '{"a": [1,\n', '{"a":\nsecret}', '{"a": 1}\n{}', '{"a": 1\n"b": 2}']
)
def test_an_error_names_the_line_and_quotes_nothing(text):
    with pytest.raises(FormatError, match=r"^x\.json:2: not valid JSON") as error:
        select("x.json", iter([text.encode()]), places("b"))
    assert "secret" not in str(error.value)
