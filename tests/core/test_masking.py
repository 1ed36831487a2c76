import json
from urllib.parse import quote

import pytest
from hypothesis import given
from hypothesis import strategies as st

from support.secrets import LETTERS_AND_DIGITS, TOKENS, noise, pem
from tftool.masking import hide_in_url, hide_variables, mask, masked
from tftool.results import Artifact, Attachment, FileRecord, Report, Result, Run, Status, Step


@given(st.text("abc:@/%!$+=", max_size=20), st.sampled_from(["user:", ""]))
def test_no_password_survives(password, user):
    secret = f"S3{password if user else password.replace('/', '')}S3"
    assert mask(f"at https://{user}{secret}@host/simple.") == "at https://****@host/simple."


def test_a_token_in_a_query_is_hidden_and_other_urls_are_kept():
    assert mask("https://host/a?access_token=abc&x=1") == "https://host/a?access_token=****&x=1"
    assert mask("https://host/a@b and me@host") == "https://host/a@b and me@host"


@pytest.mark.parametrize("token", TOKENS.values(), ids=TOKENS)
def test_a_token_that_nobody_announced(token):
    assert mask(f"refused '{token}'.").endswith(" '****'.")


def test_a_private_key():
    assert mask(pem()) == "-----BEGIN PRIVATE KEY-----\n****\n-----END PRIVATE KEY-----\n"


@given(st.text(LETTERS_AND_DIGITS + " /+='\\\"é\n", max_size=30))
def test_a_value_is_hidden_however_it_is_printed(middle):
    secret = f"Zq{middle}7wXy9Qz"
    hide_variables({"ANY_NAME": secret})
    for shown in (secret, repr(secret), quote(secret, safe=""), json.dumps(secret)):
        assert "7wXy9Qz" not in mask(f"refused {shown}.")


def test_a_long_value_is_hidden_when_it_is_cut_short():
    secret = noise(60, 3)
    hide_variables({"ANY_NAME": secret})
    assert mask(f"assert '{secret[:12]}...{secret[-13:]}' == ''") == "assert '****...****' == ''"


def test_plain_settings_and_paths_stay(tmp_path):
    settings = {"KERAS_BACKEND": "tensorflow", "LEVEL": "2", "KEY_FILE": str(tmp_path)}
    hide_variables(settings | {"PASSWORD": "letmein"})
    assert mask(f"tensorflow 2 {tmp_path} letmein") == f"tensorflow 2 {tmp_path} ****"


def test_a_token_in_an_indexes_path():
    hide_in_url("https://me:password-1@host/Ab3dEf6hIj9k/ourproject/python/simple")
    text = "host/Ab3dEf6hIj9k/ourproject/python/a.whl /Ab3dEf6hIj9k/x password-1 src/ourproject/a"
    assert mask(text) == "host/****/****/python/a.whl /****/x **** src/ourproject/a"


def test_every_text_of_a_report_is_masked_and_no_file_loses_its_identity():
    def report(text):
        return Report(
            artifacts=(Artifact("demo-2026.1.15.whl", "demo", "2026.1.15", 1, "ab"),),
            results=(Result("a.b", text, Status.FAIL, text, detail=text, witness=text),),
            runs=(Run("", "", {}, (), steps=(Step(text, 0, 0),)),),
            attachments=(Attachment("table", text, rows=((text,),)),),
            records=(FileRecord(file="demo-2026.1.15.whl", sha256="ab", stage="a", ran=(text,)),),
        )

    hide_variables({"EXPECTED": "2026.1.15"})
    assert masked(report("is 2026.1.15")) == report("is ****")


def test_the_parts_of_a_value():
    hide_variables({"A": "postgres://me:correct-horse@db/shop", "B": '{"client": "p4rtOfIt9"}'})
    assert mask("correct-horse p4rtOfIt9 client shop") == "**** **** client shop"
