"""Made-up credentials. They are put together here, so that no file of the project holds one."""

import random
import string
import subprocess

LETTERS_AND_DIGITS = string.ascii_letters + string.digits


def noise(length, seed=0, alphabet=LETTERS_AND_DIGITS):
    return "".join(random.Random(seed).choices(alphabet, k=length))


def pem(kind="PRIVATE KEY", seed=0, headers=""):
    body = "".join(f"{noise(64, (seed + 1) * 100 + line)}\n" for line in range(3))
    return f"-----BEGIN {kind}-----\n{headers}{body}-----END {kind}-----\n"


TOKENS = {
    "pypi": f"pypi-AgEIcHlwaS5vcmcCJ{noise(150)}",
    "testpypi": f"pypi-AgENdGVzdC5weXBpLm9yZwIk{noise(150)}",
    "github": f"ghp_{noise(36)}",
    "github-job": f"ghs_{noise(36)}",
    "github-fine": f"github_pat_{noise(22)}_{noise(59)}",
    "gitlab": f"glpat-{noise(20)}",
    "npm": f"npm_{noise(36)}",
    "hugging-face": f"hf_{noise(34, alphabet=string.ascii_letters)}",
    "slack": f"xoxb-{noise(12, 1, string.digits)}-{noise(13, 2, string.digits)}-{noise(24)}",
    "stripe": f"sk_live_{noise(99)}",
    "openai": f"sk-proj-{noise(74)}T3BlbkFJ{noise(74, 1)}",
    "anthropic": f"sk-ant-api03-{noise(93)}AA",
    "aws": f"AKIA{noise(16, 1, string.ascii_uppercase)}', '{noise(40)}",
}


def commit_all(folder):
    git = "git -c user.name=tests -c user.email=tests@example.invalid -c commit.gpgsign=false"
    script = f"git init -q && git add . && {git} commit -qm files"
    subprocess.run(script, shell=True, cwd=folder, check=True)
